"""What holds for every format: recognition by content, the limits, and no surprise from any input."""

import json
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from feeds.errors import QuakeshadeError
from feeds.formats import MAX_MESSAGE_BYTES, native
from feeds.report import Rejected, Report
from tests.support.messages import FDSN_TEXT, MESSAGES, SOLUTION, USGS, event, only, quakeml, records, solution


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
        (b'{"time": 1,}', "Expecting property name"),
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
    assert "10,000 unreadable records in a row" in found[-1].reason


def test_a_message_cut_short_keeps_its_whole_records():
    report, rest = records(json.dumps({"features": [USGS, USGS]})[:-30])
    assert solution(report) == SOLUTION
    assert "cut short" in rest.reason


def test_messages_need_neither_pandas_nor_obspy():
    light = [message for name, message in MESSAGES.items() if name != "CSV"]
    script = (
        f"import sys; from feeds.formats import parse; [list(parse(each.encode(), '')) for each in {light!a}];"
        "print({'pandas', 'obspy', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def check(read):
    """Only Reports that the rest of the program can trust, one-line rejects, or a one-line error."""
    try:
        found = read()
    except QuakeshadeError as error:
        found = [Rejected(str(error))]
    for record in found:
        if isinstance(record, Report):
            assert record.event_id
            assert record.cancelled or None not in solution(record)[:3]
            assert native.decode(native.encode(record)) == record
        else:
            assert not re.search("[\x00-\x1f]", record.reason)
            record.reason.encode()


AWKWARD = st.sampled_from(
    [
        *"\"',;|\t\n\r\0 <>&[]{}:-.#=\ufeff\x1b\x85²٣", "", "null", "true", "NaN", "Infinity", "1e999", "-1", "0", "[]",
        "{}", '""', '"\\ud800"', "9" * 400, "0001-01-01T00:00:00", "9999-12-31T23:59:60", "+99:99", "1/2/2021",
        "<![CDATA[", "not existing", "deleted", "1e-400",
    ]
)  # fmt: skip


@st.composite
def damaged(draw):
    pieces = re.findall(r'"[^"\n]*"|[\w.]+|\W', draw(st.sampled_from(list(MESSAGES.values()))))
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(pieces)))
        pieces[at : at + draw(st.integers(0, 2))] = [draw(AWKWARD | st.sampled_from(pieces) | st.text(max_size=3))]
    return "".join(pieces).encode()


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | AWKWARD,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=4,
)


@st.composite
def misshapen(draw):
    """Valid JSON, with one value anywhere in it replaced by any other."""
    root = [json.loads(draw(st.sampled_from([text for text in MESSAGES.values() if text[0] in "[{"])))]
    holder, key = root, 0
    while isinstance(holder[key], dict | list) and holder[key] and draw(st.integers(0, 9)):
        holder = holder[key]
        key = draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
    holder[key] = draw(ANY_JSON)
    return json.dumps(root[0]).encode()


@settings(max_examples=1000)
@given(damaged() | misshapen() | st.binary())
def test_no_message_gives_anything_but_records_or_our_error(message):
    check(lambda: records(message))


@settings(max_examples=150)
@given(damaged() | st.builds(bytes.__add__, st.sampled_from([b"", b"PK\3\4", b"\xd0\xcf\x11\xe0"]), st.binary()))
def test_no_file_gives_anything_but_reports_or_our_error(read_saved, content):
    check(lambda: read_saved(content))
