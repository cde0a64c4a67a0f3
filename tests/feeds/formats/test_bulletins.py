"""The formats that ObsPy knows, with ObsPy as the oracle."""

import warnings
from pathlib import Path

import obspy
import pytest

from feeds.files import read_catalog
from feeds.formats.options import ReadOptions
from tests.support.messages import (
    as_obspy_sees,
    solution,
)


@pytest.mark.parametrize(
    ("format_", "name"),
    [
        ("NDK", "ndk/multiple_events.ndk"),
        ("NORDIC", "nordic/collect.out"),
        ("CMTSOLUTION", "cmtsolution/MULTIPLE_EVENTS"),
        ("GSE2", "gse2/bulletin/gse_2.0_2_events.txt"),
        ("MCHEDR", "pde/mchedr.dat"),
        ("NLLOC_HYP", "nlloc/vanua.sum.grid0.loc.hyp"),
        ("HYPODDPHA", "hypodd/example.pha"),
        ("SCARDEC", "scardec/test.scardec"),
        ("FNETMT", "nied/FNETMTCATALOG"),
        ("EVT", "sh/local1.evt"),
        ("CSV", "csv/catalog.csv"),
        ("EVENTTXT", "csv/events.txt"),
    ],
)
def test_the_examples_of_obspy_read_as_in_obspy_with_steady_identifiers(format_, name):
    path = Path(obspy.__file__).parent / "io" / name.replace("/", "/tests/data/", 1)
    reports = list(read_catalog(path, ReadOptions()))
    with warnings.catch_warnings(action="ignore"):
        expected = [as_obspy_sees(each) for each in obspy.read_events(path, format=format_) if each.origins]
    assert [solution(report) for report in reports] == expected
    assert list(read_catalog(path, ReadOptions())) == reports


@pytest.mark.parametrize("format_", ["ZMAP", "CSZ", "EVENTTXT"])
def test_the_tables_that_obspy_writes_read_as_it_meant(tmp_path, format_):
    catalog = obspy.read_events(Path(obspy.__file__).parent / "io/quakeml/tests/data/neries_events.xml", "QUAKEML")
    catalog.write(str(tmp_path / "saved"), format=format_)
    reports = read_catalog(tmp_path / "saved", ReadOptions())
    assert [solution(report) for report in reports] == [as_obspy_sees(each) for each in catalog]


def test_a_damaged_first_event_costs_an_ndk_file_only_that_event(read_saved, caplog):
    text = (Path(obspy.__file__).parent / "io/ndk/tests/data/multiple_events.ndk").read_text()
    assert len(read_saved(text.replace("/", "x", 1))) == 5
    assert "skipped" in caplog.text
