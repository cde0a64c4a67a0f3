"""Chooses the earthquakes whose USGS products are followed, and attaches those products as evidence."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from feeds.evidence import Evidence
from feeds.products import PIECES, EventProducts, ProductService, Revision
from feeds.report import Report
from feeds.transports.failure import Unavailable, explain, plain
from feeds.transports.link import Link
from feeds.transports.polling import INTERVAL_S, Polling
from feeds.transports.tasks import run_together
from feeds.watch import Feed
from monitor.alarms.records import AlarmChange
from monitor.alarms.timeliness import DAY_S
from monitor.clock import Clock
from monitor.ingest.messages import CaughtUp, Send, Update
from monitor.store.attachments import Attach, EvidenceCommand, Remove
from monitor.store.event import Change, Event
from monitor.store.live import LiveEvents

logger = logging.getLogger(__name__)

LEAST_MAGNITUDE = 5.5
"""A smaller earthquake is followed only if it has had an alarm."""
FOLLOWED_S = 7 * DAY_S
MOST_FOLLOWED = 20
POLLS_AT_ONCE = 3
PACES = ((6 * 3600.0, 1), (DAY_S, 5), (FOLLOWED_S, 30))
"""Up to each age, an earthquake's products are asked for once in so many of the feed's intervals."""
SLOWEST_RETRY = 8
"""Failures double the wait, up to so many of the feed's intervals."""

Apply = Callable[[EvidenceCommand], Awaitable[None]]


class _Followed(NamedTuple):
    event: Event
    solution: Report
    age_s: float


class Products:
    """Has a follower for each feed with products."""

    def __init__(self, feeds: Sequence[Feed], events: LiveEvents, clock: Clock) -> None:
        self._followers = {one.name: _Follower(one, one.products, events, clock) for one in feeds if one.products}

    def listening(self, send: Send) -> Send:
        """Return a way to send updates that then shows them to the followers."""

        def send_and_show(updates: Iterable[Update]) -> None:
            send(updates := list(updates))
            for follower in self._followers.values():
                for update in updates:
                    follower.on_update(update)

        return send_and_show if self._followers else send

    def beside(self, feed: Feed, apply: Apply) -> Callable[[Link], Coroutine[Any, Any, None]] | None:
        """Return the work to be run beside this feed, if it has products."""
        return partial(self._followers[feed.name].run, apply) if feed.products else None


class _Follower:
    """Follows the products of one feed's catalogue. It learns what matters from the updates that the watch sends."""

    def __init__(self, feed: Feed, service: ProductService, events: LiveEvents, clock: Clock) -> None:
        self._name, self._service, self._events, self._clock = feed.name, service, events, clock
        self._interval_s = feed.transport.interval_s if isinstance(feed.transport, Polling) else INTERVAL_S
        self._alarmed: dict[int, float] = {}
        """It maps the key of each event that has had an alarm to the time of that alarm's last step."""
        self._mattering: set[str] = set()
        self._followed: dict[str, _Followed] = {}
        self._failures: dict[str, str] = {}
        self._caught_up, self._turns = asyncio.Event(), asyncio.Semaphore(POLLS_AT_ONCE)
        self._paused_until = 0.0

    def on_update(self, update: Update) -> None:
        """Note what matters. This is on the way of every alarm, so it does no more than that."""
        catalog = self._service.catalog
        if isinstance(update, Change) and (event := update.event):
            large = (event.preferred.magnitude or 0) >= LEAST_MAGNITUDE
            if large or event.key in self._alarmed or any(piece.id in PIECES for piece in event.evidence):
                self._mattering.update(one.event_id for one in event.solutions if one.catalog == catalog)
        elif isinstance(update, AlarmChange) and (alarm := update.alarm).kind == "event":
            if alarm.event_key is not None:
                self._alarmed[alarm.event_key] = update.time
            self._mattering.update(name[len(catalog) + 1 :] for name in alarm.records if name.startswith(f"{catalog}:"))
        elif isinstance(update, CaughtUp):
            self._caught_up.set()

    async def run(self, apply: Apply, link: Link) -> None:
        """Keep a task running for each earthquake that is followed, until cancelled."""
        await self._caught_up.wait()
        tasks: dict[str, asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as group:
            while True:
                self._followed = self._choose()
                for event_id in tasks.keys() - self._followed.keys():
                    tasks.pop(event_id).cancel()
                for event_id in self._followed:
                    if event_id not in tasks:  # run_together sees it end, even if httpx swallows a cancellation.
                        tasks[event_id] = group.create_task(run_together(self._follow(event_id, apply)))
                self._failures = {name: text for name, text in self._failures.items() if name in tasks}
                link.set_caveat("products", next(iter(self._failures.values()), ""))
                await asyncio.sleep(min(1.0, self._interval_s))

    def _choose(self) -> dict[str, _Followed]:
        """Choose the earthquakes to follow, the most pressing first, each by one of its identifiers."""
        now, catalog = self._clock.now(), self._service.catalog
        self._alarmed = {key: time for key, time in self._alarmed.items() if now - time < FOLLOWED_S}
        found: dict[int, _Followed] = {}
        for event_id in sorted(self._mattering):
            events = self._events.holding((catalog, event_id, False))
            young = [(one, age_s) for one in events if (age_s := now - (one.preferred.origin_time or 0)) < FOLLOWED_S]
            if not young:
                self._mattering.remove(event_id)
            for event, age_s in young:
                if own := [one for one in event.standing if one.catalog == catalog]:
                    found[event.key] = _Followed(event, event.preferred if event.preferred in own else own[0], age_s)

        def weight(one: _Followed) -> float:
            return (one.event.preferred.magnitude or 0) + (one.event.key in self._alarmed) - one.age_s / (5 * DAY_S)

        return {one.solution.event_id: one for one in sorted(found.values(), key=weight, reverse=True)[:MOST_FOLLOWED]}

    async def _follow(self, event_id: str, apply: Apply) -> None:
        products, ticks = EventProducts(self._service, event_id), asyncio.get_running_loop().time
        patience = 1
        while True:
            async with self._turns:
                while (wait_s := self._paused_until - ticks()) > 0:
                    await asyncio.sleep(wait_s)
                updated = self._followed[event_id].solution.updated_time
                try:
                    async for revision in products.poll(self._held(event_id)):
                        await self._hand_on(revision, event_id, apply)
                except Exception as error:  # Whatever goes wrong here, the feed's reports must go on.
                    self._failures[event_id] = f"products of {event_id}: {explain(error)}"
                    if isinstance(error, Unavailable):
                        self._paused_until = max(self._paused_until, ticks() + error.retry_after_s)
                else:
                    self._failures.pop(event_id, None)
            await asyncio.sleep(self._interval_s * patience)
            patience = min(2 * patience, SLOWEST_RETRY) if event_id in self._failures else 1
            # The USGS's report changes its update time with any product, which cuts an older event's wait short.
            pace = next(pace for age_s, pace in PACES if self._followed[event_id].age_s < age_s)
            for _ in range(pace - 1):
                if event_id not in self._failures and self._followed[event_id].solution.updated_time == updated:
                    await asyncio.sleep(self._interval_s)

    def _held(self, event_id: str) -> set[str]:
        events = self._events.holding((self._service.catalog, event_id, False))
        return {piece.id for event in events for piece in event.evidence}

    async def _hand_on(self, revision: Revision, event_id: str, apply: Apply) -> None:
        solution, source = self._followed[event_id].solution, PIECES[revision.id]
        if revision.packed:
            evidence = Evidence(id=revision.id, source=source, who=self._name, packed=revision.packed)
            await apply(Attach(solution, evidence, fetched=True))
        elif revision.id in self._held(event_id):
            await apply(Remove(solution, revision.id, self._name, withdrawn=True))
        else:
            return
        logger.info("%s: %s: %s %s", self._name, plain(event_id), "fetched" if revision.packed else "withdrew", source)
