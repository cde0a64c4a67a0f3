"""The alarms and shelves in memory. Only steps change them, so playing the logged steps restores them."""

import heapq
import math
from dataclasses import replace
from itertools import count

from monitor.alarms.records import Alarm, AlarmChange, AlarmStep, Shelf, ShelfChange, is_notice, record_name
from monitor.alarms.timeliness import DAY_S
from monitor.alarms.tsunami_words import alarm_text
from monitor.config.alarms import AlarmsSection
from monitor.store.event import Event

HOLD_S = 1800.0
"""How long an earthquake's alarm stays open once it is acknowledged."""
TEST_S = 10.0
"""How long a test of the outputs rings."""
LONGEST_SHELF_S = 7 * DAY_S
LEAST_MAINSHOCK = 4.0


class Ledger:
    """Holds the state of the alarms and shelves, and ends each when its time is up."""

    def __init__(self, settings: AlarmsSection, *, attended: bool = True) -> None:
        self.alarms: dict[str, Alarm] = {}
        self.shelves: dict[str, Shelf] = {}
        self.mainshocks: dict[str, Alarm] = {}
        self._anchored: dict[str, set[str]] = {}
        """The ids of the alarms that are anchored to each record."""
        self.quiet: dict[str, str] = {}
        """It maps each record that would have been an alarm to the id of the shelf or alarm that took it in."""
        self.unconfirmed: set[str] = set()
        """An earlier run withdrew these alarms, and this one has yet to see why. A step is logged even if the report
        that caused it cannot be stored, so after a crash a warning may come back ahead of its cancellation."""
        self.memory_s = max(settings.aftershock_days * DAY_S, LONGEST_SHELF_S) + DAY_S
        """No older change has a bearing on what happens next, unless its alarm is still open."""
        self._patience_s = DAY_S if attended else HOLD_S
        self._agenda: list[tuple[float, str]] = []
        self.pending: list[AlarmStep] = []

    @property
    def due(self) -> float:
        """Give the time before which nothing ends."""
        return self._agenda[0][0] if self._agenda else math.inf

    def alarms_of(self, event: Event) -> list[Alarm]:
        """List the alarms that are anchored to this event's records, and not to an earlier use of their identifiers."""
        found = {}
        for report in event.solutions:
            for name in sorted(self._anchored.get(record_name(report), ())):
                alarm = self.alarms[name]
                if alarm.event_key == event.key or (alarm.anchor and alarm.anchor.is_of(report)):
                    found[name] = alarm
        return list(found.values())

    def new_id(self, record: str) -> str:
        names = (f"event:{record}~{number}".removesuffix("~1") for number in count(1))
        return next(name for name in names if name not in self.alarms)

    def enter(self, change: AlarmStep) -> None:
        self.recall(change)
        self.pending.append(change)

    def take(self) -> list[AlarmStep]:
        """Return the steps that have been entered since this was last called."""
        changes, self.pending = self.pending, []
        return changes

    def recall(self, change: AlarmStep) -> None:
        item = change.alarm if isinstance(change, AlarmChange) else change.shelf
        before = self._find(item.id)
        if isinstance(item, Shelf):
            self.shelves[item.id] = item
        else:
            self._unanchor(item.id)
            self.alarms[item.id] = item
            if not item.withdrawn:
                self.unconfirmed.discard(item.id)
            if item.anchor:
                self._anchored.setdefault(item.anchor.record, set()).add(item.id)
            if item.withdrawn or not item.records or (item.mainshock.magnitude or 0) < LEAST_MAINSHOCK:
                self.mainshocks.pop(item.id, None)
            else:
                self.mainshocks[item.id] = item
        if change.what in ("grouped", "hid"):
            self.quiet[change.subject] = item.id
        elif change.what in ("ungrouped", "released"):
            self.quiet.pop(change.subject, None)
        if (end := self._end(item)) < math.inf and (before is None or end != self._end(before)):
            heapq.heappush(self._agenda, (end, item.id))

    def expire(self, now: float) -> None:
        """End what has had its time, and forget what ended long ago."""
        while self.due <= now:
            item = self._find(heapq.heappop(self._agenda)[1])
            if item is None or self._end(item) > now:
                continue
            if isinstance(item, Shelf) and item.state == "active":
                self.enter(ShelfChange(now, replace(item, state="expired"), "expired"))
            elif isinstance(item, Alarm) and item.tsunami and _is_in_force(item):
                lapsed = replace(item, tsunami=item.tsunami._replace(state="expired"), action="")
                self.enter(AlarmChange(now, replace(lapsed, text=alarm_text(lapsed)), "revised"))
            elif isinstance(item, Alarm) and item.state != "cleared":
                self.enter(AlarmChange(now, replace(item, state="cleared"), "cleared"))
            else:
                self._unanchor(item.id)
                for items in (self.alarms, self.shelves, self.mainshocks):
                    items.pop(item.id, None)
                if item.hidden if isinstance(item, Shelf) else item.aftershocks:
                    self.quiet = {record: holder for record, holder in self.quiet.items() if holder != item.id}

    def _unanchor(self, name: str) -> None:
        if (alarm := self.alarms.get(name)) and alarm.anchor:
            self._anchored[alarm.anchor.record].discard(name)
            if not self._anchored[alarm.anchor.record]:
                del self._anchored[alarm.anchor.record]

    def _find(self, name: str) -> Alarm | Shelf | None:
        return self.alarms.get(name) or self.shelves.get(name)

    def _end(self, item: Alarm | Shelf) -> float:
        if isinstance(item, Shelf):
            return item.until + (0 if item.state == "active" else DAY_S)
        if is_notice(item) and item.state != "cleared":
            if item.id == "fault:test":
                return item.acknowledged_time or item.announced + TEST_S
            return (item.acknowledged_time or item.announced) + HOLD_S
        if item.kind in ("feed", "fault"):
            return math.inf
        if item.state == "cleared":
            return item.announced + self.memory_s
        end = item.announced + self._patience_s if item.acknowledged_time is None else item.acknowledged_time + HOLD_S
        if item.tsunami and item.state == "active":
            return item.tsunami.until if _is_in_force(item) else max(end, item.tsunami.until + HOLD_S)
        return end


def _is_in_force(alarm: Alarm) -> bool:
    return bool(alarm.tsunami and alarm.state == "active" and alarm.tsunami.state == "in force")
