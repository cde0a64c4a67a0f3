"""Tsunami messages through the real warnings and the state machine."""

import json
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from pyproj import Geod

from feeds.formats import parse
from feeds.tsunami import TsunamiArea
from monitor.alarms.machine import Machine
from monitor.alarms.records import Acknowledge, Shelve
from monitor.alarms.region import AlarmRegion
from monitor.alarms.wire import encode, encode_for_consoles, from_fields, step_id
from monitor.config import Config
from monitor.gis import tsunami_areas
from monitor.store.entry import Entry
from monitor.store.events import Events
from monitor.store.selection import Circle
from monitor.store.tsunami_warnings import TsunamiWarnings, latest
from tests.support.alarms import through_the_store
from tests.support.stores import T0
from tests.support.tsunami import EPICENTRE, KANTO, SANRIKU, alert, earthquake, info, jma, pairs

PLACES = {"Sendai": (141.02, 38.27), "Kashima": (140.68, 35.94), "Nagano": (138.2, 36.65)}
BOTH = {"Sanriku coast": SANRIKU, "Kanto coast": KANTO}


class Watch:
    def __init__(self, *names, **alarms):
        places = [{"name": name, "longitude": PLACES[name][0], "latitude": PLACES[name][1]} for name in names]
        config = Config(sites={"places": places}, alarms=alarms)
        self.machine, self.warnings, self.now = Machine(config, config.sites.read()), TsunamiWarnings(), T0
        self.steps = []

    def take(self, *payloads, at=None, arrival="live"):
        """Return the name of each step, with a mark if it sounds."""
        self.now = self.now + 60 if at is None else T0 + at
        entries = [Entry(0, self.now, arrival, one, 0) for payload in payloads for one in parse(payload, "feed")]
        steps = self.machine.run_to(self.now)
        steps += [
            step for one in latest(self.warnings.add(entries)) for step in self.machine.apply_update(one, self.now)
        ]
        self.steps += steps
        return [step.what + "!" * step.sounds for step in steps]

    def acknowledge(self):
        self.steps += self.machine.apply_command(Acknowledge(self.alarm.id, "ann"), self.now)
        return from_fields(json.loads(encode_for_consoles(self.steps[-1])))

    @property
    def alarm(self):
        return self.steps[-1].alarm


def test_it_sounds_again_only_for_a_higher_level_or_another_site():
    watch = Watch(*PLACES)
    assert watch.take(first := alert("1", T0, info("Tsunami Advisory"))) == ["raised!"]
    assert (watch.alarm.priority, [site.name for site in watch.alarm.sites]) == ("high", ["Sendai"])
    watch.acknowledge()
    assert watch.take(first) == []
    assert watch.take(alert("2", T0 + 60, info("Tsunami Advisory"), follows="1")) == ["revised"]
    assert watch.take(alert("3", T0 + 120, info(), follows="12")) == ["escalated!"]
    assert (watch.alarm.priority, watch.alarm.unacknowledged) == ("critical", True)
    assert watch.take(alert("4", T0 + 180, info(areas=BOTH), follows="3")) == ["escalated!"]
    assert [site.name for site in watch.alarm.sites] == ["Kashima", "Sendai"]
    assert watch.take(alert("5", T0 + 240, info("Tsunami Advisory", BOTH), follows="4")) == ["revised"]
    assert watch.take(alert("6", T0 + 300, info(), follows="5")) == ["escalated!"]
    assert watch.take(alert("7", T0 + 360, info("Tsunami Cancellation", {"x": EPICENTRE}), follows="6")) == [
        "cancelled!"
    ]
    assert watch.alarm.text == "Tsunami warning for Sanriku coast: cancelled by Test Centre"
    assert watch.alarm.text_zh == "海啸警报（Sanriku coast）：已由 Test Centre 解除"
    sounding = [step_id(step) for step in watch.steps if step.sounds]
    assert len(set(sounding)) == len(sounding)


def test_the_room_is_under_the_level_of_its_own_coast():
    watch = Watch("Kashima")
    watch.take(alert("1", T0, info(), info("Tsunami Advisory", {"Kanto coast": KANTO}, "Leave the beach.")))
    assert watch.alarm.text == "Tsunami advisory from Test Centre for Kanto coast; it touches Kashima. Leave the beach."


@pytest.mark.parametrize(
    ("names", "areas", "reach"),
    [
        (["Nagano"], BOTH, None),
        ([], BOTH, "unknown"),
        (["Nagano"], {"Aleutians": EPICENTRE + pairs("geocode", {"UGC": "AKZ187"})}, "unknown"),
        (["Nagano"], {}, "unknown"),
        (["Nagano"], {"Torn": SANRIKU + "<polygon>1,x</polygon>"}, "unknown"),
        (["Nagano"], {"Ocean": "<circle>0,-170 9000</circle>"}, "unknown"),
        (["Sendai"], {"Bay": "<circle>38.27,141.3 10</circle>"}, "sites"),
        (["Sendai"], {"Sea": "<polygon>38,141.2 39,141.2 39,142 38,142 38,141.2</polygon>"}, "sites"),
    ],
)
def test_it_alarms_where_it_touches_or_that_cannot_be_told(names, areas, reach):
    watch = Watch(*names)
    assert watch.take(alert("1", T0, info(areas=areas))) == ["raised!"] * bool(reach)
    if reach:
        assert (watch.alarm.tsunami.reach, "cannot be told" in watch.alarm.text) == (reach, reach == "unknown")


def test_a_rules_bounds_and_a_drawn_region_are_the_rooms_region():
    def rule(*bounds):
        return [{"name": "here", "priority": "low", "magnitude": 9, "bounds": bounds}]

    inside, outside = Watch(rule=rule(140, 38, 143, 39)), Watch(rule=rule(100, 28, 106, 33))
    assert [one.take(alert("1", T0, info())) for one in (inside, outside)] == [["raised!"], []]
    outside.machine.rules.set_extra(AlarmRegion(((141, 38), (142, 38), (142, 39)), 5).rules())
    (step,) = outside.machine.review_tsunamis(outside.now)
    assert (step.sounds, step.alarm.tsunami.reach) == (True, "region")


@pytest.mark.parametrize(("longitude", "latitude"), [(179.9, -17), (-179.9, 52), (20, 70)])
def test_the_margin_is_never_less_than_stated_on_the_ellipsoid(longitude, latitude):
    area, azimuths = TsunamiArea(name="", level="warning", circles=((longitude, latitude, 100),)), np.arange(0, 360, 7)
    for km, touches in ((119.5, True), (126, False)):
        east, north, _ = Geod(ellps="WGS84").fwd(*np.broadcast_arrays(longitude, latitude, azimuths, 1000.0 * km))
        assert set(tsunami_areas.touched(area, east, north)) == {touches}


@pytest.mark.parametrize(
    ("place", "names"),
    [
        ((141.02, 38.27), {"宮城県"}),
        ((139.8, 35.62), {"東京湾内湾"}),
        ((136.9, 37.4), {"石川県能登"}),
        ((133.56, 33.52), {"高知県"}),
        ((144.37, 42.98), {"北海道太平洋沿岸東部"}),
        ((127.67, 26.21), {"沖縄本島地方"}),
        ((142.2, 27.09), {"小笠原諸島"}),
        ((138.2, 36.65), set()),
    ],
)
def test_ports_lie_in_their_jma_regions(place, names):
    areas = (TsunamiArea(name=name, level="warning") for name in tsunami_areas.forecast_regions())
    assert {one.name for one in areas if tsunami_areas.touched(one, *np.array([place]).T)[0]} == names


def test_no_order_of_arrival_changes_what_stands():
    messages = [
        alert("1", T0, info("Tsunami Watch")),
        alert("2", T0 + 10, info(areas=BOTH), follows="1"),
        alert("3", T0 + 20, info("Tsunami Cancellation", {"Kanto coast": KANTO}), follows="12"),
        alert("4", T0 + 30, info("Tsunami Information"), follows="123"),
    ]
    for order in permutations(messages):
        watch = Watch("Sendai", "Kashima")
        for one in (*order, *order):
            watch.take(one)
        (alarm,) = (one for one in watch.machine.ledger.alarms.values() if one.state == "active")
        assert (alarm.tsunami.level, [site.name for site in alarm.sites]) == ("warning", ["Sendai"])


def test_a_late_message_does_not_revive_a_warning_and_a_plain_cancellation_ends_it():
    watch = Watch("Sendai")
    watch.take(alert("1", T0, info()))
    assert watch.take(alert("3", T0 + 60, follows="1", kind="Cancel")) == ["cancelled!"]
    assert watch.take(alert("2", T0 + 30, info(), follows="1")) == []


@pytest.mark.parametrize(
    "earlier",
    [
        [alert("2", T0 + 10, info("Tsunami Cancellation", {"Kanto coast": KANTO}), follows="1")],
        [alert("2", T0 + 10, info(), follows="1")],
        [alert("0", T0 + 10, info(areas={"Kanto coast": KANTO})), alert("2", T0 + 10, info(), follows="1")],
    ],
    ids=["said twice", "dropped before", "another message's"],
)
@pytest.mark.parametrize("more", [{}, {"A coast whose message was missed": ""}])
def test_the_cancellation_of_one_coast_never_ends_another(earlier, more):
    watch = Watch("Sendai")
    watch.take(alert("1", T0, info(areas=BOTH)), *earlier)
    ending = info("Tsunami Cancellation", {"Kanto coast": KANTO} | more)
    assert "cancelled!" not in watch.take(alert("3", T0 + 20, ending, follows="012"))
    assert watch.take(alert("4", T0 + 30, info("Tsunami Cancellation"), follows="0123"))[-1] == "cancelled!"
    assert watch.alarm.tsunami.state == "cancelled"


def test_a_change_of_our_own_region_is_not_called_the_agencys_cancellation():
    watch = Watch()
    watch.take(alert("1", T0, info()))
    watch.machine.rules.set_extra(AlarmRegion(((101, 28), (102, 28), (102, 29)), 5).rules())
    (step,) = watch.machine.review_tsunamis(watch.now)
    assert ("cancelled" in step.alarm.text, "解除" in step.alarm.text_zh) == (False, False)


def test_a_cancellation_reaches_no_earthquake():
    payloads = alert("1", T0 + 99, info(parameters=earthquake(T0))), alert("2", T0 + 900, follows="1", kind="Cancel")
    events = Events()
    for seq, report in enumerate((one for payload in payloads for one in parse(payload, "feed")), 1):
        events.add([Entry(seq, T0 + 900, "live", report, seq)])
    assert [(one.preferred.magnitude, one.preferred.cancelled) for one in events.by_seq.values()] == [(8.4, False)]


def test_one_product_of_a_centre_does_not_end_another():
    def product(name, code, sent, event="Tsunami Warning"):
        return alert(name, T0 + sent, info(event, parameters={code: "text"}), incident="77")

    watch = Watch("Sendai")
    watch.take(product("1", "WEHW40", 0))
    assert watch.take(product("2", "WEGM40", 60, "Tsunami Cancellation")) == []
    assert watch.take(product("3", "WEHW40", 120, "Tsunami Cancellation")) == ["cancelled!"]


def test_statements_tests_and_the_past_raise_nothing():
    watch = Watch("Sendai")
    assert watch.take(alert("1", T0, info("Tsunami Information")), alert("2", T0, info(), status="Exercise")) == []
    assert watch.take(alert("3", T0 - 7200, info(expires=T0 - 3600)), arrival="backfill") == []
    assert watch.take(jma(T0 - 60, {}), jma(T0 - 900, {"宮城県": "Warning"}), arrival="backfill") == []
    watch.take(alert("4", T0, info()))
    assert watch.take(alert("5", T0 + 60, follows="4", kind="Cancel", status="Test")) == []


def test_neither_clock_can_lose_a_pushed_warning():
    watch = Watch("Sendai")
    assert watch.take(alert("1", T0 - 8 * 3600, info(expires=T0 - 7 * 3600))) == ["raised!"]
    watch.take(jma(T0 + 86_400, {}))
    assert watch.take(jma(T0 + 600, {"宮城県": "Warning"}), at=600) == ["raised!"]


def test_it_stays_open_while_in_force_and_says_when_it_has_expired():
    watch = Watch("Sendai")
    watch.machine.apply_command(Shelve(10, Circle(141, 38, 9000), 9e4, "all", "ann"), T0)
    assert watch.take(alert("1", T0, info(expires=T0 + 30_000))) == ["raised!"]
    watch.acknowledge()
    assert (watch.take(at=29_999), watch.take(at=30_001)) == ([], ["revised"])
    assert watch.alarm.text.endswith("expired at 06:33 UTC, not cancelled")
    assert watch.take(at=32_000) == ["cleared"]
    assert watch.take(alert("2", T0 + 32_000, info(), follows="1")) == ["raised!"]


def test_jma_lifts_one_coast_then_all_and_may_warn_again():
    watch = Watch("Sendai")
    watch.take(jma(T0, {"宮城県": "Warning", "岩手県": "Warning"}))
    assert watch.take(jma(T0 + 60, {"岩手県": "Watch"})) == ["cancelled!"]
    assert watch.alarm.text.endswith("no longer covers our sites or region; still in force elsewhere")
    assert watch.take(jma(T0 + 120, {})) == []
    assert watch.take(jma(T0 + 180, {"宮城県": "Watch"})) == ["raised!"]
    assert (watch.alarm.priority, watch.alarm.withdrawn) == ("high", False)


def test_an_acknowledgement_elsewhere_covers_only_what_its_operator_saw():
    here, there = Watch("Sendai", "Kashima"), Watch("Sendai")
    both = Watch("Sendai")
    for one in (here, there, both):
        one.take(jma(T0, {"宮城県": "Warning", "茨城県": "Warning"}))
    action = there.acknowledge()
    assert here.machine.apply_remote_action(action, False, here.now) == []
    assert [step.what for step in both.machine.apply_remote_action(action, False, both.now)] == ["acknowledged"]
    both.take(jma(T0 + 60, {}))
    assert both.take(jma(T0 + 120, {"宮城県": "Warning"})) == ["raised!"]


def test_its_json_is_an_events_with_more_keys_and_a_restart_sounds_nothing():
    watch, again = Watch("Sendai"), Watch("Sendai")
    watch.take(payload := alert("1", T0, info(expires=T0 + 3600)))
    (step,) = watch.steps
    alarm = json.loads(encode(step))["alarm"]
    assert (alarm["kind"], alarm["action"], alarm["sites"][0]["name"]) == ("event", "Move to high ground.", "Sendai")
    assert (alarm["tsunami"]["level"], alarm["tsunami"]["until"]) == ("warning", T0 + 3600)
    logged = through_the_store(step)
    assert logged == step
    assert again.machine.restore([replace(logged, sounds=False)], [], watch.now) == []
    assert again.take(payload) == []


@pytest.mark.parametrize("end", [info("Tsunami Cancellation", {"x": EPICENTRE}), info(areas={"Kanto coast": KANTO})])
def test_a_warning_that_comes_back_after_a_crash_ahead_of_its_end_revives_nothing(end):
    watch, again = Watch("Sendai"), Watch("Sendai")
    first, second = alert("1", T0, info()), alert("2", T0 + 60, end, follows="1")
    assert watch.take(first) + watch.take(second) == ["raised!", "cancelled!"]
    assert again.machine.restore(watch.steps, [], watch.now) == []
    assert again.take(first, at=130) + again.take(second) == []
    assert again.take(alert("3", T0 + 200, info(), follows="2")) == ["raised!"]
