"""Official tsunami messages in CAP, from P2PQuake, and in our own JSON."""

import json

import pytest

from feeds import hub
from feeds.formats import looks_like_warning, native, parse
from feeds.report import Rejected, Report
from feeds.transports.link import Message, _read
from tests.support.stores import T0
from tests.support.tsunami import EPICENTRE, KANTO, SANRIKU, alert, earthquake, info, jma, pairs


def records(payload):
    return list(parse(payload, "feed"))


def message(payload):
    (report,) = (one for one in records(payload) if one.tsunami)
    return report


def levels(payload):
    return {area.name: area.level for area in message(payload).tsunami.areas}


@pytest.mark.parametrize("version", ["1.1", "1.2"])
def test_a_warning_and_its_earthquake_are_two_reports(version):
    block = info(parameters=earthquake(T0), expires=T0 + 3600)
    warning, quake = records(alert("a", T0 + 180, block, version=version))
    (area,) = warning.tsunami.areas
    assert (area.name, area.level, area.rings[0][:2]) == ("Sanriku coast", "warning", ((140.8, 38.0), (141.7, 40.3)))
    assert warning.tsunami.instructions == (("warning", "en", "Move to high ground."),)
    assert (warning.updated_time, warning.tsunami.expires, warning.origin_time) == (T0 + 180, T0 + 3600, None)
    assert (quake.origin_time, quake.magnitude, quake.place, quake.tsunami) == (T0, 8.4, "off Miyagi", None)


def test_an_unreadable_earthquake_does_not_cost_the_warning():
    (warning,) = records(alert("a", T0, info(parameters=earthquake(T0) | {"EventLatLon": "north"})))
    assert warning.tsunami.level == "warning"


@pytest.mark.parametrize(
    ("event", "more", "level"),
    [
        ("Tsunami Advisory", {"severity": "Severe"}, "advisory"),
        ("Tsunami Watch", {}, "watch"),
        ("Tsunami Threat Message", {}, "threat"),
        ("Tsunami Information", {"headline": "Pacific Tsunami Warning Center statement"}, "information"),
        ("Tsunami", {"headline": "No tsunami threat"}, "information"),
        ("Tsunami Information", {"response": "Evacuate"}, "warning"),
        ("Tsunami", {"severity": "Extreme"}, "warning"),
        ("Tsunami", {"headline": "Warning statement for Hawaii; no tsunami threat elsewhere"}, "warning"),
        ("Tsunami", {}, "unknown"),
        ("大津波警報", {"language": "ja-JP"}, "major"),
        ("海啸警报", {"language": "zh-CN"}, "warning"),
        ("Civil emergency", {"headline": "Tsunami warning for the east coast"}, "warning"),
    ],
)
def test_the_level_is_read_from_the_words_and_else_from_the_severity(event, more, level):
    assert message(alert("a", T0, info(event, **more))).tsunami.level == level


def test_an_earthquake_alert_that_rules_a_tsunami_out_is_only_an_earthquake():
    block = info("Earthquake", headline="There is no tsunami warning", parameters=earthquake(T0))
    assert [(one.catalog, one.tsunami) for one in records(alert("a", T0, block))] == [("feed", None)]


def test_blocks_give_levels_and_languages():
    kanto = {"Kanto coast": KANTO}
    payload = alert(
        "a",
        T0,
        info("海啸警报", {"三陆沿岸": SANRIKU}, "前往高处。", language="zh-CN"),
        info("注意", {"关东沿岸": KANTO}, "远离海岸。", language="zh-CN", severity="Extreme", headline="海啸警报"),
        info(),
        info("Tsunami Advisory", kanto, "Leave the beach."),
    )
    found = message(payload).tsunami
    named = [(one.name, one.chinese_name, one.level) for one in found.areas]
    assert named == [("Sanriku coast", "三陆沿岸", "warning"), ("Kanto coast", "关东沿岸", "advisory")]
    assert ("advisory", "zh", "远离海岸。") in found.instructions


def test_a_coast_that_only_another_language_names_is_kept():
    other = info("Alerta de tsunami", {"Costa": KANTO}, language="es", severity="Extreme")
    assert levels(alert("a", T0, info("Tsunami Watch"), other)) == {"Sanriku coast": "watch", "Costa": "warning"}


def test_the_epicentre_places_no_area_and_a_damaged_outline_is_marked():
    areas = {"Aleutians": EPICENTRE + pairs("geocode", {"UGC": "AKZ187"}), "Torn": SANRIKU + "<polygon>1,x</polygon>"}
    first, second = message(alert("a", T0, info(areas=areas))).tsunami.areas
    assert (first.circles, first.codes, first.incomplete) == ((), ("UGC:AKZ187",), False)
    assert (len(second.rings), second.incomplete) == (1, True)


@pytest.mark.parametrize(
    ("kind", "block"),
    [
        ("Cancel", {}),
        ("Update", {"event": "Tsunami Cancellation"}),
        ("Update", {"response": "AllClear"}),
        ("Update", {"parameters": earthquake(T0) | {"VTEC": "/O.CAN.PAAQ.TS.W.0001.000000T0000Z-000000T0000Z/"}}),
    ],
)
def test_a_cancellation_ends_the_warning_and_not_its_earthquake(kind, block):
    block = info(**{"parameters": earthquake(T0), "instruction": "There is no danger."} | block)
    warning, quake = records(alert("b", T0 + 900, block, follows=["a"], kind=kind))
    assert (warning.cancelled, warning.aliases, warning.tsunami.instructions) == (True, ("a",), ())
    assert (quake.cancelled, quake.event_id) == (False, "a")


def test_a_block_that_cancels_one_coast_leaves_the_others():
    payload = alert("b", T0, info("Tsunami Cancellation", {"Kanto coast": KANTO}), info(), follows=["a"])
    assert (message(payload).cancelled, levels(payload)) == (False, {"Sanriku coast": "warning"})


@pytest.mark.parametrize("status", ["Test", "Exercise", "Draft", "System"])
def test_what_is_not_actual_is_a_test_and_never_an_unreadable_warning(status):
    payload = alert("a", T0, info(parameters=earthquake(T0)), status=status)
    assert [one.test for one in records(payload)] == [True, True]
    assert not looks_like_warning(payload[:-40])


def test_a_sentence_that_rules_a_tsunami_out_is_not_passed_on():
    block = info(instruction="Go inland. There is NO TSUNAMI danger for Oregon.\n Stay\tthere.")
    assert message(alert("a", T0, block)).tsunami.instructions[0].text == "Go inland. Stay there."


def test_jma_grades_heights_and_arrivals():
    grades = {"宮城県": "MajorWarning", "福島県": "Warning", "茨城県": "Watch", "佐渡": "Something new"}
    details = {"maxHeight": {"description": "３ｍ"}, "firstHeight": {"arrivalTime": "2023/11/15 07:30:00"}}
    report = message(payload := jma(T0, grades, **details))
    assert list(levels(payload).values()) == ["major", "warning", "advisory", "unknown"]
    area = report.tsunami.areas[0]
    assert (report.updated_time, area.height, area.arrival_time) == (T0, "3 m", T0 + 1000)
    assert message(jma(T0, {})).cancelled


def without_areas():
    return json.dumps(json.loads(jma(T0, {"宮城県": "Warning"})) | {"areas": None}).encode()


@pytest.mark.parametrize(
    "payload",
    [
        alert("a", T0, info())[:-40],
        alert("", T0, info()),
        jma(T0, {"宮城県": "Warning"})[:-9],
        without_areas(),
        native.encode(message(alert("a", T0, info())))[:-9],
        native.encode(message(alert("a", T0, info()))).replace(b"140.8", b'"west"'),
    ],
)
def test_a_tsunami_warning_that_cannot_be_read_is_an_unreadable_warning(payload):
    delivery = _read("feed", "feed", Message(payload))
    assert (delivery.reports, [one.warning for one in delivery.rejects]) == ((), [True])


def test_an_information_statement_that_is_cut_short_is_no_warning():
    assert not looks_like_warning(alert("a", T0, info("Tsunami Information"))[:-40])


@pytest.mark.parametrize(
    "payload",
    [
        alert("b", T0, info(areas={"x": SANRIKU + "<circle>38,141 30</circle>"}, expires=T0 + 9), follows=["a"]),
        jma(
            T0, {"宮城県": "Warning"}, maxHeight={"description": "巨大"}, firstHeight={"condition": "津波到達中と推測"}
        ),
        jma(T0, {}),
    ],
)
def test_our_json_keeps_it_whole_and_is_a_heartbeat_to_the_first_release(payload):
    report = message(payload)
    relayed = hub.encode_report(report, hub.Stamp("a", T0, False))
    assert [native.decode(native.encode(report))] == records(relayed) == [report]
    assert hub.report_topic("out/v1", report).startswith("out/v1/tsunami/")
    # The first release reads a message by its key "quakeshade", and ignores a heartbeat.
    unknown = {key: value for key, value in json.loads(relayed).items() if key != native.TSUNAMI_KEY}
    assert not [one for one in records(json.dumps(unknown).encode()) if isinstance(one, Report | Rejected)]


def test_a_translation_does_not_bring_back_a_cancelled_coast():
    blocks = info("Tsunami Cancellation", {"Kanto coast": KANTO}), info()
    french = (
        info("Annulation : tsunami", {"Kanto": KANTO}, language="fr"),
        info("Alerte : tsunami", {"Sanriku": SANRIKU}, language="fr"),
    )
    assert levels(alert("b", T0, *blocks, *french, follows=["a"])) == {"Sanriku coast": "warning"}


def test_a_cancellation_in_english_does_not_end_another_languages_coast():
    spanish = info("Alerta de tsunami", {"Costa": KANTO}, language="es", severity="Extreme")
    payload = alert("b", T0, info("Tsunami Cancellation"), spanish, follows=["a"])
    assert (message(payload).cancelled, levels(payload)) == (False, {"Costa": "warning"})


def test_a_statement_beside_a_cancellation_does_not_hide_it():
    payload = alert("b", T0, info("Tsunami Cancellation"), info("Tsunami Information", {"Kanto coast": KANTO}))
    assert (message(payload).cancelled, list(levels(payload))) == (True, ["Sanriku coast"])


def test_a_statement_that_tells_of_a_cancellation_is_no_warning():
    block = info("Tsunami Information", headline="The tsunami warning is cancelled")
    assert message(alert("a", T0, block)).tsunami.level == "information"


def test_an_english_block_about_the_earthquake_does_not_outrank_the_warning():
    payload = alert("a", T0, info("Earthquake", severity="Minor"), info("津波警報", language="ja"))
    assert message(payload).tsunami.level == "warning"


def test_translations_in_another_order_keep_their_own_words():
    english = info(), info("Tsunami Advisory", {"Kanto coast": KANTO}, "Leave the beach.")
    chinese = (
        info("海啸注意", {"关东沿岸": KANTO}, "远离海岸。", language="zh"),
        info("海啸警报", {"三陆沿岸": SANRIKU}, "前往高处。", language="zh"),
    )
    found = message(alert("a", T0, *english, *chinese)).tsunami
    assert [one.chinese_name for one in found.areas] == ["三陆沿岸", "关东沿岸"]
    assert ("warning", "zh", "前往高处。") in found.instructions


@pytest.mark.parametrize(
    ("headline", "level"),
    [
        ("No tsunami threat for Oregon, tsunami warning for Alaska", "warning"),
        ("No tsunami threat for Oregon but an advisory for Alaska", "advisory"),
        ("There is no tsunami warning, advisory, watch, or threat", "information"),
        ("This is not a tsunami warning", "information"),
        ("This is not a test: tsunami warning for Alaska", "warning"),
        ("No tsunami warning, tsunami advisory or tsunami watch for Oregon", "information"),
    ],
)
@pytest.mark.parametrize("event", ["Tsunami", "Tsunami Information"])
def test_neither_a_denial_for_one_coast_nor_a_mild_event_hides_the_headlines_level(event, headline, level):
    assert message(alert("a", T0, info(event, headline=headline))).tsunami.level == level


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("Stay on high ground even if no tsunami is seen.", "Stay on high ground even if no tsunami is seen."),
        ("Evacuate now; there is no tsunami danger for Oregon.", "Evacuate now;"),
        ("* Go inland * No tsunami danger for Oregon * Stay there", "* Go inland * Stay there"),
        ("No tsunami above 0.3 m for Oregon. Go inland.", "Go inland."),
        ("前往高处；其他沿岸无海啸。", "前往高处；"),
    ],
)
def test_an_order_is_not_lost_with_the_words_that_rule_a_tsunami_out(given, kept):
    assert [one.text for one in message(alert("a", T0, info(instruction=given))).tsunami.instructions] == [kept]
