"""Follows the alarms for the groups. A step is only noted as it comes; all the work is done between other tasks."""

import asyncio
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

from feeds.transports.failure import explain
from monitor.alarms.machine import Machine
from monitor.alarms.outputs.notifications.group import FollowedAlarm, Group
from monitor.alarms.records import Alarm, AlarmChange, AlarmStep
from monitor.clock import Clock
from monitor.language import Phrase

LOOK_S = 0.5
SETTLE_S = 5.0
"""After a start, no second group is called for so long, since an acknowledgement may be waiting at the broker."""
_SLICE_S, _LEAST_STEP_S = 0.002, 1.0


class Notifier:
    """Has each group consider each open alarm, when it changes and as time passes."""

    def __init__(self, groups: Sequence[Group], machine: Machine, clock: Clock) -> None:
        self.groups, self._machine, self._clock = groups, machine, clock
        self._followed: dict[str, FollowedAlarm] = {}
        self._inherited: set[str] = set()
        self._changed = asyncio.Event()
        self._troubles: dict[Group, str] = {}
        self._doubts: dict[Group, str] = {}
        self._ticks: Callable[[], float] = clock.now
        self._ahead_s = 0.0
        """The clock was last seen this far ahead of the ticks. Once it runs, they are the loop's own."""

    def resume(self, past: Iterable[AlarmStep], alarms: Sequence[Alarm]) -> None:
        """Take up the alarms of an earlier run. Each group's memory must have been restored."""
        for step in past:
            if isinstance(step, AlarmChange):
                self._follow(step.alarm)
        self._followed = {alarm.id: self._followed[alarm.id] for alarm in alarms if alarm.id in self._followed}
        self._inherited = set(self._followed)

    def put(self, step: AlarmStep) -> None:
        """Note a step. This never waits."""
        if self.groups and isinstance(step, AlarmChange):
            now = self._now()
            self._follow(step.alarm)
            if step.sounds:  # The clock may have been set even while its report was being judged.
                followed = self._followed[step.alarm.id]
                followed.stepped_s = now - step.time
                if followed.waiting_since == step.time and abs(followed.stepped_s) >= _LEAST_STEP_S:
                    followed.waiting_since = now
            for group in self.groups if step.what == "merged" else ():
                group.merge(step.alarm.id, step.subject, step.time)
            self._changed.set()

    def failures(self) -> Iterator[tuple[str, str]]:
        """Give each group's name, and why it may not be told what it should be."""
        for group in self.groups:
            yield group.settings.name, self._troubles.get(group) or self._doubts.get(group, "")

    async def run(self) -> None:
        """Follow the alarms until cancelled."""
        self._ticks = ticks = asyncio.get_running_loop().time
        self._ahead_s = self._clock.now() - (started := ticks())
        while self.groups:
            self._changed.clear()
            if ticks() - started >= SETTLE_S:
                self._inherited.clear()
            rested = -math.inf
            for _ in self.review():
                if ticks() - rested > _SLICE_S:
                    await asyncio.sleep(0)
                    rested = ticks()
            with suppress(TimeoutError):
                async with asyncio.timeout(LOOK_S):
                    await self._changed.wait()

    def review(self) -> Iterator[None]:
        """Have every group consider every alarm, the most urgent first. It yields before each piece of work."""
        for followed in sorted(self._followed.values(), key=lambda one: -one.alarm.urgency):
            alarm = followed.alarm
            for group in self.groups:
                yield
                if not (group.settings.unacknowledged_s and alarm.id in self._inherited):
                    self._consider(group, followed)
            if alarm is followed.alarm and alarm.state == "cleared" and alarm.id not in self._inherited:
                del self._followed[alarm.id]
        for group in self.groups:
            yield
            group.forget(self._followed.__contains__, self._clock.now())
            if group.settings.sites or group.settings.types:
                doubts = group.own_sites(self._machine.rules.thresholds).doubts
                self._doubts[group] = Phrase("Check {}", doubts[0]) if doubts else ""

    def _consider(self, group: Group, followed: FollowedAlarm) -> None:
        try:
            group.consider(followed, self._machine.judged_sites(followed.alarm), self._now())
        except Exception as error:  # It must be looked at, and must not end the watch.
            self._troubles[group] = Phrase("{} could not be told of an alarm: {}", group.settings.name, explain(error))

    def _now(self) -> float:
        """Read the clock, and allow for any step that it has taken since it was last read."""
        ahead_s = (now := self._clock.now()) - self._ticks()
        if abs(step_s := ahead_s - self._ahead_s) >= _LEAST_STEP_S:
            for followed in self._followed.values():
                followed.step_clock(step_s)
        self._ahead_s = ahead_s
        return now

    def _follow(self, alarm: Alarm) -> None:
        followed = self._followed.setdefault(alarm.id, FollowedAlarm(alarm))
        if followed.alarm is alarm or followed.alarm.announced != alarm.announced:
            followed.named_sites, followed.stepped_s = bool(alarm.sites), 0.0
        followed.alarm = alarm
        followed.has_sounded |= not alarm.silent
        if not alarm.unacknowledged or alarm.withdrawn:
            followed.waiting_since = None
        elif followed.waiting_since is None and not alarm.silent:
            followed.waiting_since = alarm.announced
