"""The alarms of a live watch. What the state machine decides goes to the outputs, the display and the log at once.

Nothing here waits for the log, so neither a lock nor a full disk delays an alarm. What cannot be written is kept until
it can.
"""

import asyncio
import logging
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from feeds.delivery import Health
from feeds.errors import QuakeshadeError
from feeds.watch import Feed
from monitor.alarms.journal import STOPPED, Journal
from monitor.alarms.machine import Machine
from monitor.alarms.records import AlarmChange, AlarmCommand, AlarmStep
from monitor.alarms.region import AlarmRegion
from monitor.alarms.timeliness import DAY_S
from monitor.clock import Clock
from monitor.config import Config
from monitor.config.alarms import Priority
from monitor.ingest.attaching import Attaching
from monitor.ingest.dispatch import Dispatch, brokers
from monitor.ingest.evidence_gate import EvidenceGate
from monitor.ingest.history import rekeyed
from monitor.ingest.hub import Hub
from monitor.ingest.logbook_keeper import LogbookKeeper
from monitor.ingest.messages import Command, Failure, Refused, Send, notify
from monitor.ingest.reloading import Reading, Reloader
from monitor.ingest.retained_sharing import RetainedSharing
from monitor.ingest.stream import Stream
from monitor.ingest.writer import Writer
from monitor.language import Phrase
from monitor.shaking.aftershocks import Aftershocks
from monitor.store.attachments import EvidenceCommand
from monitor.store.curation import curate
from monitor.store.event import Change
from monitor.store.live import LiveEvents
from monitor.store.logbook import WriteEntry
from monitor.store.logbook_state import incident_records
from monitor.store.tsunami_warnings import TsunamiChange, latest

logger = logging.getLogger(__name__)

TICK_S = 0.25
PROMISE_S = 1.0
STANDSTILL_S = 3.0
"""A loop that has not turned for this long has kept whatever was in its sockets waiting."""
_REVIEW_S = 0.005
"""Events are judged by new rules for so long at a time, and then warnings have the loop for longer."""


class AlarmService:
    """Runs the state machine on the clock, and passes its steps on."""

    def __init__(
        self,
        config: Config,
        feeds: Sequence[Feed],
        hub: Hub | None,
        events: LiveEvents,
        writer: Writer,
        clock: Clock,
        send: Send,
        config_file: Path | None = None,
    ) -> None:
        self._feeds, self._writer, self._clock, self._send = feeds, writer, clock, send
        self.stream = Stream(send)
        # The reloader's first reading reports the doubts and the notes.
        sites = config.sites.read(warn=lambda doubt: None, note=lambda note: None)
        self._machine, self._aftershocks = Machine(config, sites), Aftershocks()
        self._reloader = Reloader(config, config_file, sites)
        self._recent: OrderedDict[int, Change] = OrderedDict()
        """This has the last change of each of the last day's events, for new sites and rules to judge."""
        self._machine.rules.warm_up()
        self._gate = EvidenceGate(lambda event: self._machine.rules.prepare(event))
        self._journal = Journal(writer.log)
        self._attaching = Attaching(events, writer, clock, self.judge)
        self._logbook = LogbookKeeper(writer, clock, send)
        self._sharings = [
            RetainedSharing(*broker, steps, clock, partial(notify, send))
            for broker in brokers(feeds, hub)
            for steps in (self._attaching, self._logbook)
        ]
        self._dispatch = Dispatch(
            config, feeds, hub, self._machine, clock, partial(notify, send), self._on_remote_action
        )
        self._unlogged: list[AlarmStep | Health] = []
        self._to_log = asyncio.Event()
        self._states: dict[str, str] = {}
        self._store_failure = ""

    def resume(self, history_s: float, load: Callable[[set[str]], list[Change]]) -> None:
        """Go on from where the last run ended. `load` gives the events that hold some records, and the latest ones."""
        now = self._clock.now()
        if (region := AlarmRegion.read(self._writer.log)).corners:
            self._set_region(region)
        past = self._journal.recall(now - max(history_s, DAY_S), now - self._machine.ledger.memory_s)
        records = {record for one in past if isinstance(one, AlarmChange) for record in one.alarm.records}
        self._logbook.resume()
        changes = load(records | incident_records(self._logbook.known.values()))
        past = list(rekeyed([*changes, *past]))[len(changes) :]
        self.stream.steps(replace(one, sounds=False) if isinstance(one, AlarmChange) else one for one in past)
        self._logbook.on_steps(past)
        ended = self._machine.restore(past, [feed.name for feed in self._feeds], now)
        self._dispatch.resume(past, list(self._machine.ledger.alarms.values()), self._journal.unsent(), now)
        self._publish(ended)
        self.judge(changes, None)

    def judge(self, changes: list[Change], arrived: float | None) -> bool:
        """Pass on these changes and then the steps that they cause, and tell whether an alarm has sounded."""
        changes = list(self._aftershocks.apply(changes))
        self.stream.events(changes)
        steps = [step for change in changes for step in self._steps_for(change)]
        self._publish(steps)
        sounded = any(isinstance(step, AlarmChange) and step.sounds for step in steps)
        if sounded and arrived is not None and (late_s := self._clock.now() - arrived) > PROMISE_S:
            text = Phrase("An alarm sounded {:.1f} s after its report came; this machine is not keeping up", late_s)
            self._publish(self._machine.report_lateness(text, self._clock.now()))
        return sounded

    def judge_tsunamis(self, changes: list[TsunamiChange]) -> None:
        """Pass on these changes of tsunami warnings, and then the steps that their last states cause."""
        self._send(changes)
        self._publish([step for one in latest(changes) for step in self._machine.apply_update(one, self._clock.now())])

    def _steps_for(self, change: Change) -> list[AlarmStep]:
        change, now, recent = self._gate.admit(change), self._clock.now(), self._recent
        recent.pop(change.key, None)
        if change.event and now - (change.event.preferred.origin_time or 0) < DAY_S:
            recent[change.key] = change
        while recent and next(iter(recent.values())).time < now - DAY_S:
            recent.popitem(last=False)
        return self._machine.apply_update(change, now)

    async def _adopt(self, reading: Reading) -> None:
        """Go over to the sites and rules that were read, and judge the open events by them between other work."""
        self._send([reading.update])
        if rules := reading.rules:
            self._machine.set_rules(rules)
            self._publish(self._machine.review_tsunamis(self._clock.now()))
            logger.info("the sites and rules were reloaded; %d sites are watched", len(rules.thresholds.sites))
        self._report_doubts(reading.doubts)
        ticks = asyncio.get_running_loop().time
        rested = ticks()
        for key in list(reversed(self._recent)) if rules else ():
            if (change := self._recent.get(key)) and change.event and change.event.evidence:
                with suppress(Exception):  # Judging it says what is wrong.
                    await asyncio.to_thread(self._machine.rules.prepare, change.event)
            if (change := self._recent.get(key)) and change.event:
                self._publish(self._machine.review(change.event, self._clock.now()))
            if (worked_s := ticks() - rested) > _REVIEW_S:
                used_s = time.thread_time()
                await asyncio.sleep(min(3 * worked_s, TICK_S))
                # New reports come first, so the rest is the longer the more of it they took.
                await asyncio.sleep(min(10 * (time.thread_time() - used_s), TICK_S))
                rested = ticks()

    def _report_doubts(self, of_the_file: Sequence[str] = ()) -> None:
        thresholds = self._machine.rules.thresholds
        doubts = [*thresholds.doubts, *of_the_file]
        more = Phrase(" (and {} more: `quakeshade doctor` lists them)", len(doubts) - 1) if len(doubts) > 1 else ""
        self.set_failure("thresholds", Phrase("Check {}{}", doubts[0], more) if doubts else "", "high")
        if thresholds.unwatched:
            logger.warning("sites that have no alarm_at and no rule, and can raise no alarm: %d", thresholds.unwatched)

    def caught_up(self) -> None:
        """Note that the log's past has been judged."""
        self.stream.caught_up()
        self._attaching.caught_up.set()

    def on_health(self, health: Health) -> None:
        self._send([health])
        if self._states.get(health.feed) != health.state:
            self._states[health.feed] = health.state
            self._unlogged.append(health)
        self._publish(self._machine.apply_update(health, self._clock.now()))

    def set_failure(self, part: str, text: str, priority: Priority = "critical") -> None:
        """Keep an alarm open about a part of the watch, until this is called with empty text."""
        self._publish(self._machine.set_failure(part, text, self._clock.now(), priority))

    async def apply_command(self, command: Command) -> None:
        """Carry out an operator's command. What it changes comes back as updates, or else a Refused does."""
        log, now = self._writer.log, self._clock.now()
        try:
            if isinstance(command, AlarmCommand):
                self._publish(self._machine.apply_command(command, now))
            elif isinstance(command, AlarmRegion):
                self._set_region(command)
                await self._writer.retry("log", partial(command.write, log, now))
            elif isinstance(command, WriteEntry):
                self._logbook.apply_command(command)
            elif isinstance(command, EvidenceCommand):
                await self._attaching.apply_command(command)
            else:
                await self._writer.attempt(partial(curate, log, command, now))
        except QuakeshadeError as error:
            self._send([Refused(command, str(error))])

    async def run(self, reading_trouble: Callable[[], str]) -> None:
        """Tick the machine, keep the log, and look for failures of the watch itself, until cancelled."""
        ticks = asyncio.get_running_loop().time
        async with asyncio.TaskGroup() as group:
            group.create_task(self._dispatch.run())
            group.create_task(self._keep_log())
            group.create_task(self._attaching.run())
            group.create_task(self._logbook.run())
            group.create_task(self._follow_files())
            for sharing in self._sharings:
                group.create_task(sharing.run())
            group.create_task(self._gate.run(lambda change: self._publish(self._steps_for(change))))
            while True:
                self._publish(self._machine.tick(self._clock.now()))
                self._look_for_failures(reading_trouble())
                due = ticks() + TICK_S
                await asyncio.sleep(TICK_S)
                if (late_s := ticks() - due) > STANDSTILL_S:
                    text = Phrase("The watch stood still for {:.0f} s, in which no alarm could sound", late_s)
                    self._publish(self._machine.report_lateness(text, self._clock.now()))

    async def _follow_files(self) -> None:
        if self._reloader.has_files:
            await self._reloader.run(self._adopt, partial(self.set_failure, "sites", priority="high"))
        else:
            self._report_doubts()

    def _look_for_failures(self, unreadable: str) -> None:
        unstored, unlogged = self._writer.trouble("store"), self._writer.trouble("log")
        store = Phrase("nothing is being stored or acknowledged: {}", unstored) if unstored else ""
        store = store or (unreadable and Phrase("the store cannot be read: {}", unreadable))
        store = store or (unlogged and self._store_failure)  # Reports may get through a moment before the alarms do.
        if store != self._store_failure:
            self._store_failure = store
            logger.log(logging.ERROR if store else logging.INFO, "%s", store or "the store is working again")
            self._send([Failure(store)])
        failures = [("store", store), *self._dispatch.failures()]
        if not (store and unlogged):  # One alarm is enough for one disk.
            failures.append(("log", unlogged and Phrase("alarms are not being logged: {}", unlogged)))
        for part, text in failures:
            self.set_failure(part, text)

    def _on_remote_action(self, change: AlarmStep, waited: bool) -> None:
        self._publish(self._machine.apply_remote_action(change, waited, self._clock.now()))

    def _publish(self, steps: Sequence[AlarmStep], logged: bool = False) -> None:
        if not steps:
            return
        for step in steps:
            self._dispatch.put(step)
        self.stream.steps(steps)
        self._logbook.on_steps(steps)
        if not logged:
            self._unlogged += steps
        self._to_log.set()

    def _set_region(self, region: AlarmRegion) -> None:
        self._machine.rules.set_extra(region.rules())
        self._send([region])
        self._publish(self._machine.review_tsunamis(self._clock.now()))

    async def _keep_log(self) -> None:
        """Log the steps together with what the outputs are owed of them, and apply what other processes have logged."""
        ours: list[AlarmStep | Health] = []
        unsent: dict[tuple[str, str], AlarmStep | None] = {}

        def exchange() -> list[AlarmStep]:
            # A crash must not keep the step and lose its report, which the feed may never send again.
            if any(map(_announces_a_report, ours)):
                self._writer.store_backlogs()
            theirs = self._journal.exchange(ours, unsent)
            # They are emptied in the writer's thread, so that a cancellation cannot have them logged twice.
            ours.clear()
            unsent.clear()
            return theirs

        try:
            while True:
                self._to_log.clear()
                ours, self._unlogged, unsent, self._dispatch.unsent = self._unlogged, [], self._dispatch.unsent, {}
                for change in await self._writer.retry("log", exchange):
                    steps = self._machine.apply_logged_step(change, self._clock.now())
                    self._publish(steps, logged=steps == [change])
                with suppress(TimeoutError):
                    async with asyncio.timeout(TICK_S):
                        await self._to_log.wait()
        finally:
            stopped = [Health(feed, "down", self._clock.now(), STOPPED) for feed in self._states]

            def close() -> None:
                self._journal.exchange([*ours, *self._unlogged, *stopped], unsent | self._dispatch.unsent)

            if error := self._writer.finish(close):
                logger.error("%d steps of alarms and feeds were not logged: %s", len(ours + self._unlogged), error)


def _announces_a_report(step: AlarmStep | Health) -> bool:
    if not isinstance(step, AlarmChange):
        return False
    return step.alarm.kind in ("event", "tsunami") and step.what in ("raised", "escalated", "cancelled")
