"""What is in front when earthquakes overlap, on snapshots with no display."""

import subprocess
import sys
from dataclasses import FrozenInstanceError

import pytest

from feeds.report import Contour, Intensity
from monitor.scene.zones import zoned_events
from monitor.situation import assessor
from tests.support.situations import Night, figure, names, sites, warning
from tests.support.stores import T0, cancellation, quake

HOUR, DAY = 3600, 86400
RING = (99, 29), (101, 29), (101, 31), (99, 31)


@pytest.fixture
def night():
    """An M7.6 has hit the dam, and is acknowledged."""
    night = Night(sites=sites(Dam=20, City=600, Port=1200))
    night.receive(warning("main", 0, 0, 7.6), 4)
    night.acknowledge(10)
    return night


def test_shaking_that_is_still_to_come_is_in_front_of_a_larger_earthquake_that_has_passed(night):
    night.receive(warning("later", 480, 1240, 7.2), 484)
    night.receive(warning("sooner", 480, 614, 6.3), 484)
    situation = night.at(484)
    assert names(situation.cards) == ["sooner", "later", "main"]
    soon = [(one.incoming.site.name, one.incoming.countdown_s(situation.now)) for one in situation.cards[:2]]
    assert soon == [("City", 1), ("Port", 8)]
    assert situation.alarms[0] is situation.focus.alarm
    assert names(night.at(486).cards) == ["later", "sooner", "main"]


def test_then_comes_what_is_unacknowledged_and_then_what_was_worst(night):
    night.receive(warning("light", 400, 660, 5.6), 404)
    assert names(night.at(480).cards) == ["light", "main"]
    night.acknowledge(481)
    assert names(night.at(482).cards) == ["main", "light"]


def test_damage_that_is_coming_is_in_front_of_lighter_shaking_that_comes_sooner(night):
    night.receive(warning("light", 480, 620, 4.8), 482)
    night.receive(warning("heavy", 480, 1260, 7.5), 482)
    assert names(night.at(482).cards) == ["heavy", "light", "main"]


def test_a_warning_with_no_hypocentre_is_imminent_for_a_minute(night):
    night.receive(warning("placed", 480, 900, 7.8), 482)
    night.receive(warning("unplaced", 480, -600, 1.0, assumed_hypocentre=True, max_intensity=Intensity("mmi", 7)), 483)
    night.acknowledge(484)
    assert [night.at(seconds).focus.report.event_id for seconds in (485, 545)] == ["unplaced", "placed"]


@pytest.mark.parametrize("old", [6, 40])
def test_no_number_of_old_alarms_keeps_a_new_warning_from_its_card(old):
    night = Night(sites=sites(Dam=20, City=600))
    for number in range(old):
        night.receive(quake(f"net:{number}", 20 * number, 0, magnitude=7.9), 20 * number + 4)
    night.receive(warning("new", 20 * old + 300, 660, 7.8), 20 * old + 304)
    situation = night.at(20 * old + 304)
    assert len(situation.cards) == old + 1
    assert (situation.focus.report.event_id, situation.focus.incoming.site.name) == ("new", "City")
    assert situation.focus.event.key in {zoned.key for zoned in zoned_events(situation)}


def test_an_intensity_and_its_countdown_belong_to_one_site():
    night = Night(sites=sites(Dam=5, City=150))
    night.receive(warning("a", 0, 0, 7.6), 8)
    situation = night.at(8)
    card, (dam, city) = situation.focus, situation.sites
    assert (card.strongest.site.name, card.incoming.site.name) == ("Dam", "City")
    assert card.incoming is city.incoming.shaking
    assert card.incoming.intensity < card.strongest.intensity - 1
    assert (dam.worst.shaking, dam.incoming, city.worst) == (card.strongest, None, None)


def test_a_site_keeps_its_worst_and_its_row_through_a_false_alert_elsewhere(night):
    night.receive(warning("false", 900, 330, 7.0), 904)
    situation = night.at(905)
    dam = situation.ranked_sites[0]
    assert (dam.site.name, figure(dam.worst), figure(dam.incoming)) == ("Dam", ("main", "VIII"), ("false", "IV"))
    night.receive(cancellation("eew:false", serial=2, warning=True), 910)
    dam = night.at(2000).ranked_sites[0]
    assert (dam.site.name, figure(dam.worst), dam.incoming) == ("Dam", ("main", "VIII"), None)
    assert all(status.worst.cause.report.event_id == "main" for status in night.at(2000).sites if status.worst)


def test_a_cancelled_warning_shakes_nothing_though_a_small_solution_of_its_event_stands():
    night = Night(sites=sites(Dam=100))
    night.receive(warning("false", 0, 0, 7.0), 4)
    night.receive(quake("net:small", 1, 2, magnitude=5.0, depth_km=150), 5)
    night.receive(cancellation("eew:false", serial=2, warning=True), 6)
    situation = night.at(7)
    assert situation.focus.alarm.withdrawn and len(situation.focus.event.solutions) == 2
    assert (zoned_events(situation), situation.sites[0].incoming) == ((), None)
    night.acknowledge(8)
    assert [zoned.impact.report.event_id for zoned in zoned_events(night.at(HOUR))] == ["small"]


@pytest.mark.parametrize("seconds", [2000, 3 * HOUR, 3 * DAY])
def test_the_mainshock_stays_on_the_card_the_map_and_the_table(night, seconds):
    night.receive(quake("net:after", seconds - 60, 10, magnitude=3.5), seconds - 10)
    night.at(seconds - 1)
    night.timeline.forget(T0 + seconds - HOUR)
    situation = night.at(seconds, oldest_s=HOUR)
    assert not situation.alarms
    assert (names(situation.cards), situation.focus.tag) == (["main"], "A")
    assert [zoned.impact for zoned in zoned_events(situation) if zoned.featured] == [situation.focus.impact]
    assert figure(situation.sites[0].worst) == ("main", "VIII")
    assert situation.focus.versions[-1] in situation.rows


def test_a_small_earthquake_that_did_damage_stays_for_days_and_every_one_leaves_at_last(night):
    night.receive(warning("small", 1000, 600, 5.2, depth_km=3), 1001)
    night.acknowledge(1010)
    assert names(night.at(2 * DAY, oldest_s=DAY).cards) == ["main", "small"]
    assert names(night.at(4 * DAY, oldest_s=DAY).cards) == ["main", "small"]
    night.watchman.send(night.at(4 * DAY).incident.close("night"))
    assert names(night.at(4 * DAY, oldest_s=DAY).cards) == ["main"]
    assert night.at(8 * DAY, oldest_s=DAY).events == ()
    night.timeline.forget(T0 + 8 * DAY)
    assert (len(night.timeline.history), night.timeline.event_alarms(T0 + 9 * DAY)) == (0, {})
    assert night.timeline.tags == {}


def test_a_new_alarm_does_not_take_the_letter_of_a_card_that_is_still_shown(night):
    night.receive(warning("next", HOUR, 600, 7.0), HOUR + 2)
    assert {one.report.event_id: one.tag for one in night.at(HOUR + 2).cards} == {"main": "A", "next": "B"}


@pytest.mark.parametrize("north_km", [-2500, -6000])
def test_a_larger_earthquake_far_away_leads_neither_the_screen_nor_the_report(night, north_km):
    night.receive(quake("net:far", HOUR, north_km, magnitude=8.1), HOUR + 1)
    for seconds in (HOUR + 2, 9 * HOUR):
        situation = night.at(seconds)
        assert names(situation.events) == ["main", "far"]
        assert night.assessor.main_key(night.timeline, situation) == situation.events[0].event.key
    assert night.assessor.main_key(night.timeline, situation, since=T0 + 60) == situation.events[1].event.key


def test_a_site_awaits_damage_first_then_what_is_felt_and_afterwards_shows_the_strongest():
    night = Night(sites=sites(Here=0))
    for name, seconds, km, magnitude in [("felt", 0, 30, 4.5), ("damage", 0, -75, 7.0), ("far", 0, 150, 6.0)]:
        night.receive(warning(name, seconds, km, magnitude), 1)
    shown = [
        [one and one.cause.report.event_id for one in night.at(seconds).sites[0][1:]] for seconds in (2, 12, 30, 60)
    ]
    assert shown == [[None, "damage"], ["felt", "damage"], ["damage", "far"], ["damage", None]]


def test_countdowns_go_on_with_estimates_off():
    night = Night(sites=sites(Here=0), shaking={"estimates": False})
    night.receive(warning("a", 0, 90, 7.0), 5)
    situation = night.at(5)
    assert situation.focus.incoming is situation.sites[0].incoming.shaking
    assert (situation.focus.incoming.intensity, situation.focus.incoming.countdown_s(T0 + 5)) == (None, 21)


def test_with_no_sites_the_towns_stand_in_and_a_damaging_earthquake_keeps_its_card():
    night = Night()
    night.receive(warning("a", 0, 0, 7.6, longitude=103.4, latitude=31.0), 4)
    assert "Chengdu" in {status.site.name for status in night.at(5).sites if status.incoming}
    night.acknowledge(6)
    situation = night.at(DAY)
    assert names(situation.cards) == ["a"]
    assert situation.ranked_sites[0].worst.shaking.intensity == situation.focus.strongest.intensity


def test_an_alarm_names_the_nearest_town_unless_none_is_near():
    night = Night()
    night.receive(warning("land", 0, 0, 7.6, longitude=103.4, latitude=31.0), 4)
    night.receive(warning("sea", 0, 0, 7.6, longitude=-130.0, latitude=-50.0), 4)
    land, sea = sorted(night.at(5).alarms, key=lambda alarm: alarm.id)
    assert land.text.startswith("M7.6 ") and " km " in land.text and ", CN:" in land.text
    assert sea.text.startswith("M7.6 at latitude -50.00, longitude -130.00")


def contoured(level):
    night = Night(sites=sites(Dam=60))
    night.receive(warning("a", 0, 0, 7.0, place="Wenchuan", contours=(Contour(Intensity("mmi", level), RING),)), 4)
    return night


def test_a_catalogue_solution_keeps_the_warnings_place_and_contours():
    night = contoured(8)
    night.receive(quake("net:b", 1, 3, magnitude=7.2, reviewed=True), 300)
    situation = night.at(301)
    card = situation.focus
    assert (card.report.event_id, card.report.place, card.impact.forecast.model) == ("b", "Wenchuan", "supplied")
    assert situation.sites[0].worst.shaking.intensity == 8
    assert card.alarm.text == "M7.2 Wenchuan: MMI VIII reported at Dam"


@pytest.mark.parametrize(("level", "magnitude"), [(4, 7.2), (6, 7.5), (6, 8.2)])
def test_a_warnings_contours_never_quieten_a_solution_that_calls_for_more(level, magnitude):
    night = contoured(level)
    night.receive(quake("net:b", 1, 3, magnitude=magnitude), 60)
    card = night.at(61).focus
    assert (card.alarm.priority, card.report.place, card.impact.forecast.model) == ("critical", "Wenchuan", "allen2012")
    assert f"MMI {card.strongest.intensity_class.label} estimated at Dam" in card.alarm.text


def test_contours_that_leave_a_site_out_do_not_hide_damage_under_a_rule_of_magnitude():
    night = Night(sites=sites(Dam=60), alarms={"rule": [{"name": "large", "priority": "high", "magnitude": 6}]})
    ring = (99.9, 29.9), (100.1, 29.9), (100.1, 30.1), (99.9, 30.1)
    night.receive(warning("a", 0, 0, 7.0, contours=(Contour(Intensity("mmi", 8), ring),)), 4)
    night.receive(quake("net:b", 1, 3, magnitude=7.1), 60)
    assert figure(night.at(61).sites[0].worst) == ("b", "VI")


def test_an_entry_under_the_warnings_own_identifier_keeps_its_place_and_contours():
    night = contoured(8)
    night.receive(quake("eew:a", 1, 3, magnitude=7.1, serial=2, reviewed=True), 300)
    assert night.at(301).focus.alarm.text == "M7.1 Wenchuan: MMI VIII reported at Dam"
    assert night.at(301).sites[0].worst.shaking.intensity == 8


def test_a_warning_with_no_hypocentre_gives_way_to_damage_with_a_countdown(night):
    night.receive(warning("unplaced", 480, -900, 1.0, assumed_hypocentre=True, max_intensity=Intensity("mmi", 7)), 481)
    night.receive(warning("near", 480, 640, 7.5), 483)
    assert names(night.at(484).cards) == ["near", "unplaced", "main"]


def test_shaking_of_unknown_strength_is_not_awaited_from_another_continent(night):
    night.receive(warning("far", 400, -2800, None, max_intensity=Intensity("mmi", 4)), 404)
    night.acknowledge(405)
    situation = night.at(480)
    assert (names(situation.cards), [status.incoming for status in situation.sites]) == (["main", "far"], [None] * 3)


def test_with_estimates_off_a_critical_earthquake_keeps_its_card_and_its_sites_are_not_called_calm():
    night = Night(sites=sites(Dam=20), shaking={"estimates": False})
    night.receive(warning("main", 0, 0, 7.6), 4)
    night.acknowledge(10)
    situation = night.at(2 * DAY)
    assert (names(situation.cards), situation.sites[0].worst.shaking.intensity) == (["main"], None)


def test_sites_that_are_about_to_be_damaged_are_listed_by_time(night):
    night.receive(warning("next", 480, 400, 8.8), 484)
    assert [status.site.name for status in night.at(484).ranked_sites] == ["City", "Dam", "Port"]


def test_an_event_whose_shaking_fails_keeps_its_card_and_harms_no_other(night, monkeypatch, caplog):
    night.at(11)
    monkeypatch.setattr(assessor, "impact", lambda *_: 1 / 0)
    night.receive(warning("odd", 480, 600, 7.0), 484)
    situation = night.at(484)
    assert [(one.report.event_id, bool(one.strongest)) for one in situation.cards] == [("odd", False), ("main", True)]
    assert "could not be worked out" in caplog.text


def test_a_situation_stays_as_it_was(night):
    before = night.at(12)
    seen = before.alarms, names(before.events), before.rows.tolist(), before.focus.versions
    night.receive(warning("main", 0, 0, 7.9, serial=2), 13)
    assert night.at(14).focus.report.magnitude == 7.9
    assert (before.alarms, names(before.events), before.rows.tolist(), before.focus.versions) == seen
    assert before.focus.report.magnitude == 7.6
    with pytest.raises(FrozenInstanceError):
        before.now = 0


def test_the_situation_needs_no_graphics():
    code = "import sys, monitor.situation.loading; print({'moderngl', 'pyglet', 'imgui_bundle'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
