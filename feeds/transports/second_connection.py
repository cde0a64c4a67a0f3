"""An MQTT feed's second connection brings what the broker holds back on the durable one.

A broker stops sending once some number of messages are unacknowledged, and does not say how many. So the second
connection subscribes at QoS 0, where nothing is acknowledged. A new warning overtakes a backlog that way too, and a
large message, which the broker leaves off this connection or which is read beside the small ones.
"""

import asyncio
import logging
import math
from collections import OrderedDict, deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from time import monotonic

from feeds.hub import LARGEST_BYTES
from feeds.transports.broker import Connection, Publication, connect
from feeds.transports.endpoint import Endpoint
from feeds.transports.failure import Backoff, explain
from feeds.transports.link import UNSTORED_MESSAGES, Link
from feeds.transports.tasks import run_together

log = logging.getLogger(__name__)

SUBSCRIBED_S = 0.5
"""The durable connection waits at most this long for the second to subscribe. A warning that came between the two
subscriptions would be behind all that the broker retains."""
SMALL_BYTES = 1 << 16
"""Only a message of up to this size is read in its turn. Any other may take too long for a warning to wait."""
_MOST_LARGE = 16
"""So many large messages wait to be read here. The oldest beyond that is left to the durable connection."""

Announce = Callable[[list[tuple[Publication, float]]], Awaitable[None]]
"""It has messages judged, each with its time of arrival."""


class _Copies:
    """This pairs each message on one connection with its copy on the other."""

    def __init__(self) -> None:
        self._ahead: OrderedDict[tuple[bool, int], list[float]] = OrderedDict()

    def earlier(self, one: Publication, durable: bool, now: float | None) -> float | None:
        """Tell when the other connection brought this. If it has not, note that this one did, unless `now` is None."""
        digest = one.digest
        if times := self._ahead.get((not durable, digest)):
            if len(times) == 1:
                del self._ahead[not durable, digest]
            return times.pop(0)
        if now is not None:
            times = self._ahead.setdefault((durable, digest), [])
            times[:] = [*times[-99:], now]
            if len(self._ahead) > UNSTORED_MESSAGES:
                self._ahead.popitem(last=False)
        return None


class SecondConnection:
    """A second connection follows the durable one as that opens and is lost, and has its messages judged."""

    def __init__(self, endpoint: Endpoint, topic: str) -> None:
        self.is_open = False
        self._endpoint, self._topic, self._copies = endpoint, topic, _Copies()
        self._large: deque[tuple[Publication, float]] = deque(maxlen=_MOST_LARGE)
        self._has_large, self._durable_open = asyncio.Event(), asyncio.Event()
        self._durable_lost_at = -math.inf
        self._is_kept = False
        self._due, self._tried = asyncio.Event(), asyncio.Event()
        """The first cuts a wait for the next try short. The second is set once a try has subscribed or failed."""

    async def open_first(self) -> None:
        """Note that the durable connection is open, and give this one a moment to subscribe before it."""
        self._durable_open.set()
        if self._is_kept and not self.is_open:
            self._tried.clear()
            self._due.set()
            await _wait(self._tried, SUBSCRIBED_S)

    def lose_durable(self) -> None:
        self._durable_open.clear()
        self._durable_lost_at = monotonic()

    def judged_at(self, one: Publication, now: float | None) -> float | None:
        """Tell when this brought a message of the durable connection. If it has not, it will pass over its own copy.

        `now` is None for a message that is too old to have a copy on its way.
        """
        return None if one.retained else self._copies.earlier(one, True, now if self.is_open else None)

    async def run(self, link: Link, announce: Announce) -> None:
        """Keep the connection until cancelled, unless the broker drops the durable one for it."""
        await run_together(self._keep(link, announce), self._announce_large(announce))

    async def _keep(self, link: Link, announce: Announce) -> None:
        backoff, evictions, failing, self._is_kept = Backoff(longest_s=10), 0, False, True
        while evictions < 3:
            await self._durable_open.wait()
            began = monotonic()
            try:
                async with connect(self._endpoint, largest_bytes=LARGEST_BYTES) as broker:
                    broker.listen(self._topic, durable=False)
                    await self._receive(broker, link, backoff, announce)
            except Exception as error:
                was_open, self.is_open = self.is_open, False
                evictions = evictions + 1 if was_open and began < self._durable_lost_at < began + 1 else 0
                self._tried.set()
                self._due.clear()
                await _wait(self._due, backoff.after(error))
                # By now it shows whether the durable connection was lost too, which has a line of its own.
                warned, failing = failing, not was_open and self._durable_lost_at < began
                if failing and not warned:
                    log.warning("%s: no second connection: %s (retrying)", link.feed, explain(error))
        self._is_kept = False
        self._tried.set()
        log.warning("%s: the broker allows this account one connection; set second_connection = false", link.feed)

    async def _receive(self, broker: Connection, link: Link, backoff: Backoff, announce: Announce) -> None:
        while True:
            taken, now = await broker.take(), link.now()
            if broker.subscribed and not self.is_open:
                self.is_open = True
                self._tried.set()
                backoff.reset()
            live = [(one, now) for one in taken if not one.retained]
            if large := [pair for pair in live if len(pair[0].payload) > SMALL_BYTES]:
                self._large += large
                self._has_large.set()
            await self._announce_new([pair for pair in live if len(pair[0].payload) <= SMALL_BYTES], announce)

    async def _announce_large(self, announce: Announce) -> None:
        while True:
            await self._has_large.wait()
            while self._large:
                await self._announce_new([self._large.popleft()], announce)
            self._has_large.clear()

    async def _announce_new(self, timed: list[tuple[Publication, float]], announce: Announce) -> None:
        if first := [(one, time) for one, time in timed if self._copies.earlier(one, False, time) is None]:
            await announce(first)


async def _wait(event: asyncio.Event, longest_s: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(longest_s):
            await event.wait()
