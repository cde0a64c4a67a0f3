"""The belts that grow from the events, kept in step with the situation and off the render loop.

One thread follows the history, forwards or backwards, and redraws the sequences and activity tiles that changed.
Another looks for strips from time to time, since a scan can take seconds. Each hands over a result that never changes.
"""

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from monitor.arrays import Indices
from monitor.background import BackgroundTask
from monitor.belts.activity import Band, Tile
from monitor.belts.sequences import Grouping, Sequence
from monitor.belts.strips import Strip, find_strips
from monitor.belts.tracker import Changes, Tracker
from monitor.config.belts import BeltsSection
from monitor.scene.belt_shapes import activity_drawing, sequence_drawing, strip_drawing
from monitor.scene.ground import Caption
from monitor.scene.overlay import Drawing, Overlay, Switch
from monitor.seismology.catalog import DAY_S, Catalog
from monitor.situation.history import History
from monitor.situation.snapshot import Situation
from monitor.terrain.relief import Relief
from monitor.volumes.cache import VolumeCache
from monitor.volumes.occluder import Edit

_Captions = tuple[tuple[Switch, Caption], ...]
_REST_S = 0.25
"""The thread rests between updates, so that a flood of events leaves the interpreter to the render loop."""
_STEP_S = 60
"""The passing of time alone changes the belts no more often than this."""
_MOST_UNDONE = 20
"""To go back over more changes than this, starting again is quicker."""


@dataclass(frozen=True, slots=True, eq=False)
class Survey:
    """A Survey holds the sequences and activity zones. Any change makes a new one, so `is` tells them apart."""

    sequences: Mapping[int, Sequence] = field(default_factory=dict)
    """They are filed by the mainshock's key."""
    activity: Mapping[Tile, tuple[Band, ...]] = field(default_factory=dict)
    grouping: Grouping = field(default_factory=lambda: Grouping(Catalog.of(), np.zeros(0, np.int64)))
    captions: _Captions = ()


class _Scan(NamedTuple):
    strips: tuple[Strip, ...] = ()
    captions: _Captions = ()


class _Moment(NamedTuple):
    history: History
    known: int
    now: float


class Belts:
    """Keeps a `survey` and `strips`. Without `wait`, they trail the situation by a moment."""

    def __init__(self, settings: BeltsSection, relief: Relief, ticks: Callable[[], float]) -> None:
        self.cache, self.survey, self._scan = VolumeCache(), Survey(), _Scan()
        surveyor = _Surveyor(settings, relief)
        self.counters = surveyor.tracker.counters
        self._surveys = BackgroundTask(surveyor.survey, ticks, _REST_S)
        self._scans = BackgroundTask(_StripFinder(settings, relief).scan, ticks, settings.strips.rescan_s)

    @property
    def surveyed(self) -> int | None:
        """Give the number of the history's changes that the survey rests on."""
        return self._surveys.answered.known if self._surveys.answered else None

    @property
    def strips(self) -> tuple[Strip, ...]:
        """Give the strips, the best first. None are looked for while their layer is hidden."""
        return self._scan.strips

    @property
    def captions(self) -> list[tuple[Switch, Caption]]:
        return [*self.survey.captions, *self._scan.captions]

    @property
    def stale(self) -> bool:
        return self._surveys.stale or self._scans.stale

    @property
    def due(self) -> bool:
        return self._surveys.due or self._scans.due

    @property
    def error(self) -> BaseException | None:
        return self._surveys.error or self._scans.error

    @property
    def stale_s(self) -> float:
        return self._surveys.stale_s

    def update(self, situation: Situation, hidden: frozenset[int], wait: bool, delay_s: float = 0) -> None:
        moment = _Moment(situation.history, situation.known, math.ceil(situation.now / _STEP_S) * _STEP_S)
        jumps = _jumps(self._surveys.answered, moment)
        self._surveys.update(moment, self._show_survey, wait, delay_s, urgent=jumps)
        if (surveyed := self._surveys.answered) is not None:
            last = self._scans.answered
            request = None if Switch.STRIPS in hidden else (surveyed, self.survey.grouping)
            urgent = not (last and request) or _jumps(last[0], surveyed) or _is_next_step(last[0], surveyed)
            self._scans.update(request, self._show_scan, wait, delay_s, urgent)

    def _show_survey(self, result: tuple[Survey, Edit]) -> None:
        self.survey = result[0]
        self.cache.apply(result[1])

    def _show_scan(self, result: tuple[_Scan, Edit]) -> None:
        self._scan = result[0]
        self.cache.apply(result[1])

    def close(self) -> None:
        self._surveys.close()
        self._scans.close()


def _jumps(before: _Moment | None, after: _Moment) -> bool:
    """Tell whether what is on the map is not merely late, but of another timeline or of the future."""
    return bool(
        before and (before.history is not after.history or before.known > after.known or before.now > after.now)
    )


def _is_next_step(before: _Moment, after: _Moment) -> bool:
    """Tell whether one step of time has passed and nothing else, after which a scan is nearly always only a check."""
    return before.known == after.known and after.now - before.now == _STEP_S


class _Surveyor:
    """It reads only the rows of the history before `known`, which the render loop's appending leaves as they are."""

    def __init__(self, settings: BeltsSection, relief: Relief) -> None:
        self.tracker = Tracker(settings)
        self._relief, self._overlay = relief, Overlay(relief)
        self._at: _Moment | None = None

    def survey(self, moment: _Moment) -> tuple[Survey, Edit]:
        # Should this fail half way, the next time starts from nothing.
        before, self._at, tracker = self._at, None, self.tracker
        changes, drawings = self._catch_up(before, moment), dict[Hashable, Drawing | None]()
        if before is None:
            drawings |= dict.fromkeys(self._overlay.drawings)
            changes = Changes(dict(tracker.sequences), dict(tracker.activity))
        for key, sequence in changes.sequences.items():
            drawings[key] = sequence_drawing(sequence, self._relief) if sequence else None
        for tile, bands in changes.activity.items():
            drawings[tile] = activity_drawing(tile, bands) if bands else None
        edit, captions, self._at = self._overlay.redraw(drawings), self._overlay.captions, moment
        return Survey(dict(tracker.sequences), dict(tracker.activity), tracker.grouping(), captions), edit

    def _catch_up(self, before: _Moment | None, moment: _Moment) -> Changes:
        history, known, now = moment
        superseded_by = history["superseded_by"]
        if not before or before.history is not history or before.known - known > _MOST_UNDONE:
            return self.tracker.seek(now, _catalog(history, np.flatnonzero(superseded_by[:known] >= known)))
        if known >= before.known:
            rows = before.known + np.flatnonzero(superseded_by[before.known : known] >= known)
        else:
            rows = np.flatnonzero((superseded_by[:known] >= known) & (superseded_by[:known] < before.known))
        touched = history["key"][min(known, before.known) : max(known, before.known)]
        return self.tracker.advance(now, _catalog(history, rows), touched.tolist())


def _catalog(history: History, rows: Indices) -> Catalog:
    return history.catalog(rows[history["earthquake"][rows]])


class _StripFinder:
    def __init__(self, settings: BeltsSection, relief: Relief) -> None:
        self._settings, self._relief, self._overlay = settings.strips, relief, Overlay(relief)
        self._scanned, self._strips = b"", tuple[Strip, ...]()

    def scan(self, request: tuple[_Moment, Grouping] | None) -> tuple[_Scan, Edit]:
        """Look for strips. In a sequence nearly every new event is an aftershock, which changes nothing here."""
        events, now = (request[1].declustered(), request[0].now) if request else (Catalog.of(), 0.0)
        events = events[(events.magnitude >= self._settings.min_magnitude) & (events.time <= now)]
        recent = events.time >= now - self._settings.window_days * DAY_S
        if (scanned := np.array([*events.columns(), recent]).tobytes()) != self._scanned:
            self._strips, self._scanned = tuple(find_strips(events, now, self._settings)), scanned
        edit = self._overlay.replace({strip.events: strip_drawing(strip, self._relief) for strip in self._strips})
        return _Scan(self._strips, self._overlay.captions), edit
