"""Stores what the feeds deliver, beside the way to the alarms and never in it."""

import asyncio
import logging
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from feeds.delivery import Delivery
from feeds.errors import QuakeshadeError
from feeds.formats import MAX_MESSAGE_BYTES
from feeds.transports.link import BATCH_MESSAGES
from monitor.clock import Clock
from monitor.ingest.writer import Writer

logger = logging.getLogger(__name__)

TIDY_EVERY_S = 600
_GATHER_S, _FEW = 0.025, 20
"""A commit costs as much as many messages, so after one of only a few the next are left to gather. No more than a
broker's usual limit of unacknowledged messages count as few, or a backlog would be slowed."""


class _Batch(NamedTuple):
    deliveries: Sequence[Delivery]
    stored: asyncio.Future[None]


class Recorder:
    """Stores one feed's deliveries, so that a message which cannot be stored holds up no other feed."""

    def __init__(self, writer: Writer, clock: Clock) -> None:
        self._writer, self._clock = writer, clock
        self._waiting: deque[_Batch] = deque()
        self._stored: deque[_Batch] = deque()
        """These are on disk, and their feed has yet to be told."""
        self._arrived = asyncio.Event()
        writer.backlogs.append(self._store_all)

    def commit(self, deliveries: Sequence[Delivery]) -> asyncio.Future[None]:
        """Queue these. The result completes once they are on disk."""
        self._waiting.append(batch := _Batch(deliveries, asyncio.get_running_loop().create_future()))
        self._arrived.set()
        return batch.stored

    async def run(self) -> None:
        """Store until cancelled, and then make one last try with what is left."""
        try:
            while True:
                await self._arrived.wait()
                self._arrived.clear()
                while self._waiting or self._stored:
                    await self._writer.retry("store", self._store_some)
                    batches = [self._stored.popleft() for _ in range(len(self._stored))]
                    for batch in batches:
                        batch.stored.set_result(None)
                    if sum(len(batch.deliveries) for batch in batches) < _FEW:
                        await asyncio.sleep(_GATHER_S)
        finally:
            if error := self._writer.finish(self._store_all):
                count = sum(len(one.reports) for batch in self._waiting for one in batch.deliveries)
                logger.error("%d reports were not stored before the end: %s", count, error)

    def _store_some(self) -> int:
        """Store the oldest batches, and count them. This runs in the writer's thread, while more may be appended."""
        batches: list[_Batch] = []
        deliveries: list[Delivery] = []
        size = 0
        while len(batches) < len(self._waiting) and len(deliveries) < BATCH_MESSAGES and size < MAX_MESSAGE_BYTES:
            batches.append(self._waiting[len(batches)])
            deliveries += batches[-1].deliveries
            size += sum(len(one.payload) for one in batches[-1].deliveries)
        if deliveries:
            self._writer.log.receive(deliveries, self._clock.now())
        for batch in batches:  # A batch is never in neither queue, where the loop would overlook it.
            self._stored.append(batch)
            self._waiting.popleft()
        return len(batches)

    def _store_all(self) -> None:
        """Store what is waiting now. What a flood adds meanwhile cannot keep this from ending."""
        left = len(self._waiting)
        while left > 0:
            left -= self._store_some()


async def tidy(writer: Writer, clock: Clock, keep_s: float) -> None:
    """Delete old raw messages now and then, until cancelled."""
    while True:
        # What fails here fails in a commit too, and is shown there.
        with suppress(QuakeshadeError):
            while await writer.attempt(partial(writer.log.forget_messages, clock.now() - keep_s)):
                pass
        await asyncio.sleep(TIDY_EVERY_S)
