"""One alarm an earthquake.

An alarm is named after the record that raised it, and belongs to whichever event holds that record. So it follows
revisions, new identifiers, merges and splits with no index of its own.
"""

from dataclasses import replace
from typing import Any

from monitor.alarms.ledger import Ledger
from monitor.alarms.quieting import Quieting
from monitor.alarms.records import IMPACT_CLASSES, PRIORITIES, Alarm, AlarmChange, AlarmStep, alarm_id, record_name
from monitor.alarms.rules import Assessment, Rules
from monitor.alarms.timeliness import Timeliness, remark, skew_s, timeliness
from monitor.store.event import Event


class Earthquakes:
    def __init__(self, ledger: Ledger, rules: Rules, aftershock_s: float) -> None:
        self._ledger, self._rules, self._quieting = ledger, rules, Quieting(ledger, aftershock_s)

    def hear(self, event: Event, backfill: bool, steady: bool, now: float) -> None:
        if event.preferred.test:
            return
        self._judge(event, backfill, steady, now)
        self._quieting.remember(event, now)
        for name in map(alarm_id, map(record_name, event.solutions)):
            for orphan in self._quieting.orphans(name) if name in self._ledger.alarms else ():
                self._judge(orphan, backfill, steady, now)

    def _judge(self, event: Event, backfill: bool, steady: bool, now: float) -> None:
        report = event.preferred
        records = tuple(map(record_name, event.solutions))
        when = timeliness(event, backfill, steady, now)
        if alarm := self._alarm_of(records, now):
            found = self._rules.assess(report)
            raiser = event.solutions[list(map(alarm_id, records)).index(alarm.id)]
            if report.cancelled or (raiser.cancelled and not found.rule):
                self._cancel(replace(alarm, event_key=event.key, records=records), backfill, now)
            elif _is_timely(found, when) and _is_more(found, alarm, when):
                self._announce(alarm, event, found, when, backfill, now)
            elif not alarm.withdrawn:
                text = found.text + remark(alarm.skew_s)
                self._revise(replace(alarm, text=text, **_describe(event)), now)
        elif report.cancelled:
            self._quieting.release(records, now)
        elif when != "history" and self._rules.might_hold(report):
            found = self._rules.assess(report)
            if _is_timely(found, when) and not self._quieting.takes(report, found, records, now):
                self._announce(None, event, found, when, backfill, now)

    def _alarm_of(self, records: tuple[str, ...], now: float) -> Alarm | None:
        """Where events have merged, the most urgent alarm takes in the others. A split brings one back."""
        known = [alarm for record in records if (alarm := self._ledger.alarms.get(alarm_id(record)))]
        if not known:
            return None
        own = [alarm for alarm in known if alarm.records]
        if not own:
            best = max(known, key=_rank)
            return best if best.withdrawn else replace(best, state="active")
        best = max(own, key=_rank)
        for other in own:
            if other is not best:
                gone = replace(other, state="cleared", event_key=None, records=())
                self._ledger.enter(AlarmChange(now, gone, "merged", subject=best.id))
        return best

    def _announce(
        self, before: Alarm | None, event: Event, found: Assessment, when: Timeliness, backfill: bool, now: float
    ) -> None:
        assert found.rule
        skew = None if backfill else skew_s(event.preferred, now)
        alarm = Alarm(
            id=before.id if before else alarm_id(record_name(event.preferred)),
            kind="event",
            priority=found.rule.priority,
            impact=found.impact,
            rule=found.rule.name,
            text=found.text + remark(skew),
            raised=before.raised if before else now,
            announced=now,
            silent=when != "news",
            skew_s=skew,
            aftershocks=before.aftershocks if before else 0,
            **_describe(event),
        )
        what: AlarmStep = "raised"
        if before and not before.withdrawn:
            what = "escalated" if _has_risen(found, before) else "raised"
            if PRIORITIES.index(before.priority) > PRIORITIES.index(alarm.priority):
                alarm = replace(alarm, priority=before.priority, rule=before.rule)
            alarm = replace(alarm, impact=max(alarm.impact, before.impact, key=IMPACT_CLASSES.index))
        self._ledger.enter(AlarmChange(now, alarm, what, sounds=not alarm.silent))

    def _cancel(self, alarm: Alarm, backfill: bool, now: float) -> None:
        """It keeps its last values. Only an alarm that is open and was heard needs to be heard again."""
        if alarm.withdrawn:
            self._revise(alarm, now)
            return
        alarm = replace(alarm, withdrawn=True, text=f"Cancelled: {alarm.text}")
        if alarm.state == "active":
            silent = backfill or (alarm.silent and alarm.unacknowledged)
            alarm = replace(
                alarm, state="cancelled", announced=now, silent=silent, acknowledged_by=None, acknowledged_time=None
            )
        self._ledger.enter(AlarmChange(now, alarm, "cancelled", sounds=alarm.state == "cancelled" and not alarm.silent))

    def _revise(self, alarm: Alarm, now: float) -> None:
        if alarm != self._ledger.alarms[alarm.id]:
            self._ledger.enter(AlarmChange(now, alarm, "revised"))


def _describe(event: Event) -> dict[str, Any]:
    report = event.preferred
    fields = {"event_key": event.key, "records": tuple(map(record_name, event.solutions))}
    source = ("longitude", "latitude", "magnitude")
    located = {name: None if report.assumed_hypocentre else getattr(report, name) for name in source}
    return {**fields, "origin_time": report.origin_time, **located}


def _is_timely(found: Assessment, when: Timeliness) -> bool:
    return bool(found.rule and (when in ("news", "late") or (when == "old" and found.rule.priority == "critical")))


def _is_more(found: Assessment, alarm: Alarm, when: Timeliness) -> bool:
    """Worse than before; or borne out by another source after a cancellation; or news that nobody has heard."""
    unheard = alarm.silent and alarm.unacknowledged and when == "news"
    return _has_risen(found, alarm) or alarm.withdrawn or unheard


def _has_risen(found: Assessment, alarm: Alarm) -> bool:
    assert found.rule
    more_urgent = PRIORITIES.index(found.rule.priority) > PRIORITIES.index(alarm.priority)
    return more_urgent or IMPACT_CLASSES.index(found.impact) > IMPACT_CLASSES.index(alarm.impact)


def _rank(alarm: Alarm) -> tuple[float, ...]:
    levels = PRIORITIES.index(alarm.priority), IMPACT_CLASSES.index(alarm.impact)
    return alarm.state == "active", *levels, not alarm.unacknowledged, not alarm.silent, -alarm.raised
