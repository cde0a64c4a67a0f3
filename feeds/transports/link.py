"""A transport works through a link, which reads payloads, hands them on, and keeps the feed's health."""

import asyncio
import contextlib
import logging
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from feeds.catalogs import with_wolfx_channel
from feeds.delivery import Commit, Delivery, Health, Judge
from feeds.errors import QuakeshadeError
from feeds.formats import TOO_LARGE, looks_like_warning, parse
from feeds.formats.options import ReadOptions
from feeds.report import Rejected, Report
from feeds.transports.failure import explain, plain

log = logging.getLogger(__name__)

BATCH_MESSAGES = 2000
"""A transport reads at most this many messages, or MAX_MESSAGE_BYTES, at a time."""
UNSTORED_MESSAGES, UNSTORED_BYTES = 100_000, 256 << 20
"""A feed holds at most this much for a store that is not being written. The rest waits with the sender."""
MOST_REJECTS, REJECTING_S = 5, 600.0
"""So many unreadable records in a row take a feed down, until a report comes or none has been rejected for so long."""
STEADY_S = 10.0
"""A connection on which the far end still answers after this long was a success."""
MOST_DROPS = 3
"""After so many connections in a row that were no success, being let in no longer brings the feed up."""
BY_CONTENT = ReadOptions()
"""A feed with no format of its own has each message recognised by its content."""


class Message(NamedTuple):
    """A message is a payload that has not been read yet."""

    payload: bytes
    backfill: bool = False
    too_large: bool = False
    """It passed the size limit, and only its two ends are here."""


async def read(
    feed: str, catalog: str, messages: Iterable[Message], options: ReadOptions = BY_CONTENT
) -> list[Delivery]:
    """Parse in a thread, so that no payload holds up another feed."""
    return await asyncio.to_thread(lambda: [_read(feed, catalog, message, options) for message in messages])


def _read(feed: str, catalog: str, message: Message, options: ReadOptions = BY_CONTENT) -> Delivery:
    payload, backfill, too_large = message
    reports: list[Report] = []
    rejects: list[Rejected] = []
    try:
        if too_large:
            raise QuakeshadeError(TOO_LARGE)
        for record in parse(payload, catalog, options):
            if isinstance(record, Report):
                reports.append(with_wolfx_channel(record, payload))
            else:
                rejects.append(record)
    except Exception as error:  # Even for a bug of ours: a broker would send this message first for ever.
        reject = Rejected(explain(error), warning=looks_like_warning(payload, options))
        kept = payload[:1024] if too_large else payload
        return Delivery(feed, kept, (), (reject,), backfill, unreadable=True)
    return Delivery(feed, payload, tuple(reports), tuple(rejects), backfill)


class Link:
    """A link is one feed's way to the alarms and to the store, across all of its connections."""

    def __init__(
        self,
        feed: str,
        judge: Judge,
        commit: Commit,
        on_health: Callable[[Health], None],
        now: Callable[[], float],
        last_received: float | None,
        options: ReadOptions = BY_CONTENT,
    ) -> None:
        self.options = options
        self.feed, self.now, self.last_received = feed, now, last_received
        self._judge, self._commit, self.on_health = judge, commit, on_health
        self.health = Health(feed, "connecting", now())
        self.reached = asyncio.Event()
        """This is set while the far end answers."""
        self.gap_s = 0.0
        """The far end had not answered for this long when it was last reached."""
        self._ticks = asyncio.get_running_loop().time
        self._quiet_since = self._reached_changed = self._ticks()
        self._last_message: float | None = None
        self._silent = False
        self._drops = 0
        self._busy_count = 0
        self._unstored: dict[asyncio.Future[None], tuple[int, int]] = {}
        self._messages = self._bytes = 0
        self._held_back = False
        self._rejects_in_a_row, self._rejected = 0, -math.inf
        self._unread_warnings: deque[int] = deque(maxlen=100)
        self._caveats: dict[str, str] = {}
        self._caveat = ""
        on_health(self.health)

    @property
    def quiet_s(self) -> float:
        """Return the time since the last message. Time spent on our own work, or disconnected, does not count."""
        return 0.0 if self._busy_count else self._ticks() - self._quiet_since

    @property
    def unanswered_s(self) -> float:
        """Return the time since the far end last answered, in this run or an earlier one."""
        return abs(self.now() - (self.health.last_heartbeat or self.last_received or -math.inf))

    def alive(self, in_full: bool = False) -> None:
        """Note that the far end has answered. It did so `in_full` if it sent all that it has, as to a poll."""
        ticks = self._ticks()
        if not self.reached.is_set():
            self.reached.set()
            self.gap_s = self.unanswered_s
            self._quiet_since = min(ticks, self._quiet_since + ticks - self._reached_changed)
            self._reached_changed = ticks
        if in_full or ticks - self._reached_changed >= STEADY_S:
            self._drops = 0
        changes: dict[str, Any] = {}
        doubtful = self._silent or self._held_back or self._drops >= MOST_DROPS or self._is_rejecting()
        if self.health.state != "up" and not doubtful:
            log.info("%s: %s", self.feed, "connected" if self.health.state == "connecting" else "up again")
            changes = {"state": "up", "since": self.now(), "fault": self._caveat}
        self._update(last_heartbeat=self.now(), **changes)

    def fall_silent(self) -> None:
        """Let only a message bring the feed back up from now on: an answering server is not enough."""
        self._quiet_since, self._silent = self._ticks(), True

    def lose(self, failure: str) -> None:
        """Note that the connection has ended, or was never made."""
        if self.reached.is_set():
            self.reached.clear()
            self._reached_changed = self._ticks()
            self._drops += not self._silent
        self._down(failure, (self._last_message or self.health.since) if self._silent else self.health.last_heartbeat)

    def _down(self, failure: str, since: float | None = None) -> None:
        if self.health.state != "down":
            log.warning("%s: %s (retrying)", self.feed, plain(failure))
            self._update(state="down", since=min(since or math.inf, self.now()), fault=plain(failure))
        elif plain(failure) != self.health.fault:
            self._update(fault=plain(failure))

    def set_caveat(self, subject: str, failure: str) -> None:
        """Show a failure that does not take the feed down. Empty text clears the one on that subject."""
        if failure and not self._caveats.get(subject):
            log.warning("%s: %s (retrying)", self.feed, plain(failure))
        self._caveats[subject] = plain(failure)
        self._caveat = "; ".join(filter(None, self._caveats.values()))
        if self.health.state == "up" and self.health.fault != self._caveat:
            self._update(fault=self._caveat)

    async def receive(self, catalog: str, messages: Iterable[Message]) -> asyncio.Future[None]:
        """Read these and deliver them."""
        with self.busy():
            return await self.deliver(await read(self.feed, catalog, messages, self.options))

    async def deliver(self, deliveries: Sequence[Delivery]) -> asyncio.Future[None]:
        """Have these judged, and then stored. The result completes once they are on disk, and need not be awaited."""
        return await self.store(await self.announce(deliveries))

    async def announce(self, deliveries: Sequence[Delivery]) -> list[Delivery]:
        """Have these judged, and return them with their time of arrival."""
        arrived = self.now()
        deliveries = [replace(one, arrived=one.arrived or arrived) for one in deliveries]
        with self.busy():
            await self._judge(deliveries)
        if not all(delivery.backfill for delivery in deliveries):
            self._quiet_since, self._silent, self._last_message = self._ticks(), False, arrived
        if any(delivery.reports and not delivery.backfill for delivery in deliveries):
            self._drops = 0
        self._count(deliveries, arrived)
        return deliveries

    def count_waveforms(self, latency_s: float | None, damage: Sequence[str], timely: bool) -> None:
        """Note the latest waveforms, which are neither judged nor stored here. Only `timely` ones end a silence."""
        if damage and not self.health.rejects:
            log.warning("%s: a damaged record was skipped: %s", self.feed, plain(damage[0]))
        changes: dict[str, Any] = {"rejects": self.health.rejects + len(damage)}
        if latency_s is not None:
            changes |= {"latency_s": latency_s, "last_report": self.now()}
        if timely:
            self._quiet_since, self._silent, self._last_message = self._ticks(), False, self.now()
        self.health = replace(self.health, **changes)

    async def store(self, deliveries: Sequence[Delivery]) -> asyncio.Future[None]:
        """Queue these for the store. The result completes once they, and all before them, are on disk."""
        stored = asyncio.ensure_future(self._commit(deliveries))
        self._unstored[stored] = size = len(deliveries), sum(len(one.payload) for one in deliveries)
        self._messages, self._bytes = self._messages + size[0], self._bytes + size[1]
        stored.add_done_callback(self._release)
        await self.wait_for_room()
        return stored

    async def wait_for_room(self) -> None:
        """Wait while too much is held for the store. If that lasts, the feed is down, for nothing is being read."""
        try:
            with self.busy():
                while self._messages > UNSTORED_MESSAGES or self._bytes > UNSTORED_BYTES:
                    if not (await asyncio.wait([next(iter(self._unstored))], timeout=STEADY_S))[0]:
                        self._held_back = True
                        self._down("it is not being read, since the store takes nothing; mend the store")
        finally:
            self._held_back = False

    def _release(self, stored: asyncio.Future[None]) -> None:
        messages, size = self._unstored.pop(stored)
        self._messages, self._bytes = self._messages - messages, self._bytes - size

    @contextlib.contextmanager
    def busy(self) -> Iterator[None]:
        self._busy_count += 1
        try:
            yield
        finally:
            self._busy_count -= 1

    def _is_rejecting(self) -> bool:
        return self._rejects_in_a_row >= MOST_REJECTS and self._ticks() - self._rejected < REJECTING_S

    def _count(self, deliveries: Sequence[Delivery], arrived: float) -> None:
        changes: dict[str, Any] = {}
        if rejects := [reject for delivery in deliveries for reject in delivery.rejects]:
            changes["rejects"] = total = self.health.rejects + len(rejects)
            if not self.health.rejects or len(str(total)) > len(str(self.health.rejects)):
                log.warning("%s: %d rejected so far, the last: %s", self.feed, total, plain(rejects[-1].reason))
        for delivery in deliveries:
            self._rejects_in_a_row = 0 if delivery.reports else self._rejects_in_a_row + len(delivery.rejects)
            lost = next((reject for reject in delivery.rejects if reject.warning), None)
            if lost and not (delivery.backfill and hash(delivery.payload) in self._unread_warnings):
                self._unread_warnings.append(hash(delivery.payload))
                changes |= {"unread_warning": arrived, "unread_reason": plain(lost.reason)}
        if any(delivery.reports for delivery in deliveries):
            changes["last_report"] = arrived
        live = (report for delivery in deliveries if not delivery.backfill for report in delivery.reports)
        if issued := [time for report in live if (time := report.updated_time or report.origin_time) is not None]:
            changes["latency_s"] = arrived - max(issued)
        if changes:
            self._update(**changes)
        if rejects:
            self._rejected = self._ticks()
            if self._is_rejecting():
                self._down(f"its messages cannot be read: {rejects[-1].reason}")

    def _update(self, **changes: Any) -> None:
        self.health = replace(self.health, **changes)
        self.on_health(self.health)


class Transport(Protocol):
    """A transport brings a feed's messages over one connection."""

    async def run(self, link: Link) -> None:
        """Connect, then deliver until something fails, and raise that as a QuakeshadeError."""
