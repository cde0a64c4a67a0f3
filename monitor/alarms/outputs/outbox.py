"""A queue of changes for one receiver, which is tried until it takes them, in order."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from time import monotonic

from feeds.errors import QuakeshadeError
from feeds.transports.failure import Backoff, plain
from feeds.watch import Feed
from monitor.alarms.records import Happening
from monitor.alarms.timeliness import STALE_S

logger = logging.getLogger(__name__)

LONGEST_WAIT_S = 10.0
"""Between tries, even if the receiver asks for longer: an alarm may be next."""

Notify = Callable[[str, str], None]
"""Is told an output's name and its trouble, or empty text once that is over."""


class Trouble:
    """Passes on the beginning and the end of a failure, and none of the tries between."""

    def __init__(self, name: str, notify: Notify) -> None:
        self._name, self._notify, self._failing = name, notify, False

    def __call__(self, text: str) -> None:
        if bool(text) != self._failing:
            self._failing = bool(text)
            self._notify(self._name, plain(text))


class Outbox(ABC):
    def __init__(self, name: str, notify: Notify) -> None:
        self.name, self._trouble = name, Trouble(name, notify)
        self._waiting: deque[tuple[float, Happening]] = deque()
        self._arrived = asyncio.Event()
        self._backoff = Backoff(LONGEST_WAIT_S)

    def put(self, change: Happening) -> None:
        self._waiting.append((monotonic(), change))
        self._arrived.set()

    def refuse_echo(self, feeds: Sequence[Feed]) -> None:  # noqa: B027
        """Raise QuakeshadeError if what is sent here would come back through a feed."""

    async def run(self) -> None:
        """Until cancelled."""
        try:
            while True:
                try:
                    await self._deliver()
                except Exception as error:
                    self._trouble(f"{error if isinstance(error, QuakeshadeError) else repr(error)} (retrying)")
                    await asyncio.sleep(min(self._backoff.after(error), LONGEST_WAIT_S))
                    self._drop_stale()
        finally:
            if self._waiting:
                logger.warning("%s: %d changes were not sent before the end", self.name, len(self._waiting))

    @abstractmethod
    async def _deliver(self) -> None:
        """Send each `_next` change and call `_sent`, until something fails."""

    async def _next(self) -> Happening | None:
        """None after a second with nothing to send."""
        if not self._waiting:
            self._arrived.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(1):
                    await self._arrived.wait()
        return self._waiting[0][1] if self._waiting else None

    def _sent(self, trouble: str = "") -> None:
        self._waiting.popleft()
        self._backoff.reset()
        self._trouble(trouble)

    def _drop_stale(self) -> None:
        while self._waiting and monotonic() - self._waiting[0][0] > STALE_S:
            logger.warning("%s: gave up on a change after an hour (%s)", self.name, self._waiting.popleft()[1].what)
