"""The steps that one receiver has yet to take.

Each alarm and shelf has a queue of its own, so one that the receiver chokes on holds up no other. A queue is sent in
order. But every step carries its alarm's whole state, so where earlier steps would delay a sounding one, that goes
first, and they are dropped once it has been taken.
"""

import asyncio
import logging
import math
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from feeds.delivery import FRESH_S
from feeds.errors import QuakeshadeError
from feeds.hub import digest
from feeds.transports.endpoint import Endpoint
from feeds.transports.failure import Backoff, Unavailable, plain
from monitor.alarms.outputs.turns import Turns, rank
from monitor.alarms.records import AlarmChange, AlarmStep
from monitor.alarms.timeliness import STALE_S
from monitor.alarms.wire import step_id

if TYPE_CHECKING:
    from feeds.watch import Feed

logger = logging.getLogger(__name__)

PATIENCE_S = 10.0
"""How long a receiver has to take a step."""
LONGEST_WAIT_S = 10.0
"""Tries are at most this far apart, even if the receiver asks for longer."""
OVERTAKE_S = 0.25
"""How long a sounding step waits for the earlier steps of its alarm."""
RETRY_S = 0.5
"""Tries of a fresh sounding step are this far apart, or further if more than ten are failing."""
LATE_S = 3.0
"""An output that keeps a sounding step waiting for this long is failing."""
_STUBBORN = 3
"""After so many failures, an alarm's last step is tried in place of the one that fails."""

Notify = Callable[[str, str], None]
"""It takes an output's name and its trouble, or empty text once that is over."""


class Refusal(QuakeshadeError):
    """The receiver will never take this step."""


class FailureNotifier:
    """Passes on the beginning and the end of a failure, and none of the tries between."""

    def __init__(self, name: str, notify: Notify) -> None:
        self._name, self._notify, self._failing = name, notify, False

    def __call__(self, text: str) -> None:
        if bool(text) != self._failing:
            self._failing = bool(text)
            self._notify(self._name, plain(text))


class _Waiting(NamedTuple):
    step: AlarmStep
    id: str
    loop_time: float


@dataclass(eq=False, slots=True)
class _Queue:
    steps: list[_Waiting] = field(default_factory=list)
    sounding: list[_Waiting] = field(default_factory=list)
    attempt: asyncio.Timeout | None = None
    wake: asyncio.Event = field(default_factory=asyncio.Event)
    failures: int = 0


class Outbox(ABC):
    """Queues steps for one receiver, and sends each until it is taken, refused or an hour old."""

    timeout_text = "no answer in time; check the address and the network"
    leeway_s = 0.0
    """A receiver that is slow by nature has so much longer than LATE_S."""

    def __init__(self, name: str, key: str, notify: Notify) -> None:
        self.name, self.key = name, key
        self.on_change: Callable[[str, AlarmStep | None], None] = lambda name, step: None
        """It is called with each step and its id as that joins the outbox, and with None as it leaves."""
        self._trouble = FailureNotifier(name, notify)
        self._queues: dict[str, _Queue] = {}
        self._sounding: set[_Queue] = set()
        self._failing: dict[_Queue, Exception] = {}
        self._refusal: Refusal | None = None
        self._absence: Exception | None = None
        self._troubled_since = math.inf
        self._turns = Turns()
        self._group: asyncio.TaskGroup | None = None
        self._early: list[tuple[AlarmStep, float]] = []

    def __len__(self) -> int:
        return len(self._early) + sum(len(queue.steps) for queue in self._queues.values())

    def put(self, step: AlarmStep, waited_s: float = 0) -> None:
        """Queue a step, which may have waited in an earlier run. This never waits."""
        self.on_change(name := step_id(step), step)
        if not self._group:
            self._early.append((step, waited_s))
            return
        subject = step.alarm.id if isinstance(step, AlarmChange) else step.shelf.id
        if not (queue := self._queues.get(subject)):
            queue = self._queues[subject] = _Queue()
            self._group.create_task(self._drain(subject, queue))
        queue.steps.append(waiting := _Waiting(step, name, self._ticks() - waited_s))
        if rank(step):
            queue.sounding.append(waiting)
            self._sounding.add(queue)
            queue.wake.set()
            if queue.attempt and queue.attempt.when() is None:
                queue.attempt.reschedule(self._ticks() + OVERTAKE_S)

    @property
    def error(self) -> Exception | None:
        """Return what is wrong with this output at the moment, if anything."""
        return self._absence or self._refusal or next(iter(self._failing.values()), None)

    def failure(self, grace_s: float) -> str:
        """Say why this output cannot be relied on. With nothing to sound, it may be in trouble for `grace_s` first."""
        if not self._group:
            return ""
        now, late_s = self._ticks(), LATE_S + self.leeway_s
        late = any(now - max(queue.sounding[0].loop_time, self._started) > late_s for queue in self._sounding)
        if self._refusal or late or now - self._troubled_since >= max(grace_s, late_s):
            return _describe(self.error) or "it does not answer"
        return ""

    def refuse_echo(self, feeds: Sequence["Feed"]) -> None:  # noqa: B027
        """Raise QuakeshadeError if what is sent here would come back through a feed."""

    async def run(self) -> None:
        """Send until cancelled."""
        self._ticks = asyncio.get_running_loop().time
        self._started = self._ticks()
        async with asyncio.TaskGroup() as self._group:
            try:
                while self._early:
                    self.put(*self._early.pop(0))
                await self._stay_connected()
            finally:
                self._group = None

    async def _stay_connected(self) -> None:
        """Hold open whatever `_send` needs, for ever."""
        await asyncio.Event().wait()

    @abstractmethod
    async def _send(self, step: AlarmStep, name: str) -> None:
        """Return once the receiver has taken this step. Raise Refusal if it never will."""

    def _set_absence(self, error: Exception | None) -> None:
        """Note why the receiver cannot be reached, or with None that it can."""
        was_away, self._absence = self._absence, error
        self._report()
        if was_away and not error:
            self._try_all_again()

    async def _drain(self, subject: str, queue: _Queue) -> None:
        backoff = Backoff(LONGEST_WAIT_S)
        while queue.steps:
            queue.wake.clear()
            if not (error := await self._send_in_order(queue)):
                continue
            queue.failures += 1
            self._failing[queue] = error if isinstance(error, QuakeshadeError) else Unavailable(repr(error))
            self._report()
            wait_s = backoff.after(error)
            if queue.sounding and self._ticks() - queue.sounding[-1].loop_time <= FRESH_S:
                asked_s = error.retry_after_s if isinstance(error, Unavailable) else 0
                wait_s = max(asked_s, RETRY_S * max(1, len(self._sounding) / 10) * random.uniform(0.5, 1))
            with suppress(TimeoutError):
                async with asyncio.timeout(min(wait_s, LONGEST_WAIT_S)):
                    await queue.wake.wait()
            while queue.steps and self._ticks() - queue.steps[0].loop_time > STALE_S:
                logger.warning("%s: gave up on a step after an hour (%s)", self.name, queue.steps[0].step.what)
                self._refusal = Refusal("a step was given up after an hour")
                self._remove(queue, 1)
        del self._queues[subject]
        self._failing.pop(queue, None)
        self._report()

    async def _send_in_order(self, queue: _Queue) -> Exception | None:
        """Send the whole queue, and return the error that has stopped it, if any."""
        began, place = self._ticks(), 0
        while place < len(queue.steps):
            ahead = _next_sounding(queue, place)
            deadline = max(began, ahead.loop_time) + OVERTAKE_S if ahead else None
            urgency = max((rank(one.step) for one in queue.sounding), default=0)
            try:
                async with asyncio.timeout_at(deadline) as queue.attempt, self._turns.take(urgency):
                    await self._try(queue.steps[place])
            except Exception as error:
                if ahead := _next_sounding(queue, place):
                    place = queue.steps.index(ahead)
                elif queue.failures >= _STUBBORN and place < len(queue.steps) - 1 and _may_skip_to_last(queue):
                    place = len(queue.steps) - 1
                else:
                    return error
            else:
                self._remove(queue, place + 1)
                place, queue.failures = 0, 0
                if self._failing.pop(queue, None):
                    self._try_all_again()
                self._report()
            finally:
                queue.attempt = None
        return None

    async def _try(self, waiting: _Waiting) -> None:
        try:
            async with asyncio.timeout(PATIENCE_S):
                await self._send(waiting.step, waiting.id)
        except TimeoutError:
            raise Unavailable(self.timeout_text) from None
        except Refusal as refusal:
            self._refusal = refusal
        else:
            # Two outputs that take each other's alarms, and nothing else, are still not working.
            if not (isinstance(waiting.step, AlarmChange) and waiting.step.alarm.id.startswith("fault:output:")):
                self._refusal = None

    def _remove(self, queue: _Queue, count: int) -> None:
        for waiting in queue.steps[:count]:
            self.on_change(waiting.id, None)
            if queue.sounding and queue.sounding[0] is waiting:
                del queue.sounding[0]
        del queue.steps[:count]
        if not queue.sounding:
            self._sounding.discard(queue)

    def _try_all_again(self) -> None:
        for queue in self._failing:
            queue.wake.set()

    def _report(self) -> None:
        self._trouble(cause := _describe(self.error))
        self._troubled_since = min(self._troubled_since, self._ticks()) if cause else math.inf


def key_of(endpoint: Endpoint) -> str:
    """Name a receiver in the store's outbox, without giving its address away."""
    return digest(endpoint.scheme, endpoint.authority, endpoint.path, endpoint.query)


def _describe(error: Exception | None) -> str:
    return "" if error is None else str(error) if isinstance(error, Refusal) else f"{error} (retrying)"


def _next_sounding(queue: _Queue, place: int) -> _Waiting | None:
    """Find the first sounding step behind the one in this place."""
    return next((one for one in queue.sounding if queue.steps.index(one) > place), None)


def _may_skip_to_last(queue: _Queue) -> bool:
    """Tell whether the last step can stand in for the rest. For a sounding one, nobody may still need calling."""
    last = queue.steps[-1].step
    return not (queue.sounding and isinstance(last, AlarmChange) and last.alarm.unacknowledged)
