"""Small files in the shapes that agencies publish, each with its right answer in cases/expected.json."""

import json
from datetime import datetime
from pathlib import Path

import pytest

from feeds.files import read_catalog
from feeds.formats.options import ReadOptions
from tests.support.messages import solution

FOLDER = Path(__file__).parent / "cases"
CASES = {case["file"]: case for case in json.loads((FOLDER / "expected.json").read_text("utf-8"))}


def test_every_file_has_its_answer():
    assert {path.name for path in FOLDER.iterdir()} == {*CASES, "expected.json"}


@pytest.mark.parametrize("name", CASES)
def test_it_is_read_rightly_and_whole(name, caplog):
    case = CASES[name]
    flags = dict(zip(case["options"][::2], case["options"][1::2], strict=True))
    reports = list(read_catalog(FOLDER / name, ReadOptions(flags.get("--timezone"))))
    if all(report.warning for report in reports):  # A warning's last revision stands.
        reports = list({report.event_id: report for report in reports}.values())
    assert len(reports) == case["count"]
    for report, event in zip(reports, case["events"], strict=True):
        time = datetime.fromisoformat(event["time"]).timestamp()
        expected = (time, *(event[key] for key in ("latitude", "longitude", "depth_km", "magnitude")))
        assert solution(report) == pytest.approx(expected, abs=1e-6)
    assert "skipped" not in caplog.text
