"""The Japan Meteorological Agency's own XML."""

import re

import pytest

from feeds.formats import looks_like_warning
from feeds.report import Intensity
from tests.support.jma_xml import FORECAST, ORIGIN, REPORT, TSUNAMI, WARNING, bulletin, coasts, earthquake, forecast
from tests.support.messages import only, records, solution


def test_a_report_has_its_hypocentre_and_observed_intensity(read_saved):
    message = bulletin(REPORT, earthquake() + "<Intensity><Observation><MaxInt>6-</MaxInt></Observation></Intensity>")
    report = only(message)
    assert solution(report) == (ORIGIN, 31, 103.4, 14, 6.1)
    assert (report.event_id, report.place, report.updated_time) == ("20210506160812", "架空沖", ORIGIN + 6)
    assert (report.warning, report.max_intensity) == (False, Intensity("shindo", 5.5))
    assert read_saved(message, "feed") == [report]


@pytest.mark.parametrize(
    ("position", "expected"),
    [
        ("-20.3-175.2/", (-20.3, -175.2, None)),
        ("+37.5+137.2+0/", (37.5, 137.2, 0)),
        (
            '+36.2+140.0-50000/</jmx_eb:Coordinate><jmx_eb:Coordinate type="震源位置（度分）">+3612.0+14001.5-51000/',
            (36.2, 140.025, 51),
        ),
    ],
)
def test_positions(position, expected):
    assert solution(only(bulletin(REPORT, earthquake(position=position))))[1:4] == expected


@pytest.mark.parametrize(("title", "catalog"), [(WARNING, "feed-eew"), (FORECAST, "feed-eew-forecast")])
def test_an_early_warning_and_its_cancellation(title, catalog):
    last = "<NextAdvisory>この情報をもって、緊急地震速報：最終報とします。</NextAdvisory>"
    report = only(bulletin(title, earthquake() + forecast() + last, serial=4))
    assert (report.catalog, report.warning, report.serial, report.final, report.test) == (catalog, True, 4, True, False)
    assert (report.magnitude, report.max_intensity) == (6.1, Intensity("shindo", 5))
    gone = only(bulletin(title, "<Text>取り消します。</Text>", kind="取消", serial=4))
    assert (gone.catalog, gone.event_id, gone.cancelled) == (catalog, report.event_id, True)


@pytest.mark.parametrize(
    "quake",
    [
        earthquake(magnitude="1.0", more="<Condition>仮定震源要素</Condition>"),
        re.sub("<OriginTime>.*</OriginTime>", "", earthquake(magnitude="NaN")),
    ],
)
def test_a_warning_from_shaking_alone_has_only_its_intensity(quake):
    report = only(bulletin(FORECAST, quake + forecast("5-", "over")))
    assert (report.assumed_hypocentre, report.magnitude, report.max_intensity) == (True, None, Intensity("shindo", 4.5))


@pytest.mark.parametrize("status", ["通常", "訓練", "試験"])
@pytest.mark.parametrize(
    ("title", "body"), [(WARNING, earthquake()), (TSUNAMI, coasts(某県="津波警報") + earthquake())]
)
def test_drills_and_tests_are_never_real_even_when_damaged(title, body, status):
    message, real = bulletin(title, body, status), status == "通常"
    assert {report.test for report in records(message)} == {not real}
    assert looks_like_warning(message[:-200].encode()) == real
    assert only(bulletin(title, "", status)).warning == real


def test_the_test_of_the_line_and_bulletins_with_no_hypocentre_give_nothing(caplog):
    assert records(message := bulletin("緊急地震速報配信テスト", "<Text>テストです。</Text>")) == []
    assert not looks_like_warning(message.encode())
    assert records(bulletin("震度速報", "")) == records(bulletin("南海トラフ地震臨時情報", "")) == []
    assert "南海トラフ地震臨時情報" in caplog.text


def test_a_tsunami_warning_has_its_coasts_and_its_giant_earthquake():
    giant = earthquake(magnitude="NaN", size="Ｍ８を超える巨大地震")
    body = coasts(
        甲="大津波警報：発表", 乙="津波警報", 丙="津波注意報", 丁="津波注意報解除", 戊="津波予報（若干の海面変動）"
    )
    warning, quake = records(bulletin(TSUNAMI, body + giant))
    assert [(one.name, one.level) for one in warning.tsunami.areas] == [
        ("甲", "major"),
        ("乙", "warning"),
        ("丙", "advisory"),
    ]
    assert (warning.tsunami.areas[0].height, quake.magnitude, quake.magnitude_type) == ("over 10 m", 8, "M>")
    assert only(bulletin(TSUNAMI, coasts(甲="警報解除"))).cancelled


def test_an_eruption_is_named():
    comment = "<Comments><FreeFormComment>火山で大規模な噴火が発生しました。</FreeFormComment></Comments>"
    assert only(bulletin(REPORT, earthquake(magnitude="NaN") + comment)).event_type == "volcanic eruption"
