"""The strike that a mainshock's first days of aftershocks show. The method is that of the aftershock zone."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from operator import attrgetter
from typing import NamedTuple

from feeds.identity import distance_km
from feeds.report import Report
from monitor.belts.aftershock_zone import LEAST_FOR_STRIKE, strike_of
from monitor.seismology.catalog import DAY_S, is_earthquake
from monitor.seismology.windows import aftershock_radius_km
from monitor.store.event import Change, Event

LEAST_MAGNITUDE, WINDOW_DAYS = 5.0, 3
_GROWTH, _MOST_AFTERSHOCKS, _STEP_DEG = 1.25, 2000, 2.0
"""The strike is worked out again when the aftershocks have grown by a quarter, and rounded, so it seldom changes."""
_MOST_MAINSHOCKS, _BAND_DEG = 1000, 1


class Shock(NamedTuple):
    """These are an event's figures as plain numbers."""

    time: float
    magnitude: float
    longitude: float
    latitude: float

    @classmethod
    def of(cls, report: Report) -> "Shock":
        return cls(report.origin_time or 0, report.magnitude or 0, report.longitude or 0, report.latitude or 0)

    @property
    def cell(self) -> tuple[int, int]:
        return int(self.time // DAY_S), int(self.latitude // _BAND_DEG)


@dataclass(slots=True)
class _Mainshock:
    event: Event
    shock: Shock
    radius_km: float
    aftershocks: dict[int, tuple[float, float]] = field(default_factory=dict)
    next_count: float = LEAST_FOR_STRIKE

    def cells(self) -> Iterator[tuple[int, int]]:
        """Yield each day and band of latitude in which it can have aftershocks."""
        (day, _), latitude, reach_deg = self.shock.cell, self.shock.latitude, self.radius_km / 110
        bands = range(int((latitude - reach_deg) // _BAND_DEG), int((latitude + reach_deg) // _BAND_DEG) + 1)
        return product(range(day, day + WINDOW_DAYS + 1), bands)

    def holds(self, other: Shock) -> bool:
        time, magnitude, longitude, latitude = self.shock
        return (
            0 < other.time - time <= WINDOW_DAYS * DAY_S
            and other.magnitude < magnitude
            and distance_km(longitude, latitude, other.longitude, other.latitude) <= self.radius_km
        )


class AftershockStrikes:
    """Follows a stream of changes, and gives each mainshock the strike of its aftershocks."""

    def __init__(self) -> None:
        self._mainshocks: dict[int, _Mainshock] = {}
        self._by_cell: dict[tuple[int, int], dict[int, _Mainshock]] = {}
        self._recent: deque[tuple[int, Shock]] = deque(maxlen=_MOST_AFTERSHOCKS)
        """A catalogue that lists its newest event first gives the aftershocks before their mainshock."""
        self._latest = -math.inf
        self._strikes: dict[int, float | None] = {}

    def apply(self, changes: Iterable[Change]) -> Iterator[Change]:
        """Yield each change with its event's strike, and after it a change of any mainshock that it has turned."""
        for change in changes:
            event = change.event
            yield self._with_strike(change, event) if event and event.key in self._strikes else change
            before = self._remove(change.key) if change.key in self._mainshocks else None
            if event and is_earthquake(event.preferred) and (main := self._file(event, before)) and self._turn(main):
                yield self._with_strike(change, main.event)

    def _with_strike(self, change: Change, event: Event) -> Change:
        return replace(change, key=event.key, event=replace(event, aftershock_strike_deg=self._strikes[event.key]))

    def _file(self, event: Event, before: _Mainshock | None) -> _Mainshock | None:
        """File an event under the largest mainshock that holds it, or as a mainshock, and return that mainshock."""
        shock = Shock.of(event.preferred)
        holders = [one for one in self._by_cell.get(shock.cell, {}).values() if one.holds(shock)]
        main = max(holders, key=attrgetter("radius_km")) if holders else None
        self._recent.append((event.key, shock))
        self._latest = max(self._latest, shock.time)
        if main and len(main.aftershocks) < _MOST_AFTERSHOCKS:
            main.aftershocks[event.key] = shock[2:]
        elif not main and shock.magnitude >= LEAST_MAGNITUDE:
            main = _Mainshock(event, shock, aftershock_radius_km(shock.magnitude))
            if before:
                main.aftershocks, main.next_count = before.aftershocks, before.next_count
            elif shock.time < self._latest:
                main.aftershocks = {key: one[2:] for key, one in self._recent if key != event.key and main.holds(one)}
            self._mainshocks[event.key] = main
            for cell in main.cells():
                self._by_cell.setdefault(cell, {})[event.key] = main
            if len(self._mainshocks) > _MOST_MAINSHOCKS:
                self._remove(oldest := next(iter(self._mainshocks)))
                self._strikes.pop(oldest, None)
        return main

    def _remove(self, key: int) -> _Mainshock:
        main = self._mainshocks.pop(key)
        for cell in main.cells():
            del self._by_cell[cell][key]
            if not self._by_cell[cell]:
                del self._by_cell[cell]
        return main

    def _turn(self, main: _Mainshock) -> bool:
        """Work the strike out again if that is due, and tell whether it has changed."""
        if len(main.aftershocks) < main.next_count:
            return False
        main.next_count, before = _GROWTH * len(main.aftershocks), self._strikes.get(main.event.key)
        strike_deg = strike_of(main.event.preferred, list(main.aftershocks.values()))
        if strike_deg is not None:
            strike_deg = round(strike_deg / _STEP_DEG) * _STEP_DEG % 180
        self._strikes[main.event.key] = strike_deg
        return strike_deg != before
