"""Warnings of observed shaking, by the PLUM method: what a station feels is the forecast for the ground round it.

A station has a *bout* of strong shaking, which a neighbour *confirms* by feeling anything at about the same time. The
confirmed bouts that one earthquake could have caused make an *episode*, whose reports are ordinary early warnings: an
assumed hypocentre at its first station, and contours round each of its stations at the level that it has reached.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import shapely
from scipy.spatial import KDTree

from feeds.formats.times import from_count
from feeds.identity import distance_km
from feeds.report import OBSERVED_PREFIX, Contour, Intensity, Report, Scale
from monitor.arrays import Array, Floats
from monitor.seismology.conversions import mmi_of_pgv
from monitor.seismology.geodesy import Plane, heading, near
from monitor.seismology.scales import SCALES, IntensityClass
from monitor.seismology.sphere import RADIUS_KM, directions
from monitor.stations.summary import REACH_KM, Motion

CATALOG, AGENCY = "stations", "our own stations"
STRONG_CMS2, STRONG_CMS = 27.0, 1.41
"""These are the PGA and the PGV of MMI 4.0, by Worden et al. 2012."""
TOGETHER_S, SAME_SITE_KM = 60.0, 0.5
"""A neighbour confirms within this time, unless it is so near as to share the station's disturbances."""

_LEAST_LEVEL: dict[Scale, float] = {"mmi": 3.5, "china": 4.0, "shindo": 2.5}
"""Strong shaking warns of light shaking at least. Its PGA comes first, and the scales' other measures lag behind."""
_ABOVE_NEIGHBOUR = 3
"""A station warns of at most so many classes more than its best neighbour has reached, in case its gain is wrong."""
_SLOWEST_RAD_S = 2.0
"""A PGV above the PGA divided by this is the drift that follows a glitch, or the swell of a distant earthquake."""
_CALM_S, _SETTLING_S, _REVISION_S, _EPISODE_S = 30.0, 15.0, 1.0, 600.0
_FASTEST_KM_S, _SLOWEST_KM_S, _SOURCE_KM, _FARTHEST_KM = 8.0, 2.5, 100.0, 600.0
_CIRCLE_KM = heading(np.arange(0, 360, 15)) * REACH_KM / math.cos(math.radians(7.5))


@dataclass(slots=True)
class _Episode:
    name: str
    station: int
    start: float
    scale: Scale
    levels: dict[int, float] = field(default_factory=dict)
    """Each station has the lower bound of the highest class that it has reached."""
    risen: set[int] = field(default_factory=set)
    areas: dict[float, shapely.Geometry] = field(default_factory=dict)
    serial: int = 0
    revised: float = -math.inf


@dataclass(slots=True)
class _Bout:
    start: float
    last: float
    levels: dict[Scale, float] = field(default_factory=dict)
    episode: _Episode | None = None
    held: bool = False
    """It has reached more than its neighbours bear out so far."""


class ObservedShaking:
    """ObservedShaking turns the shaking that stations feel into warnings."""

    def __init__(
        self, names: Sequence[str], longitudes: Floats, latitudes: Floats, scale_at: Callable[[float, float], Scale]
    ) -> None:
        self._names, self._scale_at = names, scale_at
        self._places: list[tuple[float, float]] = list(zip(longitudes.tolist(), latitudes.tolist(), strict=True))
        points_km = directions(longitudes, latitudes) * RADIUS_KM
        pairs = KDTree(points_km).query_pairs(REACH_KM, output_type="ndarray")
        pairs = pairs[np.linalg.norm(points_km[pairs[:, 0]] - points_km[pairs[:, 1]], axis=1) > SAME_SITE_KM]
        pairs = np.concatenate([pairs, pairs[:, ::-1]])
        self._pairs = pairs[pairs[:, 0].argsort()]
        self._neighbours = np.split(self._pairs[:, 1], np.searchsorted(self._pairs[:, 0], np.arange(1, len(names))))
        self._felt = np.full(len(names), -np.inf)
        self._bouts: dict[int, _Bout] = {}
        self._episodes: list[_Episode] = []
        self._shaken: dict[int, float] = {}
        """This has the PGV of each station that has shaken hard since the last call for reports."""
        self._peaks: Motion | None = None
        self._clipped = np.zeros(len(names), bool)

    def covering(self, working: Array) -> Array:
        """Tell which stations work and have a neighbour that does."""
        return working & (np.bincount(self._pairs[:, 0], working[self._pairs[:, 1]], len(working)) > 0)

    def add(self, station: int, time: float, pga_cms2: float, pgv_cms: float) -> None:
        """Note shaking that could be felt, and that has passed the tests for glitches and for time."""
        self._felt[station] = time
        pgv_cms = min(pgv_cms, pga_cms2 / _SLOWEST_RAD_S)
        if pga_cms2 >= STRONG_CMS2 or pgv_cms >= STRONG_CMS:
            bout = self._bouts.get(station)
            if not bout or abs(time - bout.last) > _CALM_S:
                bout = self._bouts[station] = _Bout(time, time)
            bout.last = max(bout.last, time)
            self._shaken[station] = max(pgv_cms, self._shaken.get(station, 0))

    def withdraw(self, station: int) -> None:
        """Forget what a station has felt, which has proved false. What it has already warned of stands."""
        self._felt[station] = -np.inf
        self._bouts.pop(station, None)
        self._shaken.pop(station, None)

    def add_peaks(self, now: float, peaks: Motion, clipped: Array) -> None:
        """Raise each bout to any new peak at its station. Shindo builds up, and a component may come after the rest."""
        before, self._peaks, self._clipped = self._peaks or peaks, peaks, clipped
        for scale in ("shindo", "china"):
            values = peaks.intensity(scale)
            for station in np.flatnonzero(values > before.intensity(scale)).tolist():
                if (bout := self._bouts.get(station)) and now - bout.last < _SETTLING_S:
                    bout.levels[scale] = max(bout.levels[scale], float(values[station]))
                    self._shaken.setdefault(station, 0)

    def reports(self, now: float, shaking: Callable[[], Motion]) -> Iterator[Report]:
        """Yield a report for each episode that has grown. `shaking` gives every station's newest values."""
        newest = shaking() if self._shaken else None
        for station, mmi in zip(self._shaken, mmi_of_pgv(list(self._shaken.values())).tolist(), strict=True):
            assert newest
            levels = self._bouts[station].levels
            for scale, least in _LEAST_LEVEL.items():
                value = mmi if scale == "mmi" else float(newest.intensity(scale)[station])
                levels[scale] = max(levels.get(scale, least), value)
        for station, bout in sorted(self._bouts.items(), key=lambda item: item[1].start):
            if abs(now - bout.last) > 2 * TOGETHER_S:
                del self._bouts[station]
            elif (bout.held or station in self._shaken) if bout.episode else len(self._confirming(station, bout)):
                episode = bout.episode = bout.episode or self._episode_for(station, bout.start)
                step = SCALES[episode.scale].classify(bout.levels[episode.scale])
                most = self._borne_out(self._confirming(station, bout), episode.scale, newest)
                bout.held = step is not None and step.lower > most.lower
                step = most if bout.held else step
                if step and step.lower > episode.levels.get(station, -math.inf):
                    episode.levels[station] = step.lower
                    episode.risen.add(station)
        self._shaken.clear()
        for episode in self._episodes:
            # A higher level is told at once. The spread of one that is known waits, so that revisions are few.
            higher = episode.risen and max(episode.levels.values()) > max(episode.areas, default=-math.inf)
            if higher or (episode.risen and abs(now - episode.revised) >= _REVISION_S):
                yield self._report(episode, now)
        shaking_still = {id(bout.episode) for bout in self._bouts.values()}
        self._episodes = [one for one in self._episodes if now - one.start < _EPISODE_S or id(one) in shaking_still]

    def _confirming(self, station: int, bout: _Bout) -> Array:
        felt = self._felt[neighbours := self._neighbours[station]]
        return neighbours[(felt > bout.start - TOGETHER_S) & (felt < bout.last + TOGETHER_S)]

    def _borne_out(self, neighbours: Array, key: Scale, newest: Motion | None) -> IntensityClass:
        """Give the highest class that these neighbours make credible. One that has clipped sets no bound."""
        scale = SCALES[key]
        if self._clipped[neighbours].any():
            return scale.classes[-1]
        best = scale.classes.index(scale.felt)
        for motion in filter(None, (self._peaks, newest)):
            best = int(scale.ranks(motion.intensity(key)[neighbours]).max(initial=best))
        return scale.classes[min(best + _ABOVE_NEIGHBOUR, len(scale.classes) - 1)]

    def _episode_for(self, station: int, start: float) -> _Episode:
        """Find the latest episode whose waves could have brought this bout, or else begin one."""
        for episode in reversed(self._episodes):
            km = distance_km(*self._places[station], *self._places[episode.station])
            after_s = start - episode.start
            within_km = min(_SOURCE_KM + _FASTEST_KM_S * abs(after_s), _FARTHEST_KM)
            if station not in episode.levels and km <= within_km and after_s <= TOGETHER_S + km / _SLOWEST_KM_S:
                return episode
        name = f"{OBSERVED_PREFIX}{from_count(start, in_seconds=True):%Y%m%dT%H%M%S}-{self._names[station]}"
        self._episodes.append(_Episode(name, station, start, self._scale_at(*self._places[station])))
        return self._episodes[-1]

    def _report(self, episode: _Episode, now: float) -> Report:
        longitude, latitude = self._places[episode.station]
        circles = defaultdict(list)
        for station in sorted(episode.risen):
            circles[episode.levels[station]].append(_circle(*self._places[station], longitude))
        for level, added in circles.items():
            episode.areas[level] = shapely.union_all([episode.areas.get(level), *added])
        episode.risen, episode.serial, episode.revised = set(), episode.serial + 1, now
        return Report(
            catalog=CATALOG,
            event_id=episode.name,
            origin_time=round(episode.start, 2),
            longitude=longitude,
            latitude=latitude,
            place=f"first felt at {self._names[episode.station]}",
            agency=AGENCY,
            serial=episode.serial,
            updated_time=now,
            warning=True,
            assumed_hypocentre=True,
            max_intensity=Intensity(episode.scale, max(episode.areas)),
            contours=tuple(
                Contour(Intensity(episode.scale, level), _ring(part))
                for level, area in sorted(episode.areas.items())
                for part in shapely.get_parts(area)
            ),
        )


def _circle(longitude: float, latitude: float, beside: float) -> shapely.Geometry:
    """Outline the ground within a station's reach, in longitudes near `beside`. Round a pole that is a whole cap."""
    corners = Plane(float(near(longitude, beside)), latitude).unproject(_CIRCLE_KM)
    if math.radians(90 - abs(latitude)) * RADIUS_KM < 1.1 * REACH_KM:
        edge = corners[np.abs(corners[:, 1]).argmin(), 1]
        return shapely.box(beside - 179.999, edge, beside + 179.999, math.copysign(90, latitude))
    return shapely.Polygon(corners)


def _ring(area: shapely.Polygon) -> tuple[tuple[float, float], ...]:
    corners = shapely.get_coordinates(area.exterior)
    corners[:, 0] = near(corners[:, 0], 0)
    return tuple(map(tuple, corners.round(4).tolist()))
