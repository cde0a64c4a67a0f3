"""The web process, as the ingest process sees it. It is started again if it dies or hangs.

Ingest does the same little work for one client as for a thousand, and never waits: an update is put in a queue, and a
task writes the queue to the process once the alarms have gone out. The process answers with a line a second, which
is empty unless it has something to be logged.
"""

import asyncio
import logging
import math
import struct
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from feeds.errors import QuakeshadeError
from feeds.transports.failure import Backoff, explain, plain
from monitor.clock import Clock
from monitor.config import Config
from monitor.ingest.child import ChildProcess, start_child
from monitor.ingest.messages import EarlierSummary, Refused, Send, Update
from monitor.ingest.pickling import pack
from monitor.ingest.web.listener import open_listener
from monitor.ingest.web.recap import Recap
from monitor.language import Phrase
from monitor.stations.summary import Summary

logger = logging.getLogger(__name__)

LENGTH = struct.Struct("<I")
"""Each message to the process follows its length. The first is a WebJob, and the rest are Batches."""
START_S, HUNG_S = 90, 20
"""The process may take so long over its first sign of life, and over each later one."""
STEADY_S = 3.0
"""The alarm about a process that was lost clears once its successor has lasted this long."""
_PULSE_S, _AFTER_ALARMS_S, _REST_S, _FORGET_EVERY_S = 0.5, 0.02, 0.005, 3600.0
_BATCH, _MOST_WAITING = 100, 500_000


class WebJob(NamedTuple):
    """A WebJob asks for the page to be served on a socket that the process has inherited."""

    config: Config
    password: str | None


class Batch(NamedTuple):
    """A Batch holds some of the watch's updates. With none it is a sign of life."""

    updates: list[Update]
    complete_at: float
    """Nothing else was waiting at this monotonic time, which is minus infinity if something was."""


class WebLink:
    """A WebLink holds the page's port for as long as the watch runs, and keeps a process serving on it."""

    def __init__(self, config: Config, clock: Clock) -> None:
        self._config, self._clock = config, clock
        self._listener = open_listener(config.web)
        self._recap = Recap(3600 * config.display.history_hours)
        self._waiting: deque[Update] | None = None
        """It is None while no process runs."""
        self._arrived = asyncio.Event()
        self._backoff = Backoff(longest_s=10)
        self._silent_s, self._first_sign = 0, math.inf

    def close(self) -> None:
        self._listener.socket.close()

    def beside(self, send: Send) -> Send:
        """Return a way to send updates as before, and then to the page."""

        def send_both(updates: Iterable[Update]) -> None:
            send(updates := list(updates))
            self._take(updates)

        return send_both

    def _take(self, updates: Iterable[Update]) -> None:
        for update in updates:
            if not isinstance(update, Summary | EarlierSummary | Refused):
                self._recap.add(update)
                if self._waiting is not None:
                    self._waiting.append(update)
                    self._arrived.set()

    async def run(self, set_failure: Callable[[str], None]) -> None:
        """Keep a process running until cancelled, and an alarm open while there is none."""
        async with asyncio.TaskGroup() as group:
            group.create_task(self._forget())
            while True:
                try:
                    await self._run_one(set_failure)
                except Exception as error:  # Whatever goes wrong here, the watch must go on.
                    text = Phrase("The page for phones is down, and is being started again ({})", plain(explain(error)))
                    logger.error("%s", text)
                    set_failure(text)
                    await asyncio.sleep(self._backoff.after(error))

    async def _run_one(self, set_failure: Callable[[str], None]) -> None:
        async with start_child("monitor.web.worker", self._listener.socket) as child:
            self._waiting, self._silent_s, self._first_sign = deque(self._recap.updates()), 0, math.inf
            try:
                _write(child.writer, WebJob(self._config, self._listener.password))
                async with asyncio.TaskGroup() as group:
                    group.create_task(self._feed(child.writer, self._waiting))
                    group.create_task(self._listen(child))
                    group.create_task(self._keep_time(self._waiting, set_failure))
            except ExceptionGroup as errors:
                raise errors.exceptions[0] from None
            finally:
                self._waiting = None

    async def _feed(self, pipe: asyncio.StreamWriter, waiting: deque[Update]) -> None:
        with suppress(ConnectionError):  # The end of its answers says how it ended.
            while True:
                self._arrived.clear()
                updates = [waiting.popleft() for _ in range(min(len(waiting), _BATCH))]
                _write(pipe, Batch(updates, -math.inf if waiting else time.monotonic()))
                await pipe.drain()
                if not waiting:
                    with suppress(TimeoutError):
                        async with asyncio.timeout(_PULSE_S):
                            await self._arrived.wait()
                await asyncio.sleep(_REST_S if len(waiting) > _BATCH else _AFTER_ALARMS_S)

    async def _listen(self, child: ChildProcess) -> None:
        with suppress(ConnectionError):
            while line := await child.reader.readline():
                if trouble := line.decode(errors="replace").strip():
                    logger.error("the page for phones: %s", trouble)
                else:
                    self._silent_s, self._first_sign = 0, min(self._first_sign, time.monotonic())
        raise await child.ended()

    async def _keep_time(self, waiting: deque[Update], set_failure: Callable[[str], None]) -> None:
        """Count the seconds of silence one by one, so that a standstill of our own is not taken for the process's."""
        while self._silent_s < (HUNG_S if self._first_sign < math.inf else START_S) and len(waiting) < _MOST_WAITING:
            await asyncio.sleep(1)
            if self._silent_s <= 1 and time.monotonic() - self._first_sign >= STEADY_S:
                self._backoff.reset()
                set_failure("")
            self._silent_s += 1
        raise QuakeshadeError("it hung")

    async def _forget(self) -> None:
        while True:
            await asyncio.sleep(_FORGET_EVERY_S)
            for _ in self._recap.forget(self._clock.now()):
                await asyncio.sleep(_REST_S)


def _write(pipe: asyncio.StreamWriter, message: WebJob | Batch) -> None:
    pipe.write(LENGTH.pack(len(packed := pack(message))) + packed)
