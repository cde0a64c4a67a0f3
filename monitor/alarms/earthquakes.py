"""One alarm an earthquake, as urgent as the worst of its standing solutions.

An alarm is anchored to the record that last raised or escalated it, and belongs to whichever event holds that record.
So it follows revisions, new identifiers, merges and splits, and a split never leaves its priority with a record that
has not sounded at that priority.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from feeds.identity import WIDEST_ZONES_S
from feeds.report import Report
from monitor.alarms.affected import JudgedSites, first_new, listing, with_marks
from monitor.alarms.ledger import Ledger
from monitor.alarms.outages import raise_once, report_unjudged
from monitor.alarms.quieting import Quieting
from monitor.alarms.records import (
    CAUSES_KEPT,
    IMPACT_CLASSES,
    Alarm,
    AlarmChange,
    AlarmStepName,
    Anchor,
    Revision,
    record_name,
)
from monitor.alarms.rules import Rules
from monitor.alarms.timeliness import UNDATED_FRESH_S, issued, remark, skew_s, span, timeliness
from monitor.alarms.verdict import Judged, by_agency, dissent, is_ours, judge, leading, spoken, worst_impact
from monitor.alarms.wording import clauses
from monitor.language import Phrase
from monitor.shaking.evidence import NO_EVIDENCE, EventEvidence
from monitor.store.event import Event

_LEAST_KEPT = 16


class EarthquakeAlarms:
    """Raises, escalates, revises and cancels earthquakes' alarms as their events change."""

    def __init__(self, ledger: Ledger, rules: Rules, aftershock_s: float) -> None:
        self._ledger, self.rules, self._quieting = ledger, rules, Quieting(ledger, aftershock_s)
        self.judged_sites: dict[int | None, JudgedSites] = {}
        """It has them for the event of each open alarm, by its key."""

    def update(self, event: Event, backfill: bool, now: float) -> None:
        if event.preferred.test:
            return
        changed = self._judge(event, backfill, now)
        self._quieting.remember(event, backfill, now)
        for alarm in changed:
            for orphan, was_backfill in self._quieting.orphans(alarm.id, now):
                self._judge(orphan, was_backfill, now)

    def review(self, event: Event, now: float) -> None:
        """Judge an open or very recent event by new sites or rules. Only shaking that is still to come can sound."""
        known = self._ledger.alarms_of(event)
        recent = not known and now - (event.preferred.origin_time or 0) <= UNDATED_FRESH_S
        if not event.preferred.test and (recent or any(alarm.state == "active" for alarm in known)):
            self._judge(event, True, now, reviewing=True)

    def _judge(self, event: Event, backfill: bool, now: float, reviewing: bool = False) -> list[Alarm]:
        """Return the alarms that this event had, if what they say has changed."""
        known = self._ledger.alarms_of(event)
        event = reduce(self._with_lost_cancellations, known, event)
        alarm = self._merge(known, now)
        solutions = self._assess(event, backfill, now, thoroughly=alarm is not None)
        if reviewing:
            solutions = [self._as_old_news(one, now) for one in solutions]
        calling = [one for one in solutions if one.calls_for_alarm]
        if alarm is None:
            if event.preferred.cancelled:
                self._quieting.release(event, now)
            elif calling and not self._quieting.suppresses(event, calling, backfill, now):
                self._announce(None, event, self._assess(event, backfill, now, thoroughly=True), calling, backfill, now)
        elif not reviewing and _is_withdrawn(alarm, event, solutions):
            if alarm.solution not in _records(event) and not alarm.withdrawn:  # It has left, and may still stand.
                own = Judged(event.preferred, self.rules.assess(event.preferred), "history")
                alarm = replace(alarm, **self._describe(event, own, [], alarm.skew_s))
            self._cancel(replace(alarm, event_key=event.key, records=_records(event)), event, now)
        elif causes := [one for one in calling if _is_more(one, alarm) or self._has_new_site(one, alarm)]:
            self._announce(alarm, event, solutions, causes, backfill, now)
        elif alarm.withdrawn:
            self._revise(replace(alarm, event_key=event.key, records=_records(event)), event, now)
        elif solutions:
            chosen = [one for one in solutions if event.pinned and one.report == event.preferred]
            lead = chosen[0] if chosen else leading(event, solutions)
            self._revise(replace(alarm, **self._describe(event, lead, solutions, alarm.skew_s)), event, now)
        return [one for one in known if one is not self._ledger.alarms[one.id]]

    def _with_lost_cancellations(self, event: Event, alarm: Alarm) -> Event:
        """Cancel the solutions that an earlier run knew to be cancelled, until the cancellations have come again."""
        if alarm.id not in self._ledger.unconfirmed:
            return event
        if {one.record for one in alarm.cancelled} <= {record_name(one) for one in event.solutions if one.cancelled}:
            self._ledger.unconfirmed.remove(alarm.id)
            return event
        solutions = (
            replace(report, cancelled=True) if any(one.covers(report) for one in alarm.cancelled) else report
            for report in event.solutions
        )
        return replace(event, solutions=tuple(solutions))

    def _assess(self, event: Event, backfill: bool, now: float, thoroughly: bool) -> list[Judged]:
        """Judge each standing solution, or only those that could raise an alarm. One that fails hides no other."""
        solutions: list[Judged] = []
        for report in event.standing:
            when = timeliness(report, event.first_received, backfill, now)
            try:
                solutions += filter(None, [judge(self.rules, event, report, when, thoroughly)])
            except Exception as error:
                report_unjudged(self._ledger, report.event_id, error, now)
        return solutions

    def _as_old_news(self, solution: Judged, now: float) -> Judged:
        """Keep a solution fresh only while its waves have yet to reach a site that it affects."""
        report, thresholds = solution.report, self.rules.thresholds
        s_times = (thresholds.s_times(report, np.flatnonzero(one.affected)) for one in solution.crossings)
        if solution.when != "fresh" or now - (report.origin_time or 0) < solution.found.strong_until_s:
            return solution
        return solution if any((times > now).any() for times in s_times) else replace(solution, when="late")

    def _has_new_site(self, solution: Judged, alarm: Alarm) -> bool:
        """Tell whether it takes a site over an own threshold for which the alarm has not yet asked for attention."""
        is_news = solution.when in ("fresh", "late")
        return is_news and with_marks(alarm.crossed, self.rules.thresholds, solution.crossings) != alarm.crossed

    def _merge(self, known: Sequence[Alarm], now: float) -> Alarm | None:
        """Return an event's one alarm. After a merge the most urgent takes in the others; a split brings one back."""
        if not (own := [alarm for alarm in known if alarm.records]):
            return self._bring_back(max(known, key=_rank)) if known else None
        best = max(own, key=_rank)
        for other in own:
            if other is not best:
                gone = replace(other, state="cleared", event_key=None, records=(), merged_into=best.id)
                self._ledger.enter(AlarmChange(now, gone, "merged", subject=best.id))
        return best

    def _bring_back(self, alarm: Alarm) -> Alarm:
        """Reopen a merged alarm. If the one that took it in has been cancelled, it counts as never having sounded."""
        holder = alarm
        while holder.merged_into in self._ledger.alarms:
            holder = self._ledger.alarms[holder.merged_into]
        alarm = replace(alarm, merged_into="", state=alarm.state if alarm.withdrawn else "active")
        if alarm.withdrawn or not holder.withdrawn:
            return alarm
        return replace(alarm, silent=True, acknowledged_by=None, acknowledged_time=None, revivals=alarm.revivals + 1)

    def _announce(
        self, old: Alarm | None, event: Event, solutions: list[Judged], causes: list[Judged], backfill: bool, now: float
    ) -> None:
        """Raise or escalate the alarm for the solutions in `causes`, and ask for it to be acknowledged."""
        calling = [one for one in solutions if one.calls_for_alarm]
        lead = leading(event, calling)
        assert lead.found.rule
        # Evidence comes long after its solution, which then says nothing of the sender's clock.
        is_new = not backfill and not all(one.by_evidence for one in causes)
        before = old.crossed if old and not old.withdrawn else b""
        crossings = [each for one in calling for each in one.crossings]
        crossed = with_marks(before, self.rules.thresholds, crossings)
        sounds = any(one.when == "fresh" for one in causes)
        is_ringing = bool(old and not (old.silent or old.withdrawn) and old.unacknowledged)
        alarm = Alarm(
            id=old.id if old else self._ledger.new_id(record_name(lead.report)),
            kind="event",
            priority=lead.found.rule.priority,
            impact=worst_impact(calling),
            rule=lead.found.rule.name,
            raised=old.raised if old else now,
            announced=now,
            silent=not (sounds or is_ringing),
            aftershocks=old.aftershocks if old else 0,
            anchor=Anchor.of(lead.report),
            revivals=old.revivals + old.withdrawn if old else 0,
            announced_for=(*(old.announced_for if old else ()), _cause(lead.report))[-CAUSES_KEPT:],
            crossed=crossed,
            **self._describe(event, lead, solutions, skew_s(lead.report, now) if is_new else None, before),
        )
        what: AlarmStepName = "raised"
        if old and not old.withdrawn:
            what = "escalated" if crossed != before or any(_has_risen(one, old) for one in causes) else "raised"
            if old.urgency > alarm.urgency:
                alarm = replace(alarm, priority=old.priority, rule=old.rule)
            new_site = first_new(self.rules.thresholds, crossings, before, alarm.sites) if crossed != before else ""
            alarm = replace(
                alarm,
                impact=max(alarm.impact, old.impact, key=IMPACT_CLASSES.index),
                new_site=new_site or (old.new_site if old.unacknowledged else ""),
            )
        self._ledger.enter(AlarmChange(now, alarm, what, sounds=sounds))
        if not sounds and not backfill and lead.report.warning and now - issued(lead.report) > WIDEST_ZONES_S:
            sender, age = lead.report.catalog, span(now - issued(lead.report))
            text = Phrase(
                "Warnings from {} are dated {} ago, and do not sound; a clock is wrong, or it is a replay", sender, age
            )
            raise_once(self._ledger, f"clock:{sender}", "high", text, now)

    def _cancel(self, alarm: Alarm, event: Event, now: float) -> None:
        """Cancel an alarm, which keeps its last values. That sounds only if the alarm is open and had sounded."""
        if alarm.withdrawn:
            if alarm != self._ledger.alarms[alarm.id]:
                self._ledger.enter(AlarmChange(now, alarm, "revised"))
            return
        cancelled = tuple(Revision.of(report) for report in event.solutions if report.cancelled)
        alarm = replace(alarm, withdrawn=True, cancelled=cancelled, text=Phrase("Cancelled: {}", alarm.text))
        if alarm.state == "active":
            silent = alarm.silent and alarm.unacknowledged and alarm.raised == alarm.announced
            alarm = replace(
                alarm, state="cancelled", announced=now, silent=silent, acknowledged_by=None, acknowledged_time=None
            )
        self._ledger.enter(AlarmChange(now, alarm, "cancelled", sounds=alarm.state == "cancelled" and not alarm.silent))

    def _revise(self, alarm: Alarm, event: Event, now: float) -> None:
        if alarm != (before := self._ledger.alarms[alarm.id]):
            self._ledger.enter(AlarmChange(now, replace(alarm, anchor=_anchor(before, event)), "revised"))

    def _keep(self, event: Event, judged: JudgedSites) -> None:
        if event.key not in self.judged_sites and len(self.judged_sites) >= _LEAST_KEPT:
            needed = {alarm.event_key for alarm in self._ledger.alarms.values() if alarm.state == "active"}
            self.judged_sites = {key: one for key, one in self.judged_sites.items() if key in needed}
        self.judged_sites[event.key] = judged

    def _describe(
        self, event: Event, lead: Judged, solutions: Sequence[Judged], skew: float | None, crossed: bytes | None = None
    ) -> dict[str, Any]:
        """Give what an alarm states. A located solution keeps its size and countdowns beside stronger observed shaking.

        An alarm that is being announced gives what it had `crossed` before, so that the new sites are listed first.
        """
        located = [one for one in solutions if not one.report.is_observed_shaking]
        action = lead.found.action
        lead, shaken = spoken(event, lead, solutions)
        observed = Phrase("{} by our own stations", shaken.found.shaking) if shaken and shaken.found.shaking else ""
        # Evidence cannot keep a site from sounding, but its figures are the ones that stay.
        most = 1 if crossed is None and EventEvidence.of(event) != NO_EVIDENCE else None
        readings = ([one.found.crossings, *one.also][:most] for one in sorted(solutions, key=lambda it: it is not lead))
        judged = JudgedSites(self.rules.thresholds, [one for each in readings for one in each if one])
        found = listing(*judged, crossed)
        self._keep(event, judged)
        report = lead.report
        source = ("longitude", "latitude", "magnitude")
        return {
            "event_key": event.key,
            "records": _records(event),
            "solution": record_name(report),
            "borrowed": lead.borrowed,
            "by_agency": by_agency(event, lead, solutions),
            "text": clauses(lead.found.text, observed, found.words, dissent(event, lead, located), remark(skew)),
            "gist": lead.found.gist,
            "skew_s": skew,
            "origin_time": report.origin_time,
            "sites": found.sites,
            "more_sites": found.more,
            "action": next((site.action for site in found.sites if site.action), action),
            **{name: None if report.assumed_hypocentre else getattr(report, name) for name in source},
        }


def _records(event: Event) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(record_name, event.solutions)))


def _cause(report: Report) -> Revision:
    """Name a report for a step's id. One from our own stations has no serial or time, for each watch gives its own."""
    return Revision(record_name(report), None, None) if is_ours(report) else Revision.of(report)


def _anchor(alarm: Alarm, event: Event) -> Anchor | None:
    """Move the alarm's anchor to the latest values of its record."""
    own = _named(event, alarm.anchor.record if alarm.anchor else "")
    return next((Anchor.of(report) for report in own if report.origin_time is not None), alarm.anchor)


def _named(event: Event, *records: str) -> list[Report]:
    return [report for report in event.solutions if record_name(report) in records]


def _is_withdrawn(alarm: Alarm, event: Event, solutions: Sequence[Judged]) -> bool:
    """Tell whether what the alarm rested on is cancelled, with no other solution to bear it out."""
    if len(solutions) < len(event.standing) or any(one.found.rule for one in solutions):
        return False
    grounds = _named(event, alarm.solution, alarm.anchor.record if alarm.anchor else "")
    return not solutions or any(report.cancelled for report in grounds)


def _is_more(solution: Judged, alarm: Alarm) -> bool:
    """Tell whether it is worse than before, or stands after a cancellation, or is fresh and has yet to sound."""
    unsounded = alarm.silent and alarm.unacknowledged and solution.when == "fresh"
    return _has_risen(solution, alarm) or alarm.withdrawn or unsounded


def _has_risen(solution: Judged, alarm: Alarm) -> bool:
    return solution.urgency > alarm.urgency or IMPACT_CLASSES.index(solution.found.impact) > alarm.severity


def _rank(alarm: Alarm) -> tuple[float, ...]:
    levels = alarm.urgency, alarm.severity
    return alarm.state == "active", *levels, not alarm.unacknowledged, not alarm.silent, -alarm.raised
