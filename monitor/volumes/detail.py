"""Levels of detail of a footprint, all built at once so that moving the camera builds nothing."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import shapely

from monitor.arrays import Array
from monitor.terrain.ellipsoid import EQUATORIAL_RADIUS_M, METRES_PER_DEGREE
from monitor.volumes.batch import starts

FINEST_M = 0.04
"""The finest level follows an edge this closely: about a pixel from the nearest that the camera goes."""
_STEP = 2
_WORTHWHILE = 0.62
"""A level is kept only if it costs this share of the next finer one, so all of them cost under 3 times the finest."""
_SIMPLIFYING_SHARE = 0.85
_MEASURABLE = 40
"""With no more points than this, it pays to measure how far simplifying really moved the outline."""
_BLOB_CORNERS = 4, 6, 8
_LARGEST_BLOB_M, _LEAST_BLOB = 50e3, 16
"""An area gets blobs if it is small enough to be flat, and at least this many times the finest tolerance."""


class Levels(NamedTuple):
    """Levels hold one entry for each level of detail of each footprint, in order of `source`."""

    source: Array
    geometry: Array
    curve_m: Array
    """This much of the tolerance is left for following the curve of each edge."""
    tolerance_m: Array
    coarser_m: Array
    """This is the tolerance of the next coarser level."""


def levels(geometries: Array, cost: Callable[[Array, Array], Array], finest_m: float, keep_valid: bool) -> Levels:
    """Simplify geometries into levels. `cost` estimates their vertices, with curves followed to given tolerances."""
    count = len(geometries)
    finest = np.full(count, finest_m)
    kept_cost = cost(geometries, finest)
    bounds = shapely.bounds(geometries)
    size_m = np.hypot(*(bounds[:, 2:] - bounds[:, :2]).T) * METRES_PER_DEGREE
    tolerance, active = size_m / (8 if keep_valid else 1), np.flatnonzero(kept_cost > (6 if keep_valid else 3))
    candidates = []
    while len(active := active[tolerance[active] > _STEP * finest_m]):
        moved_deg = _SIMPLIFYING_SHARE * tolerance[active] / METRES_PER_DEGREE
        simple = shapely.simplify(geometries[active], moved_deg, preserve_topology=keep_valid)
        # A small shape's edges cannot bow by more than the second of these.
        curve = np.minimum((1 - _SIMPLIFYING_SHARE) * tolerance, size_m**2 / EQUATORIAL_RADIUS_M)[active].clip(finest_m)
        simple_cost = cost(simple, curve)
        candidates.append((active, simple, curve, moved_deg, simple_cost))
        active = active[simple_cost < 0.75 * _WORTHWHILE * kept_cost[active]]
        tolerance /= _STEP

    kept, finer_m = [(np.arange(count), geometries, finest, np.zeros(count))], np.zeros(count)
    for candidate in reversed(candidates):
        worth = candidate[-1] <= _WORTHWHILE * kept_cost[candidate[0]]
        sources, simple, curve, moved_deg, simple_cost = (column[worth] for column in candidate)
        few = shapely.get_num_coordinates(geometries[sources]) <= _MEASURABLE
        moved_deg[few] = shapely.hausdorff_distance(geometries[sources[few]], simple[few])
        kept_cost[sources] = simple_cost
        finer_m[sources] = np.maximum(finer_m[sources], moved_deg * METRES_PER_DEGREE + curve)
        kept.append((sources, simple, curve, finer_m[sources]))
    if keep_valid:
        kept += _blobs(geometries, size_m, finest_m)
    source, geometry, curve_m, tolerance_m = _worthwhile([np.concatenate(column) for column in zip(*kept, strict=True)])
    coarser_m = np.where(np.diff(source, append=-1) == 0, np.roll(tolerance_m, -1), np.inf)
    return Levels(source, geometry, curve_m, tolerance_m, coarser_m)


def _blobs(areas: Array, size_m: Array, finest_m: float) -> list[tuple[Array, Array, Array, Array]]:
    """Offer a rectangle, a hexagon and an octagon in place of each small, compact area.

    They have its centre, its size and its elongation. Lying partly outside it, they come closer than a polygon on as
    many of its own corners, and a distant swarm of shapes covers as many pixels as it should.
    """
    counts = shapely.get_num_coordinates(areas)
    simple = (shapely.get_num_geometries(areas) == 1) & (counts > max(_BLOB_CORNERS) + 1) & (counts <= _MEASURABLE)
    if not len(sources := np.flatnonzero(simple & (size_m < _LARGEST_BLOB_M) & (size_m > _LEAST_BLOB * finest_m))):
        return []
    areas, size_m, counts = areas[sources], size_m[sources], counts[sources]
    centres = shapely.get_coordinates(shapely.centroid(areas))
    points, owner = shapely.get_coordinates(areas, return_index=True)
    offsets = np.delete(points - centres[owner], counts.cumsum() - 1, axis=0)
    spreads, axes = np.linalg.eigh(np.add.reduceat(offsets[:, :, None] * offsets[:, None], starts(counts - 1)))
    stretch = (spreads[:, 1] / np.maximum(spreads[:, 0], 1e-4 * spreads[:, 1])) ** 0.25
    axes *= (np.sqrt(shapely.area(areas))[:, None] * np.c_[1 / stretch, stretch])[:, None]
    curve_m, offers = (size_m**2 / EQUATORIAL_RADIUS_M).clip(finest_m), []
    for corners in _BLOB_CORNERS:
        angles = (np.arange(corners) + 0.5) * 2 * np.pi / corners
        unit = np.array([np.sin(angles), np.cos(angles)]) / np.sqrt(corners / 2 * np.sin(2 * np.pi / corners))
        blobs = shapely.polygons(centres[:, None] + (axes @ unit).swapaxes(1, 2))
        tolerance_m = shapely.hausdorff_distance(areas, blobs, densify=0.5) * METRES_PER_DEGREE + curve_m
        fits = (tolerance_m < size_m / 8) & (np.abs(shapely.bounds(blobs)[:, 1::2]) < 90).all(axis=1)
        offers.append((sources[fits], blobs[fits], curve_m[fits], tolerance_m[fits]))
    return offers


def _worthwhile(columns: list[Array]) -> list[Array]:
    """Order levels by source and tolerance. Drop any that is rougher than another and yet has more corners."""
    order = np.lexsort((columns[3], columns[0]))
    source, corners = columns[0][order], shapely.get_num_coordinates(columns[1][order])
    ranked = corners - source * (corners.max(initial=0) + 1)
    return [column[order[ranked == np.minimum.accumulate(ranked)]] for column in columns]
