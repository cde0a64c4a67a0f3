"""Whether a report calls for an alarm, and how urgent a one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from importlib import import_module
from typing import NamedTuple

import numpy as np

from feeds.report import Intensity, Report
from feeds.report import Scale as ScaleKey
from monitor.alarms.conditions import Conditions, lower_bound
from monitor.alarms.records import IMPACT_CLASSES, PRIORITIES, Gist, ImpactClass
from monitor.alarms.thresholds import Crossings, Thresholds
from monitor.alarms.timeliness import issued
from monitor.alarms.wording import tidy
from monitor.arrays import Floats
from monitor.config import Config
from monitor.config.alarms import RuleSection
from monitor.config.sites import Site
from monitor.language import Phrase, translate
from monitor.language import translatable as T
from monitor.seismology.scales import SCALES
from monitor.shaking.evidence import NO_EVIDENCE, EventEvidence
from monitor.shaking.forecast import forecast
from monitor.shaking.lifetime import UNPLACED_S
from monitor.shaking.places import Places, place_name
from monitor.shaking.reach import reach_km
from monitor.shaking.site_conditions import site_conditions
from monitor.shaking.wavefront import arrival_s
from monitor.store.event import Event

BY_INTENSITY = (
    RuleSection(name="damaging shaking", priority="critical", mmi="VI", china="VI", shindo="5-"),
    RuleSection(name="moderate shaking", priority="high", mmi="V", china="V", shindo="4"),
    RuleSection(name="light shaking", priority="low", mmi="IV", china="IV", shindo="3"),
)
WITHOUT_ESTIMATES = (
    RuleSection(name="large earthquake nearby", priority="critical", magnitude=6.5, within_km=150),
    RuleSection(name="strong earthquake nearby", priority="high", magnitude=5.5, within_km=100),
    RuleSection(name="earthquake nearby", priority="low", magnitude=4.5, within_km=50),
)
WITHOUT_SITES = (RuleSection(name="major earthquake", priority="low", magnitude=7),)
SEVERE: dict[ScaleKey, str] = {"mmi": "VIII", "china": "VIII", "shindo": "6-"}
STRONG: dict[ScaleKey, str] = {"mmi": "V", "china": "V", "shindo": "4"}
"""Shaking of this class or more is never kept quiet while it is still to come."""
_EDGES = {key: (scale.felt.lower, scale.damage.lower, lower_bound(key, SEVERE[key])) for key, scale in SCALES.items()}
_STRONG_FROM = {key: lower_bound(key, label) for key, label in STRONG.items()}


class _Shaken(NamedTuple):
    intensity: Intensity
    pattern: str
    """It says how the intensity is known, given the class and the place."""
    strong_until_s: float
    at_sites: Floats | None = None
    """These are the intensities at all the operator's sites."""
    place: str = ""

    @property
    def severity(self) -> float:
        return float(SCALES[self.intensity.scale].severity(self.intensity.value))


@dataclass(frozen=True, slots=True)
class Assessment:
    """An Assessment is what the rules make of one report."""

    rule: RuleSection | None
    """This is the first of the most urgent rules that hold."""
    impact: ImpactClass
    text: str
    summary: str
    """It gives only the size and the shaking."""
    shaking_class: str
    shaking: str
    """This is the class, and where it is."""
    severity: float
    strong_until_s: float
    """The last place gets strong shaking this long after the origin. It is minus infinity if none does."""
    action: str = ""
    """This is the action of the most urgent general rule that holds and has one."""
    crossings: Crossings | None = field(default=None, compare=False)
    """It is None if no site is affected."""
    gist: Gist | None = field(default=None, compare=False)


def standing_rules(config: Config, sites: Sequence[Site]) -> tuple[RuleSection, ...]:
    """List the configured rules, or else the built-in ones."""
    built_in = BY_INTENSITY + (() if config.shaking.estimates else WITHOUT_ESTIMATES) + (() if sites else WITHOUT_SITES)
    return config.alarms.rule or built_in


class Rules:
    """Judges reports by the configured rules, or else by the built-in ones."""

    def __init__(self, config: Config, sites: Sequence[Site]) -> None:
        self._settings, self._places = config.shaking, Places(sites)
        self._ground = site_conditions(config)
        self._softest = self._ground.softest(sites, by_slope=False), self._ground.softest(sites, by_slope=True)
        self.standing = standing_rules(config, sites)
        self.thresholds = Thresholds(self.standing, sites, config.shaking)
        self._most_kept = 256 if len(sites) <= 1000 else 32
        self._known_shaking = lru_cache(32)(lambda report, evidence: self._shaking(report, evidence))
        self.set_extra(())

    def set_extra(self, extra: tuple[RuleSection, ...]) -> None:
        self.extra = extra
        general = (rule for rule in self.standing + extra if not rule.names_sites)
        self._rules = [Conditions(rule) for rule in sorted(general, key=_urgency, reverse=True)]
        self.assess = lru_cache(self._most_kept)(self._assess)
        self._by_magnitude = [rule for rule in self._rules if not rule.levels]
        self._lowest = tuple(
            (key, min([self.thresholds.lowest[key], *(rule.levels[key] for rule in self._rules if rule.levels)]))
            for key in SCALES
        )

    def warm_up(self) -> None:
        """Load the tables and libraries that judging needs, so that the first warning does not wait for them."""
        report = Report(catalog="", event_id="", origin_time=0, longitude=0, latitude=0, magnitude=7)
        self._ground.warm_up(self._places.sites)
        translate(self._assess(report).text, "zh")
        arrival_s(report, "S", 0.0)
        import_module("scipy.spatial")  # Observations need it.
        _ = self.thresholds.all_marks, self.thresholds.kinds

    def might_hold(self, report: Report) -> bool:
        """Tell quickly whether a rule could hold. It is never false where one does."""
        if report.max_intensity or any(self._admits(rule, report) for rule in self._by_magnitude):
            return True
        if any(self.thresholds.possible(report, None)):
            return True
        assert report.longitude is not None and report.latitude is not None
        reach = reach_km(report, self._settings, self._lowest, self._softest)
        return reach > 0 and self._places.nearest_km(report.longitude, report.latitude) < reach

    def prepare(self, event: Event) -> None:
        """Do the slow part of judging an event by its evidence. This may run on another thread."""
        for report in event.standing:
            self._known_shaking(report, EventEvidence.of(event))

    def _admits(self, rule: Conditions, report: Report) -> bool:
        """Tell whether the report meets all of a general rule but its intensity."""
        assert report.longitude is not None and report.latitude is not None
        within_km = rule.section.within_km
        return rule.admits(report) and (
            within_km is None or self._places.nearest_km(report.longitude, report.latitude) <= within_km
        )

    def _at_sites(self, report: Report, shaken: _Shaken | None) -> tuple[Crossings | None, list[RuleSection]]:
        """Judge each site, and list the rules of the own thresholds that hold. The sender's maximum names no site."""
        if not self._places.sites:
            return None, []
        if shaken and shaken.at_sites is not None:
            found = self.thresholds.cross(report, shaken.intensity.scale, shaken.at_sites)
            rules = list(found.rules)
        else:
            found = self.thresholds.cross(report, None, np.full(len(self._places.sites), np.nan))
            rules = list(self.thresholds.possible(report, shaken.intensity if shaken else None))
        return found if found.affected.any() else None, rules

    def _assess(self, report: Report, evidence: EventEvidence = NO_EVIDENCE) -> Assessment:
        shaken = self._known_shaking(report, evidence)
        most = shaken.intensity if shaken else None
        held = [rule.section for rule in self._rules if rule.is_reached(most) and self._admits(rule, report)]
        crossings, own = self._at_sites(report, shaken)
        passed = sum(shaken.intensity.value >= edge for edge in _EDGES[shaken.intensity.scale]) if shaken else 0
        step = SCALES[shaken.intensity.scale].classify(shaken.intensity.value) if shaken else None
        shaking_class = (
            Phrase("{} {}", Phrase(SCALES[shaken.intensity.scale].name), step.label) if shaken and step else ""
        )
        size = "" if report.magnitude is None or report.assumed_hypocentre else f"M{report.magnitude:.1f}"
        shaking = Phrase(shaken.pattern, shaking_class, shaken.place) if shaken and step else ""
        size = Phrase("at least {}", size) if report.is_lower_bound else size
        place = (
            report.place[:120]
            if report.place or report.is_observed_shaking or report.assumed_hypocentre
            else place_name(report)
        )
        source = _source(report, size, place)
        summary = Phrase("{} and {}", size, shaking_class) if size and shaking_class else size or shaking_class
        return Assessment(
            rule=max([*own, *held], key=_urgency, default=None),
            impact=IMPACT_CLASSES[passed],
            text=tidy(Phrase("{}: {}", source, shaking) if shaking else source),
            shaking=tidy(shaking),
            summary=summary or Phrase("nothing of its size"),
            shaking_class=shaking_class,
            severity=shaken.severity if shaken else -math.inf,
            strong_until_s=shaken.strong_until_s if shaken else -math.inf,
            action=next((rule.action for rule in held if rule.action), ""),
            crossings=crossings,
            gist=Gist(place, shaken.intensity.scale, step.label, shaken.place) if shaken and step else Gist(place),
        )

    def _shaking(self, report: Report, evidence: EventEvidence) -> _Shaken | None:
        """Find the strongest shaking at any place. The sender's maximum counts unless we have figures for sites."""
        found, observed = [], report.is_observed_shaking
        # Observed shaking spreads for as long as it is revised.
        unplaced_s = UNPLACED_S + (issued(report) - (report.origin_time or 0) if observed else 0)
        expected = forecast(report, self._settings, evidence, self._ground)
        if expected and (most := self._places.strongest(expected, _STRONG_FROM[expected.scale.key])):
            forecast_at = T("{} estimated at {}") if expected.estimate else T("{} reported at {}")
            pattern = T("{} observed near {}") if observed else forecast_at
            until_s = -math.inf
            if most.strong_km is not None:
                until_s = unplaced_s if observed else arrival_s(report, "S", most.strong_km)
            intensity = Intensity(expected.scale.key, most.intensity)
            found.append(_Shaken(intensity, pattern, until_s, most.intensities, most.place))
        if (own := report.max_intensity) and not (expected and self._places.sites):
            until_s = unplaced_s if report.warning and own.value >= _STRONG_FROM[own.scale] else -math.inf
            found.append(_Shaken(own, T("{} observed") if observed else T("{} at most, says the sender"), until_s))
        return max(found, key=lambda shaken: shaken.severity, default=None)


def _urgency(rule: RuleSection) -> int:
    return PRIORITIES.index(rule.priority)


def _source(report: Report, size: str, place: str) -> str:
    if report.is_observed_shaking:
        text = Phrase("Shaking, {}", place)
    elif report.assumed_hypocentre:
        text = Phrase("Assumed hypocentre, {}", place) if place else Phrase("Assumed hypocentre")
    else:
        text = Phrase("{} {}", size, place) if size else Phrase("Unknown magnitude, {}", place)
    return Phrase("{} ({})", text, report.agency[:40]) if report.agency else text
