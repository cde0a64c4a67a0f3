"""No input crashes or hangs a reader. docs/formats.md has the command for a long run."""

import io
import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feeds import export
from feeds.errors import QuakeshadeError
from feeds.formats import native
from feeds.report import Rejected, Report
from monitor.store.row import from_row, to_row
from tests.support import jma_xml
from tests.support.agency_lists import LISTS
from tests.support.messages import JMA_WARNING, MESSAGES, SCEEWLOG, USGS, cap, only, records, solution

AWKWARD = st.sampled_from(
    [
        *"\"',;|\t\n\r\0 <>&[]{}:-.#=\ufeff\x1b\x85²٣\u0301\uffff°", "", "null", "true", "NaN", "Infinity", "1e999",
        "-1", "0", "[]", "{}", '""', '"\\ud800"', "9" * 400, "0001-01-01T00:00:00", "9999-12-31T23:59:60", "+99:99",
        "1/2/2021", "<![CDATA[", "not existing", "deleted", "1e-400", "0001-01-02T00:00:00+23:59", "-180", "360", "60",
        "1620284889.123456789", "1e18", "-62135596800", "UTF-16", "details", "a\u0301",
    ]
)  # fmt: skip
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "timezone": st.sampled_from(["Asia/Shanghai", "-23:59"]),
        "unknown": st.sampled_from([(("depth", "14"),), (("id", "7"), ("time", "0"))]),
        "columns": st.sampled_from([("time", "lat", "lon"), ("place=id", "mag=time_dmy")]),
    },
)
_SHEET = "urn:schemas-microsoft-com:office:spreadsheet"
_ROW = '<Row><Cell ss:Index="2"><Data>{}</Data></Cell><Cell><Data>{}</Data></Cell><Cell><Data>{}</Data></Cell></Row>'


def exported(reports, format_):
    export.write(reports, format_, out := io.BytesIO())
    return out.getvalue().decode()


_RICH = [only(MESSAGES["ShakeAlert"]), only(JMA_WARNING), only(USGS)]
SEEDS = MESSAGES | {
    "split dates": "Title\nY;M;D;h;m;s;Lat (°N);Lon;Depth (m);ML;status\n2021;5;6;7;8;9,5;31,0N;103°24'E;140;6;test\n",
    "blanks": 'id date time lat lon mag place\n1 06.05.2021 7:08 31 103.4 6.1 Two words\n1 1/13/2021 1:00 1 2 3 ""\n',
    "Chinese": "发震时刻,震级(M),纬度(°),经度,深度,参考位置\n2021年5月6日 下午3时8分9秒,6.1,31,103.4,14,某县\n",
    "Excel XML": f'<Workbook xmlns="{_SHEET}" xmlns:ss="{_SHEET}"><Worksheet ss:Name="a">'
    + "".join(_ROW.format(*row) for row in (("time", "lat", "lon"), (44322.3, 31, 103.4)))
    + "</Worksheet></Workbook>",
    "CAP update": cap(SCEEWLOG, "Cancel", more="<references>x,a0,t</references>", area="<circle>31,103 0</circle>"),
    **{f"{name} list": LISTS[name] for name in ("BMKG as XML", "CWA", "NRCan", "AFAD in an envelope")},
    "JMA's XML": jma_xml.bulletin(jma_xml.WARNING, jma_xml.earthquake() + jma_xml.forecast()),
    "ISF": (Path(__file__).parents[1] / "cases/isf_magnitude_of_prime.isf").read_text("utf-8"),
    "JSON Lines": "\n".join(native.encode(report).decode() for report in _RICH),
    **{f"{format_} export": exported(_RICH, format_) for format_ in ("csv", "geojson", "quakeml")},
}  # fmt: skip


def check(read):
    """Only Reports that can be stored and exported, one-line rejects, or a one-line error."""
    try:
        found = read()
    except QuakeshadeError as error:
        found = [Rejected(str(error))]
    for record in found[:5]:
        if isinstance(record, Report):
            assert record.event_id and record.catalog
            assert solution(record)[:3].count(None) in (0, 3 * record.cancelled)
            assert native.decode(native.encode(record)) == from_row(to_row(record)) == record
            for format_ in ("csv", "geojson", "quakeml"):
                again = only(exported([record], format_))
                assert solution(again)[1:] == solution(record)[1:]
                assert (again.origin_time or 0) == pytest.approx(record.origin_time or 0, abs=1e-4, rel=0)
                assert (again.event_id, again.cancelled, again.test) == (record.event_id, record.cancelled, record.test)
        else:
            assert not re.search("[\x00-\x1f]", record.reason)
            record.reason.encode()


@st.composite
def damaged(draw, text):
    """With a few pieces replaced, dropped or repeated many times over, and perhaps cut short."""
    pieces = re.findall(draw(st.sampled_from([r'"[^"\n]*"|[\w.]+|\W', r"[^<>,;|\n]+|\W"])), text)
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(pieces)))
        piece = draw(AWKWARD | st.sampled_from(pieces) | st.text(max_size=3))[:400]
        repeats = draw(st.sampled_from([1] * 7 + [3000 // (len(piece) + 1)]))
        pieces[at : at + draw(st.integers(0, 2))] = [piece * repeats]
    content = "".join(pieces).encode(draw(st.sampled_from(["utf-8"] * 8 + ["utf-16", "gb18030"])))
    return content if draw(st.integers(0, 9)) < 9 else content[: draw(st.integers(0, len(content)))]


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | AWKWARD,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=4,
)


@st.composite
def misshapen(draw, text):
    """Valid JSON, with one or two values anywhere in it replaced by any others."""
    root = [json.loads(text if text.startswith('{"type"') else text.splitlines()[0])]
    for _ in range(draw(st.integers(1, 2))):
        holder, key = root, 0
        while isinstance(holder[key], dict | list) and holder[key] and draw(st.integers(0, 19)) < 19:
            holder = holder[key]
            key = draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        holder[key] = draw(ANY_JSON)
    return json.dumps(root[0]).encode()


@pytest.mark.parametrize("name", SEEDS)
@given(data=st.data(), options=OPTIONS)
def test_a_damaged_message_gives_records_or_our_error(name, data, options):
    text = SEEDS[name]
    message = data.draw(damaged(text) | misshapen(text) if text[0] in "[{" else damaged(text))
    check(lambda: records(message, **options))


@given(
    st.sampled_from(list(SEEDS.values())).flatmap(damaged)
    | st.builds(bytes.__add__, st.sampled_from([b"", b"PK\3\4", b"\xd0\xcf\x11\xe0"]), st.binary())
)
def test_a_damaged_file_gives_reports_or_our_error(read_saved, content):
    check(lambda: read_saved(content))
