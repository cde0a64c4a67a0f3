"""Whether a report calls for an alarm, and how urgent a one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from feeds.report import Intensity, Report
from feeds.report import Scale as ScaleKey
from feeds.transports.failure import plain
from monitor.alarms.places import Places
from monitor.alarms.reach import reach_km
from monitor.alarms.records import IMPACT_CLASSES, PRIORITIES, ImpactClass
from monitor.config import Config
from monitor.config.alarms import RuleSection, unwrapped
from monitor.config.sites import Site
from monitor.seismology.forecast import forecast
from monitor.seismology.scales import SCALES
from monitor.store.selection import Box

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
_TURNS = np.array([-360, 0, 360])


def _lower(scale: ScaleKey, label: str) -> float:
    return next(step.lower for step in SCALES[scale].classes if label in (step.label, step.label.replace("X+", "X")))


_EDGES = {key: (scale.felt.lower, scale.damage.lower, _lower(key, SEVERE[key])) for key, scale in SCALES.items()}


class Shaken(NamedTuple):
    intensity: Intensity
    words: str

    @property
    def severity(self) -> float:
        return float(SCALES[self.intensity.scale].severity(self.intensity.value))


@dataclass(frozen=True, slots=True)
class Assessment:
    rule: RuleSection | None
    """The first of the most urgent that hold."""
    impact: ImpactClass
    text: str


class _Rule:
    def __init__(self, section: RuleSection) -> None:
        self.section = section
        self._box = Box(*section.bounds) if section.bounds else None
        self._area = shapely.Polygon(unwrapped(section.polygon)) if section.polygon else None
        self.levels = {key: _lower(key, label) for key in SCALES if (label := getattr(section, key))}
        if self.levels:
            # A report on a scale that the rule does not name must still be heard.
            severity = min(float(SCALES[key].severity(level)) for key, level in self.levels.items())
            for key, (felt, damage, _) in _EDGES.items():
                self.levels.setdefault(key, felt + severity * (damage - felt))

    def admits(self, report: Report, places: Places) -> bool:
        """All but the intensity."""
        rule, longitude, latitude = self.section, report.longitude, report.latitude
        assert longitude is not None and latitude is not None
        magnitude = -math.inf if report.magnitude is None or report.assumed_hypocentre else report.magnitude
        return (
            (rule.magnitude is None or magnitude >= rule.magnitude)
            and (not self._box or self._box.contains(longitude, latitude))
            and (not self._area or any(shapely.intersects_xy(self._area, longitude + _TURNS, latitude)))
            and (rule.within_km is None or places.nearest_km(longitude, latitude) <= rule.within_km)
        )

    def is_reached(self, shaken: Shaken | None) -> bool:
        return not self.levels or bool(shaken and shaken.intensity.value >= self.levels[shaken.intensity.scale])


class Rules:
    def __init__(self, config: Config, sites: Sequence[Site]) -> None:
        self._settings, self._places = config.shaking, Places(sites)
        self._standing = config.alarms.rule or (
            BY_INTENSITY + (() if config.shaking.estimates else WITHOUT_ESTIMATES) + (() if sites else WITHOUT_SITES)
        )
        self.set_extra(())

    def set_extra(self, extra: tuple[RuleSection, ...]) -> None:
        sections = self._standing + extra
        self._rules = [_Rule(rule) for rule in sorted(sections, key=lambda rule: -PRIORITIES.index(rule.priority))]
        self._by_magnitude = [rule for rule in self._rules if not rule.levels]
        self._lowest = tuple(
            (key, min((rule.levels[key] for rule in self._rules if rule.levels), default=math.inf)) for key in SCALES
        )

    def might_hold(self, report: Report) -> bool:
        """Quick, and never false where a rule holds."""
        if report.max_intensity or any(rule.admits(report, self._places) for rule in self._by_magnitude):
            return True
        assert report.longitude is not None and report.latitude is not None
        reach = reach_km(report, self._settings, self._lowest)
        return reach > 0 and self._places.nearest_km(report.longitude, report.latitude) < reach

    def assess(self, report: Report) -> Assessment:
        shaken = self._shaking(report)
        held = (rule.section for rule in self._rules if rule.is_reached(shaken) and rule.admits(report, self._places))
        passed = sum(shaken.intensity.value >= edge for edge in _EDGES[shaken.intensity.scale]) if shaken else 0
        return Assessment(next(held, None), IMPACT_CLASSES[passed], _text(report, shaken))

    def _shaking(self, report: Report) -> Shaken | None:
        """The strongest at any place. The sender's maximum counts too, unless we can tell what it means for sites."""
        found = []
        expected = forecast(report, self._settings)
        if expected and (most := self._places.strongest(expected)):
            words = f"{'estimated' if expected.estimate else 'reported'} at {most.place}"
            found.append(Shaken(Intensity(expected.scale.key, most.intensity), words))
        if report.max_intensity and not (expected and self._places.sites):
            found.append(Shaken(report.max_intensity, "at most, says the sender"))
        return max(found, key=lambda shaken: shaken.severity, default=None)


def _text(report: Report, shaken: Shaken | None) -> str:
    if report.assumed_hypocentre:
        text = f"Assumed hypocentre, {report.place}".removesuffix(", ")
    else:
        size = "Unknown magnitude," if report.magnitude is None else f"M{report.magnitude:.1f}"
        text = f"{size} {report.place[:120] or f'at latitude {report.latitude:.2f}, longitude {report.longitude:.2f}'}"
    if report.agency:
        text += f" ({report.agency[:40]})"
    if shaken and (step := (scale := SCALES[shaken.intensity.scale]).classify(shaken.intensity.value)):
        text += f": {scale.name} {step.label} {shaken.words}"
    return plain(text)
