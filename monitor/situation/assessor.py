"""Turns a timeline and a moment into a situation: which events matter, what they do, and in what order."""

import functools
import logging
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np

from feeds.report import Report
from monitor.alarms.records import Alarm, is_grave
from monitor.alarms.rules import standing_rules
from monitor.alarms.thresholds import Crossings, Thresholds
from monitor.alarms.verdict import stated
from monitor.arrays import Array
from monitor.background import BackgroundTask
from monitor.config import Config
from monitor.config.sites import Site
from monitor.drill.stations import simulated_summary
from monitor.gis.structures import Structures
from monitor.seismology.catalog import DAY_S
from monitor.shaking.consequences import Consequences, open_own_data
from monitor.shaking.evidence import NO_EVIDENCE, EventEvidence, completed
from monitor.shaking.impact import Impact, SiteShaking, impact
from monitor.shaking.lifetime import BRIEF, DAMAGE_S, INCIDENT_S, TRAVEL_S, lifetime_s
from monitor.shaking.places import nearby_sites
from monitor.shaking.site_conditions import site_conditions
from monitor.situation import ranking
from monitor.situation.history import History
from monitor.situation.incident import FORESHOCK_S, Incident
from monitor.situation.mapping import Mapper, Progress
from monitor.situation.snapshot import AssessedEvent, Situation
from monitor.situation.timeline import Timeline
from monitor.situation.tsunamis import AssessedTsunami, assess_tsunamis
from monitor.store.event import Event
from monitor.store.logbook_state import LogbookState

logger = logging.getLogger(__name__)

_MOST_LARGE, _MOST_RUNNING, _MOST_CLEARED = 24, 8, 50
"""Beside every event with an open alarm, so many are assessed: the largest, the newest, and those of past alarms."""
_MOST_WITH_TOWNS = 6


class Assessor:
    """Makes situations. It keeps each event's shaking from one to the next, so that it can run every frame."""

    def __init__(
        self, config: Config, sites: tuple[Site, ...], attended: bool = True, ticks: Callable[[], float] | None = None
    ) -> None:
        """With no sites, the towns near each event stand in. If it is not `attended`, nobody can acknowledge.

        With `ticks` it serves a display, and leaves all that is slow to a thread.
        """
        self._config, self._sites, self._attended = config, sites, attended
        self._named: dict[str, list[int]] = {}
        self._ground = site_conditions(config)
        self._thresholds = Thresholds(standing_rules(config, sites), sites, config.shaking)
        open_own_data(config)
        kept = 256 if len(sites) <= 1000 else 64, 32
        self._bare, self._with_evidence = (functools.lru_cache(most)(self._work_out) for most in kept)
        """An impact holds 1 MB for 10,000 sites and up to 10 MB of observations, so fewer of those are kept."""
        self._towns = functools.lru_cache(64)(self._find_towns)
        self._last: dict[tuple[int, bool], tuple[Progress | None, AssessedEvent]] = {}
        self._mapper = Mapper(self._prepare, self._consequences, ticks) if ticks else None
        self._history: History | None = None
        self._reader = (
            BackgroundTask[object, Structures](lambda _files: Structures.read(config), ticks) if ticks else None
        )
        self._incident: tuple[object, Incident | None] = None, None
        self._structures = Structures() if ticks else Structures.read(config)

    def assess(
        self,
        timeline: Timeline,
        now: float,
        selected_key: int | None = None,
        oldest_s: float = math.inf,
        live: bool = False,
        wait: bool = False,
        files: object = None,
    ) -> Situation:
        """Work out the situation at a moment. Events older than `oldest_s` are shown only while they matter.

        With `wait`, a display's situation has all that its thread would have added in time. When `files`
        changes, so have the layer files or the height tiles, and what rests on them is worked out again.
        """
        if not (mapper := self._mapper):
            return self._assess(timeline, now, selected_key, oldest_s, live)
        if timeline.history is not self._history:
            self._history = timeline.history
            mapper.forget()
        mapper.files = files
        if self._reader:
            self._reader.update((files,), self._use_structures, wait)
        mapper.collect(wait)
        while True:
            situation = self._assess(timeline, now, selected_key, oldest_s, live)
            # The mainshock's consequences stay current, however many aftershocks are in front of it.
            ranked = *situation.events[:1], *filter(None, [situation.gravest]), *situation.events[1:]
            mapper.go_on(ranked, situation.focus, wait)
            if not (wait and mapper.collect(wait)):
                return replace(situation, maps=mapper.status)

    def set_sites(self, config: Config, thresholds: Thresholds) -> None:
        """Go over to other sites and rules. The evidence and the contours that are ready stay."""
        self._config, self._sites, self._thresholds = config, tuple(thresholds.sites), thresholds
        self._named = {}
        self._last = {}
        self._bare.cache_clear()
        self._with_evidence.cache_clear()

    def use_sites(self, sites: tuple[Site, ...]) -> None:
        """Go over to a few other sites, under the same rules."""
        config = self._config
        self.set_sites(config, Thresholds(standing_rules(config, sites), sites, config.shaking))

    def _use_structures(self, structures: Structures) -> None:
        if structures != self._structures:
            self._structures = structures
            self._last = {key: (at, replace(one, structures=structures)) for key, (at, one) in self._last.items()}

    def warm_up(self) -> None:
        """Load what a live watch's first warning needs, so that its frame does not wait for that."""
        self._ground.warm_up(self._sites)

    def close(self) -> None:
        if self._mapper:
            self._mapper.close()
        if self._reader:
            self._reader.close()

    def _assess(
        self, timeline: Timeline, now: float, selected_key: int | None, oldest_s: float, live: bool
    ) -> Situation:
        history, until = timeline.history, math.inf if live else now
        known, alarms = history.known(until), timeline.alarms(until)
        latest = {**timeline.event_alarms(until), **{one.event_key: one for one in alarms if one.event_key is not None}}
        rows = history.current(known)
        ages_s = now - history["origin_time"][rows]
        keys = _keys_that_matter(history, rows, ages_s, oldest_s) | _alarmed_keys(latest, now)
        keys |= set() if selected_key is None else {selected_key}
        logbook = timeline.logbook.at(until)
        began = min((one.earthquake.origin_time for one in logbook.shocks), default=math.inf) - FORESHOCK_S
        held = _worst_alarms({key: one for key, one in latest.items() if (one.origin_time or one.raised) >= began})
        own = timeline.incident_keys(logbook, known)
        held |= set(sorted(own - latest.keys())[:_MOST_CLEARED])
        steady = self._assess_all(timeline, known, keys | held, latest, selected_key)
        # An incident that nobody closes, as in a file, keeps its calls but does not keep old earthquakes in front.
        keys |= {one.event.key for one in steady if now - (one.report.origin_time or 0) < INCIDENT_S}
        tsunamis = assess_tsunamis(timeline.tsunamis.at(until).values(), alarms, now)
        assessed = [_under(tsunamis, self._at(one, now)) for one in steady if one.event.key in keys]
        selected = next((one for one in assessed if one.event.key == selected_key), None)
        recent = [one for one in assessed if one is selected or now - (one.report.origin_time or 0) < INCIDENT_S]
        sites = self._statuses(self._sites, recent if self._sites else [], now)
        carded = {one for one in assessed if one.open_alarm or one.incoming} | self._lasting(sites, recent, now)
        context = bool(self._sites), self._attended, now
        assessed.sort(key=lambda one: ranking.rank(one, one in carded, *context), reverse=True)
        cards = tuple(one for one in assessed if one in carded or one is selected)
        sites = sites if self._sites else self._town_statuses(cards, selected, now)
        if oldest_s < math.inf and not (shown := ages_s <= oldest_s).all():
            shown[~shown] = np.isin(history["key"][rows[~shown]], list(keys))
            rows = rows[shown]
        return Situation(
            now=now,
            known_until=until,
            history=history,
            known=known,
            rows=rows,
            oldest_s=oldest_s,
            alarms=_most_pressing_first(alarms, assessed),
            shelves=tuple(timeline.shelves(until)),
            health=tuple(timeline.health.at(until).values()),
            events=tuple(assessed),
            cards=cards,
            tsunamis=tsunamis,
            selected=selected,
            sites=sites.given,
            ranked_sites=sites.ranked,
            site_severities=sites.severities,
            logbook=logbook,
            incident=self._open_incident(logbook, steady, began, own) if logbook.shocks else None,
            stations=timeline.stations.at(until)
            or simulated_summary(timeline.simulated.values(), now, self._config.shaking),
        )

    def _open_incident(
        self, logbook: LogbookState, events: list[AssessedEvent], began: float, own: set[int]
    ) -> Incident | None:
        """Give the same incident for as long as its logbook and events stay, since it keeps its call list."""
        events = [one for one in events if (one.report.origin_time or 0) >= began and not one.report.test]
        if self._incident[0] != (key := (logbook, events)):
            grave = (one for one in events if is_grave(one.alarm) or one.event.key in own)
            towns = (town for one in grave for town in self._towns(one.report, one.impact.evidence))
            sites = self._sites or tuple(dict.fromkeys(towns))
            cancelled = [(one, one.impact) for one in events if not one.is_real]
            self._incident = key, Incident(logbook, sites, self._impacts_at(sites, events) + cancelled)
        return self._incident[1]

    def main_key(self, timeline: Timeline, situation: Situation, since: float = -math.inf) -> int | None:
        """Choose the earthquake that a report on the time since then is about: the one that did the most harm."""
        history, rows = situation.history, situation.rows
        rows = rows[history["earthquake"][rows] & (history["origin_time"][rows] >= since)]
        latest, keys = timeline.event_alarms(situation.known_until), set(history["key"][rows].tolist())
        observed = (one for one in situation.events if one.is_real and one.report.is_observed_shaking)
        keys |= {one.event.key for one in observed if (one.report.origin_time or 0) >= since}
        alarmed = _worst_alarms({key: latest[key] for key in keys & latest.keys()})
        assessed = self._assess_all(timeline, situation.known, alarmed | _largest(history, rows, _MOST_LARGE), latest)
        return max(assessed, key=lambda one: ranking.harm(one, bool(self._sites))).event.key if assessed else None

    def describe(self, event: Event, alarm: Alarm | None = None, with_towns: bool = False) -> AssessedEvent:
        """Work out the shaking of one event, whether it matters now or not."""
        one = self._describe(event, alarm, with_towns, EventEvidence.of(event))
        return replace(one, consequences=self._consequences(one.impact))

    def _describe(self, event: Event, alarm: Alarm | None, with_towns: bool, evidence: EventEvidence) -> AssessedEvent:
        report = stated(event, alarm)
        towns = self._towns(report, evidence) if with_towns else None
        found = self._impact(report, evidence, towns)
        peaks = (_strongest(one) for one in (found, *self._observed_shaking(event, report, towns)))
        strongest = max(filter(None, peaks), key=attrgetter("severity"), default=None)
        parts = self._parts(event, found, evidence) if alarm and self._thresholds.matter else ()
        passed = sum(int(part.passes.sum()) for part in parts or (found,))
        one = AssessedEvent(event, (), (), alarm, "", found, strongest, passed=passed, parts=parts)
        return replace(one, structures=self._structures)

    def _parts(self, event: Event, stated: Impact, evidence: EventEvidence) -> tuple[Impact, ...]:
        """Share the sites among the standing solutions, if another takes some over a higher threshold."""
        reports = (completed(event, one, borrow=borrow) for one in event.standing for borrow in (True, False))
        others = [one for one in dict.fromkeys(reports) if one != stated.report and not stated.report.cancelled]
        impacts = [stated, *(self._impact(one, evidence, None) for one in others)]
        if not any(one.passes.any() for one in impacts[1:]):
            return ()
        impacts = [one for one in impacts if one.readings]
        chosen = np.argmax([self._crossings(one).standing for one in impacts], axis=0)
        if impacts[0] is stated and not chosen.any():
            return ()
        return tuple(one.only_at(chosen == number) for number, one in enumerate(impacts))

    def _crossings(self, found: Impact) -> Crossings:
        return self._thresholds.cross(
            found.report, found.forecast.scale.key if found.forecast else None, found.intensities
        )

    def _at(self, one: AssessedEvent, now: float) -> AssessedEvent:
        """Add what changes with the moment: the site that is counted down to, and the action that leads."""
        soon = ranking.next_arrival(one, self._thresholds.has_own if self._sites else False, now)
        new = self._sites_named(one.alarm.new_site) if one.alarm and one.alarm.unacknowledged else ()
        acting = ranking.leading_action(one, soon, new, now) if one.passed else None
        return replace(one, incoming=soon, acting=acting) if soon or acting else one

    def _sites_named(self, name: str) -> Sequence[int]:
        if name and name not in self._named:
            self._named[name] = [at for at, site in enumerate(self._sites) if site.name == name]
        return self._named.get(name, ())

    def _observed_shaking(self, event: Event, stated: Report, towns: tuple[Site, ...] | None) -> list[Impact]:
        """List what our stations observed of an event beside its stated solution, which may forecast far less."""
        reports = (one for one in event.solutions if one.is_observed_shaking and not one.cancelled and one != stated)
        return [self._impact(one, NO_EVIDENCE, towns) for one in reports]

    def _prepare(self, one: AssessedEvent) -> None:
        """Unlike a frame's own work, this raises what goes wrong. The event then keeps the evidence that it had."""
        impact(one.report, self._config.shaking, self._sites, EventEvidence.of(one.event), self._ground)

    def _consequences(self, found: Impact) -> Consequences:
        return Consequences(found, self._config, self._sites)

    def _assess_all(
        self,
        timeline: Timeline,
        known: int,
        keys: Iterable[int],
        alarms: Mapping[int, Alarm],
        selected: int | None = None,
    ) -> list[AssessedEvent]:
        history, before, self._last = timeline.history, self._last, {}
        for key in sorted(keys):
            if not (versions := history.versions(key, known)) or not (event := history.changes[versions[-1]].event):
                continue
            alarm = alarms.get(key)
            with_towns = not self._sites and (key == selected or _is_notable(alarm))
            progress = self._mapper.progress(key, versions[-1]) if self._mapper else None
            shown, one = before.get((versions[-1], with_towns), (None, None))
            if not (one and one.event is event and one.alarm is alarm and shown is progress):
                if progress is None:
                    one = self.describe(event, alarm, with_towns)
                else:
                    ready = EventEvidence.of(event)._replace(attached=progress.evidence if event.evidence else ())
                    one = self._describe(event, alarm, with_towns, ready)
                    one = replace(one, contours=progress.contours, consequences=progress.consequences)
                tag = timeline.tags.get(alarm.id, "") if alarm else ""
                one = replace(one, versions=tuple(versions), revisions=history.revisions(versions), tag=tag)
            self._last[versions[-1], with_towns] = progress, one
        return [one for _, one in self._last.values()]

    def _find_towns(self, report: Report, evidence: EventEvidence) -> tuple[Site, ...]:
        return nearby_sites(report, self._config.shaking, evidence, self._ground)

    def _impact(self, report: Report, evidence: EventEvidence, towns: tuple[Site, ...] | None) -> Impact:
        return (self._with_evidence if evidence.attached else self._bare)(report, evidence, towns)

    def _work_out(self, report: Report, evidence: EventEvidence, towns: tuple[Site, ...] | None) -> Impact:
        try:
            sites, thresholds = self._sites if towns is None else towns, self._thresholds
            found = impact(report, self._config.shaking, sites, evidence, self._ground)
            if report.cancelled or report.test or not (thresholds.matter and found.readings):
                return found
            crossings = self._crossings(found)
            return found.with_actions(crossings.passes, crossings.actions, thresholds.actions)
        except Exception as error:  # Its card says that the shaking is unknown, and the other events are unharmed.
            logger.error("the shaking of %s could not be worked out: %r", report.event_id, error)
            return Impact.unknown(report, evidence)

    def _statuses(self, sites: tuple[Site, ...], events: list[AssessedEvent], now: float) -> ranking.SiteStatuses:
        return ranking.site_statuses(sites, self._impacts_at(sites, events), now)

    def _impacts_at(self, sites: tuple[Site, ...], events: list[AssessedEvent]) -> list[tuple[AssessedEvent, Impact]]:
        towns, impacts = None if self._sites else sites, []
        for one in (one for one in events if one.is_real):
            own = one.impacts if self._sites else (self._impact(one.report, one.impact.evidence, sites),)
            impacts += [(one, each) for each in (*own, *self._observed_shaking(one.event, one.report, towns))]
        return impacts

    def _lasting(self, sites: ranking.SiteStatuses, recent: list[AssessedEvent], now: float) -> set[AssessedEvent]:
        """Choose the past events that keep a card: the worst with a grave alarm, and those that are a site's worst."""
        grave = [one for one in recent if is_grave(one.alarm)]
        lasting = set(sorted(grave, key=lambda one: ranking.harm(one, bool(self._sites)))[-1:])
        for cause, has_damaged in sites.worst_causes:
            if has_damaged or (cause.alarm and now - cause.alarm.announced < DAY_S):
                lasting.add(cause)
        return lasting

    def _town_statuses(
        self, cards: tuple[AssessedEvent, ...], selected: AssessedEvent | None, now: float
    ) -> ranking.SiteStatuses:
        """Give the figures of the towns near the event in front, and near those whose waves may be on their way."""
        focus, first = selected or next(iter(cards), None), cards[:_MOST_WITH_TOWNS]
        running = [one for one in first if now - (one.report.origin_time or 0) < TRAVEL_S]
        near = [one for one in cards if one is focus or one in running]
        towns = (reading.site for one in near if not one.report.cancelled for reading in one.impact.readings)
        # However many aftershocks are in front, a town's worst is likely to be the mainshock.
        largest = sorted(cards, key=lambda one: one.report.magnitude or 0)[-_MOST_WITH_TOWNS // 2 :]
        return self._statuses(tuple(dict.fromkeys(towns)), list(dict.fromkeys([*first, *near, *largest])), now)


def _under(tsunamis: tuple[AssessedTsunami, ...], one: AssessedEvent) -> AssessedEvent:
    """Let a notable event's tsunami potential give way to a warning, unless that is too old to know of it."""
    if tsunamis and one.is_real and (potential := one.tsunami) and potential.notable:
        for official in (each for each in tsunamis if each.in_force and each.may_be_for(one.event)):
            if not potential.possible or official.warning.issued >= (one.report.origin_time or 0):
                return replace(one, tsunami_agency=official.warning.agency)
    return one


def _strongest(found: Impact) -> SiteShaking | None:
    known = np.isfinite(found.severities)
    return found.readings[int(np.where(known, found.severities, -np.inf).argmax())] if known.any() else None


def _is_notable(alarm: Alarm | None) -> bool:
    return bool(alarm and (alarm.state != "cleared" or is_grave(alarm)))


def _largest(history: History, rows: Array, most: int) -> set[int]:
    """Return the keys of the largest of these rows, and of the latest among equals."""
    order = np.argsort(np.nan_to_num(history["magnitude"][rows], nan=-np.inf), kind="stable")
    return set(history["key"][rows[order[-most:]]].tolist())


def _keys_that_matter(history: History, rows: Array, ages_s: Array, oldest_s: float) -> set[int]:
    """Choose the largest events that are within their lifetime, and the largest whose waves are still running."""
    # Nearly all of a long history is small and past, and this leaves that out before any power is taken.
    young = (ages_s < max(oldest_s, INCIDENT_S)) & ((ages_s < TRAVEL_S) | (history["magnitude"] > BRIEF)[rows])
    rows, ages_s = rows[young], ages_s[young]
    lasting = rows[ages_s < lifetime_s(history["magnitude"][rows])]
    return _largest(history, lasting, _MOST_LARGE) | _largest(history, rows[ages_s < TRAVEL_S], _MOST_RUNNING)


def _alarmed_keys(alarms: Mapping[int, Alarm], now: float) -> set[int]:
    """Choose the events whose alarms are open, and the worst of those whose alarms have cleared but that last."""
    lasting = {key: one for key, one in alarms.items() if now - one.raised < INCIDENT_S and _lasts(one, now)}
    return {key for key, one in alarms.items() if one.state != "cleared"} | _worst_alarms(lasting)


def _lasts(alarm: Alarm, now: float) -> bool:
    age_s = now - (alarm.origin_time or alarm.raised)
    return age_s < DAMAGE_S * is_grave(alarm) or bool(age_s < lifetime_s(alarm.magnitude or 0))


def _worst_alarms(alarms: Mapping[int, Alarm]) -> set[int]:
    ranked = sorted(alarms, key=lambda key: (ranking.urgency(alarms[key]), alarms[key].magnitude or 0))
    return set(ranked[-_MOST_CLEARED:])


def _most_pressing_first(alarms: list[Alarm], ranked: list[AssessedEvent]) -> tuple[Alarm, ...]:
    places: dict[int | None, tuple[bool, int]] = {
        one.event.key: (bool(one.incoming), -at) for at, one in enumerate(ranked)
    }

    def pressure(alarm: Alarm) -> tuple[object, ...]:
        coming, place = places.get(alarm.event_key, (False, 0))
        return coming, coming * place, alarm.unacknowledged, alarm.state == "active", ranking.urgency(alarm), place

    return tuple(sorted(alarms, key=pressure, reverse=True))
