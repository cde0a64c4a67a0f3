"""What aftershocks show of their mainshock's fault.

It is written into the stream of changes, upstream of the alarms and the situation, so that both rest on the same. It
depends on which earthquakes are known, and not on the order in which they came.
"""

import math
from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from feeds.identity import distance_km
from monitor.arrays import Floats
from monitor.seismology import hypocentre
from monitor.seismology.aftershock_rupture import LEAST_AFTERSHOCKS, reach_km, rupture_plane
from monitor.seismology.catalog import is_earthquake
from monitor.seismology.geodesy import Plane
from monitor.seismology.rupture import Rupture
from monitor.seismology.setting import setting_of
from monitor.shaking.ruptures import LARGE
from monitor.shaking.strikes import AftershockStrikes, Shock
from monitor.store.event import Change, Event, InferredRupture

WINDOW_S = 6 * 3600.0
_RIVAL, _SAME_S = 0.5, 60.0
"""A later earthquake within this much of the magnitude breaks another fault, and so ends the window.

One within a minute may be another agency's entry for the mainshock.
"""
_ON_RUPTURE_KM, _EARLIER_S = 25.0, 30 * 86400.0
_STEPS = sorted({round(LEAST_AFTERSHOCKS * 1.1**power) for power in range(49)})
"""The first so many aftershocks are used, so that the rupture changes only when they have grown by a tenth."""
_MOST_RECENT, _MOST_MAINSHOCKS = 5000, 200


@dataclass(slots=True)
class _Mainshock:
    event: Event
    shock: Shock
    reach_km: float
    later: dict[int, Shock] = field(default_factory=dict)
    used: list[Shock] | None = None
    inferred: InferredRupture | None = None

    def may_hold(self, other: Shock) -> bool:
        own = self.shock
        return _SAME_S < other.time - own.time <= WINDOW_S and distance_km(*own[2:], *other[2:]) <= self.reach_km

    def first(self) -> list[Shock]:
        later, rival = sorted(self.later.values()), round(self.shock.magnitude - _RIVAL, 2)
        count = next((at for at, one in enumerate(later) if one.magnitude >= rival), len(later))
        return later[: ([0, *_STEPS])[bisect(_STEPS, count)]]


class Aftershocks:
    """Aftershocks follow a stream of changes, and give each mainshock the strike and the rupture that they show."""

    def __init__(self) -> None:
        self._strikes = AftershockStrikes()
        self._mainshocks: dict[int, _Mainshock] = {}
        self._by_window: dict[int, set[int]] = {}
        self._recent: dict[int, Shock] = {}
        """A catalogue may list the aftershocks before their mainshock, and a mainshock may be revised."""

    def apply(self, changes: Iterable[Change]) -> Iterator[Change]:
        """Yield each change with what is known of its event's fault, and after it those of any mainshock it moves."""
        return self._strikes.apply(one for change in changes for one in self._with_ruptures(change))

    def _with_ruptures(self, change: Change) -> Iterator[Change]:
        event, key = change.event, change.key
        shock = Shock.of(event.preferred) if event and is_earthquake(event.preferred) else None
        before = self._recent.pop(key, None)
        if shock:
            self._recent[key] = shock
            if len(self._recent) > _MOST_RECENT:
                del self._recent[next(iter(self._recent))]
        if key in self._mainshocks or (shock and shock.magnitude >= LARGE):
            change = self._revise(change, shock)
        yield change
        windows = {int(one.time // WINDOW_S) for one in (before, shock) if one} if shock != before else ()
        for main in [self._mainshocks[one] for window in windows for one in self._by_window.get(window, ())]:
            had = main.later.pop(key, None)
            if shock and main.may_hold(shock) and main.event.key != key:
                main.later[key] = shock
            if (had or key in main.later) and self._infer(main):
                yield replace(change, key=main.event.key, event=replace(main.event, aftershock_rupture=main.inferred))

    def _revise(self, change: Change, shock: Shock | None) -> Change:
        event, old = change.event, self._remove(change.key)
        if not (event and shock and shock.magnitude >= LARGE):
            return change
        setting = setting_of(shock.longitude, shock.latitude, hypocentre.depth_km(event.preferred))
        main = self._mainshocks[event.key] = _Mainshock(event, shock, reach_km(shock.magnitude, setting))
        for window in _windows(shock):
            self._by_window.setdefault(window, set()).add(event.key)
        known = ({**old.later, **self._recent} if old else self._recent).items()
        main.later = {key: one for key, one in known if 0 < one.time - shock.time <= WINDOW_S and main.may_hold(one)}
        self._infer(main)
        if len(self._mainshocks) > _MOST_MAINSHOCKS:
            self._remove(next(iter(self._mainshocks)))
        return replace(change, event=replace(event, aftershock_rupture=main.inferred)) if main.inferred else change

    def _remove(self, key: int) -> _Mainshock | None:
        main = self._mainshocks.pop(key, None)
        for window in _windows(main.shock) if main else ():
            self._by_window[window].remove(key)
            if not self._by_window[window]:
                del self._by_window[window]
        return main

    def _infer(self, main: _Mainshock) -> bool:
        """Work the rupture out again if its aftershocks have changed, and tell whether it has."""
        used, before = main.first(), main.inferred
        if used == main.used:
            return False
        main.used, main.inferred, own = used, None, main.shock
        if used and len(places := self._off_earlier_ruptures(main, np.array(used)[:, 2:])):
            depth_km = hypocentre.depth_km(main.event.preferred)
            found = rupture_plane(Plane(own.longitude, own.latitude), depth_km, own.magnitude, places)
            main.inferred = InferredRupture(*found) if found else None
        return main.inferred != before

    def _off_earlier_ruptures(self, main: _Mainshock, places: Floats) -> Floats:
        """Leave out the aftershocks of a larger earthquake before it, and all of them if it is one of those itself."""
        own = main.shock
        for other in self._mainshocks.values():
            earlier = 0 < own.time - other.shock.time < _EARLIER_S and other.shock.magnitude > own.magnitude
            if earlier and distance_km(*own[2:], *other.shock[2:]) <= other.reach_km:
                fault = Rupture.supplied([other.inferred.plane]) if other.inferred else None
                if not fault or fault.distances_km(*own[2:])[1] <= _ON_RUPTURE_KM:
                    return places[:0]
                near = Plane(*own[2:]).distance_km(*places.T) <= main.reach_km / 2
                places = places[near & (fault.distances_km(*places.T)[1] > _ON_RUPTURE_KM)]
        return places


def _windows(shock: Shock) -> range:
    return range(first := math.floor(shock.time / WINDOW_S), first + 2)
