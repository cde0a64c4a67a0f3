"""The alarm of an official tsunami warning. No rule, shelf or mainshock has a say in it.

A warning alarms if its areas touch the room's sites or region, or if that cannot be told. Its level is the highest
among those areas. It sounds again when a site, a region or an unplaced area comes under a higher level than it was.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from feeds.tsunami import LEVELS, TsunamiArea, highest
from monitor.alarms.affected import MOST_BYTES, MOST_LISTED, listed_size
from monitor.alarms.ledger import Ledger
from monitor.alarms.records import PRIORITIES, AffectedSite, Alarm, AlarmChange, AlarmStepName, Reach, TsunamiFacts
from monitor.alarms.rules import Rules
from monitor.alarms.tsunami_words import alarm_text, area_words, instruction
from monitor.arrays import Array
from monitor.config.alarms import Priority, RuleSection, unwrapped
from monitor.config.sites import Site
from monitor.gis import tsunami_areas
from monitor.store.tsunami_warnings import TsunamiChange, TsunamiWarning

_MOST_AREAS = 20
_MIXER = np.uint32(0x9E3779B1)


class _Concern(NamedTuple):
    """This is how a warning bears on the room."""

    areas: list[TsunamiArea]
    reach: Reach
    site_ranks: Array
    """Each site has the place of its level in LEVELS, which is 0 if no area touches it."""
    names: Array
    """These are checksums of the sites, regions and unplaced areas that are under a level."""
    ranks: Array


class TsunamiAlarms:
    """Keeps one alarm for each tsunami warning that concerns the room."""

    def __init__(self, ledger: Ledger, rules: Rules) -> None:
        self._ledger, self.rules = ledger, rules
        tsunami_areas.forecast_regions()
        self._warnings: dict[int, TsunamiWarning] = {}

    def update(self, change: TsunamiChange, now: float) -> None:
        self._warnings = {key: one for key, one in self._warnings.items() if key != change.key and one.until > now}
        if change.warning:
            self._warnings[change.key] = change.warning
            self._judge(change.warning, now)

    def review(self, now: float) -> None:
        """Judge the warnings in force again, after the sites or the region have changed."""
        for warning in self._warnings.values():
            self._judge(warning, now)

    def _judge(self, warning: TsunamiWarning, now: float) -> None:
        own = (one for one in self._ledger.alarms.values() if one.tsunami and {*one.records} & {*warning.records})
        alarms = sorted(own, key=lambda one: (one.state == "cleared", one.withdrawn, one.raised))
        before = next(iter(alarms), None)
        if before and before.id in self._ledger.unconfirmed:
            if _is_outdated(warning, before):
                return
            self._ledger.unconfirmed.remove(before.id)
        for other in (one for one in alarms[1:] if one.state != "cleared"):
            merged = replace(other, state="cleared", merged_into=alarms[0].id)
            self._ledger.enter(AlarmChange(now, merged, "merged", subject=merged.merged_into))
        state = warning.state(now)
        if state == "in force" and (concern := self._concern(warning)).areas:
            self._announce(warning, concern, before, now)
        elif before and before.tsunami and before.state == "active" and state != "expired":
            facts = before.tsunami._replace(state="cancelled" if warning.cancelled else "lifted", issued=warning.issued)
            ended = replace(before, state="cancelled", withdrawn=True, tsunami=facts, action="", announced=now)
            ended = replace(ended, text=alarm_text(ended), acknowledged_by=None, acknowledged_time=None)
            self._ledger.enter(AlarmChange(now, replace(ended, records=warning.records), "cancelled", sounds=True))

    def _announce(self, warning: TsunamiWarning, concern: _Concern, before: Alarm | None, now: float) -> None:
        level = highest(area.level for area in concern.areas)
        told = before.tsunami if before and before.state == "active" else None
        goes_on = bool(told and told.state == "in force")
        is_new = _newly(concern, before.crossed if before and goes_on else b"")
        sounds = bool(is_new.any())
        facts = TsunamiFacts(
            level=level,
            state="in force",
            reach=concern.reach,
            agency=warning.agency,
            areas=tuple(filter(None, dict.fromkeys(map(area_words, concern.areas))))[:_MOST_AREAS],
            issued=warning.issued,
            until=warning.until,
            since=told.since if told and not sounds else warning.issued,
            unplaced=not all(map(tsunami_areas.is_placed, concern.areas)),
        )
        sites = _listed(self.rules.thresholds.sites, concern.site_ranks, is_new)
        priority: Priority = "high" if level in ("watch", "advisory") else "critical"
        if before and told:
            alarm = replace(before, priority=max(priority, before.priority, key=PRIORITIES.index))
        else:
            name = before.id if before else f"tsunami:{warning.records[0]}"
            alarm = Alarm(
                id=name, kind="tsunami", priority=priority, rule="tsunami", text="", raised=now, announced=now
            )
            alarm = replace(alarm, revivals=before.revivals + 1 if before else 0)
        alarm = replace(
            alarm,
            tsunami=facts,
            records=warning.records,
            action=instruction(warning, level),
            sites=sites,
            more_sites=int(np.count_nonzero(concern.site_ranks)) - len(sites),
            crossed=np.unique(_marks(concern.names, concern.ranks)).astype("<u4").tobytes(),
        )
        alarm = replace(alarm, text=alarm_text(alarm))
        if sounds:
            alarm = replace(alarm, announced=now, acknowledged_by=None, acknowledged_time=None)
        what: AlarmStepName = "revised" if not sounds else "escalated" if told else "raised"
        if sounds or alarm != before:
            self._ledger.enter(AlarmChange(now, alarm, what, sounds=sounds))

    def _concern(self, warning: TsunamiWarning) -> _Concern:
        sites = self.rules.thresholds.sites
        regions = list(_regions((*self.rules.standing, *self.rules.extra)))
        longitudes, latitudes = np.array([(site.longitude, site.latitude) for site in sites]).reshape(-1, 2).T
        site_ranks = np.zeros(len(sites), np.uint32)
        others: dict[str, int] = {}
        reaches: dict[TsunamiArea, Reach] = {}
        for area in (one for one in warning.areas if one.level != "information"):
            rank = LEVELS.index(area.level)
            inside = tsunami_areas.touched(area, longitudes, latitudes)
            site_ranks[inside] = np.maximum(site_ranks[inside], rank)
            met = [f"region {name}" for name, region in regions if tsunami_areas.meets(area, region)]
            untold = not (tsunami_areas.is_placed(area) and (sites or regions))
            for name in met + [f"area {name}" for name in area.codes or [area.name]] * untold:
                others[name] = max(rank, others.get(name, 0))
            if inside.any() or met or untold:
                reaches[area] = "sites" if inside.any() else "region" if met else "unknown"
        # Of the areas at the highest level, one that is known to touch says the most.
        areas = sorted(
            reaches, key=lambda one: (-LEVELS.index(one.level), ("sites", "region", "unknown").index(reaches[one]))
        )
        places = np.flatnonzero(site_ranks)
        names = [*(f"site {sites[at].name}" for at in places.tolist()), *others]
        return _Concern(
            areas,
            reaches[areas[0]] if areas else "unknown",
            site_ranks,
            np.array([zlib.crc32(name.encode(errors="replace")) for name in names], np.uint32),
            np.array([*site_ranks[places], *others.values()], np.uint32),
        )


def _is_outdated(warning: TsunamiWarning, alarm: Alarm) -> bool:
    """Tell whether a warning lacks the message that ended its alarm."""
    return bool(alarm.tsunami and warning.issued < alarm.tsunami.issued)


def _regions(rules: Sequence[RuleSection]) -> Iterator[tuple[str, shapely.Geometry]]:
    """Yield the room's regions, which are the bounds and polygons of its rules."""
    for rule in rules:
        if rule.polygon:
            yield rule.name, shapely.Polygon(unwrapped(rule.polygon))
        elif rule.bounds:
            west, south, east, north = rule.bounds
            yield rule.name, shapely.box(west, south, east + 360 * (east < west), north)


def _marks(names: Array, ranks: Array | int) -> Array:
    return names + np.asarray(ranks, np.uint32).reshape(-1) * _MIXER


def _newly(concern: _Concern, crossed: bytes) -> Array:
    """Tell which of a concern's names were under no level as high as theirs is now."""
    marks, known = np.frombuffer(crossed, "<u4", len(crossed) // 4), np.zeros(len(concern.names), bool)
    for rank in range(len(LEVELS)) if crossed else ():
        known |= (concern.ranks <= rank) & np.isin(_marks(concern.names, rank), marks)
    return ~known


def _listed(sites: Sequence[Site], ranks: Array, is_new: Array) -> tuple[AffectedSite, ...]:
    """List the touched sites by level, and within a level the newly touched first."""
    places = np.flatnonzero(ranks)
    order = np.lexsort((~is_new[: len(places)], -ranks[places].astype(int)))[:MOST_LISTED]
    chosen = [sites[at] for at in places[order].tolist()]
    count = max(1, int((np.cumsum([listed_size(site, "") for site in chosen]) <= MOST_BYTES).sum()))
    return tuple(AffectedSite(site.name, site.type, None, None, None, None, "") for site in chosen[:count])
