"""The places whose shaking counts: the operator's sites or, with none, the world's towns."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from feeds.report import Report
from monitor.arrays import Floats, Indices
from monitor.config.shaking import ShakingSection
from monitor.config.sites import Site
from monitor.language import Bilingual, Phrase
from monitor.seismology import hypocentre
from monitor.seismology.sphere import RADIUS_KM, directions
from monitor.seismology.towns import Town, towns
from monitor.shaking.evidence import NO_EVIDENCE, EventEvidence
from monitor.shaking.forecast import Forecast, forecast
from monitor.shaking.site_conditions import UNIFORM, SiteConditions

NEAREST_TOWNS, NEARBY_KM = 50, 1000.0
_CLOSEST_TOWNS, _NEARBY_TOWNS = 5, 20


class Strongest(NamedTuple):
    """This is the place that shakes hardest."""

    intensity: float
    place: str
    strong_km: float | None
    """The farthest place that reaches the level asked about is this far from the epicentre."""
    intensities: Floats
    """These are those of all the places that were tried: with sites, of each in its order."""


class Places:
    """Finds the nearest place and the hardest shaken, quickly enough for every report."""

    def __init__(self, sites: Sequence[Site]) -> None:
        self.sites = sites
        if sites:
            self._longitudes, self._latitudes = np.array([(site.longitude, site.latitude) for site in sites]).T
        else:
            self._longitudes, self._latitudes = towns().longitudes, towns().latitudes
        self._vs30 = np.array([site.vs30 for site in sites], float) if sites else np.array(np.nan)
        self._directions = np.ascontiguousarray(directions(self._longitudes, self._latitudes).T)

    def nearest_km(self, longitude: float, latitude: float) -> float:
        """Return the distance to the nearest place, on a sphere."""
        direction = directions(longitude, latitude)
        chord = math.dist(direction, self._directions[:, (direction @ self._directions).argmax()])
        return 2 * RADIUS_KM * math.asin(min(1, chord / 2))

    def strongest(self, expected: Forecast, strong: float) -> Strongest | None:
        """Find the place that shakes hardest, or None if all lie outside the sender's contours."""
        chosen = np.arange(len(self.sites)) if self.sites else self._nearest_towns(directions(*expected.centres().T))
        positions = self._longitudes[chosen], self._latitudes[chosen]
        intensities = expected.at(*positions, self._vs30).intensity
        if np.isnan(intensities).all():
            return None
        best = np.nanargmax(intensities)
        hit, strong_km = intensities >= strong, None
        if hit.any():
            strong_km = float(expected.epicentre.distance_km(*positions)[hit].max())
        name = self.sites[int(chosen[best])].name if self.sites else _both_names(towns()[int(chosen[best])])
        return Strongest(float(intensities[best]), name, strong_km, intensities)

    def _nearest_towns(self, centres: Floats) -> Indices:
        """Return, in order, the towns that are among the nearest to any of these directions."""
        cosines = centres[0] @ self._directions
        # No centre's nearest lie farther from the first than its own do, plus the way to that centre and back.
        least = np.partition(cosines, -NEAREST_TOWNS)[-NEAREST_TOWNS], (centres @ centres[0]).min()
        angle = np.arccos(np.clip(least, -1, 1)) @ (1, 2)
        near = np.flatnonzero(cosines >= math.cos(min(angle, math.pi)) - 1e-12)
        return np.unique(near[(centres @ self._directions[:, near]).argpartition(-NEAREST_TOWNS)[:, -NEAREST_TOWNS:]])


def nearby_sites(
    report: Report, settings: ShakingSection, evidence: EventEvidence = NO_EVIDENCE, ground: SiteConditions = UNIFORM
) -> tuple[Site, ...]:
    """Choose towns to stand in for sites: the closest, the largest for their distance, and the one that alarms name."""
    if not (epicentre := hypocentre.epicentre(report)):
        return ()
    world = towns()
    near, distances_km = world.within(epicentre, NEARBY_KM)
    if not len(near):
        return ()
    expected, places = forecast(report, settings, evidence, ground), (world.longitudes[near], world.latitudes[near])
    centres = expected.centres() if expected else np.array([(epicentre.longitude, epicentre.latitude)])
    apart_km = RADIUS_KM * np.linalg.norm(directions(*centres.T)[:, None] - directions(*places), axis=-1)
    from_source_km = apart_km.min(axis=0) if len(centres) > 1 else distances_km
    weights = world.populations[near] / (from_source_km + 1) ** 2
    weights[from_source_km.argsort()[:_CLOSEST_TOWNS]] = np.inf
    if expected:
        nearest = np.unique(apart_km.argsort(axis=1)[:, :NEAREST_TOWNS])
        weights[nearest[np.nan_to_num(expected.at(places[0][nearest], places[1][nearest]).intensity).argmax()]] = np.inf
    best = np.argsort(-weights)[:_NEARBY_TOWNS]
    chosen = (world[index] for index in near[best[distances_km[best].argsort()]].tolist())
    return tuple(Site(name=town.name, longitude=town.longitude, latitude=town.latitude) for town in chosen)


def place_name(report: Report) -> str:
    """Give the sender's name for the place, or else the nearest town, or else, where none is near, the position."""
    if report.place or not (epicentre := hypocentre.epicentre(report)):
        return report.place
    nearest = towns().nearest(longitude := epicentre.longitude, latitude := epicentre.latitude)
    if not nearest.is_near:
        return Phrase("at latitude {:.2f}, longitude {:.2f}", latitude, longitude)
    return Bilingual(str(nearest), nearest.chinese)


def _both_names(town: Town) -> str:
    return Bilingual(town.name, town.cjk_name)
