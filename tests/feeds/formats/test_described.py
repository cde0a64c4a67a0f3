"""A sender's format as a user describes it in the configuration."""

import csv
import io
import json
import pickle

import pytest

from monitor.config import ConfigError, read_config
from monitor.config.format import format_named
from tests.support.messages import only, records, solution
from tests.support.watching import until

FORMAT = """
[[format]]
name = "ours"
records = "svar.skjelv"
id = "nr"
time = "naar"
latitude = "hvor.n|n"
longitude = "hvor.e|e"
depth = "dyp"
depth_unit = "m"
magnitude = "styrke"
timezone = "Europe/Oslo"
"""
WARNINGS = (
    FORMAT + 'warning = true\nserial = "rev"\ncancelled = "avlyst"\ntest = "proeve"\nonly = { slag = "^varsel$" }\n'
)
RECORD = {"nr": "n1", "naar": "2021-05-06 09:08:09", "hvor": {"n": 61, "e": 3.4}, "dyp": 14000, "styrke": 6.1}
SOLUTION = (1620284889, 61, 3.4, 14, 6.1)
SHAPES = {
    "JSON": json.dumps({"svar": {"skjelv": [RECORD]}}),
    "a bare list": json.dumps([RECORD]),
    "CSV": 'A title\nnr;naar;n;e;dyp;styrke;merknad\n\nn1;06.05.2021 09:08:09;61;3,4;14000;6,1;"two\nlines"\n',
    "XML": "<svar><skjelv><nr>n1</nr><naar>2021-05-06 09:08:09</naar><hvor><n>61</n><e>3.4</e></hvor>"
    "<dyp>14000</dyp><styrke>6.1</styrke></skjelv></svar>",
}


@pytest.fixture
def configure(tmp_path):
    def write(text):
        (tmp_path / "room.toml").write_text(text, "utf-8")
        return read_config(tmp_path / "room.toml")

    return write


@pytest.mark.parametrize("shape", SHAPES)
def test_a_file_is_read_and_imported_by_its_description(configure, tmp_path, cli, shape):
    configure(FORMAT)
    (tmp_path / "saved").write_text(SHAPES[shape])
    flags = "--config", tmp_path / "room.toml", "--store", tmp_path / "store"
    assert cli("import", tmp_path / "saved", "--read-as", "ours", *flags)[0] == 0
    for files in ([], [tmp_path / "saved", "--read-as", "ours"]):
        [row] = csv.DictReader(io.StringIO(cli("events", *files, "--format", "csv", *flags)[1]))
        assert (row["id"], row["time"][:19]) == ("n1", "2021-05-06T07:08:09")
        assert [float(row[key]) for key in ("latitude", "longitude", "depth_km", "magnitude")] == [*SOLUTION[1:]]


@pytest.mark.parametrize("shape", SHAPES)
async def test_a_polled_feed_is_read_by_its_description(configure, web_server, watching, shape):
    server = web_server(lambda request: (200, SHAPES[shape].encode()))
    config = configure(f'[[feed]]\nsource = "{server.url}"\nformat = "ours"\n{FORMAT}')
    [section] = pickle.loads(pickle.dumps(config)).feed  # As it reaches the ingest process.
    watcher = watching(server.url, read_as=section.open(None).options.read_as)
    await watcher.has(1)
    assert solution(watcher.reports[0]) == SOLUTION


async def test_described_warnings_are_revised_cancelled_and_missed_loudly(configure, socket_server, watching):
    server = await socket_server("/")
    watcher = watching(server.url, read_as=format_named("ours", configure(WARNINGS).format))
    await watcher.becomes("up")
    first = RECORD | {"slag": "varsel", "rev": 1}
    messages = {"slag": "puls"}, first, first | {"proeve": True}, {"slag": "varsel", "nr": "n1", "avlyst": True}
    await server.send(*map(json.dumps, messages))
    await watcher.has(3)
    flags = [(one.warning, one.test, one.cancelled) for one in watcher.reports]
    assert (flags, watcher.health.rejects) == ([(True, False, False), (True, True, False), (True, False, True)], 0)
    await server.send(json.dumps(first)[:40])
    await until(lambda: watcher.health.unread_warning)


def test_a_record_can_be_a_list_and_its_text_can_be_searched(configure):
    keys = 'name = "rows"\ntime = "0"\nlatitude = "1"\nlongitude = "2"\npatterns = { 3 = "M(?P<magnitude>.+)" }'
    rows = format_named("rows", configure(f"[[format]]\n{keys}").format)
    found = records([["2021-05-06T07:08:09Z", 61, 3.4, "M6.1"]] * 2, read_as=rows)
    assert [solution(report) for report in found] == [(*SOLUTION[:3], None, 6.1)] * 2


@pytest.mark.parametrize(
    ("text", "record", "cause"),
    [
        (FORMAT.replace('timezone = "Europe/Oslo"', ""), RECORD, "states no zone"),
        (FORMAT, RECORD | {"naar": "2021-05-06"}, "no time of day"),
        (FORMAT, RECORD | {"naar": "05/06/2021 09:08:09"}, "day or the month"),
        (FORMAT, {"feil": "nei"}, "it has no 'svar.skjelv'"),
    ],
)
def test_what_the_description_does_not_settle_is_refused(configure, text, record, cause):
    assert cause in only(record, read_as=format_named("ours", configure(text).format)).reason


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (FORMAT.replace('time = "naar"', ""), "does not say where the time is"),
        (FORMAT.replace("Europe/Oslo", "Oslo"), "unknown time zone"),
        (FORMAT + 'patterns = { a = "(" }', "not a regular expression"),
        (FORMAT + FORMAT, "two formats have the same name"),
        (WARNINGS.replace('id = "nr"', ""), "a warning needs id"),
        (FORMAT + '[[feed]]\nsource = "usgs"\nformat = "theirs"', "no format is named 'theirs'; expected one of ours"),
    ],
)
def test_a_wrong_description_stops_the_start(configure, text, cause):
    with pytest.raises(ConfigError, match=cause):
        configure(text)


def test_publish_takes_a_format_from_the_configuration(cli, tmp_path, monkeypatch):
    async def play(publisher, timed, speed):
        played.extend(timed)

    played = []
    monkeypatch.setattr("feeds.publish.Publisher.play", play)
    (config := tmp_path / "room.toml").write_text(FORMAT)
    (path := tmp_path / "list.json").write_text(SHAPES["JSON"])
    assert cli("publish", path, "--to", "mqtt://127.0.0.1:1/a", "--config", config, "--read-as", "ours")[0] == 0
    assert [solution(report) for _, report in played] == [SOLUTION]
