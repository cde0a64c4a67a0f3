"""Small awkward files, from bytes to the events that the command prints."""

import csv
import json
from datetime import datetime
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "hardcases"
NUMBERS = ("latitude", "longitude", "depth_km", "magnitude")


def comparable(event):
    return datetime.fromisoformat(event["time"]), *(
        None if event[key] in ("", None) else float(event[key]) for key in NUMBERS
    )


@pytest.mark.parametrize("case", json.loads((FOLDER / "expected.json").read_bytes()), ids=lambda case: case["file"])
def test_a_hard_case_gives_its_events(cli, case):
    result = cli("events", FOLDER / case["file"], "--format", "csv")
    assert result.returncode == 0, result.stderr
    assert list(map(comparable, csv.DictReader(result.stdout.splitlines()))) == list(map(comparable, case["events"]))
    assert result.stderr.count("skipped line") == case.get("skipped", 0)
