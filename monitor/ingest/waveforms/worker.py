"""The waveform process. It reads its configuration from the ingest process, and ends when that does."""

import asyncio
import gc
import logging
import logging.handlers
import math
import os
import pickle
import threading
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import replace
from functools import partial
from queue import SimpleQueue
from typing import Any, BinaryIO

from feeds.delivery import Health
from feeds.errors import QuakeshadeError
from feeds.inventory import Inventory
from feeds.report import Report
from feeds.transports.tasks import run_together
from feeds.watch import Feed, watch
from feeds.waveforms import Packet
from monitor.clock import Clock, WallClock
from monitor.config import Config
from monitor.ingest.child import inherited_sockets
from monitor.ingest.messages import Failure, Notice
from monitor.ingest.waveforms.archive import Archive
from monitor.ingest.waveforms.packet_queue import NOTICE_S, PacketQueue
from monitor.ingest.waveforms.roster import Inventories, Roster, seedlinks
from monitor.ingest.waveforms.supervisor import LENGTH, Output
from monitor.shaking.forecast import scale_at
from monitor.stations.network import STEP_S, Network
from monitor.stations.summary import Summary

logger = logging.getLogger("monitor.stations")

Work = Coroutine[Any, Any, None]

REFRESH_S, RETRY_S = 6 * 3600.0, 60.0
"""The inventories are read again this often, and sooner if one has failed."""
CALM_S = 600.0
"""A new inventory restarts the measurement, and so waits until there has been no warning for this long."""
WRITE_EVERY_S = 0.5
_MOST_UNSENT, _MOST_UNWRITTEN = 50, 50_000


class Worker:
    """A Worker runs the SeedLink feeds and measures what they bring. It calls `put` at least once a second."""

    def __init__(self, config: Config, feeds: list[Feed], clock: Clock, put: Callable[[Output], None]) -> None:
        self._config, self._feeds, self._clock, self._put = config, feeds, clock, put
        self._links = seedlinks(feeds)
        self._archive, self._unwritten = Archive(config), deque[bytes](maxlen=_MOST_UNWRITTEN)
        self._inventories = Inventories(config.stations, self._links, self._archive.folder / "inventories")
        self._ticks = asyncio.get_running_loop().time
        self._queue = PacketQueue(self._ticks)
        self._warned = -math.inf
        self._notices: dict[str, str] = {}

    async def run(self) -> None:
        """Work until cancelled."""
        roster = await self._first(self._inventories.read(self._clock.now(), afresh=False), self._pulse())
        while True:
            self._notify("inventory", roster.problem)
            roster = await self._first(
                self._new_roster(roster), self._measure(roster), self._write(), *self._listen(roster)
            )

    @staticmethod
    async def _first(wanted: Awaitable[Roster], *others: Work) -> Roster:
        """Run the others until `wanted` gives its roster."""

        async def finish() -> None:
            raise _Found(await wanted)

        try:
            await run_together(finish(), *others)
        except _Found as found:
            return found.args[0]
        raise AssertionError

    async def _pulse(self) -> None:
        while True:
            self._put(None)
            await asyncio.sleep(1)

    async def _new_roster(self, roster: Roster) -> Roster:
        """Read the inventories now and then, and return once they have changed."""
        wait_s = RETRY_S
        while True:
            await asyncio.sleep(wait_s)
            new = await self._inventories.read(self._clock.now())
            self._notify("inventory", new.problem)
            # What has gone missing through a failure is kept: a file may be in the middle of being replaced.
            lost = new.problem and any(not old <= new.channels[name] for name, old in roster.channels.items())
            changed = new.channels != roster.channels and not lost
            if changed and self._ticks() - self._warned > CALM_S:
                return new
            wait_s = RETRY_S if changed or new.problem else REFRESH_S

    def _listen(self, roster: Roster) -> list[Work]:
        def on_health(health: Health) -> None:
            unexplained = health.state == "down" and roster.problem and not roster.channels[health.feed]
            self._put(replace(health, fault=roster.problem) if unexplained else health)

        async def no_reports(_: object) -> None:
            """SeedLink brings no report to be judged or stored."""

        for name, link in self._links.items():
            link.subscribe(roster.channels[name], self._on_packets)
            logger.info("%s: asking for %d stations", name, len({one.station for one in roster.channels[name]}))
        return [watch(feed, no_reports, no_reports, on_health, self._clock.now, None) for feed in self._feeds]

    def _on_packets(self, packets: list[Packet]) -> None:
        self._queue.put(packets)
        self._unwritten.extend(packet.record for packet in packets)

    async def _write(self) -> None:
        """Write the records on a thread, so that a slow disk loses some of them and holds up nothing."""
        failed = -math.inf
        while True:
            await asyncio.sleep(WRITE_EVERY_S)
            records, self._unwritten = self._unwritten, deque(maxlen=_MOST_UNWRITTEN)
            failure = await asyncio.to_thread(self._archive.add_records, records, self._clock.now())
            failure = failure or "some waveforms are not being kept; the disk is too slow" * (
                len(records) == _MOST_UNWRITTEN
            )
            if failure or self._ticks() - failed > NOTICE_S:
                failed = self._ticks() if failure else failed
                self._notify("archive", failure)

    async def _measure(self, roster: Roster) -> None:
        """Measure on a thread. The sockets are read meanwhile, so an overload fills the queue and not the server's."""
        if not (channels := frozenset().union(*roster.channels.values())):
            return await self._pulse()
        network = Network(
            Inventory(sorted(channels, key=repr)),
            self._clock,
            partial(scale_at, self._config.shaking),
            self._config.stations.detect,
        )

        def step(packets: list[Packet]) -> list[Report | Summary]:
            network.add(packets)
            return network.advance()

        gc.freeze()
        while True:
            due = self._ticks() + STEP_S
            for result in await asyncio.to_thread(step, self._queue.take()):
                self._warned = self._ticks() if isinstance(result, Report) else self._warned
                self._put(result)
            self._notify("waveforms", self._queue.notice)
            await asyncio.sleep(0 if self._queue.is_behind else due - self._ticks())

    def _notify(self, subject: str, text: str) -> None:
        if self._notices.get(subject, "") != text:
            self._notices[subject] = text
            self._put(Notice(subject, text))


class _Found(Exception):
    """This carries a roster out of the tasks that it ends."""


def main() -> None:
    from_parent, to_parent = inherited_sockets()
    given, channel = from_parent.makefile("rb"), to_parent.makefile("wb")
    config, levels = pickle.load(given)
    outbox: SimpleQueue[Any] = SimpleQueue()
    for name, level in levels.items():
        logging.getLogger(name).setLevel(level)
    logging.getLogger().addHandler(logging.handlers.QueueHandler(outbox))
    (sender := threading.Thread(target=_forward, args=(outbox, channel), daemon=True)).start()
    threading.Thread(target=_die_with_parent, args=[given], daemon=True).start()

    def put(output: Output) -> None:
        if not isinstance(output, Summary) or outbox.qsize() < _MOST_UNSENT:
            outbox.put(output)

    async def work() -> None:
        await Worker(config, [section.open(None) for section in config.feed], WallClock(), put).run()

    try:
        asyncio.run(work())
    except Exception as error:
        logger.debug("the waveform process failed", exc_info=True)
        cause = str(error) if isinstance(error, QuakeshadeError) else f"unexpected {type(error).__name__}: {error}"
        put(Failure(cause, fatal=True))
    sender.join()  # The ingest process ends us once it has read that. Windows drops what is unread when a process ends.


def _forward(outbox: SimpleQueue[Any], channel: BinaryIO) -> None:
    try:
        while True:
            packed = pickle.dumps(outbox.get())
            channel.write(LENGTH.pack(len(packed)) + packed)
            channel.flush()
    finally:
        os._exit(1)


def _die_with_parent(given: BinaryIO) -> None:
    try:
        given.read()
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
