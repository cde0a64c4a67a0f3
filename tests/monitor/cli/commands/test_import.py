import csv
import io
import os
import pty
import subprocess

from monitor.store.log import Log
from tests.support.agencies import FdsnService, Quake
from tests.support.command import QUAKESHADE
from tests.support.stores import T0, events_in, quake, saved


def test_a_file_is_added_once_to_the_default_store(cli, tmp_path):
    path = tmp_path / "no ids.csv"
    path.write_text(
        "time,lat,lon,depth,mag\n2023-02-06T01:17:34Z,37.2,37.0,10,7.8\n2023-02-06T01:17:39Z,37.2,37.0,10,5.0\n"
    )
    assert cli("import", path) == (0, "", f"quakeshade: {path}: read 2 reports, added 2\n")
    assert "added 0" in cli("import", path)[2]
    assert cli("events")[1] == cli("events", path)[1]


def test_it_says_when_a_file_revises_records(cli, tmp_path):
    cli("import", saved(tmp_path / "quakes.jsonl", quake("a:x")))
    assert "1 revise" in cli("import", saved(tmp_path / "quakes.jsonl", quake("a:x", 1), quake("a:y", 2)))[2]


def test_a_missing_file_is_one_line(cli, tmp_path):
    status, _, errors = cli("import", tmp_path / "missing.csv")
    assert (status, errors.count("\n"), "missing.csv" in errors) == (1, 1, True)


def test_a_circle_and_span_come_from_a_service_with_a_progress_bar(cli, web_server, store_path):
    quakes = [Quake(f"in{n}", T0 + 600 * n, -20.0, 179.9 * (-1) ** n) for n in range(30)]
    quakes += [Quake("corner", T0, -20.8, 179.1), Quake("early", T0 - 9e5, -20, 180), Quake("small", T0, -20, 180, 2.0)]
    source = f"fdsn+{web_server(FdsnService('gfz', quakes, cap=8)).url}"
    assert cli("import", source)[0] == 2
    flags = f"--start 2023-11-14 --end 2023-11-16 --region 180,-20,100 --min-magnitude 3 --store {store_path}".split()
    screen, terminal = pty.openpty()
    subprocess.run([*QUAKESHADE, "import", source, *flags], stderr=terminal, check=True, timeout=300)
    assert b"100%" in os.read(screen, 1 << 16)
    os.close(screen), os.close(terminal)
    assert "read 30 reports, added 0" in cli("import", source, *flags)[2]
    with Log(store_path) as log:
        assert [event.preferred.origin_time for event in events_in(log)] == [one.time for one in quakes[:30]]


def numbered(folder, *rows):
    """A quakes.csv that numbers its rows from 1."""
    folder.mkdir()
    lines = (f"{number},{time},{latitude},100,5\n" for number, (time, latitude) in enumerate(rows, 1))
    (folder / "quakes.csv").write_text("id,time,lat,lon,mag\n" + "".join(lines))
    return folder / "quakes.csv"


def listed(cli, *files):
    rows = csv.DictReader(io.StringIO(cli("events", *files, "--format", "csv")[1]))
    return [(row["catalog"], row["id"], row["time"][:19]) for row in rows]


def test_unrelated_files_with_one_name_and_the_same_ids_lose_nothing(cli, tmp_path):
    times = [[f"{year}-0{month}-01T00:00:00" for month in (1, 2)] for year in (2021, 2022, 2023)]
    paths = [numbered(tmp_path / one[:4], (one, 30), (other, 31)) for one, other in times]
    assert "kept as 'quakes.csv (3)'" in cli("import", *paths)[2]
    names = ["quakes.csv", "quakes.csv (2)", "quakes.csv (3)"]
    expected = [(name, str(row + 1), pair[row]) for name, pair in zip(names, times, strict=True) for row in (0, 1)]
    assert listed(cli) == listed(cli, *paths) == expected
    assert cli("import", *reversed(paths))[2].count("added 0") == 3


def test_a_download_that_renumbers_its_rows_doubles_nothing(cli, tmp_path):
    rows = [(f"2023-0{month}-01T00:00:00", 30) for month in (3, 2, 1)]
    cli("import", numbered(tmp_path / "old", *rows[1:]), numbered(tmp_path / "new", *rows))
    assert [time for *_, time in listed(cli)] == sorted(time for time, _ in rows)


def test_a_relocation_an_edit_or_another_zone_revises_the_same_catalogue(cli, tmp_path):
    cli("import", numbered(tmp_path / "a", *((f"2023-0{month}-01T09:00:00", 30) for month in (1, 2, 3))))
    path = numbered(tmp_path / "b", *((f"2023-0{month}-01T09:00:02", 30.1) for month in (1, 2, 4)))
    assert "3 revise" in cli("import", path)[2]
    assert "3 revise" in cli("import", path, "--timezone", "+08:00")[2]
    assert listed(cli) == [
        ("quakes.csv", n, f"2023-0{month}-01T01:00:02") for n, month in zip("123", "124", strict=True)
    ]


def test_an_import_in_the_wrong_zone_can_be_taken_back(cli, tmp_path):
    path = numbered(tmp_path / "a", ("2023-01-01T09:00:00", 30))
    cli("import", path)
    cli("import", path, "--timezone", "+08:00")
    assert "added 0" in cli("import", path)[2]
    assert "added 1, of which 1 revise" in cli("import", path, "--restore")[2]
    assert "added 0" in cli("import", path, "--restore")[2]
    assert listed(cli) == [("quakes.csv", "1", "2023-01-01T09:00:00")]


def test_it_goes_on_past_bad_files_and_fails_at_the_end(cli, tmp_path):
    (bad := tmp_path / "bad.json").write_text('{"what": 1}')
    first, last = saved(tmp_path / "a.jsonl", quake("a:x")), saved(tmp_path / "c.jsonl", quake("a:y", 9000))
    status, _, errors = cli("import", first, bad, tmp_path / "missing.csv", last)
    assert (status, errors.count("added 1"), errors.count("\n")) == (1, 2, 5)
    assert errors.endswith(f"2 of 4 could not be imported: {bad}, {tmp_path / 'missing.csv'}\n")
    assert cli("events")[1] == cli("events", first, last)[1]
