"""The sending side of a hub: the log's recent reports and a heartbeat, in the topics of feeds/hub.py.

The log is the queue. The heartbeat says how far it has been published, and the broker retains that with the reports,
so whichever of the two has crashed, reading it back tells where to go on from.
"""

import asyncio
import logging
import socket
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import aiomqtt

from feeds import hub
from feeds.delivery import Health
from feeds.errors import QuakeshadeError
from feeds.transports.broker import Connection, connect
from feeds.transports.failure import Backoff, plain
from feeds.transports.mqtt import read_broker, read_topic
from monitor.alarms.outputs.outbox import Trouble
from monitor.clock import Clock
from monitor.config.hub import HubSection
from monitor.ingest.jobs import CaughtUp, Send, Update, notify
from monitor.store.entry import Entry
from monitor.store.event import Change
from monitor.store.log import Log

logger = logging.getLogger(__name__)

BATCH = 200
"""Few enough that a heartbeat is not held up, even over a slow line."""
LOOK_EVERY_S = 0.25
ANSWER_S = 1.0
"""How long the broker has to send what it retains. Too short a wait only repeats reports."""

_RECENT = """SELECT seq FROM reports WHERE seq > ?1 AND seq <= ?2
    AND (origin_time >= ?3 OR (received >= ?3 AND arrival != 'import')) ORDER BY seq LIMIT ?4"""


class Hub:
    def __init__(self, section: HubSection, log: Log, clock: Clock, send: Send) -> None:
        assert section.publish is not None
        self.endpoint = read_broker(section.publish, section.access)
        self.root = hub.versioned(read_topic(self.endpoint, aiomqtt.Topic))
        self.name = section.name or socket.gethostname().partition(".")[0]
        self._log, self._clock = log, clock
        self._window_s, self._store = 3600 * section.window_hours, hub.digest(log.client_id)[:8]
        self._topic = f"{self.root}/hubs/{self.name}"
        self._trouble = Trouble(f"{self.endpoint.name} (reports)", partial(notify, send))
        self._healths: dict[str, Health] = {}
        self._published = 0, 0.0
        self._stirred = asyncio.Event()
        self._doubled = False

    def hear(self, updates: Iterable[Update]) -> None:
        for update in updates:
            if isinstance(update, Health):
                self._healths[update.feed] = update
            elif isinstance(update, Change | CaughtUp):
                self._stirred.set()

    async def run(self) -> None:
        """Until cancelled."""
        backoff = Backoff(longest_s=5)
        while True:
            try:
                async with connect(self.endpoint) as broker:
                    self._published = await self._resume(broker)
                    await self._publish(broker, backoff)
            except QuakeshadeError as error:
                self._trouble(f"{error} (retrying)")
                await asyncio.sleep(backoff.after(error))

    async def _resume(self, broker: Connection) -> tuple[int, float]:
        broker.overhear(self._topic)
        with suppress(TimeoutError, ValueError):
            async with asyncio.timeout(ANSWER_S):
                while not (heard := broker.heard()):
                    await asyncio.sleep(0.01)
            status = hub.read_status(heard[0].payload)
            seq, received = status.published
            # A store that was restored from a backup has other reports in the same places.
            if status.store == self._store and 0 < seq <= self._log.last_seq and self._received(seq) == received:
                return seq, received
        return 0, 0.0

    async def _publish(self, broker: Connection, backoff: Backoff) -> None:
        ticks, due = asyncio.get_running_loop().time, 0.0
        logger.info("publishing as the hub %s to %s", self.name, self.endpoint.name)
        while True:
            self._stirred.clear()
            behind = await self._send_reports(broker)
            self._look_for_a_double(broker)
            if ticks() >= due:
                status = hub.Status(self._clock.now(), tuple(self._healths.values()), self._store, self._published)
                await broker.beat(self._topic, hub.encode_status(status))
                due = ticks() + hub.HEARTBEAT_S
            backoff.reset()
            self._trouble("")
            if not behind:
                with suppress(TimeoutError):
                    async with asyncio.timeout(LOOK_EVERY_S):
                        await self._stirred.wait()

    async def _send_reports(self, broker: Connection) -> bool:
        """Whether there were any to look at."""
        if (last := self._log.last_seq) == self._published[0]:
            return False
        now = self._clock.now()
        entries = await asyncio.to_thread(self._recent, last, now - self._window_s)
        if entries:
            messages = await asyncio.to_thread(lambda: [found for one in entries if (found := self._message(one, now))])
            newest = max(max(one.received, one.report.origin_time or 0) for one in entries)
            await broker.keep(messages, self._window_s - max(0, now - newest))
        seq = entries[-1].seq if len(entries) == BATCH else last
        self._published = seq, self._received(seq)
        return True

    def _recent(self, last: int, start: float) -> list[Entry]:
        rows = self._log.database.all(_RECENT, self._published[0], last, start, BATCH)
        return self._log.entries_at(seq for (seq,) in rows)

    def _received(self, seq: int) -> float:
        return self._log.database.value("SELECT received FROM reports WHERE seq = ?", seq)

    def _message(self, entry: Entry, now: float) -> tuple[str, bytes] | None:
        """A broker hangs up on a message past its limit, which would then stand in the way of all the rest."""
        report = entry.report
        stamp = hub.Stamp(self.name, entry.received, entry.arrival != "live" or now - entry.received > hub.FRESH_S)
        if len(payload := hub.encode_report(report, stamp)) > hub.LARGEST_BYTES:
            payload = hub.encode_report(replace(report, contours=(), rupture=(), aliases=report.aliases[:100]), stamp)
            fits = len(payload) <= hub.LARGEST_BYTES
            fate = "is published without its contours and rupture" if fits else "is not published"
            logger.warning("%s is larger than %d MiB and %s", plain(report.event_id), hub.LARGEST_BYTES >> 20, fate)
            if not fits:
                return None
        return hub.report_topic(self.root, report), payload

    def _look_for_a_double(self, broker: Connection) -> None:
        for message in broker.heard():
            with suppress(ValueError):
                if not (self._doubled or message.retained) and hub.read_status(message.payload).store != self._store:
                    self._doubled = True
                    logger.warning("another hub is called %s too; give each its own name under [hub]", self.name)
