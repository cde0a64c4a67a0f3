"""The sending side of a hub: the log's recent reports and a heartbeat, in the topics of feeds/hub.py.

Each report is published as it is judged, so a console never waits for the hub's disk. The log is read behind that for
whatever was not. The heartbeat says how far it has been read, and the broker retains that with the reports, so
whichever of the two has crashed, reading it back tells where to go on from.
"""

import asyncio
import logging
import math
import socket
from collections import OrderedDict, deque
from contextlib import suppress
from dataclasses import replace
from functools import partial

import aiomqtt

from feeds import hub
from feeds.delivery import FRESH_S, Health
from feeds.errors import QuakeshadeError
from feeds.transports.broker import Connection, connect
from feeds.transports.failure import Backoff, Unavailable, plain
from feeds.transports.mqtt import read_broker, read_topic
from feeds.transports.tasks import run_together
from monitor.alarms.outputs.outbox import FailureNotifier
from monitor.clock import Clock
from monitor.config.hub import HubSection
from monitor.ingest.messages import Send, Update, notify
from monitor.store.entry import Entry
from monitor.store.log import Log

logger = logging.getLogger(__name__)

BATCH, FIRST_FEW = 200, 20
"""How many reports are read from the log at a time, and how many new ones are sent before a warning can cut in."""
MOST_NEW = 100_000
"""How many new reports are queued or remembered as sent. The log has any more."""
LOOK_EVERY_S = 0.25
ANSWER_S = 1.0
"""How long the broker has to send what it retains. Too short a wait only repeats reports."""


class Hub:
    """Publishes this watch's reports and its heartbeat to a broker."""

    def __init__(self, section: HubSection, log: Log, clock: Clock, send: Send) -> None:
        assert section.publish is not None
        self.endpoint = read_broker(section.publish, section.access)
        self.root = hub.versioned(read_topic(self.endpoint, aiomqtt.Topic))
        self.name = section.name or socket.gethostname().partition(".")[0]
        self.has_stations = False
        self._log, self._clock = log, clock
        self._window_s, self._store = 3600 * section.window_hours, hub.digest(log.client_id)[:8]
        self._topic = f"{self.root}/hubs/{self.name}"
        self._trouble = FailureNotifier(f"{self.endpoint.name} (reports)", partial(notify, send))
        self._healths: dict[str, Health] = {}
        self._published = 0, 0.0
        self._warnings: deque[Entry] = deque(maxlen=MOST_NEW)
        self._others: deque[Entry] = deque(maxlen=MOST_NEW)
        self._sent: OrderedDict[str, float] = OrderedDict()
        """It maps each topic on this connection to the time of receipt of the last report sent there at once."""
        self._wake, self._beat_due = asyncio.Event(), 0.0
        self._warned = False

    def on_update(self, update: Update) -> None:
        """Note a feed's health for the heartbeat, which goes at once if a warning could not be read."""
        if isinstance(update, Health):
            before, self._healths[update.feed] = self._healths.get(update.feed), update
            if before and update.unread_warning != before.unread_warning:
                self._beat_due = 0.0
                self._wake.set()

    def put(self, entry: Entry) -> None:
        """Queue a report that a feed has just brought."""
        (self._warnings if entry.report.warning or entry.report.tsunami else self._others).append(entry)
        self._wake.set()

    async def run(self) -> None:
        """Publish until cancelled."""
        backoff = Backoff(longest_s=1)
        while True:
            try:
                async with connect(self.endpoint) as broker:
                    self._sent.clear()
                    resumed = asyncio.Event()
                    await run_together(self._send_new(broker, resumed, backoff), self._send_logged(broker, resumed))
            except QuakeshadeError as error:
                self._trouble(f"{error} (retrying)")
                await asyncio.sleep(backoff.after(error))

    async def _send_new(self, broker: Connection, resumed: asyncio.Event, backoff: Backoff) -> None:
        """Send new reports, and the heartbeat once the last one has been read back."""
        ticks, self._beat_due = asyncio.get_running_loop().time, 0.0
        while True:
            self._wake.clear()
            if queue := self._warnings or self._others:
                entries = [queue.popleft() for _ in range(min(len(queue), FIRST_FEW))]
                try:
                    await self._send(broker, entries, at_once=True)
                except (Unavailable, asyncio.CancelledError):  # It is cancelled if the other part notices the loss.
                    queue.extendleft(reversed(entries))
                    raise
            if resumed.is_set():
                self._look_for_namesake(broker)
                if ticks() >= self._beat_due:
                    healths = tuple(self._healths.values())
                    status = hub.Status(self._clock.now(), healths, self._store, self._published, self.has_stations)
                    self._beat_due = ticks() + hub.HEARTBEAT_S
                    await broker.beat(self._topic, hub.encode_status(status))
                    backoff.reset()
                    self._trouble("")
            if not (self._warnings or self._others):
                with suppress(TimeoutError):
                    async with asyncio.timeout(LOOK_EVERY_S):
                        await self._wake.wait()

    async def _send_logged(self, broker: Connection, resumed: asyncio.Event) -> None:
        self._published = await self._resume(broker)
        resumed.set()
        self._wake.set()
        logger.info("publishing as the hub %s to %s", self.name, self.endpoint.name)
        while True:
            # The log must not overtake the queue, in which an earlier revision may still be waiting.
            entries, reached = ([], self._published) if self._others else await asyncio.to_thread(self._read_on)
            await self._send(broker, entries, at_once=False)
            if reached == self._published:
                await asyncio.sleep(LOOK_EVERY_S)
            self._published = reached

    async def _resume(self, broker: Connection) -> tuple[int, float]:
        broker.subscribe(self._topic)
        with suppress(TimeoutError, ValueError):
            async with asyncio.timeout(ANSWER_S):
                while not (heard := broker.received()):
                    await asyncio.sleep(0.01)
            status = hub.read_status(heard[0].payload)
            seq, received = status.published
            # A store that was restored from a backup has other reports in the same places.
            if status.store == self._store and 0 < seq < 2**63 and self._log.received(seq) == received:
                return seq, received
        return 0, 0.0

    def _read_on(self) -> tuple[list[Entry], tuple[int, float]]:
        """Read the log's next reports within the window, and the place that this reaches."""
        if (last := self._log.last_seq) == self._published[0]:
            return [], self._published
        seqs = self._log.seqs_since(self._clock.now() - self._window_s, self._published[0], last, BATCH)
        seq = seqs[-1] if len(seqs) == BATCH else last
        return self._log.entries_at(seqs), (seq, self._log.received(seq) or 0)

    async def _send(self, broker: Connection, entries: list[Entry], at_once: bool) -> None:
        if not entries:
            return
        now, messages = self._clock.now(), []
        for entry, message in await asyncio.to_thread(lambda: [(one, self._message(one, now)) for one in entries]):
            if message and (at_once or entry.received > self._sent.get(message[0], -math.inf)):
                messages.append(message)
                if at_once:
                    self._sent[message[0]] = entry.received
        while len(self._sent) > MOST_NEW:
            self._sent.popitem(last=False)
        newest = max(max(one.received, one.report.origin_time or 0) for one in entries)
        await broker.keep(messages, self._window_s - max(0, now - newest))

    def _message(self, entry: Entry, now: float) -> tuple[str, bytes] | None:
        """Encode a report within the broker's limit. It hangs up on a larger one, which would block all the rest."""
        report = entry.report
        stamp = hub.Stamp(self.name, entry.received, entry.arrival != "live" or now - entry.received > FRESH_S)
        if len(payload := hub.encode_report(report, stamp)) > hub.LARGEST_BYTES:
            payload = hub.encode_report(replace(report, contours=(), rupture=(), aliases=report.aliases[:100]), stamp)
            fits = len(payload) <= hub.LARGEST_BYTES
            fate = "is published without its contours and rupture" if fits else "is not published"
            logger.warning("%s is larger than %d MiB and %s", plain(report.event_id), hub.LARGEST_BYTES >> 20, fate)
            if not fits:
                return None
        return hub.report_topic(self.root, report), payload

    def _look_for_namesake(self, broker: Connection) -> None:
        for message in broker.received():
            with suppress(ValueError):
                if not (self._warned or message.retained) and hub.read_status(message.payload).store != self._store:
                    self._warned = True
                    logger.warning("another hub is called %s too; give each its own name under [hub]", self.name)
