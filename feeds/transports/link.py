"""What a transport is given to work with: it reads payloads, commits them, and keeps the feed's health."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from feeds.catalogs import unmixed
from feeds.delivery import Commit, Delivery, Health
from feeds.errors import QuakeshadeError
from feeds.formats import MAX_MESSAGE_BYTES, parse
from feeds.report import Rejected, Report
from feeds.transports.failure import Backoff, explain, plain

log = logging.getLogger(__name__)

TOO_LARGE = f"the message is larger than the limit of {MAX_MESSAGE_BYTES >> 20} MiB"
BATCH_MESSAGES = 2000
"""With MAX_MESSAGE_BYTES, the most that a transport reads ahead of the store."""
STEADY_S = 10.0
"""A connection on which the far end still answers after this long was a success."""
MOST_DROPS = 3
"""After so many connections in a row that were none, being let in no longer brings the feed up."""


class Message(NamedTuple):
    payload: bytes
    backfill: bool = False


async def read(feed: str, catalog: str, messages: Iterable[Message]) -> list[Delivery]:
    """Parse in a thread, so that no payload holds up another feed."""
    return await asyncio.to_thread(lambda: [_read(feed, catalog, *message) for message in messages])


def _read(feed: str, catalog: str, payload: bytes, backfill: bool) -> Delivery:
    if len(payload) > MAX_MESSAGE_BYTES:
        return Delivery(feed, payload[:1024], (), (Rejected(TOO_LARGE),), backfill, unreadable=True)
    reports: list[Report] = []
    rejects: list[Rejected] = []
    try:
        for record in parse(payload, catalog):
            if isinstance(record, Report):
                reports.append(unmixed(record, payload))
            else:
                rejects.append(record)
    except Exception as error:  # Even for a fault of ours: a broker would send this message first for ever.
        return Delivery(feed, payload, (), (Rejected(explain(error)),), backfill, unreadable=True)
    return Delivery(feed, payload, tuple(reports), tuple(rejects), backfill)


class Link:
    """One feed's way into the store, across all of its connections."""

    def __init__(
        self,
        feed: str,
        commit: Commit,
        on_health: Callable[[Health], None],
        now: Callable[[], float],
        last_received: float | None,
    ) -> None:
        self.feed, self.now, self.last_received = feed, now, last_received
        self._commit, self._on_health = commit, on_health
        self.health = Health(feed, "connecting", now())
        self.reached = asyncio.Event()
        """Set while the far end answers."""
        self._ticks = asyncio.get_running_loop().time
        self._heard = self._turned = self._ticks()
        """The last message, and the last time that `reached` changed."""
        self._silent = False
        self._drops = 0
        self._in_hand = 0
        self._store_failing = False
        self._caveat = ""
        on_health(self.health)

    @property
    def quiet_s(self) -> float:
        """For how long no message has come. Time spent on the store, or away, is not the sender's silence."""
        return 0.0 if self._in_hand else self._ticks() - self._heard

    def alive(self, in_full: bool = False) -> None:
        """The far end has answered; `in_full` if with all that it has, as to a poll."""
        ticks = self._ticks()
        if not self.reached.is_set():
            self.reached.set()
            self._heard, self._turned = min(ticks, self._heard + ticks - self._turned), ticks
        if in_full or ticks - self._turned >= STEADY_S:
            self._drops = 0
        changes: dict[str, Any] = {}
        if self.health.state != "up" and not (self._silent or self._store_failing or self._drops >= MOST_DROPS):
            log.info("%s: %s", self.feed, "connected" if self.health.state == "connecting" else "up again")
            changes = {"state": "up", "since": self.now(), "fault": self._caveat}
        self._update(last_heartbeat=self.now(), **changes)

    def fall_silent(self) -> None:
        """From now on only a message brings the feed back up: an answering server is not enough."""
        self._heard, self._silent = self._ticks(), True

    def lose(self, fault: str) -> None:
        """The connection has ended, or was never made."""
        if self.reached.is_set():
            self.reached.clear()
            self._turned = self._ticks()
            self._drops += not self._silent
        self._down(fault)

    def _down(self, fault: str) -> None:
        if self.health.state != "down":
            log.warning("%s: %s (retrying)", self.feed, plain(fault))
            self._update(state="down", since=self.now(), fault=plain(fault))
        elif plain(fault) != self.health.fault:
            self._update(fault=plain(fault))

    def caveat(self, fault: str) -> None:
        """Show a fault that does not take the feed down. Empty text clears it."""
        if fault and not self._caveat:
            log.warning("%s: %s (retrying)", self.feed, plain(fault))
        self._caveat = plain(fault)
        if self.health.state == "up" and self.health.fault != self._caveat:
            self._update(fault=self._caveat)

    def relay(self, health: Health) -> None:
        """Pass on the health of something that is heard through this feed."""
        self._on_health(health)

    async def receive(self, catalog: str, messages: Iterable[Message]) -> None:
        """Read these and deliver them."""
        with self.busy():
            await self.deliver(await read(self.feed, catalog, messages))

    async def deliver(self, deliveries: Sequence[Delivery]) -> None:
        """Return once these are on disk. While the store fails, the feed is down and holds on to them."""
        arrived = self.now()
        with self.busy():
            await self._commit_at_last(deliveries)
        if not all(delivery.backfill for delivery in deliveries):
            self._heard, self._silent = self._ticks(), False
        if any(delivery.reports and not delivery.backfill for delivery in deliveries):
            self._drops = 0
        self._count(deliveries, arrived)

    @contextlib.contextmanager
    def busy(self) -> Iterator[None]:
        self._in_hand += 1
        try:
            yield
        finally:
            self._in_hand -= 1

    async def _commit_at_last(self, deliveries: Sequence[Delivery]) -> None:
        backoff = Backoff(longest_s=5)
        while True:
            try:
                await self._commit(deliveries)
            except QuakeshadeError as error:
                self._store_failing = True
                self._down(str(error))
                await asyncio.sleep(backoff.after(error))
            else:
                self._store_failing = False
                return

    def _count(self, deliveries: Sequence[Delivery], arrived: float) -> None:
        changes: dict[str, Any] = {}
        if rejects := [reject for delivery in deliveries for reject in delivery.rejects]:
            changes["rejects"] = total = self.health.rejects + len(rejects)
            if not self.health.rejects or len(str(total)) > len(str(self.health.rejects)):
                log.warning("%s: %d rejected so far, the last: %s", self.feed, total, plain(rejects[-1].reason))
        if any(delivery.reports for delivery in deliveries):
            changes["last_report"] = arrived
        news = (report for delivery in deliveries if not delivery.backfill for report in delivery.reports)
        if issued := [time for report in news if (time := report.updated_time or report.origin_time) is not None]:
            changes["latency_s"] = arrived - max(issued)
        if changes:
            self._update(**changes)

    def _update(self, **changes: Any) -> None:
        self.health = replace(self.health, **changes)
        self._on_health(self.health)


class Transport(Protocol):
    async def run(self, link: Link) -> None:
        """Connect, then deliver until something fails, and raise that as a QuakeshadeError."""
