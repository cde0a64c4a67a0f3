"""Who is told what, by the real association, state machine and dispatch. Nothing is sent: the outbox is read."""

import tomllib
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from feeds.formats import parse
from monitor.alarms.machine import Machine
from monitor.alarms.outputs.notifications.composer import Composer
from monitor.alarms.records import Acknowledge, AlarmChange, OutputTest
from monitor.alarms.rules import Rules
from monitor.config import Config
from monitor.ingest.dispatch import Dispatch
from monitor.store.entry import Action, Entry
from monitor.store.event import Change
from monitor.store.orders import Orders
from monitor.store.tsunami_warnings import TsunamiWarnings
from tests.support.alarms import AlarmHarness, through_the_store
from tests.support.stores import KM, T0, cancellation, quake
from tests.support.tsunami import KANTO, SANRIKU, alert, info

LINK = "https://quakes.example.org/"


def site(name, north_km, **more):
    return {"name": name, "longitude": 100, "latitude": 30 + north_km * KM, **more}


PLANT = site("Plant", 0, type="plant", alarm_at="IV", action="Close the valves")
DAM = site(
    "Dam", 150, type="dam", alarm_at="IV", action="Inspect the spillway", contact="Duty engineer", phone="028-555"
)


def serial(number, magnitude, **fields):
    return quake("eew:1", **{"magnitude": magnitude, "warning": True, "serial": number} | fields)


class Watch(AlarmHarness):
    """Each keyword is a group. Its address is never contacted, since the outputs are not run."""

    def __init__(self, ntfy, places=(PLANT, DAM), rules=(), tables=None, **groups):
        groups = [{"name": name, "addresses": ntfy.address(name), **keys} for name, keys in groups.items()]
        alarms = {"group": groups, "rule": rules, "sound": False}
        super().__init__(sites={"places": places}, alarms=alarms, web={"url": LINK}, **tables or {})
        self.outbox, self.messages = {}, {group["name"]: [] for group in groups}
        self._open()

    def _open(self):
        clock = SimpleNamespace(now=lambda: self.now)
        self.dispatch = Dispatch(self.config, [], None, self.machine, clock, None, None)

    def record(self, changes):
        for change in changes:
            self.dispatch.put(change)
        list(self.dispatch._notifier.review())
        receivers = {group.addresses[0].key: group.settings for group in self.dispatch._notifier.groups}
        for key, step in self.dispatch.unsent.items():
            if step and (group := receivers.get(key[0])):
                message = Composer(group, self.config).compose(through_the_store(step), self.now, 2000)
                self.messages[group.name].append(message)
            elif step:
                self.outbox[key] = through_the_store(step)
            else:
                self.outbox.pop(key, None)
        self.dispatch.unsent.clear()
        return super().record(changes)

    def restart(self, at):
        events = {alarm.event_key for alarm in self.alarms if alarm.event_key is not None}
        self.now, past = T0 + at, list(map(through_the_store, self.history))
        self.machine = Machine(self.config, self.config.sites.read())
        self._open()
        ended = self.machine.restore(past, [], self.now)
        self.dispatch.resume(past, self.alarms, [(key, step) for (key, _), step in self.outbox.items()], self.now)
        changes = [Change(self.now, key, self.latest[key], True) for key in events]
        self.record(ended + [step for one in changes for step in self.machine.apply_update(one, self.now)])
        self.dispatch._notifier._inherited.clear()

    def apply(self, difference, backfill=False):
        self.latest = getattr(self, "latest", {}) | dict(difference)
        return super().apply(difference, backfill)

    def acknowledge(self):
        self.apply_command(Acknowledge(self.alarms[0].id, "ann"))

    def kinds(self, group):
        openings = (one.title.partition(":")[0] for one in self.messages[group])
        return [one if one in ("Worse", "Cancelled", "Not acknowledged") else "First" for one in openings]


def test_a_group_hears_of_its_own_sites_once_and_then_only_of_worse_and_of_the_cancellation(ntfy):
    watch = Watch(ntfy, dams={"types": "DAM"}, plant={"sites": ["Plant"]}, room={})
    watch.add_report(serial(1, 5.0))
    assert [len(watch.messages[name]) for name in ("dams", "plant", "room")] == [0, 1, 1]
    for number, magnitude in enumerate([6.8, 6.81, 5.0, 6.8], 2):
        watch.add_report(serial(number, magnitude))
    watch.acknowledge()
    assert (watch.kinds("dams"), watch.kinds("plant")) == (["First"], ["First", "Worse"])
    (message,), dam = watch.messages["dams"], next(one for one in watch.alarms[0].sites if one.name == "Dam")
    seconds = int(dam.s_time - (T0 + 6))
    assert message.body.splitlines()[:2] == [
        f"Dam: MMI {dam.intensity_class}, S wave in {seconds} s → Inspect the spillway",
        "Estimates, as of 22:13:26 UTC.",
    ]
    assert message.body.endswith(f"Origin at 22:13:20 UTC.\n{LINK}")
    assert [word for word in ("Plant", "valves", "Duty engineer", "555") if word in message.title + message.body] == []
    watch.add_report(serial(6, 8.0))
    watch.add_report(cancellation("eew:1", warning=True, serial=7))
    watch.acknowledge()
    watch.wait(4000)
    assert watch.kinds("dams") == ["First", "Worse", "Cancelled"]
    sounded = [
        {"raised": "First", "escalated": "Worse"}.get(one.what, "Cancelled") for one in watch.history if one.sounds
    ]
    assert watch.kinds("room") == sounded
    assert "No longer expected: Dam" in watch.messages["dams"][-1].body
    assert "S wave" not in watch.messages["dams"][-1].body


def test_those_who_were_not_told_hear_of_no_cancellation_and_the_others_hear_of_a_revival(ntfy):
    watch = Watch(ntfy, dams={"types": "dam"}, urgent={"priority": "critical"}, plant={"types": "plant"})
    watch.add_report(quake("net:1", magnitude=4.6, updated_time=T0 + 4))
    assert watch.alarms[0].priority == "high"
    watch.add_report(cancellation("net:1", updated_time=T0 + 5))
    watch.add_report(quake("net:1", magnitude=4.6, updated_time=T0 + 6))
    assert (watch.kinds("dams"), watch.kinds("urgent")) == ([], [])
    assert watch.kinds("plant") == ["First", "Cancelled", "First"]


def test_a_site_that_the_step_has_no_room_for_is_told_even_by_a_silent_revision(ntfy):
    crowd = [site(f"Town {number}", number / 50) for number in range(300)]
    watch = Watch(
        ntfy, [*crowd, site("Far", 400)], far={"sites": "Far"}, towns={"sites": [one["name"] for one in crowd]}
    )
    watch.add_report(serial(1, 6.4))
    while not watch.messages["far"]:
        last = watch.history[-1].alarm
        steps = watch.add_report(serial(len(watch.history) + 1, last.magnitude + 0.1))
    assert (steps, watch.alarms[0].more_sites) == (["revised"], 101)
    assert "Far" not in [one.name for one in watch.alarms[0].sites]
    assert watch.messages["far"][0].body.startswith("Far: MMI IV, S wave in")
    assert "More sites: 290" in watch.messages["towns"][0].body


def test_an_alarm_that_names_no_site_goes_to_every_group(ntfy):
    watch = Watch(ntfy, rules=[{"name": "big", "priority": "high", "magnitude": 6}], dams={"types": "dam"})
    watch.add_report(serial(1, 6.5, north_km=3000))
    watch.add_report(serial(2, 6.6, north_km=3000))
    assert ["names no site" in one.body for one in watch.messages["dams"]] == [True]


def test_an_estimate_that_falls_below_every_threshold_is_news_to_nobody(ntfy):
    watch = Watch(ntfy, dams={"types": "dam"}, plant={"types": "plant"})
    watch.add_report(serial(1, 5.0))
    watch.add_report(serial(2, 2.0))
    assert (watch.alarms[0].sites, watch.kinds("dams"), watch.kinds("plant")) == ((), [], ["First"])


class Coast(Watch):
    def __init__(self, ntfy, *places, **groups):
        port = {"name": "Port", "type": "port", "longitude": 141.8, "latitude": 39.2}
        super().__init__(ntfy, [port, DAM, *places], **groups)
        self.warnings = TsunamiWarnings()

    def receive(self, at, *infos, **more):
        self.wait(at)
        (report,) = parse(alert(f"m{at}", self.now, *infos, **more), "centre")
        for change in self.warnings.add([Entry(at, self.now, "live", report, at)]):
            self.record(self.machine.apply_update(change, self.now))


def test_a_tsunami_warning_is_kept_only_from_those_whom_it_is_known_to_spare(ntfy):
    groups = {"ports": {"types": "port"}, "dams": {"types": "dam"}, "deaf": {"about": "earthquakes"}}
    watch = Coast(ntfy, zh={"language": "zh"}, **groups)
    watch.receive(1, info("Tsunami Advisory"))
    watch.receive(2, info("Tsunami Advisory"), follows=["m1"])
    watch.receive(3, info(instruction="Go up. " * 30 + "Stay there."), follows=["m2"])
    watch.restart(4)
    watch.receive(5, follows=["m3"], kind="Cancel")
    assert (watch.kinds("ports"), watch.kinds("dams"), watch.kinds("deaf")) == (["First", "Worse", "Cancelled"], [], [])
    first, worse, cancelled = watch.messages["ports"]
    assert (first.title, "In its areas: Port" in first.body) == ("Tsunami advisory, Test Centre", True)
    assert ("Stay there." in worse.body, "cancelled by Test Centre" in cancelled.body) == (True, True)
    assert "海啸" in watch.messages["zh"][0].title
    watch.receive(6, info(areas={"Somewhere": ""}))
    assert "cannot be told" in watch.messages["dams"][0].body


def test_an_unplaced_coast_spares_no_group_though_another_touches_a_site(ntfy):
    watch = Coast(ntfy, dams={"types": "dam"})
    watch.receive(1, info(areas={"Sanriku coast": SANRIKU, "Somewhere": ""}))
    (message,) = watch.messages["dams"]
    assert "Your sites may be in its areas." in message.body


def test_a_warning_that_leaves_our_coast_is_not_titled_as_cancelled(ntfy):
    watch = Coast(ntfy, room={})
    watch.receive(1, info())
    watch.receive(2, info(areas={"Kanto coast": KANTO}), follows=["m1"])
    assert watch.messages["room"][1].title == "No longer covers us: Tsunami warning, Test Centre"


def test_a_group_hears_when_only_its_own_coast_is_lifted_and_when_it_returns(ntfy):
    works = {"name": "Works", "type": "works", "longitude": 140.7, "latitude": 35.9}
    watch = Coast(ntfy, works, ports={"types": "port"}, works={"types": "works"})
    both = info(areas={"Sanriku coast": SANRIKU, "Kanto coast": KANTO})
    watch.receive(1, both)
    watch.receive(2, info(areas={"Kanto coast": KANTO}), follows=["m1"])
    watch.restart(3)
    assert [one.title.split(":")[0] for one in watch.messages["ports"][1:]] == ["No longer covers us"]
    assert len(watch.messages["works"]) == 1
    watch.receive(4, both, follows=["m2"])
    assert [one.title for one in watch.messages["ports"][2:]] == ["Tsunami warning, Test Centre"]


def test_old_news_is_not_sent(ntfy):
    watch = Watch(ntfy, room={}, second={"unacknowledged_s": 60})
    assert watch.add_report(quake("net:old", magnitude=7), at=3000, backfill=True) == ["raised"]
    watch.wait(3200)
    assert watch.messages == {"room": [], "second": []}


def test_a_restart_repeats_nothing_and_forgets_nobody(ntfy):
    watch = Watch(ntfy, dams={"types": "dam"}, room={})
    watch.add_report(serial(1, 6.8))
    watch.restart(20)
    watch.add_report(serial(2, 6.81))
    assert watch.kinds("dams") == watch.kinds("room") == ["First"]
    watch.restart(5000)
    watch.add_report(cancellation("eew:1", warning=True, serial=3))
    watch.restart(5010)
    assert watch.kinds("dams") == watch.kinds("room") == ["First", "Cancelled"]
    watch.wait(3 * 86400)
    assert watch.outbox == {}


def test_a_second_group_is_called_from_the_first_sounding_through_an_escalation_and_a_restart(ntfy):
    watch = Watch(ntfy, second={"unacknowledged_s": 120}, third={"unacknowledged_s": 300})
    watch.add_report(serial(1, 4.6))
    assert watch.add_report(serial(2, 7.0), at=60) == ["escalated!"]
    watch.restart(100)
    watch.wait(124)
    assert watch.kinds("second") == []
    watch.wait(125)
    assert "Nobody acknowledged this alarm between 22:13:25 and 22:15:25." in watch.messages["second"][0].body
    watch.restart(200)
    elsewhere = AlarmChange(watch.now, replace(watch.alarms[0], id="event:other:1"), "acknowledged", "bo")
    assert watch.record(watch.machine.apply_remote_action(elsewhere, False, watch.now)) == ["acknowledged"]
    watch.wait(900)
    assert (len(watch.messages["second"]), watch.messages["third"]) == (1, [])


def test_a_merge_is_no_news_and_the_cancellation_of_the_alarm_that_is_left_reaches_all(ntfy):
    watch = Watch(ntfy, dams={"types": "dam"})
    watch.add_report(quake("a:x", north_km=150, magnitude=4.6))
    watch.add_report(quake("b:y", seconds=200, magnitude=5.6))
    merge = Action(1, watch.now, "ann", "merge", {"records": [["a", "x"], ["b", "y"]]})
    assert "merged" in watch.apply(watch.events.set_orders(Orders([merge])))
    watch.add_report(cancellation("a:x"))
    watch.add_report(cancellation("b:y"))
    assert watch.kinds("dams") == ["First", "Cancelled"]


def test_failures_of_the_watch_go_to_those_who_ask_and_not_at_every_flap(ntfy):
    watch = Watch(ntfy, room={}, keepers={"about": "watch"}, second={"unacknowledged_s": 600, "priority": "critical"})
    for moment, text in enumerate(["The disk is full", "", "The disk is full", "It is still full"]):
        watch.wait(moment)
        watch.record(watch.machine.set_failure("store", text, watch.now))
    assert ([one.title for one in watch.messages["keepers"]], watch.messages["room"]) == (["The disk is full"], [])
    watch.wait(900)
    watch.record(watch.machine.set_failure("output:keepers/1 (ntfy)", "It hangs", watch.now))
    watch.apply_command(OutputTest("ann"))
    assert len(watch.messages["keepers"]) == 2
    assert [one.title for one in watch.messages["second"]] == ["This is a test of the outputs, by ann"]


def test_a_group_follows_reloaded_sites_and_one_that_names_no_known_site_is_a_failure(ntfy):
    watch = Watch(ntfy, [PLANT], dams={"types": "dam"})
    watch.wait(0)
    assert "no site has the type 'dam'" in dict(watch.dispatch.failures())["group:dams"]
    watch.machine.set_rules(Rules(watch.config, Config(sites={"places": [PLANT, DAM]}).sites.read()))
    watch.add_report(serial(1, 7.0))
    assert (watch.kinds("dams"), dict(watch.dispatch.failures())["group:dams"]) == (["First"], "")


def test_a_group_has_its_own_language_and_the_room_s_time(ntfy):
    watch = Watch(ntfy, tables={"display": {"timezone": "Asia/Shanghai"}}, dams={"types": "dam", "language": "zh"})
    watch.add_report(serial(1, 7.0, place="Wenchuan"))
    (message,) = watch.messages["dams"]
    assert "秒后到达 → Inspect the spillway\n以上为估计值，截至 06:13:25 UTC+08:00。" in message.body
    assert "Wenchuan" in message.title
    assert "Plant" not in message.title + message.body


@pytest.mark.parametrize(
    ("alarms", "expected"),
    [
        ({"group": [{"name": "a"}]}, "expected addresses, addresses_file or addresses_env"),
        ({"group": [{"name": "a", "addresses_env": "A"}] * 2}, "two are called 'a'"),
        ({"group": [{"name": "a", "addresses_env": "A", "sites": []}]}, "expected at least one"),
        ({"group": [{"name": "", "addresses_env": "A"}]}, "a name of 1 to 60 characters"),
        ({"output": [{"command": "siren --on"}]}, "as a list"),
        ({"output": [{"command": ["siren"], "url": "x"}]}, "either a url or a command"),
        ({"output": [{"command": ["siren"], "username": "x"}]}, "no username beside a command"),
    ],
)
def test_a_mistake_in_the_configuration_is_refused(alarms, expected):
    with pytest.raises(ValueError, match=expected):
        Config(alarms=alarms)


def test_the_example_loads():
    config = Config(**tomllib.loads((Path(__file__).parents[4] / "deploy/reaching-people.toml").read_text("utf-8")))
    assert [group.unacknowledged_s for group in config.alarms.group] == [None, None, 120]


@pytest.mark.parametrize("while_judging", [False, True])
@pytest.mark.parametrize("step_s", [-7200, 7200])
def test_setting_the_clock_neither_drops_a_message_nor_moves_an_escalation(ntfy, step_s, while_judging):
    watch, ahead_s, steps = Watch(ntfy, duty={}, chief={"unacknowledged_s": 300}), 0, []
    watch.dispatch._notifier._ticks = lambda: watch.now - ahead_s
    watch.record = steps.extend
    watch.add_report(serial(1, 7.0), 5)
    del watch.record
    while steps and not while_judging:  # The groups have yet to look.
        watch.dispatch.put(steps.pop(0))
    watch.now, ahead_s = watch.now + step_s, step_s
    for step in steps:
        watch.dispatch.put(step)
    watch.wait(step_s + 304)
    assert (len(watch.messages["duty"]), watch.messages["chief"]) == (1, [])
    watch.wait(step_s + 306)
    assert len(watch.messages["chief"]) == 1
