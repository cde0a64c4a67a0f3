"""The way from the feeds and the log to the events, with nothing behind it."""

import asyncio
from dataclasses import replace
from types import SimpleNamespace

import pytest

from feeds.delivery import Delivery
from feeds.errors import QuakeshadeError
from monitor.ingest.follower import Follower
from monitor.ingest.intake import BREATH_S, Intake
from monitor.store.live import LiveEvents
from monitor.store.tail import Tail
from tests.support.stores import T0, quake, receive

CLOCK = SimpleNamespace(now=lambda: T0)


@pytest.fixture
def parts():
    events, changes = LiveEvents(), []
    return events, Intake(events, CLOCK, lambda some, arrived: bool(changes.extend(some)), lambda entry: None), changes


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


@pytest.mark.parametrize("hub_lag_s", [0, 900])
@pytest.mark.parametrize(("later_s", "routes"), [(1, [True, False]), (400, [True])])
async def test_a_pushed_copy_soon_after_backfill_is_live_whatever_a_hubs_clock_says(parts, hub_lag_s, later_s, routes):
    _, intake, changes = parts
    report, running = quake("a:x", -905), asyncio.create_task(intake.run())
    await intake.take([Delivery("hub", b"", (report,), backfill=True, arrived=T0, received=T0 - hub_lag_s)])
    await intake.take([Delivery("hub", b"", (report,), arrived=T0 + later_s)])
    await until(lambda: changes)
    running.cancel()
    assert [change.backfill for change in changes] == routes


async def test_the_past_that_could_not_be_read_at_the_start_is_read_later(parts, log, monkeypatch):
    def fail(seqs):
        raise QuakeshadeError("disk I/O error")

    events, intake, changes = parts
    receive(log, quake("a:x", -60))
    follower, caught_up = Follower(Tail(log), events, intake, CLOCK, 3600), asyncio.Event()
    with monkeypatch.context() as patch:
        patch.setattr(log, "entries_at", fail)
        running = asyncio.create_task(follower.run(caught_up.set))
        await until(caught_up.is_set)
        assert (follower.trouble, changes) == ("disk I/O error", [])
    await until(lambda: changes)
    running.cancel()
    await asyncio.wait([running])
    assert (follower.trouble, changes[0].event.preferred.event_id) == ("", "x")


@pytest.mark.parametrize("is_warning", [True, False])
@pytest.mark.parametrize("false_magnitude", [6.5, 7.5])
async def test_a_cancellation_does_not_overtake_a_large_report_that_is_waiting(parts, false_magnitude, is_warning):
    _, intake, changes = parts
    false, true = quake("a:x", magnitude=false_magnitude, warning=True), quake("b:y", magnitude=7.0, warning=is_warning)
    reports = false, true, replace(false, cancelled=True)
    await intake.take([Delivery("feed", b"", (report,)) for report in reports])
    running = asyncio.create_task(intake.run())
    await until(lambda: sum(bool(change.event) for change in changes) == 3)
    running.cancel()
    assert [len(change.event.standing) for change in changes if change.event] == [1, 2, 1]


@pytest.mark.parametrize("spares_frames", [False, True])
async def test_only_a_large_new_import_is_paced_for_a_display_and_all_of_it_comes(
    parts, log, monkeypatch, spares_frames
):
    events, intake, changes = parts
    breaths_s, read, caught_up = [], intake.read, asyncio.Event()
    monkeypatch.setattr(intake, "read", lambda batch, breath_s: breaths_s.append(breath_s) or read(batch, breath_s))
    receive(log, *(quake(f"a:{number}", -20 * number) for number in range(150)))
    running = asyncio.create_task(Follower(Tail(log), events, intake, CLOCK, 3600, spares_frames).run(caught_up.set))
    await until(caught_up.is_set)
    log.import_([quake(f"b:{number}", -20 * number, 900) for number in range(150)], CLOCK.now)
    await until(lambda: len(changes) == 300)
    receive(log, quake("c:x", north_km=-900))
    await until(lambda: len(changes) == 301)
    running.cancel()
    await asyncio.wait([running])
    assert [one > BREATH_S for one in breaths_s] == [False, spares_frames, False]


async def test_an_import_is_not_paced_while_another_processs_report_waits_behind_it(parts, log, monkeypatch):
    events, intake, changes = parts
    breaths_s, read, tail = [], intake.read, Tail(log)
    monkeypatch.setattr(intake, "read", lambda batch, breath_s: breaths_s.append(breath_s) or read(batch, breath_s))
    tail.read_past(0)
    for catalog in "ab":
        log.import_(
            [quake(f"{catalog}:{number}", -20 * number, 900 * (catalog == "b")) for number in range(700)], CLOCK.now
        )
        if catalog == "a":
            receive(log, quake("c:x", north_km=-900))
    running = asyncio.create_task(Follower(tail, events, intake, CLOCK, 86400, spares_frames=True).run(lambda: None))
    await until(lambda: len({change.key for change in changes}) == 1401)
    running.cancel()
    await asyncio.wait([running])
    assert [one > BREATH_S for one in breaths_s] == [False, False, True]
