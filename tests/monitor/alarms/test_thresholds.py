"""Sites' own thresholds and actions, through the real association, state machine and situation."""

import json
from dataclasses import replace

import lxml.html
import numpy as np
import pytest

from feeds.report import Intensity
from monitor.alarms.affected import MOST_LISTED
from monitor.alarms.machine import Machine
from monitor.alarms.records import Acknowledge, AlarmChange, Shelve
from monitor.alarms.rules import Rules
from monitor.alarms.wire import encode, encode_for_consoles, from_fields, step_id, to_fields
from monitor.config import Config
from monitor.report.page import write_page
from monitor.shaking.impact import impact
from monitor.situation.document import document
from monitor.store.entry import Entry
from monitor.store.event import Change
from monitor.store.selection import Circle
from tests.support.alarms import AlarmHarness, through_the_store
from tests.support.briefings import briefing_of
from tests.support.evidence import piece
from tests.support.situations import Night, warning
from tests.support.stores import KM, T0, quake, saved

CRITICAL = {"name": "damage", "priority": "critical", "mmi": "VI"}


def site(name, north_km, **more):
    return {"name": name, "longitude": 100, "latitude": 30 + north_km * KM, **more}


def room(*places, rules=(CRITICAL,), **tables):
    return {"sites": {"places": places}, "alarms": {"rule": rules}, **tables}


NEAR = site("Near", 60, type="rail", alarm_at="IV", action="Stop trains", contact="Duty engineer", phone="028-555")
FAR = site("Far", 150, type="rail", alarm_at="IV", action="Slow trains")
CITY = site("City", 0)


def shaking(report, *places, **tables):
    config = Config(**room(*places, **tables))
    return list(impact(report, config.shaking, config.sites.read()).readings)


def listed(alarm):
    return [(one.name, one.action) for one in alarm.sites]


def serial(number, magnitude, **fields):
    return warning("a", 0, 0, magnitude, serial=number, **fields)


def acknowledge(harness):
    return harness.apply_command(Acknowledge(harness.alarms[0].id, "me"))


def test_the_earthquakes_of_these_tests_shake_as_they_need_to():
    classes = [[one.intensity_class.label for one in shaking(serial(1, m), NEAR, FAR)] for m in (4.5, 5.5, 7.0)]
    assert [[label in ("I", "II", "III") for label in row] for row in classes] == [[1, 1], [0, 1], [0, 0]]


@pytest.mark.parametrize("model", ["mmi", "china-tibet", "jma"])
def test_a_site_sounds_exactly_when_its_class_is_reached(model):
    labels = ["2", "3", "4", "5-", "5+"] if model == "jma" else ["III", "4", "V", "VI", "7"]
    places = [site(f"s{km}", km, alarm_at=labels[km % 5]) for km in range(3, 200, 7)]
    tables = {"rules": [{"name": "huge", "priority": "low", "magnitude": 9.9}], "shaking": {"model": model}}
    seen = set()
    for magnitude in np.arange(3, 8, 0.5).tolist():
        readings = shaking(report := serial(1, magnitude), *places, **tables)
        steps = [step.label for step in readings[0].scale.classes]
        wanted = {
            one.site.name
            for one in readings
            if steps.index(one.intensity_class.label)
            >= (steps.index(at) if (at := one.site.alarm_at) in steps else int(at) - 1)
        }
        harness = AlarmHarness(**room(*places, **tables))
        assert harness.add_report(report) == ["raised!"] * bool(wanted)
        assert {one.name for alarm in harness.alarms for one in alarm.sites} == wanted
        seen.add(len(wanted))
    assert len(seen) > 4


def test_rules_name_types_and_sites_and_the_highest_threshold_gives_the_action():
    rules = [
        {"name": "rail", "priority": "high", "mmi": "IV", "types": "Rail", "action": "Stop"},
        {"name": "bridges", "priority": "low", "mmi": "VII", "types": ["rail"], "action": "Inspect bridges"},
        {"name": "dams", "priority": "critical", "mmi": "VII", "sites": ["upper  dam"], "action": "Inspect"},
    ]
    places = site("Line", 60, type="rail"), site("Yard", 0, type="rail"), site("Upper Dam", 60), CITY
    harness = AlarmHarness(**room(*places, rules=rules))
    assert harness.add_report(serial(1, 7.0)) == ["raised!"]
    [alarm] = harness.alarms
    assert (alarm.priority, alarm.rule, alarm.action) == ("high", "rail", "Inspect bridges")
    assert listed(alarm) == [("Yard", "Inspect bridges"), ("Line", "Stop")]
    assert alarm.text.endswith("threshold passed at Yard (Inspect bridges) and 1 more")


def test_a_rule_of_magnitude_measures_its_distance_to_the_sites_that_it_names():
    rule = {"name": "dams", "priority": "high", "magnitude": 3, "within_km": 50, "types": ["dam"], "action": "Look"}
    places = CITY, site("Dam", 100, type="dam"), site("Weir", 200, type="dam")
    harness = AlarmHarness(**room(*places, rules=[rule], shaking={"estimates": False}))
    assert harness.add_report(warning("a", 0, 0, 3.5)) == []
    assert harness.add_report(warning("b", 500, 60, 3.5)) == ["raised!"]
    assert listed(harness.alarms[0]) == [("Dam", "Look")]


def test_an_action_waits_for_its_own_threshold_and_one_without_goes_by_the_general_rules():
    places = site("Dam", 10, alarm_at="X", action="Evacuate"), site("School", 11, action="Drill"), CITY
    harness = AlarmHarness(**room(*places))
    assert harness.add_report(serial(1, 7.0)) == ["raised!"]
    assert listed(harness.alarms[0]) == [("School", "Drill"), ("City", "")]


def test_a_general_rule_gives_its_action_to_the_card_with_no_site():
    night = Night(**room(FAR, rules=[{"name": "big", "priority": "low", "magnitude": 4, "action": "Ring the port"}]))
    night.receive(serial(1, 4.5), 5)
    assert (night.at(6).focus.action, night.at(6).focus.acting) == ("Ring the port", None)


def test_the_senders_maximum_sounds_for_a_threshold_but_names_no_site():
    harness = AlarmHarness(**room(NEAR))
    assert harness.add_report(serial(1, 1.0, assumed_hypocentre=True, max_intensity=Intensity("mmi", 5))) == ["raised!"]
    assert harness.alarms[0].sites == ()
    assert harness.add_report(serial(2, 6.0)) == ["escalated!"]


def test_a_new_site_sounds_again_once_even_if_acknowledged_and_across_a_restart():
    harness = AlarmHarness(**room(CITY, NEAR, FAR))
    assert harness.add_report(serial(1, 5.5)) == ["raised!"]
    harness.machine.ledger.recall(replace(harness.history[0], alarm=replace(harness.alarms[0], impact="severe")))
    acknowledge(harness)
    assert harness.add_report(serial(2, 7.0)) == ["escalated!"]
    assert harness.alarms[0].unacknowledged and listed(harness.alarms[0])[0] == ("Far", "Slow trains")
    acknowledge(harness)
    logged = [through_the_store(one) for one in harness.history]
    assert logged == harness.history
    config = Config(**room(FAR, site("New", 900, alarm_at="V"), NEAR, CITY))
    harness.machine = Machine(config, config.sites.read())
    harness.machine.restore(logged, [], harness.now)
    assert harness.add_report(serial(3, 5.5)) == ["revised"]
    assert "Far" not in dict(listed(harness.alarms[0]))
    assert harness.add_report(serial(4, 7.0)) == ["revised"]


def moved(number, north_km):
    return warning("a", 0, north_km, 6.0, serial=number)


def test_a_sounding_for_a_new_site_has_its_own_id_and_no_earlier_acknowledgement_covers_it():
    tables = room(site("South", -50, alarm_at="IV"), site("North", 215, alarm_at="IV"))
    here, there = AlarmHarness(**tables), AlarmHarness(**tables)
    for harness in (here, there):
        harness.add_report(moved(1, 10))
    acknowledge(there)
    early = from_fields(json.loads(encode_for_consoles(there.history[-1])))
    assert here.record(here.machine.apply_remote_action(early, False, here.now)) == ["acknowledged"]
    for harness in (here, there):
        assert harness.add_report(moved(2, 70)) == ["escalated!"]
    first, second = (one for one in here.history if one.sounds)
    assert (first.alarm.priority, first.alarm.impact) == (second.alarm.priority, second.alarm.impact)
    assert step_id(first) != step_id(second)
    acknowledge(there)
    late = from_fields(json.loads(encode_for_consoles(there.history[-1])))
    assert here.record(here.machine.apply_remote_action(late, False, here.now)) == ["acknowledged"]


def test_neither_a_mainshock_nor_a_shelf_keeps_a_passing_site_quiet():
    for place, expected in ((site("Plant", 0), ["hid"]), (site("Plant", 0, alarm_at="IV"), ["raised!"])):
        harness = AlarmHarness(**room(place, rules=()))
        harness.add_report(serial(1, 7.5))
        first = harness.add_report(quake("net:b", 600, 0, magnitude=4.2), at=700)
        assert first == (["grouped"] if expected == ["hid"] else expected)
        harness.apply_command(Shelve(5, Circle(100, 30, 100), 3600, "aftershocks", "me"))
        assert harness.add_report(quake("net:c", 900, 0, magnitude=4.2), at=1000) == expected


def test_a_cancelled_alarm_keeps_its_sites_but_no_card_asks_for_their_action():
    night = Night(**room(NEAR))
    night.receive(serial(1, 6.0), 5)
    assert night.at(6).focus.action == "Stop trains"
    night.receive(serial(2, 6.0, cancelled=True), 7)
    situation = night.at(8)
    assert listed(situation.focus.alarm) == [("Near", "Stop trains")]
    assert (situation.focus.action, situation.focus.passed, situation.sites[0].passing) == ("", 0, None)


def test_the_card_counts_down_to_a_site_that_passes_and_keeps_its_action_afterwards():
    night = Night(**room(site("Dam", 30, alarm_at="IX", action="Inspect"), NEAR, FAR))
    night.receive(serial(1, 7.0), 3)
    for seconds, name, action in ((4, "Near", "Stop trains"), (25, "Far", "Slow trains")):
        card = night.at(seconds).focus
        assert (card.incoming.site.name, card.action, card.passed) == (name, action, 2)
        assert card.acting is card.incoming
    found = document(later := night.at(200))
    assert (later.focus.incoming, found["events"][0]["action"]) == (None, "Stop trains")
    assert [(one["type"], one["action"]) for one in found["sites"]] == [
        (None, None),
        ("rail", "Stop trains"),
        ("rail", "Slow trains"),
    ]
    assert "Duty engineer" not in json.dumps(found)


def test_a_site_that_only_another_agency_takes_over_sounds_and_is_shown():
    night = Night(**room(CITY, site("North", 200, alarm_at="IV", action="Stop")))
    night.receive(serial(1, 6.0), 3)
    night.acknowledge(4)
    night.receive(quake("other:x", 0, 45, magnitude=6.0), 5)
    situation = night.at(6)
    [alarm] = situation.unacknowledged
    shown = situation.sites[1].passing.shaking
    assert (situation.focus.report.catalog, situation.focus.acting) == ("eew", shown)
    assert (alarm.sites[0].intensity, alarm.sites[0].s_time) == pytest.approx(
        (shown.intensity, shown.s_time), abs=0.011, rel=0
    )


def test_the_json_gives_each_site_with_its_figures_and_names_nobody():
    harness = AlarmHarness(**room(NEAR, FAR))
    harness.add_report(report := serial(1, 5.5))
    [step], [reading] = harness.history, shaking(report, NEAR)
    assert json.loads(encode(step))["alarm"]["sites"] == [
        {
            "name": "Near",
            "type": "rail",
            "intensity": pytest.approx(reading.intensity, abs=0.01),
            "class": "IV",
            "scale": "mmi",
            "s_time": pytest.approx(reading.s_time, abs=0.01, rel=0),
            "action": "Stop trains",
        }
    ]
    for text in (json.dumps(to_fields(step, logged=True)), repr(step), repr(harness.config.sites)):
        assert "Duty engineer" not in text and "028-555" not in text


def test_a_step_with_thousands_of_sites_stays_small_counts_them_all_and_keeps_every_action():
    places = [site(f"House {n}", n / 100, alarm_at="III", action="Check the gas " * 20) for n in range(3000)]
    harness = AlarmHarness(**room(*places, FAR))
    harness.add_report(serial(1, 7.0))
    alarm = json.loads(payload := encode(harness.history[0]))["alarm"]
    assert len(payload) < 65536 and len(alarm["sites"]) <= MOST_LISTED
    assert len(alarm["sites"]) + alarm["more_sites"] == 3001
    assert alarm["sites"][-1]["action"] == "Slow trains"


def test_what_names_no_site_or_is_of_another_scale_is_doubted_and_still_armed():
    rule = {"name": "r", "priority": "high", "mmi": "IV", "types": ["rial"], "sites": ["Nowhere"]}
    harness = AlarmHarness(**room(NEAR, site("Odd", 0, alarm_at="5弱"), rules=[rule]))
    nowhere, rial, odd = harness.machine.rules.thresholds.doubts
    assert "name 'Nowhere'" in nowhere and "did you mean 'rail'?" in rial and "taken as about VI" in odd
    harness.add_report(serial(1, 7.0))
    assert "Odd" in dict(listed(harness.alarms[0]))


@pytest.mark.parametrize(("seconds", "expected"), [(20, ["escalated!"]), (120, ["escalated"])])
def test_new_sites_sound_for_an_open_event_only_if_its_waves_have_yet_to_arrive(seconds, expected):
    harness = AlarmHarness(**room(CITY))
    [(key, event)] = harness.events.add([Entry(1, T0 + 5, "live", serial(1, 7.0), 1)])
    harness.machine.apply_update(Change(T0 + 5, key, event), T0 + 5)
    config = Config(**room(CITY, FAR))
    harness.machine.set_rules(Rules(config, config.sites.read()))
    assert harness.record(harness.machine.review(event, T0 + seconds)) == expected
    assert listed(harness.alarms[0])[0] == ("Far", "Slow trains")
    assert harness.machine.review(event, T0 + seconds + 1) == []


def test_the_report_lists_the_actions_that_are_due_as_text_and_no_contact(tmp_path):
    places = NEAR | {"action": "<b>Stop\x1b[2J"}, site("Dam", 5, alarm_at="X", action="Evacuate")
    briefing = briefing_of(saved(tmp_path / "a.jsonl", quake("n:a", magnitude=5.5)), T0 + 600, "a", **room(*places))
    write_page(briefing, page := tmp_path / "report.html")
    text = page.read_text("utf-8")
    [row] = lxml.html.fromstring(text).xpath("//table[@id='actions']//tr[td]")
    assert [cell.text_content().strip() for cell in row][::3] == ["Near", "<b>Stop [2J"]
    assert not any(words in text for words in ("Evacuate", "Duty engineer", "028-555"))


def test_the_site_that_an_alarm_sounds_again_for_leads_until_that_is_acknowledged():
    night = Night(**room(NEAR, FAR))
    night.receive(serial(1, 5.5), 5)
    night.acknowledge(100)
    night.receive(serial(2, 7.0), 110)
    assert (night.at(111).focus.action, night.at(111).focus.acting.site.name) == ("Slow trains", "Far")
    night.receive(serial(3, 7.05), 112)
    card = night.at(113).focus
    assert (card.alarm.sites[0].name, card.action) == ("Near", "Slow trains"), "a silent revision changes nothing"
    assert from_fields(to_fields(AlarmChange(0, card.alarm, "revised"), logged=True)).alarm.new_site == "Far"
    night.acknowledge(114)
    assert night.at(115).focus.action == "Stop trains"


def test_but_shaking_that_is_still_to_come_leads_it():
    night = Night(**room(site("Dam", 15, alarm_at="VII", action="Inspect"), NEAR))
    night.receive(serial(1, 5.5), 3)
    night.acknowledge(4)
    night.receive(serial(2, 7.0), 8)
    assert (night.at(9).focus.alarm.new_site, night.at(9).focus.action) == ("Dam", "Stop trains")
    assert night.at(60).focus.action == "Inspect"


def test_evidence_that_takes_a_site_over_its_threshold_sounds_once_within_the_same_priority():
    night = Night(**room(CITY, site("Dam", 120, alarm_at="VII", action="Inspect")))
    night.receive(report := serial(1, 7.0), 5)
    night.acknowledge(10)
    assert (night.at(800).focus.alarm.priority, night.at(800).focus.action) == ("critical", "")
    night.attach(report, piece("call", 8, longitude=100, latitude=30 + 120 * KM), 900)
    card = night.at(901).focus
    assert (card.alarm.unacknowledged, card.alarm.silent, card.action) == (True, False, "Inspect")
    assert listed(card.alarm)[0] == ("Dam", "Inspect") and card.alarm.sites[0].intensity_class == "VII"
    night.acknowledge(910)
    night.attach(report, piece("second call", 8, longitude=100, latitude=30 + 120 * KM), 920)
    assert not night.at(921).unacknowledged
