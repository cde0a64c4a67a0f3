"""What all the standing solutions of an event call for together. The worst of them decides."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from feeds.report import Report
from monitor.alarms.records import IMPACT_CLASSES, MILD, PRIORITIES, Alarm, Anchor, ImpactClass, record_name
from monitor.alarms.rules import Assessment, Rules
from monitor.alarms.thresholds import Crossings
from monitor.alarms.timeliness import Timeliness
from monitor.alarms.wording import enumeration, tidy
from monitor.language import Phrase
from monitor.shaking.evidence import AGREEMENT, NO_EVIDENCE, EventEvidence, completed
from monitor.store.event import Event

logger = logging.getLogger(__name__)

DISAGREEMENT = Phrase("agencies disagree")
UNEXPLAINED = 1.0
"""A forecast this far below the observed severity, which is three classes of MMI, does not account for it."""


@dataclass(frozen=True, slots=True)
class Judged:
    """This is one solution, with what the rules make of it."""

    report: Report
    found: Assessment
    when: Timeliness
    borrowed: bool = False
    """It was judged by another solution's contours or rupture."""
    by_evidence: bool = False
    """Its event's evidence calls for a higher priority than it does by itself."""
    also: tuple[Crossings, ...] = ()
    """These are the sites by its other readings: without what it borrowed, or without the evidence."""

    @property
    def crossings(self) -> list[Crossings]:
        """List all that it means for the sites. Like a rule, a threshold that any reading of it passes will sound."""
        return [one for one in (self.found.crossings, *self.also) if one]

    @property
    def passes_own(self) -> bool:
        """Tell whether it takes some site over a threshold of that site's own."""
        return any(one.own for one in self.crossings)

    @property
    def urgency(self) -> int:
        """Give the place of its priority among PRIORITIES, or -1 if no rule holds."""
        return PRIORITIES.index(self.found.rule.priority) if self.found.rule else -1

    @property
    def calls_for_alarm(self) -> bool:
        rule = self.found.rule
        return bool(rule and (self.when in ("fresh", "late") or (self.when == "old" and rule.priority == "critical")))


def judge(rules: Rules, event: Event, report: Report, when: Timeliness, thoroughly: bool) -> Judged | None:
    """Judge a solution with what the others lend it, unless by itself it is more urgent, or alone is felt or damaging.

    Unless it is judged `thoroughly`, one that cannot raise an alarm gives None.
    """
    own = completed(event, report, borrow=False)
    lent = completed(event, report) if len(event.solutions) > 1 or event.former_warnings else own
    evidence = EventEvidence.of(event)
    thoroughly = thoroughly or (when != "history" and evidence != NO_EVIDENCE)
    found = [
        Judged(report, rules.assess(one), when, borrowed=one is not own)
        for one in ([own] if lent is own or lent == own else [lent, own])
        if thoroughly or (when != "history" and rules.might_hold(one))
    ]
    alone = max(found, key=_gravity) if found else None
    if alone and len(found) > 1:
        alone = replace(alone, also=tuple(own for one in found if one is not alone for own in one.crossings))
    if alone is None or evidence == NO_EVIDENCE:
        return alone
    try:
        return _with_evidence(alone, rules.assess(lent if alone.borrowed else own, evidence))
    except Exception as error:  # The report alone still calls for what it does.
        logger.error("%s is judged without its evidence, which cannot be used: %r", report.event_id, error)
        return alone


def _with_evidence(alone: Judged, shown: Assessment) -> Judged:
    """State the figures that the evidence gives. It never keeps an alarm quiet, and sounds one only for a higher rule.

    The shaking is over by then, so a worse class within the same priority needs no second tone.
    """
    worse = replace(alone, found=shown).urgency > alone.urgency
    impact = max(alone.found.impact, shown.impact, key=IMPACT_CLASSES.index) if worse else alone.found.impact
    until_s = max(alone.found.strong_until_s, shown.strong_until_s)
    found = replace(shown, rule=(shown if worse else alone.found).rule, impact=impact, strong_until_s=until_s)
    return replace(alone, found=found, by_evidence=worse, also=tuple(alone.crossings))


def _gravity(one: Judged) -> tuple[int, bool, bool]:
    return one.urgency, one.found.impact != "none", one.found.impact not in MILD


def worst_impact(solutions: Sequence[Judged]) -> ImpactClass:
    return max((one.found.impact for one in solutions), key=IMPACT_CLASSES.index)


def leading(event: Event, solutions: Sequence[Judged]) -> Judged:
    """Choose the solution that an alarm states: the worst, or the preferred one if that says much the same."""
    worst = max(solutions, key=lambda one: (one.urgency, one.found.severity, one.report.magnitude or 0))
    for one in solutions:
        alike = (one.urgency, one.found.shaking_class) == (worst.urgency, worst.found.shaking_class)
        if one.report == event.preferred and alike and (one.report.magnitude or 0) >= _magnitude(worst) - AGREEMENT:
            return one
    return worst


def spoken(event: Event, lead: Judged, solutions: Sequence[Judged]) -> tuple[Judged, Judged | None]:
    """Choose the solution that speaks for a leading one of our own, and the observed shaking to be added to it.

    Our detection gives way to a reviewed solution, and observed shaking to a located one that comes near it.
    """
    pinned = event.pinned and lead.report == event.preferred
    if not (pinned and lead.report.is_own) and any(one.report.reviewed and not one.report.is_own for one in solutions):
        solutions = [one for one in solutions if not one.report.is_own]
        lead = leading(event, solutions) if lead.report.is_own else lead
    located = [one for one in solutions if not one.report.is_observed_shaking]
    if lead.report.is_observed_shaking and located:
        source = leading(event, located)
        if not source.found.shaking_class or lead.found.severity - source.found.severity < UNEXPLAINED:
            return source, lead
    return lead, None


def by_agency(event: Event, lead: Judged, solutions: Sequence[Judged]) -> Anchor | None:
    """Give the agencies' leading solution where one of our own leads, since only theirs can make a mainshock."""
    if not is_ours(lead.report):
        return None
    theirs = [one for one in solutions if not (is_ours(one.report) or one.report.assumed_hypocentre)]
    return Anchor.of(leading(event, theirs).report) if theirs else Anchor("", None, None, None, None)


def stated(event: Event, alarm: Alarm | None) -> Report:
    """Return the solution that an event's alarm states, or else the preferred one, as its shaking was worked out."""
    named = (one for one in event.solutions if alarm and record_name(one) == alarm.solution)
    report = next((one for one in named if one.origin_time is not None), event.preferred)
    return completed(event, report, borrow=alarm is None or alarm.borrowed)


def dissent(event: Event, lead: Judged, solutions: Sequence[Judged]) -> str:
    """Say who has cancelled, and who gives another size or would raise another priority."""
    others = [
        one
        for one in solutions
        if one.urgency != lead.urgency
        or (_magnitude(one) and _magnitude(lead) and round(abs(_magnitude(one) - _magnitude(lead)), 2) > AGREEMENT)
    ]
    said = [
        Phrase("{} says {}", _sender(one.report), one.found.summary) for one in others if not _is_borne_out(one, lead)
    ]
    gone = (one for one in event.solutions if one.cancelled and one.catalog != lead.report.catalog)
    said += [Phrase("{} has cancelled", _sender(one)) for one in gone]
    return Phrase("{}: {}", DISAGREEMENT, tidy(enumeration(list(dict.fromkeys(said))[:3]))) if said else ""


def _is_borne_out(one: Judged, lead: Judged) -> bool:
    """Tell whether a solution is only a lower bound, which the leading one meets."""
    return one.report.is_lower_bound and _magnitude(one) <= _magnitude(lead) and one.urgency <= lead.urgency


def is_ours(report: Report) -> bool:
    """Tell whether a report comes from our own stations, as either a detection or observed shaking."""
    return report.is_own or report.is_observed_shaking


def _magnitude(solution: Judged) -> float:
    return 0 if solution.report.assumed_hypocentre else solution.report.magnitude or 0


def _sender(report: Report) -> str:
    return (report.agency or report.catalog)[:40]
