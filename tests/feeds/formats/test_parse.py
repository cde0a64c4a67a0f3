"""What holds for every format: recognition by content and the limits."""

import json
import subprocess
import sys

import pytest

from feeds.errors import QuakeshadeError
from feeds.formats import MAX_MESSAGE_BYTES
from feeds.report import Report
from tests.support.messages import (
    FDSN_TEXT,
    JMA_WARNING,
    MESSAGES,
    SHAKEALERT,
    SOLUTION,
    USGS,
    event,
    only,
    quakeml,
    records,
    solution,
)


@pytest.mark.parametrize("name", MESSAGES)
def test_each_format_is_recognised_as_a_message_and_as_a_file(name, read_saved):
    report = only(MESSAGES[name])
    assert solution(report) == SOLUTION
    assert report.catalog == ("feed-eew" if name == "P2PQuake warning" else "feed")
    assert report.event_id
    assert read_saved(MESSAGES[name], "feed") == [report]
    assert read_saved(MESSAGES[name].replace("\n", "\r\n").encode("utf-8-sig"), "feed") == [report]
    assert read_saved(MESSAGES[name].encode("utf-16"), "feed") == [report]


@pytest.mark.parametrize(
    "message",
    [
        "",
        '{"type":"heartbeat","ver":1,"id":"1","timestamp":1}',
        '{"type":"pong","timestamp":"1"}',
        '{"id":"1","code":555,"time":"2021/05/06 16:08:16","areas":[]}',
        '{"node_id":"xx","name":"A node of the bridge"}',
        '<hb xmlns="http://heartbeat.reakteu.org" timestamp="Fri March 10 20:19:02 2023"/>',
        '{"type":"FeatureCollection","features":[]}',
        "[]",
        FDSN_TEXT.splitlines()[0],
        quakeml(""),
    ],
)
def test_heartbeats_and_empty_replies_give_nothing(message):
    assert records(message) == []


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (b"Error 400: Bad Request", "not in a known earthquake format"),
        (b"\x89PNG\r\n\x1a\n\x00\xff", "not in a known earthquake format"),
        (b"<!DOCTYPE html><html></html>", "web page"),
        (b"<kml/>", "root 'kml'"),
        (b'{"time": "2021', "cut short"),
        (b'{"time": 1,,}', "Expecting property name"),
        (b'// saved today\n{\n"time": 1\n}', "remove '// saved today'"),
        (b"[" * 100_000, "nested deeper than the limit of 256"),
        (b'{"a":' * 300 + b"1" + b"}" * 300, "nested deeper than the limit of 256"),
        (quakeml(event("<a>" * 300 + "</a>" * 300)).encode(), "nested deeper than the limit of 256"),
        (b"x" * (2**20 + 1), "longer than the limit of 1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_message_is_refused_with_its_cause(message, cause):
    with pytest.raises(QuakeshadeError, match=cause):
        records(message)


def test_an_oversized_message_is_refused():
    with pytest.raises(QuakeshadeError, match="limit of 64 MiB"):
        records(b" " * (MAX_MESSAGE_BYTES + 1))


def test_a_message_of_nothing_but_faults_is_given_up():
    found = records("[{}" + ",1" * 10**6 + "]")
    assert len(found) == 10_001
    assert "10,000 unreadable records" in found[-1].reason
    assert len(records(MESSAGES["CSV"] + ("x\n" * 9000 + MESSAGES["CSV"]) * 9)) < 10_010


def test_a_message_that_is_half_faults_keeps_all_the_rest():
    found = records(FDSN_TEXT + f"x\n{MESSAGES['a line of FDSN text']}\n" * 10_001)
    assert sum(isinstance(record, Report) for record in found) == 10_002


@pytest.mark.parametrize("part", ["\n", "\r", "[],", "{},", "<a/>"])
def test_a_message_of_too_many_parts_is_refused(part):
    with pytest.raises(QuakeshadeError, match="limit of 2,000,000"):
        records(part * 2_000_001)


def test_long_text_is_cut_and_its_report_kept():
    report = only(JMA_WARNING | {"Hypocenter": "a" + "\u0301\u0316" * 500_000})
    assert (solution(report), len(report.place)) == (SOLUTION, 1999)  # The first accent joins its letter.


def test_only_the_outermost_alert_is_read():
    assert solution(only("<alert>" * 200 + MESSAGES["CAP"] + "</alert>" * 200)) == SOLUTION


def test_a_flood_of_damaged_shapes_does_not_cost_the_warning():
    report = only(SHAKEALERT.replace("<contour>", "<contour/>" * 5000 + "<contour>"))
    assert (solution(report), len(report.rupture), report.contours) == (SOLUTION, 1, ())


def test_a_message_cut_short_keeps_its_whole_records():
    report, rest = records(json.dumps({"features": [USGS, USGS]})[:-30])
    assert solution(report) == SOLUTION
    assert "cut short" in rest.reason


def test_messages_need_neither_pandas_nor_obspy():
    light = list(MESSAGES.values())
    script = (
        f"import sys; from feeds.formats import parse; [list(parse(each.encode(), '')) for each in {light!a}];"
        "print({'pandas', 'obspy', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize("name", ["FDSN text", "a line of FDSN text", "CSV", "ZMAP", "hypoDD", "JMA", "Wolfx JMA"])
def test_joined_files_may_each_have_a_byte_order_mark(name):
    assert records(f"\ufeff{MESSAGES[name].strip()}\n" * 3) == [only(MESSAGES[name])] * 3
