"""The alarms of a live watch. What the state machine decides goes to the display, the outputs and the log at once.

Nothing here waits for the log, so a full disk silences no alarm. What cannot be written is kept until it can.
"""

import asyncio
import logging
import math
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext, suppress
from dataclasses import replace
from functools import partial
from itertools import product
from multiprocessing.connection import Connection

from feeds.delivery import Health
from feeds.errors import QuakeshadeError
from feeds.transports.hubs import Hubs, relayed_name
from feeds.transports.mqtt import Subscription
from feeds.watch import Feed
from monitor.alarms.journal import STOPPED, Journal
from monitor.alarms.machine import Machine
from monitor.alarms.outputs.addresses import open_output
from monitor.alarms.outputs.mqtt import Mqtt
from monitor.alarms.outputs.speaker import Speaker
from monitor.alarms.records import AlarmChange, AlarmCommand, Happening
from monitor.alarms.region import AlarmRegion
from monitor.clock import Clock
from monitor.config import Config
from monitor.ingest.history import in_order
from monitor.ingest.hub import Hub
from monitor.ingest.jobs import Command, Fault, Refused, Send, Update, notify
from monitor.ingest.sharing import Sharing
from monitor.store.curation import Curation, curate
from monitor.store.event import Change
from monitor.store.log import Log

logger = logging.getLogger(__name__)

TICK_S = 0.25


class Desk:
    def __init__(self, config: Config, log: Log, clock: Clock, send: Send) -> None:
        self._log, self._clock, self._send = log, clock, send
        self._notify = partial(notify, send)
        self._machine = Machine(config, config.sites.read())
        self._journal = Journal(log)
        self._outputs = [open_output(section, self._notify) for section in dict.fromkeys(config.alarms.output)]
        self._speaker = Speaker(self._notify) if config.alarms.sound else None
        self._sharings: list[tuple[Sharing, Hub | Hubs]] = []
        self._writer = ThreadPoolExecutor(1, "alarms")
        self._unlogged: list[Happening | Health] = []
        self._to_log = asyncio.Event()
        self._states: dict[str, str] = {}
        self._store_fault = ""
        self._latest = -math.inf

    def open(self, feeds: Sequence[Feed], history_s: float, hub: Hub | None = None) -> None:
        """Go on from where the last run ended."""
        if hub:
            self._outputs.append(Mqtt(hub.endpoint, self._notify))
            prefix = f"{relayed_name(hub.name)}/"
            self._sharings.append((Sharing(hub.endpoint, self._clock, self._learn, self._notify, prefix), hub))
        for source in (feed.transport for feed in feeds if isinstance(feed.transport, Subscription)):
            self._sharings.append((Sharing(source.endpoint, self._clock, self._learn, self._notify), source.hubs))
        for output in self._outputs:
            output.refuse_echo(feeds)
        now = self._clock.now()
        if (region := AlarmRegion.read(self._log)).corners:
            self._guard(region)
        past = self._journal.recall(now - max(history_s, self._machine.ledger.memory_s))
        self._show(replace(one, sounds=False) if isinstance(one, AlarmChange) else one for one in past)
        for (sharing, _), change in product(self._sharings, past):
            sharing.put(change)
        self._tell(self._machine.restore(past, [feed.name for feed in feeds], now))

    def hear(self, updates: Iterable[Update]) -> None:
        """Pass these on, and then what they mean for the alarms."""
        updates = list(updates)
        self._send(updates)
        for update in updates:
            now = self._clock.now()
            if isinstance(update, Fault):
                self._store_fault = update.text
                self._tell(self._machine.fault("store", update.text, now))
            elif isinstance(update, Change):
                self._tell(self._judge(update, now))
            elif isinstance(update, Health):
                if self._states.get(update.feed) != update.state:
                    self._states[update.feed] = update.state
                    self._unlogged.append(update)
                self._tell(self._machine.hear(update, now))

    async def run(self, commands: Connection | None) -> None:
        """Until cancelled."""
        loop = asyncio.get_running_loop()
        with closing(self), self._speaker or nullcontext():
            async with asyncio.TaskGroup() as group:
                group.create_task(self._keep_log())
                for output in self._outputs:
                    group.create_task(output.run())
                for sharing, where in self._sharings:
                    group.create_task(_share(sharing, where))
                if commands:
                    loop.add_reader(commands, self._take, commands, group)
                try:
                    while True:
                        self._tell(self._machine.tick(self._clock.now()))
                        await asyncio.sleep(TICK_S)
                finally:
                    if commands:
                        loop.remove_reader(commands)

    def _judge(self, change: Change, now: float) -> list[Happening]:
        """A report that the rules trip over must be looked at, and must not end the watch."""
        try:
            return self._machine.hear(change, now)
        except Exception as error:
            logger.debug("the rules failed", exc_info=True)
            name = change.event.preferred.event_id if change.event else change.key
            return self._machine.fault("rules", f"Event {name} could not be judged; look at it ({error!r})", now)

    def _learn(self, change: Happening, waited: bool) -> None:
        self._tell(self._machine.learn(change, waited, self._clock.now()))

    def _tell(self, changes: Sequence[Happening], logged: bool = False) -> None:
        if not changes:
            return
        self._show(changes)
        for change in changes:
            if self._speaker and isinstance(change, AlarmChange):
                self._speaker.hear(change)
            for output in self._outputs:
                output.put(change)
            for sharing, _ in self._sharings:
                sharing.put(change)
        if not logged:
            self._unlogged += changes
            self._to_log.set()

    def _show(self, changes: Iterable[Happening]) -> None:
        if ordered := list(in_order(changes, self._latest)):
            self._latest = ordered[-1].time
            self._send(ordered)

    def _take(self, commands: Connection, group: asyncio.TaskGroup) -> None:
        try:
            command: Command = commands.recv()
        except (EOFError, OSError):
            asyncio.get_running_loop().remove_reader(commands)
            return
        if isinstance(command, AlarmRegion):
            group.create_task(self._set_region(command))
            return
        if not isinstance(command, AlarmCommand):
            group.create_task(self._curate(command))
            return
        try:
            self._tell(self._machine.obey(command, self._clock.now()))
        except QuakeshadeError as error:
            self._send([Refused(command, str(error))])

    def _guard(self, region: AlarmRegion) -> None:
        self._machine.rules.set_extra(region.rules())
        self._send([region])

    async def _set_region(self, region: AlarmRegion) -> None:
        try:
            self._guard(region)
            await asyncio.wrap_future(self._writer.submit(region.write, self._log, self._clock.now()))
        except QuakeshadeError as error:
            self._send([Refused(region, str(error))])

    async def _curate(self, asked: Curation) -> None:
        try:
            await asyncio.wrap_future(self._writer.submit(curate, self._log, asked, self._clock.now()))
        except QuakeshadeError as error:
            self._send([Refused(asked, str(error))])

    async def _keep_log(self) -> None:
        while True:
            self._to_log.clear()
            try:
                theirs = await asyncio.wrap_future(self._writer.submit(self._exchange))
            except QuakeshadeError as error:
                if not self._store_fault:
                    self._tell(self._machine.fault("log", f"alarms are not being logged: {error}", self._clock.now()))
                await asyncio.sleep(1)
                continue
            self._tell(self._machine.fault("log", "", self._clock.now()))
            for change in theirs:
                adopted = self._machine.adopt(change, self._clock.now())
                self._tell(adopted, logged=adopted == [change])
            with suppress(TimeoutError):
                async with asyncio.timeout(TICK_S):
                    await self._to_log.wait()

    def _exchange(self) -> list[Happening]:
        """Runs in the writer's thread, while more may be appended."""
        ours = self._unlogged[:]
        theirs = self._journal.exchange(ours)
        del self._unlogged[: len(ours)]
        return theirs

    def close(self) -> None:
        self._writer.shutdown()
        self._unlogged += [Health(feed, "down", self._clock.now(), STOPPED) for feed in self._states]
        try:
            self._exchange()
        except QuakeshadeError as error:
            logger.error("%d changes of alarms and feeds were not logged: %s", len(self._unlogged), error)


async def _share(sharing: Sharing, where: Hub | Hubs) -> None:
    """An MQTT feed is written to only once a hub has been heard through it."""
    if isinstance(where, Hubs):
        await where.found.wait()
    await sharing.run(where.root)
