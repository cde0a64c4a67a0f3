"""--explain shows how a file was read, and changes nothing else."""

import json
from pathlib import Path

import pytest

from tests.support.messages import FDSN_TEXT

CASES = Path(__file__).parents[3] / "feeds" / "cases"


def facts(errors):
    """Return the lines of the explanation as their topics and their texts."""
    return [(line[2:14].strip(), line[14:]) for line in errors.splitlines() if line.startswith("  ")]


def test_a_korean_file_is_read_with_the_flag_that_its_refusal_names(cli, tmp_path):
    path = tmp_path / "kma.csv"
    path.write_text(
        "발생시각,규모,깊이(km),위도,경도,위치\n2016/09/12 20:32:54,5.8,15,35.76 N,129.19 E,경주시\n", "cp949"
    )
    status, _, errors = cli("events", path)
    assert status and "--encoding" in errors
    status, output, errors = cli("events", path, "--encoding", "cp949", "--explain")
    assert (status, dict(facts(errors))["encoding"]) == (0, "cp949")
    assert "2016-09-12T11:32:54" in output and "경주시" in output
    assert "'hex' is not an encoding" in cli("events", path, "--encoding", "hex")[2]


@pytest.mark.parametrize("command", ["events", "import", "stats"])
def test_every_column_and_row_of_a_table_is_accounted_for(cli, tmp_path, command):
    path = tmp_path / "sismos.csv"
    path.write_text(
        "Lista de sismos\n"
        "Fecha;Hora (Lima);Latitud Sur;Longitud;Prof. (m);Magnitud;Fases\n"
        "14/03/2021;22:14:09;12,5;-77,25;45000;5,4;31\n"
        "15/03/2021;01:00:00;95;-77;10000;4,1;12\n"
        "15/03/2021;02:00:00;11;-76;;4,0;9\n"
        "Fin\n"
    )
    status, _, errors = cli(command, path, "--explain")
    told = dict(facts(errors))
    assert status == 0
    assert (told["format"], told["encoding"], told["separator"]) == ("table", "utf-8", "';'")
    assert told["header"].startswith("line 2")
    uses = [told[f"column {number}"].split(" -> ")[1] for number in range(1, 8)]
    assert uses == ["date", "time", "latitude", "longitude", "depth", "magnitude", "unused: its name is not known"]
    assert told["time zone"].startswith("America/Lima, because the header 'Hora (Lima)' says so")
    assert (told["dates"], told["units"]) == ("the day comes first", "degrees south and east; depth in metres")
    assert (told["read"], told["passed over"]) == ("2 records", "1 (line 6): a rule or a remark")
    assert told["skipped"] == "1 (line 4): latitude 95 is outside -90 to 90"
    assert told["first"].endswith(
        "2021-03-15T03:14:09.000Z, latitude -12.5, longitude -77.25, depth 45 km, magnitude 5.4"
    )
    assert told["depths"] == "45 km to 45 km; unknown in 1"


def test_the_output_is_the_same_and_nothing_is_explained_unasked(cli, tmp_path):
    (path := tmp_path / "query").write_text(FDSN_TEXT)
    plain, explained = cli("events", path, "--format", "csv"), cli("events", path, "--format", "csv", "--explain")
    assert plain == (0, explained[1], "")
    assert "FDSN text is in UTC" in explained[2]


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("time,Szerokosc,lon\n2021-03-15T03:14,50.1,19.2\n", "'Szerokosc' -> its name is not known", "no latitude"),
        ("Czas,Szerokosc,Dlugosc\n2021-03-15T03:14,50.1,19.2\n", "'Szerokosc' -> its name is not known", "not known"),
        (
            "date,t0,lat,lon\n2021-03-15,0314,50.1,19.2\n",
            "'t0', such as '0314' -> unused: its name is not known",
            "t0=",
        ),
    ],
)
def test_a_refused_table_is_explained_as_far_as_it_was_understood(cli, tmp_path, text, column, cause):
    (path := tmp_path / "refused.csv").write_text(text)
    status, _, errors = cli("events", path, "--explain")
    told = dict(facts(errors))
    assert (status, told["column 2"], told["read"]) == (1, column, "0 records")
    assert cause in told["refused"]


def test_the_keys_of_json_are_accounted_for(cli, tmp_path):
    properties = {"time": "2021-03-15T03:14:09Z", "mag": 5.4, "felt": 3}
    feature = {"type": "Feature", "properties": properties, "geometry": {"type": "Point", "coordinates": [1, 2, 3]}}
    (path := tmp_path / "one.json").write_text(json.dumps(feature))
    told = dict(facts(cli("events", path, "--explain")[2]))
    assert (told["format"], told["magnitude"], told["unused"]) == ("GeoJSON", "from mag", "felt")


def test_every_agency_s_file_has_its_format_named_and_its_records_counted(cli):
    for case in json.loads((CASES / "expected.json").read_text("utf-8")):
        status, _, errors = cli("events", CASES / case["file"], *case["options"], "--explain")
        told = dict(facts(errors))
        assert (status, "format" in told, "skipped" in told) == (0, True, False), case["file"]
        assert int(told["read"].split()[0]) >= case["count"]
