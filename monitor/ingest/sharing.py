"""Acknowledgements and shelves, to and from the other consoles of a hub.

Each action is retained on a topic of its own, and ours are sent again at each connection. So neither a console that was
away nor a broker that lost its memory misses one.
"""

import asyncio
import json
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from feeds.errors import QuakeshadeError
from feeds.transports.broker import Connection, Publication, connect
from feeds.transports.endpoint import Endpoint
from feeds.transports.failure import Backoff, plain
from feeds.transports.hubs import Hubs, relayed_name
from monitor.alarms.commands import check_shelf
from monitor.alarms.outputs.outbox import FailureNotifier, Notify
from monitor.alarms.records import ELSEWHERE, AlarmChange, AlarmStep, Shelve
from monitor.alarms.timeliness import DAY_S
from monitor.alarms.wire import encode_for_consoles, from_fields, step_id
from monitor.clock import Clock
from monitor.ingest.hub import Hub

logger = logging.getLogger(__name__)

LOOK_EVERY_S = 0.05
LARGEST_BYTES = 1 << 21
"""An acknowledgement has about 5 bytes for each own threshold that a site has passed."""

OnAction = Callable[[AlarmStep, bool], None]
"""It takes another console's action, and whether that has waited at the broker."""


class Sharing:
    """Exchanges operators' actions through the broker of our own hub, or of the hubs that a feed subscribes to."""

    def __init__(self, endpoint: Endpoint, hubs: Hub | Hubs, clock: Clock, on_action: OnAction, notify: Notify) -> None:
        self._endpoint, self._clock, self._on_action, self._hubs = endpoint, clock, on_action, hubs
        self._prefix = f"{relayed_name(hubs.name)}/" if isinstance(hubs, Hub) else ""
        """Consoles know a hub's feeds under this prefix."""
        self._name = f"{endpoint.name} (actions)"
        self._ours: dict[str, AlarmStep] = {}
        self._unsent: list[str] = []
        self._trouble = FailureNotifier(self._name, notify)
        self._unreadable = 0

    def put(self, change: AlarmStep) -> None:
        """Queue a step, if it is one that an operator took here."""
        if not change.who or change.subject == ELSEWHERE:
            return
        if isinstance(change, AlarmChange) and change.alarm.kind == "fault":
            return  # It is this machine's own.
        if isinstance(change, AlarmChange) and change.alarm.kind == "feed":
            change = _renamed(change, f"{self._prefix}{change.alarm.feed}")
        self._ours = {key: one for key, one in self._ours.items() if _end(one) > self._clock.now()}
        self._ours[key := step_id(change)] = change
        self._unsent.append(key)

    async def run(self) -> None:
        """Send and receive until cancelled. A feed's broker is written to only once a hub has been found on it."""
        if isinstance(self._hubs, Hubs):
            await self._hubs.found.wait()
        backoff = Backoff(longest_s=5)
        while True:
            try:
                async with connect(self._endpoint, largest_bytes=LARGEST_BYTES) as broker:
                    broker.subscribe(f"{self._hubs.root}/actions/+")
                    self._unsent = list(self._ours)
                    while True:
                        await asyncio.sleep(LOOK_EVERY_S)
                        await self._exchange(broker)
                        backoff.reset()
                        self._trouble("")
            except QuakeshadeError as error:
                self._trouble(f"acknowledgements and shelves are not being shared: {error} (retrying)")
                await asyncio.sleep(backoff.after(error))

    async def _exchange(self, broker: Connection) -> None:
        for message in broker.received():
            if message.payload and message.topic.rpartition("/")[2] not in self._ours:
                self._receive(message)
        while self._unsent:
            change = self._ours.get(key := self._unsent.pop(0))
            if change and (left_s := _end(change) - self._clock.now()) > 0:
                late = self._clock.now() - change.time > 1
                payload = encode_for_consoles(change, late=late)
                await broker.keep([(f"{self._hubs.root}/actions/{key}", payload)], left_s)

    def _receive(self, message: Publication) -> None:
        with suppress(ValueError, RecursionError, QuakeshadeError):
            change = _read(message.payload)
            if isinstance(change, AlarmChange) and change.alarm.feed:
                change = _renamed(change, change.alarm.feed.removeprefix(self._prefix))
            self._on_action(change, message.retained or bool(json.loads(message.payload).get("late")))
            return
        self._unreadable += 1
        if str(self._unreadable).rstrip("0") == "1":
            topic = plain(message.topic)
            logger.warning("%s: %d unreadable so far, the last on %s", self._name, self._unreadable, topic)


def _read(payload: bytes) -> AlarmStep:
    if len(payload) > LARGEST_BYTES:
        raise ValueError("too large")
    change = from_fields(json.loads(payload))
    if not plain(change.who) or change.what not in ("acknowledged", "shelved", "unshelved") or change.time < 0:
        raise ValueError("not an operator's action")
    if not isinstance(change, AlarmChange):
        shelf = change.shelf
        if not shelf.id.startswith("shelf:"):
            raise ValueError("not a shelf's id")
        check_shelf(Shelve(shelf.below_magnitude, shelf.circle, round(shelf.until - change.time, 3), shelf.reason, ""))
    return change


def _renamed(change: AlarmChange, feed: str) -> AlarmChange:
    return replace(change, alarm=replace(change.alarm, id=f"feed:{feed}", feed=feed))


def _end(change: AlarmStep) -> float:
    """Give the time after which no console that starts would raise the alarm, or have the shelf."""
    return change.time + DAY_S if isinstance(change, AlarmChange) else change.shelf.until
