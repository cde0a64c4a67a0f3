"""Each defect is put back by itself, and the oracle must object to one of the nights that the sound product passes."""

import math
from collections import UserDict
from dataclasses import replace

import pytest

from feeds.hub import digest
from feeds.transports.link import Link
from monitor.alarms import earthquakes, outages, quieting, wire
from monitor.alarms.journal import Journal
from monitor.alarms.outputs import outbox
from monitor.ingest.dispatch import Dispatch
from monitor.ingest.writer import Writer
from monitor.store import preference, record
from monitor.store.event import Event
from monitor.store.log import Log
from tests.nights.generator import generate
from tests.nights.harness import play
from tests.nights.oracle import judge
from tests.nights.test_nights import SEEDS

DEFECTS = []


def shows_as(kind, in_night):
    """That night is tried first, and the others only if a change to the generator has made it another night."""
    return lambda defect: DEFECTS.append(pytest.param(defect, kind, in_night, id=defect.__name__))


def wrap(patch, owner, name, wrapper):
    """Replace a function by one that is given the real one first."""
    real = getattr(owner, name)
    patch(owner, name, lambda *args, **keys: wrapper(real, *args, **keys))


@shows_as("missed", in_night=50)
def only_the_preferred_solution_is_judged(patch):
    patch(Event, "standing", property(lambda event: () if event.preferred.cancelled else (event.preferred,)))


@shows_as("understated", in_night=8)
def a_smaller_preferred_solution_rewrites_the_alarm(patch):
    def leading(real, event, solutions):
        return next((one for one in solutions if one.report == event.preferred), real(event, solutions))

    wrap(patch, earthquakes, "leading", leading)


@shows_as("understated", in_night=4)
def an_alarm_never_escalates(patch):
    patch(earthquakes, "_has_risen", lambda solution, alarm: False)


@shows_as("missed", in_night=2)
def backfill_never_sounds(patch):
    def timeliness(real, report, first_received, backfill, now):
        when = real(report, first_received, backfill, now)
        return "late" if backfill and when == "fresh" else when

    wrap(patch, earthquakes, "timeliness", timeliness)


@shows_as("missed", in_night=12)
def a_slow_clock_silences_a_live_report(patch):
    def timeliness(real, report, first_received, backfill, now):
        return real(report, first_received, True, now)

    wrap(patch, earthquakes, "timeliness", timeliness)


@shows_as("missed", in_night=22)
def an_old_record_swallows_a_new_one_with_its_id(patch):
    patch(record, "is_same_earthquake", lambda one, other: True)


@shows_as("missed", in_night=158)
def a_restored_entry_stays_deleted(patch):
    for module in (record, preference):
        patch(module, "restores", lambda report, cancellation: False)


@shows_as("missed", in_night=25)
def an_aftershock_is_grouped_before_its_shaking_arrives(patch):
    patch(quieting, "elapsed_s", lambda *_: math.inf)


@shows_as("missed", in_night=25)
def the_outbox_is_not_durable(patch):
    patch(Journal, "unsent", lambda journal: [])


@shows_as("missed", in_night=25)
def judging_waits_for_the_store(patch):
    async def deliver(link, deliveries):
        await (stored := await link.store(deliveries))
        await link.announce(deliveries)
        return stored

    patch(Link, "deliver", deliver)


@shows_as("missed", in_night=4)
def an_output_has_one_queue(patch):
    class OneQueue(UserDict):
        def get(self, subject):
            return next(iter(self.values()), None)

    def create(real, output, *args):
        real(output, *args)
        output._queues = OneQueue()

    wrap(patch, outbox.Outbox, "__init__", create)
    patch(outbox, "_next_sounding", lambda queue, place: None)


@shows_as("sounded twice", in_night=27)
def a_step_has_another_id_after_a_crash(patch):
    wrap(patch, wire, "step_id", lambda real, step: digest(real(step), step.time))


@shows_as("sounded twice", in_night=5)
def a_restart_forgets_the_alarms(patch):
    patch(Journal, "recall", lambda *_: [])


@shows_as("needless", in_night=0)
def a_drill_sounds(patch):
    def update(real, alarms, event, *rest):
        real(alarms, replace(event, preferred=replace(event.preferred, test=False)), *rest)

    wrap(patch, earthquakes.EarthquakeAlarms, "update", update)


@shows_as("unannounced", in_night=11)
def a_failing_output_is_no_alarm(patch):
    patch(Dispatch, "failures", lambda dispatch: ())


@shows_as("unannounced", in_night=23)
def a_stalled_store_is_no_alarm(patch):
    patch(Writer, "trouble", lambda writer, part: "")


@shows_as("unannounced", in_night=6)
def a_blind_feed_is_no_alarm(patch):
    patch(outages.Outages, "tick", lambda *_: None)


@shows_as("lost", in_night=0)
def backfill_is_not_stored(patch):
    wrap(patch, Log, "receive", lambda real, log, some, now: real(log, [one for one in some if not one.backfill], now))


@pytest.mark.parametrize(("put_back", "kind", "first"), DEFECTS)
def test_the_oracle_objects(put_back, kind, first, monkeypatch):
    put_back(monkeypatch.setattr)
    for night in map(generate, sorted(SEEDS, key=lambda seed: seed != first)):
        kinds = {violation.kind for violation in judge(night, play(night)).violations}
        assert "crashed" not in kinds
        if kind in kinds:
            return
    pytest.fail(f"no night was {kind}")
