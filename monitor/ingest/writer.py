"""The watch's one writing connection, on a thread of its own, and whether it is getting through."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from feeds.errors import QuakeshadeError
from feeds.transports.failure import Backoff
from monitor.store.database import Locked
from monitor.store.log import Log

T = TypeVar("T")

SLOW_S = 3.0
"""A write that has not got through after this long is a failure, though nothing has refused it."""
LOCK_PATIENCE_S = 1.0


@dataclass(eq=False, slots=True)
class _Write:
    part: str
    since: float
    error: QuakeshadeError | None = None


class Writer:
    """Does all writing to the log in one thread, and keeps account of the writes that have not got through."""

    def __init__(self, log: Log) -> None:
        self.log = log
        log.database.wait_at_most(LOCK_PATIENCE_S)
        self._thread = ThreadPoolExecutor(1, "store")
        self._unfinished: list[_Write] = []
        self.backlogs: list[Callable[[], None]] = []
        """Each of these stores what one feed has waiting."""

    async def attempt(self, work: Callable[[], T]) -> T:
        """Do some work on the log, and raise QuakeshadeError if it fails."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    async def retry(self, part: str, work: Callable[[], T]) -> T:
        """Try some work on the log until it succeeds. Meanwhile `trouble` reports it, under the name of this part."""
        self._unfinished.append(write := _Write(part, asyncio.get_running_loop().time()))
        backoff = Backoff(longest_s=2)
        try:
            while True:
                try:
                    return await self.attempt(work)
                except QuakeshadeError as error:
                    write.error = error
                    await asyncio.sleep(0.1 if isinstance(error, Locked) else backoff.after(error))
        finally:
            self._unfinished.remove(write)

    def store_backlogs(self) -> None:
        """Store the waiting reports ahead of some other work. Only a lock, which would stop that too, is raised."""
        for store in self.backlogs:
            try:
                store()
            except Locked:
                raise
            except QuakeshadeError:  # The feed's own next try reports it.
                continue

    def trouble(self, part: str) -> str:
        """Say why this part's work is not getting through, or nothing if it is."""
        now = asyncio.get_running_loop().time()
        for write in self._unfinished:
            refused = write.error and not isinstance(write.error, Locked)
            if write.part == part and (refused or now - write.since > SLOW_S):
                return str(write.error or f"{self.log.database.path}: it does not answer; check its disk")
        return ""

    def finish(self, work: Callable[[], object]) -> QuakeshadeError | None:
        """Wait for the thread, do some last work, and return its error if it fails."""
        self._thread.shutdown()
        try:
            work()
        except QuakeshadeError as error:
            return error
        return None
