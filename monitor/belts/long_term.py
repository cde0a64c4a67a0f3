"""Long-term belts are the ground where a region's earthquakes keep coming, year after year.

Epicentres are smoothed by a bell curve, and a belt is the least ground that holds most of them. A cell counts once a
month at most, so that one aftershock sequence does not outweigh a whole fault. The thresholds are our own rules of
thumb: a belt is a picture of a catalogue, and says nothing of hazard.
"""

import math
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter

from monitor.seismology import sphere
from monitor.seismology.catalog import DAY_S, Catalog
from monitor.seismology.contours import dense_areas
from monitor.store.selection import Box

_SMOOTHING_KM = 5, 45
_SIGMAS_ACROSS = 80
"""Within those limits, the bell curve's standard deviation goes this many times into the region's mean side."""
_CELLS_PER_SIGMA = 2
_SHARE = 0.8
_ABOVE_AVERAGE = 2
"""A belt is at least this many times as dense as the region, so evenly scattered events make none."""
_LEAST_PEAKS = 3
"""A belt is denser than this many events at one spot would make it."""
_LEAST_EVENTS = 10


@dataclass(frozen=True, slots=True)
class LongTermBelt:
    """A LongTermBelt is one connected area, whose longitudes may run past 180 degrees, and the events in it."""

    area: shapely.Polygon
    events: int


def long_term_belts(events: Catalog, region: Box) -> list[LongTermBelt]:
    """Find the belts of the events in a region, the busiest first."""
    if len(events) < _LEAST_EVENTS:
        return []
    width, height = (region.east - region.west) % 360 or 360, region.north - region.south
    narrowing = max(math.cos(math.radians((region.south + region.north) / 2)), 0.1)
    degree_km = math.radians(sphere.RADIUS_KM)
    smoothing_km = np.clip(degree_km * math.sqrt(width * narrowing * height) / _SIGMAS_ACROSS, *_SMOOTHING_KM)
    cell_deg = smoothing_km / degree_km / _CELLS_PER_SIGMA
    x = np.linspace(region.west, region.west + width, math.ceil(width * narrowing / cell_deg) + 1)
    y = np.linspace(region.south, region.north, math.ceil(height / cell_deg) + 1)

    longitudes = region.west + (events.longitude - region.west) % 360
    places = (events.latitude - y[0]) / (y[1] - y[0]), (longitudes - x[0]) / (x[1] - x[0]), events.time / (30 * DAY_S)
    rows, columns, _ = np.unique(np.rint(places).astype(np.int64), axis=1)
    held = (rows >= 0) & (rows < len(y)) & (columns < len(x))
    counts = np.zeros((len(y), len(x)))
    np.add.at(counts, (rows[held], columns[held]), 1)
    density = gaussian_filter(counts, _CELLS_PER_SIGMA, mode="constant")

    level = max(
        np.quantile(density[rows[held], columns[held]], 1 - _SHARE) if held.any() else 0,
        _ABOVE_AVERAGE * counts.mean(),
        _LEAST_PEAKS / (2 * math.pi * _CELLS_PER_SIGMA**2),
    )
    areas = shapely.get_parts(shapely.make_valid(dense_areas(x, y, density, [level])[0], method="structure"))
    points = shapely.STRtree(shapely.points(longitudes, events.latitude))
    inside = np.bincount(points.query(areas, "contains")[0], minlength=len(areas))
    belts = [LongTermBelt(area, int(count)) for area, count in zip(areas, inside, strict=True)]
    return sorted((belt for belt in belts if belt.events >= _LEAST_EVENTS), key=lambda belt: -belt.events)
