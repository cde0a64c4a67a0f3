"""The operator's choice of events. The list shows it, the plots are made from it, and the map dims all else."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import shapely

from monitor.arrays import Array
from monitor.language import current_language
from monitor.scene.belts import Survey
from monitor.seismology.catalog import Catalog
from monitor.seismology.statistics import inside
from monitor.situation.history import History
from monitor.situation.snapshot import Situation
from monitor.ui import words

SORT_COLUMNS = ("origin_time", "magnitude", "depth_km")


@dataclass(frozen=True, slots=True, eq=False)
class Subset:
    """A subset is a named test of which events belong to a region, a belt or a sequence."""

    name: str
    holds: Callable[[Catalog, Survey], Array]
    is_region: bool = False

    @classmethod
    def within(cls, name: str, area: shapely.Geometry, is_region: bool = False) -> "Subset":
        return cls(name, lambda events, _survey: inside(events, area), is_region)

    @classmethod
    def of_keys(cls, name: str, keys: tuple[int, ...]) -> "Subset":
        return cls(name, lambda events, _survey: np.isin(events.key, keys))

    @classmethod
    def sequence_of(cls, name: str, key: int) -> "Subset":
        return cls(name, lambda events, survey: np.isin(events.key, survey.grouping.members(key).key))


@dataclass
class Listing:
    """The listing holds the list's order and filters, and the rows that they leave."""

    column: str = SORT_COLUMNS[0]
    descending: bool = True
    least_magnitude: str = ""
    search: str = ""
    subset: Subset | None = None
    searches: int = 0
    """This counts the times that the operator has asked to type in the search field."""
    rows: Array = field(default_factory=lambda: np.zeros(0, np.intp))
    """These are rows of the history, in the list's order. The array is replaced when it changes, never altered."""
    _state: object = None
    _sorted: object = None
    _searched: object = None
    _texts: list[str] = field(default_factory=list)
    _wanted: object = None
    _matches: list[bool] = field(default_factory=list)

    @property
    def filters(self) -> tuple[str, str, Subset | None]:
        return self.least_magnitude, self.search, self.subset

    @property
    def by_region(self) -> bool:
        return self.subset is not None and self.subset.is_region

    @property
    def is_newest_first(self) -> bool:
        return self.column == SORT_COLUMNS[0] and self.descending

    def sort_newest_first(self, unfiltered: bool) -> None:
        self.column, self.descending = SORT_COLUMNS[0], True
        if unfiltered:
            self.least_magnitude, self.search, self.subset = "", "", None

    def begin_search(self) -> None:
        self.searches += 1

    def next_order(self) -> None:
        self.sort_by(SORT_COLUMNS[(SORT_COLUMNS.index(self.column) + (not self.descending)) % len(SORT_COLUMNS)])

    def sort_by(self, column: str) -> None:
        self.column, self.descending = column, not self.descending if column == self.column else True

    def refresh(self, situation: Situation, survey: Survey) -> None:
        history, rows = situation.history, situation.rows
        state = history, situation.known, len(rows), self.column, self.descending, self.filters, self.subset and survey
        if state == self._state:
            return
        with contextlib.suppress(ValueError):
            rows = rows[history["magnitude"][rows] >= float(self.least_magnitude.replace(",", "."))]
        if wanted := self.search.strip().casefold():
            rows = rows[self._matching(history, wanted)[rows]]
        if self.subset:
            rows = rows[self.subset.holds(history.catalog(rows), survey)]
        if self._sorted == (order := (history, self.column, self.descending)):
            rows = self._nearly_in_order(rows, len(history))
        values = history[self.column][rows]
        self._state, self._sorted = state, order
        self.rows = rows[np.argsort(-values if self.descending else values, kind="stable")]

    def _nearly_in_order(self, rows: Array, count: int) -> Array:
        """Put those of these rows that are listed already first, in their order, which makes the sort a merge."""
        is_new = np.zeros(count, bool)
        is_new[rows] = True
        kept = self.rows[is_new[self.rows]]
        is_new[kept] = False
        new = np.flatnonzero(is_new)
        # Among equals the earlier row comes first, so a row that has come back needs the whole sort.
        return np.concatenate([kept, new]) if new.min(initial=count) > kept.max(initial=-1) else rows

    def _matching(self, history: History, wanted: str) -> Array:
        if self._searched != (history, current_language()):
            self._searched, self._texts = (history, current_language()), []
        self._texts += [
            f"{report.place} {report.event_id} {words.source(report)}".casefold() if report else ""
            for report in history.changes.preferred(len(self._texts))
        ]
        if self._wanted != (wanted, self._searched):
            self._wanted, self._matches = (wanted, self._searched), []
        self._matches += [wanted in text for text in self._texts[len(self._matches) :]]
        return np.array(self._matches, bool)
