"""The observations of the event in front, as symbols. They are made on a thread, with the summary of its evidence."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from feeds.evidence import Evidence
from monitor.arrays import Array
from monitor.background import BackgroundTask
from monitor.scene.palette import Palette
from monitor.situation.evidence import EvidenceSummary, summarise
from monitor.situation.history import History
from monitor.situation.snapshot import Impact, Situation
from monitor.terrain.ellipsoid import to_ecef, to_steps
from monitor.terrain.relief import Relief

SYMBOL = np.dtype([("steps", "i4", 3), ("colour", "f4", 3), ("radius", "f4"), ("look", "i4", 2)])
USED, SET_ASIDE, LEFT_OUT = range(3)
GREY = (0.72, 0.76, 0.8)
_RADIUS, _CROWDED_RADIUS, _SET_ASIDE_RADIUS, _CROWD = 7.0, 5.5, 9.0, 500


@dataclass(frozen=True, slots=True, eq=False)
class Plotted:
    """Plotted evidence has a position for each observation of its summary, and their symbols from the bottom up."""

    summary: EvidenceSummary
    positions_ecef: Array
    symbols: Array


class _Request(NamedTuple):
    subject: tuple[History, int]
    evidence: tuple[Evidence, ...]
    impact: Impact
    palette: Palette


class Observations:
    """Keeps the evidence of the event in focus plotted."""

    def __init__(self, relief: Relief, ticks: Callable[[], float]) -> None:
        self._relief, self._task = relief, BackgroundTask(self._plot, ticks, gives_way=True)
        self._wanted = False
        self.plotted: Plotted | None = None
        """It may be that of an earlier revision, but never another event's."""

    @property
    def stale(self) -> bool:
        return self._wanted and self._task.stale and not self._task.error

    @property
    def error(self) -> BaseException | None:
        return self._task.error if self._wanted else None

    def update(self, situation: Situation, palette: Palette, wait: bool) -> None:
        card, task, self.plotted = situation.focus, self._task, None
        self._wanted = bool(card and card.event.evidence)
        if card and self._wanted:
            subject = situation.history, card.event.key
            task.update(_Request(subject, card.event.evidence, card.impact, palette), wait=wait)
            if task.answered and task.answered.subject == subject and not task.error:
                self.plotted = task.result

    def _plot(self, request: _Request) -> Plotted:
        summary = summarise(request.evidence, request.impact)
        rows = [
            (seen.longitude, seen.latitude, seen.kind != "station", one.set_aside, one.intensity)
            for one in summary.observations
            for seen in [one.observation]
        ]
        longitudes, latitudes, shapes, wild, intensities = np.array(rows, float).reshape(-1, 5).T
        positions = to_ecef(longitudes, latitudes, self._relief.height_at(longitudes, latitudes))
        symbols = np.empty(len(rows), SYMBOL)
        symbols["steps"], symbols["colour"] = to_steps(positions), GREY
        if scale := summary.scale:
            colours = np.array([*(request.palette.intensity(scale, step) for step in scale.classes), GREY])
            symbols["colour"] = colours[scale.ranks(intensities)]
        symbols["radius"] = np.where(wild, _SET_ASIDE_RADIUS, _CROWDED_RADIUS if len(rows) > _CROWD else _RADIUS)
        symbols["look"] = np.c_[shapes, np.select([wild > 0, np.isnan(intensities)], [SET_ASIDE, LEFT_OUT], USED)]
        return Plotted(summary, positions, symbols[np.lexsort((np.nan_to_num(intensities, nan=-9), wild))])

    def close(self) -> None:
        self._task.close()
