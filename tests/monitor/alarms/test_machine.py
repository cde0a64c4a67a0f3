"""The plant stands at 30N 100E. By Allen 2012, 60 km away M5.8 and M6.4 give it V, and M6.9 and M7.1 give VI."""

import random
from dataclasses import replace

import pytest

from feeds.delivery import Health
from feeds.errors import QuakeshadeError
from feeds.report import Contour, Intensity
from monitor.alarms.records import Acknowledge, AlarmChange, OutputTest, Shelve, Unshelve
from monitor.store.entry import Action
from monitor.store.orders import Orders
from monitor.store.selection import Circle
from tests.support.alarms import AlarmHarness, through_the_store
from tests.support.stores import T0, cancellation, quake

HOUR = 3600
SHELVE = Shelve(4.5, Circle(100, 30, 50), 2 * HOUR, "swarm", "ann")


def warning(serial, magnitude, name="eew:w", seconds=0, north_km=60):
    sent = T0 + seconds + 4 + serial
    return quake(name, seconds, north_km, magnitude=magnitude, serial=serial, updated_time=sent, warning=True)


def test_revisions_sound_again_only_as_the_class_rises():
    harness = AlarmHarness()
    assert harness.add_report(warning(1, 5.8)) == ["raised!"]
    assert harness.apply_command(Acknowledge("event:eew:w", "ann")) == ["acknowledged"]
    assert harness.add_report(warning(2, 6.4)) == ["revised"]
    [alarm] = harness.alarms
    assert (alarm.state, alarm.priority, alarm.impact, alarm.acknowledged_by) == ("active", "high", "felt", "ann")
    assert harness.add_report(warning(4, 6.9)) == ["escalated!"]
    assert harness.add_report(warning(3, 8.5)) == []
    assert harness.add_report(warning(5, 5.0)) + harness.add_report(warning(6, 7.1)) == ["revised", "revised"]
    [alarm] = harness.alarms
    assert (alarm.priority, alarm.impact, alarm.acknowledged_by, alarm.raised) == ("critical", "damaging", None, T0 + 5)
    assert alarm.text == "M7.1 169 km N of Daocheng, CN: MMI VI estimated at Plant"
    assert harness.add_report(warning(7, 7.5, north_km=5)) == ["escalated!"]
    assert harness.alarms[0].impact == "severe"


def test_an_alarm_waits_a_day_to_be_acknowledged_and_then_stays_half_an_hour():
    harness = AlarmHarness()
    harness.add_report(warning(1, 6.0))
    harness.add_report(warning(1, 6.0, "eew:other", 60))
    assert harness.wait(5 * HOUR) + harness.apply_command(Acknowledge("event:eew:w", "ann")) == ["acknowledged"]
    assert (harness.wait(5.5 * HOUR - 1), harness.wait(5.5 * HOUR)) == ([], ["cleared"])
    assert (harness.wait(24 * HOUR), harness.wait(25 * HOUR)) == ([], ["cleared"])
    harness.wait(9 * 24 * HOUR)
    assert (harness.alarms, harness.machine.ledger.mainshocks) == ([], {})


def test_agencies_and_new_identifiers_share_one_alarm():
    harness = AlarmHarness()
    harness.add_report(warning(1, 5.8))
    assert harness.add_report(quake("us:a", 2, 62, magnitude=5.9, updated_time=T0 + 50)) == ["revised"]
    assert harness.add_report(quake("us:b", 2, 62, magnitude=6.0, updated_time=T0 + 60, aliases=("a",))) == ["revised"]
    [alarm] = harness.alarms
    assert (alarm.id, alarm.records, alarm.magnitude) == ("event:eew:w", ("eew:w", "us:a", "us:b"), 6.0)


def test_a_merge_leaves_the_more_urgent_alarm_and_its_undoing_brings_the_other_back_in_silence():
    harness = AlarmHarness()
    harness.add_report(quake("a:x", 0, 60, magnitude=5.8))
    harness.add_report(quake("b:y", 40, 60, magnitude=6.9))
    merge = Action(1, harness.now, "ann", "merge", {"records": [["a", "x"], ["b", "y"]]})
    assert harness.apply(harness.events.set_orders(Orders([merge]))) == ["merged", "revised"]
    assert [(one.state, one.event_key) for one in harness.alarms] == [("cleared", None), ("active", 1)]
    assert harness.apply(harness.events.set_orders(Orders())) == ["revised", "revised"]
    assert [(one.state, one.event_key) for one in harness.alarms] == [("active", 1), ("active", 2)]


def test_a_cancellation_sounds_once_keeps_the_last_values_and_outlasts_late_reports():
    harness = AlarmHarness()
    harness.add_report(warning(1, 6.9))
    harness.add_report(warning(1, 6.9, "eew:other", 1, -60))
    harness.apply_command(Acknowledge("event:eew:w", "ann"))
    assert harness.add_report(cancellation("eew:w", serial=3)) == ["cancelled!"]
    assert harness.add_report(warning(2, 8.0)) + harness.add_report(replace(warning(2, 8.0), catalog="relay")) == [
        "revised"
    ]
    false, other = harness.alarms
    assert (false.state, false.unacknowledged, false.magnitude, other.state) == ("cancelled", True, 6.9, "active")
    assert false.text.startswith("Cancelled: M6.9")
    assert harness.add_report(quake("us:real", 0, 130, magnitude=6.5)) == ["raised!"], (
        "an independent source is believed"
    )
    assert [alarm.state for alarm in harness.alarms] == ["active", "active"]


def crashed(harness):
    """Start again with all of the steps, as the log gives them back, and with none of the reports."""
    again = AlarmHarness()
    logged = [through_the_store(step) for step in harness.history]
    again.now = harness.now
    assert again.machine.restore(logged, [], again.now) == []
    return again


@pytest.mark.parametrize("backfill", [False, True])
def test_warnings_that_come_back_after_a_crash_ahead_of_their_cancellations_revive_nothing(backfill):
    harness = AlarmHarness()
    reports = [warning(1, 5.8), warning(2, 6.9), warning(1, 6.9, "other:x")]
    reports += [cancellation("eew:w", serial=3), cancellation("other:x", serial=2)]
    assert [step for one in reports for step in harness.add_report(one)][-1] == "cancelled!"
    for stored in range(len(reports)):
        again = crashed(harness)
        assert {step for one in reports[:stored] for step in again.add_report(one, backfill=backfill)} <= {"revised"}
        again.history[:0] = harness.history
        again = crashed(again)
        assert {step for one in reports for step in again.add_report(one, backfill=backfill)} <= {"revised"}
        assert [(alarm.state, alarm.revivals) for alarm in again.alarms] == [("cancelled", 0)]


@pytest.mark.parametrize(
    "news",
    [
        quake("us:a", 0, 60, magnitude=6.9, updated_time=T0 + 30),
        quake("us:a", 0, 60, magnitude=6.9, updated_time=T0 + 10, serial=1),
        quake("other:x", 0, 60, magnitude=6.9),
    ],
)
def test_a_cancellation_that_a_crash_has_lost_holds_back_no_newer_revision_and_no_other_agency(news):
    harness, first = AlarmHarness(), quake("us:a", 0, 60, magnitude=6.9, updated_time=T0 + 10)
    assert harness.add_report(first) + harness.add_report(cancellation("us:a")) == ["raised!", "cancelled!"]
    again = crashed(harness)
    assert again.add_report(first) + again.add_report(news) == ["raised!"]


def test_a_small_true_event_does_not_hide_the_cancellation_of_a_great_false_one():
    harness = AlarmHarness()
    harness.add_report(warning(1, 7.5))
    harness.add_report(quake("us:tiny", 1, 60, magnitude=2.5))
    assert harness.add_report(cancellation("eew:w", serial=2)) == ["cancelled!"]


def test_what_is_cancelled_beforehand_a_test_or_distant_raises_nothing():
    harness = AlarmHarness()
    harness.add_report(cancellation("eew:w", serial=2))
    harness.add_report(warning(1, 7.0))
    harness.add_report(quake("eew:test", 60, magnitude=8.0, test=True))
    harness.add_report(quake("us:far", 120, 3000, magnitude=5.0))
    assert harness.history == []


def test_an_assumed_hypocentre_alerts_on_the_senders_intensity():
    harness = AlarmHarness()
    assumed = replace(warning(1, 1.0, north_km=900), assumed_hypocentre=True, max_intensity=Intensity("shindo", 4.5))
    harness.apply_command(replace(SHELVE, circle=Circle(100, 30, 5000)))
    assert harness.add_report(assumed) == ["raised!"]
    [alarm] = harness.alarms
    assert (alarm.priority, alarm.magnitude, alarm.latitude) == ("critical", None, None)
    assert alarm.text == "Assumed hypocentre: JMA shindo 5- at most, says the sender"


@pytest.mark.parametrize(
    ("age_s", "backfill", "logged", "remark"),
    [
        (10, False, ["raised!"], "at Plant"),
        (10, True, ["raised!"], "at Plant"),
        (-8 * HOUR, True, ["raised!"], "at Plant"),
        (600, True, ["raised"], "at Plant"),
        (5 * HOUR, True, ["raised"], "at Plant"),
        (50 * HOUR, True, [], ""),
        (-8 * HOUR, False, ["raised!"], "the clocks disagree by 8 h"),
        (600, False, ["raised!"], "it is 10 min late, or the clocks disagree"),
        (8 * HOUR, False, ["raised!"], "it is 8 h late, or the clocks disagree"),
    ],
)
def test_freshness_decides_whatever_the_route_and_no_clock_drops_a_live_warning(age_s, backfill, logged, remark):
    harness = AlarmHarness()
    assert harness.add_report(warning(1, 7.0, seconds=-age_s), at=0, backfill=backfill) == logged
    assert all(alarm.text.endswith(remark) for alarm in harness.alarms)


def test_live_warnings_that_are_days_old_are_silent_and_the_watch_says_so_once():
    harness = AlarmHarness()
    assert harness.add_report(warning(1, 7.0, seconds=-50 * HOUR), at=0) == ["raised", "raised!"]
    assert harness.add_report(warning(1, 7.0, "eew:next", -49 * HOUR), at=1) == ["raised"]
    assert [(one.id, one.text[:38]) for one in harness.alarms if one.kind == "fault"] == [
        ("fault:clock:eew", "Warnings from eew are dated 50 h ago, ")
    ]


def test_a_bulletin_on_an_old_event_is_stale_and_a_stale_warning_sounds_with_its_next_revision():
    harness = AlarmHarness()
    assert harness.add_report(quake("us:old", -3 * HOUR, 60, magnitude=5.8, updated_time=T0), at=0) == []
    assert harness.add_report(warning(1, 5.8), at=400, backfill=True) == ["raised"]
    assert harness.add_report(warning(2, 5.9)) + harness.add_report(warning(3, 6.0)) == ["raised!", "revised"]
    assert harness.add_report(cancellation("eew:w", serial=4), backfill=True) == ["cancelled!"]


@pytest.mark.parametrize("quiet", ["a mainshock", "a shelf"])
@pytest.mark.parametrize(("after_s", "sounds"), [(5, True), (30, False)])
def test_strong_shaking_that_has_yet_to_arrive_is_never_kept_quiet(quiet, after_s, sounds):
    harness = AlarmHarness()
    if quiet == "a shelf":
        harness.apply_command(replace(SHELVE, below_magnitude=6.5, circle=Circle(100, 30, 200)))
    else:
        harness.add_report(quake("a:main", 0, 60, magnitude=7.6))
    logged = harness.add_report(quake("eew:w", 600, 60, magnitude=6.0, warning=True, serial=1), at=600 + after_s)
    assert logged == ["raised!" if sounds else "hid" if quiet == "a shelf" else "grouped"]


def test_the_worst_standing_solution_leads_until_its_sender_withdraws_it():
    harness = AlarmHarness()
    harness.add_report(warning(1, 7.0))
    assert harness.add_report(quake("us:a", 1, 60, magnitude=5.8, reviewed=True)) == ["revised"]
    [alarm] = harness.alarms
    assert (alarm.solution, alarm.magnitude) == ("eew:w", 7.0)
    assert alarm.text.endswith("MMI VI estimated at Plant; agencies disagree: us says M5.8 and MMI V")
    assert harness.add_report(cancellation("eew:w", serial=2)) == ["revised"]
    [alarm] = harness.alarms
    assert (alarm.solution, alarm.state) == ("us:a", "active")
    assert alarm.text.endswith("MMI V estimated at Plant; agencies disagree: eew has cancelled")


def test_an_identifier_that_is_used_again_gets_an_alarm_of_its_own():
    harness = AlarmHarness()
    harness.add_report(warning(9, 7.0))
    harness.add_report(cancellation("eew:w", serial=10))
    assert harness.add_report(warning(1, 7.0, seconds=5 * HOUR)) == ["raised!"]
    assert [(one.id, one.withdrawn) for one in harness.alarms] == [("event:eew:w", True), ("event:eew:w~2", False)]


def test_a_test_of_the_outputs_sounds_and_clears_by_itself():
    harness = AlarmHarness()
    assert (harness.apply_command(OutputTest("ann")), harness.wait(9), harness.wait(10)) == (
        ["raised!"],
        [],
        ["cleared"],
    )
    assert harness.apply_command(OutputTest("ann")) == ["raised!"]


def test_aftershocks_are_grouped_unless_damaging_or_near_the_mainshocks_size():
    harness = AlarmHarness()
    harness.add_report(quake("a:main", 0, 60, magnitude=7.1))
    assert harness.add_report(quake("a:small", 60, 30, magnitude=5.0, serial=1), at=80) == ["grouped"]
    assert harness.add_report(quake("a:small", 60, 30, magnitude=5.1, serial=2)) == []
    assert harness.add_report(quake("a:unfelt", 90, 60, magnitude=2.0)) == []
    assert harness.add_report(quake("a:grows", 120, 60, magnitude=6.0, serial=1), at=150) == ["grouped"]
    assert harness.add_report(quake("a:grows", 120, 60, magnitude=6.1, serial=2)) == ["ungrouped", "raised!"]
    assert harness.add_report(quake("a:beneath", 180, 0, magnitude=5.3)) == ["raised!"]
    assert harness.add_report(quake("a:elsewhere", 240, -30, magnitude=5.0)) == ["raised!"]
    assert harness.alarms[0].aftershocks == 1
    assert harness.add_report(quake("a:later", 7.1 * 24 * HOUR, 30, magnitude=5.0)) == ["raised!"]


def test_a_false_mainshock_groups_nothing():
    harness = AlarmHarness()
    harness.add_report(warning(1, 7.5))
    harness.add_report(cancellation("eew:w", serial=2))
    assert harness.add_report(quake("a:real", 60, 30, magnitude=5.0)) == ["raised!"]


@pytest.mark.parametrize(
    ("correction", "first"), [(cancellation("eew:w", serial=3), "cancelled!"), (warning(3, 5.8), "revised")]
)
def test_what_was_grouped_under_a_false_or_overstated_mainshock_sounds_if_it_is_still_news(correction, first):
    harness = AlarmHarness()
    harness.add_report(warning(1, 7.5))
    assert (
        harness.add_report(quake("a:stale", 30, 30)) + harness.add_report(quake("a:real", HOUR, 30)) == ["grouped"] * 2
    )
    assert harness.add_report(warning(2, 7.4), at=HOUR + 60) == ["revised"]
    assert harness.add_report(correction) == [first, "ungrouped", "raised!"]
    assert [(one.id, one.aftershocks) for one in harness.alarms] == [("event:eew:w", 1), ("event:a:real", 0)]


def test_a_critical_aftershock_sounds_though_nothing_tells_that_it_is_damaging():
    harness = AlarmHarness(shaking={"estimates": False})
    harness.add_report(quake("a:main", 0, 140, magnitude=9.0))
    assert harness.add_report(quake("a:strong", 600, magnitude=6.0)) == ["grouped"]
    assert harness.add_report(quake("a:beneath", 1700, magnitude=7.9)) == ["raised!"]


def test_a_shelf_hides_counts_and_expires():
    harness = AlarmHarness()
    harness.apply_command(SHELVE)
    assert harness.add_report(quake("a:one", 7000, magnitude=4.2, serial=1)) == ["hid"]
    assert harness.add_report(quake("a:two", 7060, magnitude=4.4, serial=1)) == ["hid"]
    assert harness.add_report(quake("a:two", 7060, magnitude=4.5, serial=2)) == ["released", "raised!"]
    assert harness.wait(2 * HOUR) == ["expired"]
    assert (harness.history[-1].shelf.hidden, harness.history[-1].shelf.state) == (1, "expired")
    assert harness.add_report(quake("a:one", 7000, magnitude=4.3, serial=2)) == []
    assert harness.add_report(quake("a:three", 7300, magnitude=4.2)) == ["raised!"]


def test_no_shelf_hides_the_top_priority_or_damaging_shaking():
    everything = replace(SHELVE, below_magnitude=10)
    for priority, magnitude in (("critical", 3.0), ("low", 6.0)):
        harness = AlarmHarness(alarms={"rule": [{"name": "any", "priority": priority, "magnitude": 3}]})
        harness.apply_command(everything)
        assert harness.add_report(quake("a:x", magnitude=magnitude)) == ["raised!"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (Acknowledge("event:a:none", "bo"), "no such alarm"),
        (Acknowledge("event:a:x", "bo"), "ann has already"),
        (Unshelve("shelf:0", "bo"), "no such shelf"),
        (replace(SHELVE, who=" "), "operator's name"),
        (replace(SHELVE, reason="\n"), "a reason"),
        (replace(SHELVE, duration_s=float("inf")), "an expiry"),
        (replace(SHELVE, below_magnitude=float("nan")), "a magnitude"),
        (replace(SHELVE, circle=Circle(30, 100, 5)), "longitude, then latitude"),
        (replace(SHELVE, circle=Circle(100, 30, 0)), "a radius"),
    ],
)
def test_a_bad_command_is_refused_with_its_cause(command, cause):
    harness = AlarmHarness()
    harness.add_report(quake("a:x"))
    harness.apply_command(Acknowledge("event:a:x", "ann"))
    with pytest.raises(QuakeshadeError, match=cause):
        harness.apply_command(command)
    assert harness.wait(60) == []


def test_a_feed_is_an_alarm_once_it_has_been_away_for_its_grace():
    harness = AlarmHarness()

    def health(state, at):
        return harness.wait(at) + harness.record(
            harness.machine.apply_update(Health("usgs", state, T0 + at, "silent"), T0 + at)
        )

    assert health("connecting", 0) + health("up", 1) + health("down", 10) + health("up", 24) == []
    assert health("down", 40) + harness.wait(54) + harness.wait(55) + health("down", 500) == ["raised!"]
    assert harness.alarms[0].text == "Blind on usgs since 2023-11-14 22:14:00 UTC: silent"
    assert harness.apply_command(Acknowledge("feed:usgs", "ann")) + health("up", 600) == ["acknowledged", "cleared"]
    assert health("down", 700) + harness.wait(715) == ["raised!"]
    assert harness.alarms[0].unacknowledged


def test_an_acknowledgement_from_elsewhere_does_not_answer_a_later_sounding():
    here, there = AlarmHarness(), AlarmHarness()
    for harness in here, there:
        harness.add_report(warning(1, 5.8))
    there.apply_command(Acknowledge("event:eew:w", "bo"))
    here.add_report(warning(2, 6.9))
    assert here.record(here.machine.apply_logged_step(there.history[-1], here.now)) == ["revised"]
    assert here.alarms[0].unacknowledged


@pytest.mark.parametrize("seed", range(8))
def test_restarts_change_nothing_and_every_sounding_has_its_reason(seed):
    dice, steady, restarted = random.Random(seed), AlarmHarness(), AlarmHarness()
    for step in range(150):
        number, at = step // 4 + dice.randrange(3), 200 * step
        name = f"{dice.choice('ab')}:e{number}"
        report = quake(name, 800 * number, dice.uniform(0, 60), magnitude=round(dice.triangular(3, 7.5, 4), 1))
        report = cancellation(name) if dice.random() < 0.05 else replace(report, serial=step)
        waiting = [Acknowledge(alarm.id, "ann") for alarm in steady.alarms if alarm.unacknowledged]
        command = dice.choice([*waiting, SHELVE]) if dice.random() < 0.2 else None
        if dice.random() < 0.1:
            restarted.machine = AlarmHarness().machine
            assert restarted.machine.restore(restarted.history, [], restarted.now) == []
            assert restarted.apply([(one.key, one) for one in restarted.events.by_seq.values()], backfill=True) == []
        for harness in steady, restarted:
            if command:
                harness.apply_command(command)
            harness.add_report(report, at)
    assert restarted.history == steady.history
    sounded = [one.alarm for one in steady.history if isinstance(one, AlarmChange) and one.sounds]
    assert len(sounded) > 5
    for index, alarm in enumerate(sounded):
        if earlier := [one for one in sounded[:index] if one.id == alarm.id]:
            last = earlier[-1]
            assert (last.priority, last.impact, last.withdrawn) != (alarm.priority, alarm.impact, alarm.withdrawn)
    keys = [alarm.event_key for alarm in steady.alarms if alarm.records]
    assert len(keys) == len(set(keys))


def test_a_contour_that_crosses_itself_millions_of_times_is_still_judged():
    dice = random.Random(1)
    tangle = tuple((dice.uniform(120, 121), dice.uniform(10, 11)) for _ in range(5000))
    round_the_plant = ((99, 29), (101, 29), (101, 31), (99, 31))
    contours = Contour(Intensity("mmi", 8), tangle), Contour(Intensity("mmi", 6), round_the_plant)
    harness = AlarmHarness()
    assert harness.add_report(quake("a:x", contours=contours)) == ["raised!"]
    assert harness.alarms[0].impact == "damaging"
