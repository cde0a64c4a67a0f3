"""Formats that are no table say, with --explain, how they read a file."""

import json
from pathlib import Path

import pytest

from tests.support.agency_lists import LISTS
from tests.support.jma_xml import REPORT, bulletin, earthquake
from tests.support.messages import MESSAGES

NESTED = {"reply": {"events": [{"time": "2021-05-06T07:08:09Z", "lat": 31, "lon": 103.4, "mag": 6.1}]}}
TOLD = {
    "ISF": ((Path(__file__).parents[1] / "cases/isc_data_type_event.isf").read_text("utf-8"), "ISF bulletin", "#PRIME"),
    "CWA": (LISTS["CWA"], "CWA's open data", "+08:00", "EarthquakeInfo.FocalDepth"),
    "SSN": (LISTS["SSN"], "GeoRSS", "America/Mexico_City"),
    "Taiwan": (LISTS["Taiwan's warning"], "early warning from CWA", "UTC+08:00"),
    "JMA": (bulletin(REPORT, earthquake()), "JMA's XML"),
    "nested": (json.dumps(NESTED), "under reply.events", "from mag"),
    "QuakeML": (MESSAGES["QuakeML"], "QuakeML"),
    "GeoJSON": (MESSAGES["USGS"], "GeoJSON", "from the feature itself"),
}


@pytest.mark.parametrize("name", TOLD)
def test_the_format_and_what_it_assumed_are_told(cli, tmp_path, name):
    text, *facts = TOLD[name]
    (tmp_path / "saved").write_text(text, "utf-8")
    status, _, told = cli("events", tmp_path / "saved", "--explain")
    assert (status, [fact for fact in facts if fact not in told], told.count("  format ")) == (0, [], 1)
