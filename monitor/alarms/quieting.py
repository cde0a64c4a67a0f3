"""What keeps an event from being an alarm of its own: a shelf, or a mainshock."""

from dataclasses import replace
from operator import attrgetter
from typing import Any

from feeds.report import Report
from monitor.alarms.ledger import Ledger
from monitor.alarms.records import MILD, Alarm, AlarmChange, Shelf, ShelfChange, record_name
from monitor.alarms.rules import Assessment
from monitor.alarms.timeliness import STALE_S
from monitor.store.association import distance_km
from monitor.store.event import Event

NEAR_IN_SIZE = 1.0
"""An event within this many units of its mainshock's magnitude is never grouped."""


def aftershock_radius_km(magnitude: float) -> float:
    """The wider of Gardner & Knopoff's window and the USGS's aftershock zone, a Wells & Coppersmith length."""
    return max(10 ** (0.1238 * magnitude + 0.983), min(10 ** (0.69 * magnitude - 3.22), 2000))


class Quieting:
    def __init__(self, ledger: Ledger, aftershock_s: float) -> None:
        self._ledger, self._aftershock_s = ledger, aftershock_s
        self._recent: dict[str, Event] = {}

    def takes(self, report: Report, found: Assessment, records: tuple[str, ...], now: float) -> bool:
        """Whether the event stays quiet. It is counted once, however often it is revised."""
        holders = {self._ledger.quiet.get(record) for record in records} - {None}
        holder = None
        mild = found.impact in MILD and found.rule and found.rule.priority != "critical"
        if mild and report.magnitude is not None and not report.assumed_hypocentre:
            holder = self._shelf(report, holders) or self._mainshock(report)
        if holder is None:
            self.release(records, now)
        elif not holders:
            self._count(holder, 1, records[0], now)
        return holder is not None

    def release(self, records: tuple[str, ...], now: float) -> None:
        ledger = self._ledger
        for record in records:
            if (name := ledger.quiet.get(record)) and (holder := ledger.alarms.get(name) or ledger.shelves.get(name)):
                self._count(holder, -1, record, now)

    def remember(self, event: Event, now: float) -> None:
        """Keep its latest values, if it is quiet and could still be news."""
        if held := [record for record in map(record_name, event.solutions) if record in self._ledger.quiet]:
            self._recent.update(dict.fromkeys(held, event))
            self._recent = {
                record: one for record, one in self._recent.items() if (one.preferred.origin_time or 0) >= now - STALE_S
            }

    def orphans(self, alarm_id: str) -> list[Event]:
        """The recent events under this alarm that follow no mainshock now, as when it was false or overstated."""
        held = (one for record, one in self._recent.items() if self._ledger.quiet.get(record) == alarm_id)
        alone = (one for one in held if not self._mainshock(one.preferred))
        return sorted(alone, key=attrgetter("preferred.origin_time"))

    def _count(self, holder: Alarm | Shelf, step: int, record: str, now: float) -> None:
        if isinstance(holder, Shelf):
            shelf = replace(holder, hidden=holder.hidden + step)
            self._ledger.enter(ShelfChange(now, shelf, "hid" if step > 0 else "released", subject=record))
        else:
            alarm = replace(holder, aftershocks=holder.aftershocks + step)
            self._ledger.enter(AlarmChange(now, alarm, "grouped" if step > 0 else "ungrouped", subject=record))

    def _shelf(self, report: Report, holders: set[str | None]) -> Shelf | None:
        """What a shelf has hidden does not come up when it is revised after the shelf's end."""
        assert report.magnitude is not None and report.longitude is not None and report.latitude is not None
        for shelf in self._ledger.shelves.values():
            applies = (shelf.state == "active" or shelf.id in holders) and report.magnitude < shelf.below_magnitude
            if applies and shelf.circle.contains(report.longitude, report.latitude):
                return shelf
        return None

    def _mainshock(self, report: Report) -> Alarm | None:
        if report.magnitude is None:
            return None
        followed = [alarm for alarm in self._ledger.mainshocks.values() if self._follows(report, alarm)]
        return max(followed, key=lambda alarm: alarm.magnitude or 0, default=None)

    def _follows(self, report: Any, main: Any) -> bool:
        return (
            round(main.magnitude - report.magnitude, 2) > NEAR_IN_SIZE
            and 0 < report.origin_time - main.origin_time <= self._aftershock_s
            and distance_km(main.longitude, main.latitude, report.longitude, report.latitude)
            <= aftershock_radius_km(main.magnitude)
        )
