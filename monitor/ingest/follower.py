"""Brings the log's recent past to a live watch, and then what any process appends to it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from feeds.delivery import FRESH_S
from feeds.errors import QuakeshadeError
from monitor.clock import Clock
from monitor.ingest.intake import BREATH_S, SLICE_S, Intake
from monitor.shaking.lifetime import INCIDENT_S
from monitor.store.live import LiveEvents
from monitor.store.tail import LogBatch, Tail

LOOK_EVERY_S = 0.25
FORGET_EVERY_S = 3600.0
_BULK, _BULK_BREATH_S = 100, 2 * SLICE_S


class Follower:
    """Reads the log in a thread, and keeps the events of the last `window_s` in memory.

    One that `spares_frames` takes in a large import with a third of a core, and leaves the rest to the display,
    unless a feed's report is behind it.
    """

    def __init__(
        self, tail: Tail, events: LiveEvents, intake: Intake, clock: Clock, window_s: float, spares_frames: bool = False
    ) -> None:
        self._spares_frames = spares_frames
        self._tail, self._events, self._intake, self._clock, self._window_s = tail, events, intake, clock, window_s
        self._reader = ThreadPoolExecutor(1, "events")
        self.trouble = ""
        """This says why the log cannot be read, if it cannot."""

    async def run(self, caught_up: Callable[[], None]) -> None:
        """Follow the log until cancelled. `caught_up` is called once its past has been passed on, or has failed."""
        ticks = asyncio.get_running_loop().time
        with self._reader:
            await self._read_all(self._tail.read_past)
            caught_up()
            forgotten = ticks()
            while True:
                await self._read_all(lambda start: self._tail.read_past(start) or self._tail.advance(start))
                if ticks() - forgotten > FORGET_EVERY_S:
                    forgotten = ticks()
                    await self._intake.in_slices(self._events.forget(self._clock.now() - self._window_s - INCIDENT_S))
                    self._tail.forget()
                await asyncio.sleep(LOOK_EVERY_S)

    async def _read_all(self, read: Callable[[float], LogBatch | None]) -> None:
        """Pass on batches until there is none. A log that cannot be read is an alarm, and must not end the watch."""
        loop = asyncio.get_running_loop()
        try:
            while batch := await loop.run_in_executor(self._reader, read, self._clock.now() - self._window_s):
                self.trouble = ""
                may_wait = self._spares_frames and await self._may_wait(batch)
                await self._intake.read(batch, _BULK_BREATH_S if may_wait else BREATH_S)
            self.trouble = ""
        except QuakeshadeError as error:
            self.trouble = str(error)

    async def _may_wait(self, batch: LogBatch) -> bool:
        """Tell whether a batch is all a bulk of imports, with no fresh report behind it."""
        new = [one.arrival for one in batch.entries if one.seq > batch.known_up_to]
        if new.count("import") == len(new) >= _BULK:
            with suppress(QuakeshadeError):  # The batch must be passed on, and the next read tells of the failure.
                loop, since = asyncio.get_running_loop(), self._clock.now() - FRESH_S
                return not await loop.run_in_executor(self._reader, self._tail.has_unread_report, since)
        return False
