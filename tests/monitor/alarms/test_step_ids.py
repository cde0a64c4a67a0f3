"""A receiver drops a step whose id it has seen, so news needs a new id and a repeat needs the old one."""

import json
from dataclasses import replace

import pytest

from monitor.alarms.records import CAUSES_KEPT
from monitor.alarms.wire import encode, step_id
from monitor.store.entry import Action
from monitor.store.orders import Orders
from tests.support.alarms import AlarmHarness, through_the_store
from tests.support.stores import T0, quake


def report(serial):
    """Odd revisions give the same values, and even ones delete them."""
    return quake("us:a", 0, 60, magnitude=6.9, serial=serial, updated_time=int(T0) + 4, cancelled=serial % 2 == 0)


def watch(serials, log=()):
    harness = AlarmHarness()
    harness.machine.restore(map(through_the_store, log), [], harness.now)
    for serial in serials:
        harness.add_report(report(serial), at=5)
    return harness


def sounds(harness):
    return [step_id(step) for step in harness.history if step.sounds]


def test_a_revival_that_a_crash_has_lost_keeps_its_id():
    assert sounds(watch([3])) == sounds(watch([1, 2, 3]))[-1:]


@pytest.mark.parametrize(("heard", "kept", "news"), [([1, 2], 0, [3]), ([1, 2, 3], 1, [3, 4]), ([1, 2, 3, 4], 2, [5])])
def test_news_after_a_crash_has_a_new_id_although_it_says_what_a_lost_step_said(heard, kept, news):
    before = watch(heard)
    assert sounds(watch(news, before.history[:kept]))[-1] not in sounds(before)


def test_each_sound_of_a_source_that_keeps_changing_its_mind_has_its_own_id():
    harness = watch(range(1, 6 * CAUSES_KEPT))
    assert len(set(sounds(harness))) == 6 * CAUSES_KEPT - 1
    assert len(harness.alarms[0].announced_for) == CAUSES_KEPT
    assert sounds(harness) == [step_id(through_the_store(step)) for step in harness.history if step.sounds]
    assert "announced_for" not in json.loads(encode(harness.history[0]))["alarm"]


def test_a_report_that_sounds_again_after_a_cancellation_has_a_new_id():
    harness, false = AlarmHarness(), quake("a:false", -40, 60, magnitude=7.2, serial=1)
    harness.add_report(false)
    harness.add_report(report(1))
    merge = Action(1, harness.now, "ann", "merge", {"records": [["a", "false"], ["us", "a"]]})
    harness.apply(harness.events.set_orders(Orders([merge])))
    harness.add_report(replace(false, serial=2, cancelled=True))
    assert harness.apply(harness.events.set_orders(Orders())) == ["cancelled!", "raised!"]
    assert len(set(sounds(harness))) == 4
