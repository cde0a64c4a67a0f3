"""Runs the feeds and commits what they deliver."""

import asyncio
import logging
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from feeds.delivery import Delivery
from feeds.errors import QuakeshadeError
from feeds.watch import Feed, watch
from monitor.clock import Clock
from monitor.config import Config
from monitor.config.feed import FeedSection
from monitor.ingest.jobs import Fault, Send
from monitor.store.log import Log

logger = logging.getLogger(__name__)
T = TypeVar("T")

TIDY_EVERY_S = 600


class Recorder:
    def __init__(self, config: Config, log: Log, clock: Clock, send: Send) -> None:
        self._log, self._clock, self._send = log, clock, send
        self._keep_s = config.store.keep_messages_days * 86400
        self._fault = ""
        self._held_up: set[str] = set()
        # The disk, and another process's turn at the store, are waited for away from the event loop.
        self._writer = ThreadPoolExecutor(1, "store")
        self.feeds = _open(config.feed, log.client_id)
        self.committed = asyncio.Event()

    async def run(self) -> None:
        """Until cancelled."""
        marks = [self._log.last_received(feed.name) for feed in self.feeds]
        with self._writer:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._tidy())
                for feed, mark in zip(self.feeds, marks, strict=True):
                    group.create_task(watch(feed, self._commit, lambda h: self._send([h]), self._clock.now, mark))

    async def _commit(self, deliveries: Sequence[Delivery]) -> None:
        received, feeds = self._clock.now(), {delivery.feed for delivery in deliveries}
        try:
            await self._write(lambda: self._log.receive(deliveries, received))
        except QuakeshadeError as error:
            self._held_up |= feeds
            self._show(f"nothing is being stored or acknowledged: {error}")
            raise
        self.committed.set()
        # One feed's heartbeat can fit where another's report did not.
        self._held_up -= feeds
        if not self._held_up:
            self._show("")

    async def _tidy(self) -> None:
        while True:
            # What fails here fails in a commit too, and is shown there.
            with suppress(QuakeshadeError):
                while await self._write(lambda: self._log.forget_messages(self._clock.now() - self._keep_s)):
                    pass
            await asyncio.sleep(TIDY_EVERY_S)

    def _write(self, work: Callable[[], T]) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._writer, work)

    def _show(self, fault: str) -> None:
        if fault != self._fault:
            self._fault = fault
            logger.log(logging.ERROR if fault else logging.INFO, "%s", fault or "the store is being written again")
            self._send([Fault(fault)])


def _open(sections: Sequence[FeedSection], store_id: str) -> list[Feed]:
    """A feed's MQTT client id comes from the store and the feed's name, so other feeds can come and go."""
    feeds: dict[str, Feed] = {}
    for section in dict.fromkeys(sections):
        name = section.open(store_id).name
        if name in feeds:
            raise QuakeshadeError(f"{name}: two feeds have this name; drop one, or give it a name of its own")
        feeds[name] = section.open(f"{store_id}{zlib.crc32(name.encode()):08x}")
    return list(feeds.values())
