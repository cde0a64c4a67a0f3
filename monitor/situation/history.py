"""Every version of every event, as columns, so that the events at any moment are a matter of arithmetic.

Nothing here has a cursor. Playing, seeking and rewinding all ask the same question of the same rows.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from monitor.arrays import Array
from monitor.seismology.catalog import Catalog, is_earthquake
from monitor.situation.packed_changes import PackedChanges
from monitor.store.event import Change, Event

NEVER = 2**31 - 1
_NUMBERS = ("time", "origin_time", "longitude", "latitude", "depth_km", "magnitude")
_COLUMNS: dict[str, type] = {**dict.fromkeys(_NUMBERS, np.float64), "key": np.int64, "superseded_by": np.int32}
_COLUMNS |= dict.fromkeys(("real", "earthquake", "mechanism"), np.bool_)


class History:
    """A History has one row a change. Unknowns are NaN, and what is cancelled, merged or a test is not `real`."""

    def __init__(self) -> None:
        self.changes = PackedChanges()
        self.superseded: list[int] = []
        """These rows are in the order in which later ones replaced them."""
        self._first_row: dict[int, int] = {}
        self._later_rows: dict[int, list[int]] = {}
        self._columns: dict[str, Array] = {name: np.zeros(0, kind) for name, kind in _COLUMNS.items()}
        self._current: tuple[int, Array] = (0, np.zeros(0, np.intp))

    def __len__(self) -> int:
        return len(self.changes)

    def __getitem__(self, column: str) -> Array:
        return self._columns[column][: len(self.changes)]

    def extend(self, changes: Sequence[Change]) -> None:
        start, end = len(self), len(self) + len(changes)
        if start == end:
            return
        if end > len(self._columns["time"]):
            self._columns = {name: np.resize(column, end * 5 // 4) for name, column in self._columns.items()}
        table = np.array([_row(change) for change in changes], np.float64)
        for column, values in zip(self._columns.values(), table.T, strict=True):
            column[start:end] = values
        times = self._columns["time"][max(start - 1, 0) : end]
        np.maximum.accumulate(times, out=times)
        self._index([change.key for change in changes], start)
        self.changes.extend(changes)

    def _index(self, keys: list[int], start: int) -> None:
        for row, key in enumerate(keys, start):
            if (first := self._first_row.setdefault(key, row)) != row:
                later = self._later_rows.setdefault(key, [])
                self.superseded.append(later[-1] if later else first)
                self._columns["superseded_by"][self.superseded[-1]] = row
                later.append(row)

    def known(self, moment: float) -> int:
        """Count the changes that had happened by then."""
        return int(np.searchsorted(self["time"], moment, side="right"))

    def current(self, known: int) -> Array:
        """Return the rows of the real events after that many changes."""
        if known != self._current[0]:
            self._current = known, self._after(known)
        return self._current[1]

    def final(self) -> Array:
        return self._after(len(self))

    def _after(self, known: int) -> Array:
        return np.flatnonzero(self["real"][:known] & (self["superseded_by"][:known] >= known))

    def versions(self, key: int, known: int) -> list[int]:
        return [row for row in (self._first_row.get(key, NEVER), *self._later_rows.get(key, ())) if row < known]

    def revisions(self, versions: list[int]) -> tuple[int, ...]:
        """Leave out those of an event's rows that only give it new evidence, or what its aftershocks show."""
        bare: dict[str, Any] = {"evidence": (), "aftershock_strike_deg": None, "aftershock_rupture": None}
        events = [(event := self.changes[row].event) and replace(event, **bare) for row in versions]
        return tuple(
            row for row, event, before in zip(versions, events, [None, *events], strict=False) if event != before
        )

    def event(self, row: int) -> Event:
        event = self.changes[row].event
        assert event, "a row that only says an event was merged away"
        return event

    def catalog(self, rows: Array) -> Catalog:
        return Catalog(*(self[column][rows] for column in ("key", *_NUMBERS[1:])))

    def since(self, moment: float, kept: set[int]) -> "History":
        """Leave out the events that have not changed since then, unless their keys are `kept`."""
        recent = kept.union(self["key"][self.known(moment) :].tolist())
        rows, shorter = np.flatnonzero(np.isin(self["key"], list(recent))), History()
        shorter._columns = {name: column[rows] for name, column in self._columns.items()}
        shorter.changes = self.changes.only(rows.tolist())
        shorter._index(shorter["key"].tolist(), 0)
        return shorter


def _row(change: Change) -> tuple[float | None, ...]:
    if change.event is None:
        return change.time, *[math.nan] * (len(_NUMBERS) - 1), change.key, NEVER, False, False, False
    report = change.event.preferred
    place = report.origin_time, report.longitude, report.latitude, report.depth_km, report.magnitude
    real, mechanism = (
        not (report.cancelled or report.test),
        None not in (report.rake_deg, report.strike_deg, report.dip_deg),
    )
    return change.time, *place, change.key, NEVER, real, is_earthquake(report), mechanism
