import csv
import io
import json
import subprocess
from pathlib import Path

import pytest

from tests.support.command import QUAKESHADE
from tests.support.messages import P2P_REPORT, P2P_WARNING
from tests.support.stores import T0, cancellation, quake, receive, saved

REPORTS = [
    quake("a:west", 0, longitude=179.95, magnitude=4.1),
    quake("a:east", 3600, longitude=-179.95, depth_km=600.0, event_type="quarry blast"),
    quake("a:far", 7200, magnitude=None, reviewed=True),
    quake("b:far2", 7201, magnitude=None),
    quake("a:false", 9000),
    cancellation("a:false"),
    quake("a:drill", 9900, test=True),
]


def ids(cli, *arguments):
    status, output, errors = cli("events", *arguments, "--format", "csv")
    assert status == 0, errors
    return " ".join(row["id"] for row in csv.DictReader(io.StringIO(output)))


@pytest.fixture(params=["file", "store"])
def source(request, tmp_path, log, store_path):
    receive(log, *REPORTS)
    return [saved(tmp_path / "quakes.jsonl", *REPORTS)] if request.param == "file" else ["--store", store_path]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", "west east far"),
        ("--all", "west east far false drill"),
        ("--region 179,0,-179,40", "west east"),
        ("--region -179.95,30,50", "west east"),
        ("--start 2023-11-14T23:00 --end 2023-11-15T08:00+08:00", "east"),
        ("--min-magnitude 4.1 --max-depth 70", "west"),
        ("--min-magnitude 9", ""),
    ],
)
def test_filters(cli, source, flags, expected):
    assert ids(cli, *source, *flags.split()) == expected


@pytest.mark.parametrize(
    "flags", ["--region 1,2", "--region 0,50,9,40", "--min-depth nan", "--min-depth 9 --max-depth 1"]
)
def test_a_senseless_filter_is_wrong_usage(cli, flags):
    status, _, errors = cli("events", *flags.split())
    assert (status, errors.count("\n"), flags.split()[0] in errors) == (2, 1, True)


def test_the_table_notes_what_is_unusual(cli, source):
    lines = cli("events", *source, "--all")[1].splitlines()
    assert lines[1].split() == ["2023-11-14T22:13:20.000", "30.0000", "179.9500", "10.0", "4.10", "a", "west"]
    notes = [line[lines[0].index("notes") :] for line in lines[2:]]
    assert notes == ["quarry blast", "best of 2: reviewed", "CANCELLED", "TEST"]


@pytest.mark.parametrize("kind", ["csv", "geojson", "quakeml"])
def test_an_export_reads_back_as_the_same_events(cli, source, tmp_path, kind):
    exported = cli("events", *source, "--all", "--format", kind)[1]
    (tmp_path / "export").write_text(exported, encoding="utf-8")
    assert ids(cli, tmp_path / "export") == "west east far"
    assert cli("events", tmp_path / "export", "--all", "--format", kind)[1] == exported


def test_as_of_goes_by_receipt(cli, log, store_path):
    receive(log, quake("a:x", serial=1), at=T0 + 10)
    receive(log, cancellation("a:x"), at=T0 + 20)
    log.import_([quake("file:old", -9000)], lambda: T0 + 30)
    known = [ids(cli, "--store", store_path, "--as-of", f"2023-11-14T22:13:{second}") for second in (30, 40, 50)]
    assert known == ["x", "", "old"]
    assert "use --end" in cli("events", "--store", store_path, "--as-of", "2020-01-01")[2]


def test_feed_text_stays_text_in_the_table(cli, log, store_path):
    receive(log, quake("a:x", -2e10, place="\x1b[2J[bold]汶川\n\u202e"))
    [_, line] = cli("events", "--store", store_path)[1].splitlines()
    assert line.startswith("1390-") and line.endswith(r"\x1b[2J[bold]汶川\n\u202e")


@pytest.mark.parametrize("kind", ["table", "csv"])
def test_piping_into_head_is_quiet(log, store_path, kind):
    log.import_((quake(f"a:e{number}", number) for number in range(4000)), lambda: T0)
    arguments = [*QUAKESHADE, "events", "--store", store_path, "--format", kind]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.shared
def test_each_hard_case_gives_its_events_from_the_file_and_from_the_store(cli, shared, tmp_path):
    folder = shared / "feeds/hardcases"
    for case in json.loads((folder / "expected.json").read_text()):
        path, store = folder / case["file"], tmp_path / f"{case['file']}.sqlite"
        assert cli("import", path, "--store", store)[0] == 0
        output = cli("events", path, "--format", "csv")[1]
        assert cli("events", "--store", store, "--format", "csv")[1] == output
        fields = ("latitude", "longitude", "depth_km", "magnitude")
        found = [
            [float(row[name]) if row[name] else None for name in fields] for row in csv.DictReader(io.StringIO(output))
        ]
        assert found == [[event[name] for name in fields] for event in case["events"]], case["file"]


@pytest.mark.parametrize("one_file", [True, False])
def test_a_p2pquake_warning_and_its_report_are_one_event(cli, tmp_path, one_file):
    warning = json.dumps(P2P_WARNING).replace("16:08:09.5", "16:08:47")
    report = json.dumps(P2P_REPORT).replace("16:08:09.5", "16:08:00")
    paths = [tmp_path / f"{number}.jsonl" for number in range(2 - one_file)]
    for path, text in zip(paths, [f"{warning}\n{report}"] if one_file else [warning, report], strict=True):
        path.write_text(text)
    cli("import", *paths)
    [_, line] = cli("events")[1].splitlines()
    assert "best of 2: a catalogue entry, not a warning" in line
    assert cli("events", *paths)[1] == cli("events")[1]


@pytest.mark.parametrize("format_", ["table", "csv"])
def test_an_export_to_a_full_disk_says_so(tmp_path, format_):
    command = [*QUAKESHADE, "events", saved(tmp_path / "quakes.jsonl", *REPORTS), "--format", format_]
    with Path("/dev/full").open("wb") as full:
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, timeout=300)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "No space left on device; it is incomplete" in result.stderr
