"""The events that the tracker holds: columns that only grow at the end, so that a row's number stays good."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from monitor.arrays import Array, Indices
from monitor.seismology.catalog import Catalog

_LEAST_ROOM = 256


def extended(column: NDArray[Any], used: int, values: NDArray[Any]) -> NDArray[Any]:
    """Return the column with the values after its first `used` rows. Room grows by an eighth when it runs out."""
    end = used + len(values)
    if end > len(column):
        column = np.concatenate(
            [column[:used], np.zeros((end + end // 8 + _LEAST_ROOM - used, *column.shape[1:]), column.dtype)]
        )
    column[used:end] = values
    return column


class EventTable:
    """An EventTable holds each revision of an event as a new row. The old row stays, and is no longer `live`."""

    def __init__(self) -> None:
        self.events = self._room = Catalog.of()
        self.row_of: dict[int, int] = {}
        self.live = np.zeros(0, np.bool_)
        self._latest = np.zeros(0)
        """This is the latest origin time up to each row."""
        self._lateness_s = 0.0
        """No row's time falls short of that by more than this."""

    def append(self, events: Catalog) -> Indices:
        """Add events, none of whose keys may be live, and return their rows."""
        used, events = len(self.events), events.by_time()
        rows = np.arange(used, used + len(events))
        columns = zip(self._room.columns(), events.columns(), strict=True)
        self._room = Catalog(*(extended(column, used, values) for column, values in columns))
        self.events = self._room[: used + len(events)]
        self.live = extended(self.live, used, np.ones(len(events), np.bool_))
        latest = np.maximum(events.time, self._latest[used - 1] if used else -np.inf)
        self._latest = extended(self._latest, used, latest)
        self._lateness_s = (latest - events.time).max(initial=self._lateness_s)
        self.row_of.update(zip(events.key.tolist(), rows.tolist(), strict=True))
        return rows

    def remove(self, keys: Iterable[int]) -> Indices:
        """Remove the events with these keys, and return the rows of those that were live."""
        rows = np.array([self.row_of.pop(key) for key in keys if key in self.row_of], np.int64)
        self.live[rows] = False
        return rows

    def unchanged(self, events: Catalog) -> Array:
        """Tell which of these events are here already, with the same values."""
        rows = np.array([self.row_of.get(key, -1) for key in events.key.tolist()], np.int64)
        same = rows >= 0
        ours, theirs = np.array(self.events[rows[same]].columns()), np.array(events[same].columns())
        same[same] = ((ours == theirs) | (np.isnan(ours) & np.isnan(theirs))).all(axis=0)
        return same

    def around(self, start: float, end: float) -> slice:
        """Return a slice with every row of this period, and few others as long as events arrive roughly in order."""
        latest = self._latest[: len(self.events)]
        return slice(latest.searchsorted(start - 1), latest.searchsorted(end + self._lateness_s + 1))

    def current(self) -> Catalog:
        return self.events[self.live[: len(self.events)]]
