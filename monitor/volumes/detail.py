"""Levels of detail of a footprint, all built at once so that moving the camera builds nothing."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import shapely

from monitor.terrain.ellipsoid import METRES_PER_DEGREE, Array

FINEST_M = 0.04
"""How closely the finest level follows an edge: under a pixel from the nearest that the camera goes."""
_STEP = 3
_WORTHWHILE = 0.5
"""A level is kept only if it costs this share of the next finer one, so all of them cost at most twice the finest."""
_SIMPLIFYING_SHARE = 0.8


class Levels(NamedTuple):
    """One entry a level, in order of source."""

    source: Array
    geometry: Array
    curve_m: Array
    """What is left of the tolerance for following the curve of each edge."""
    tolerance_m: Array
    coarser_m: Array
    """The tolerance of the next coarser level."""


def levels(geometries: Array, cost: Callable[[Array, Array], Array], keep_valid: bool) -> Levels:
    """`cost` estimates the vertices of geometries whose curves are followed to given tolerances."""
    count = len(geometries)
    finest = np.full(count, FINEST_M)
    kept_cost = cost(geometries, finest)
    bounds = shapely.bounds(geometries)
    tolerance = np.hypot(*(bounds[:, 2:] - bounds[:, :2]).T) * METRES_PER_DEGREE / 8
    active = np.flatnonzero(kept_cost > 6)
    candidates = []
    while len(active := active[tolerance[active] > _STEP * FINEST_M]):
        allowed = tolerance[active]
        simple = shapely.simplify(geometries[active], _SIMPLIFYING_SHARE * allowed / METRES_PER_DEGREE, preserve_topology=keep_valid)
        curve = np.maximum((1 - _SIMPLIFYING_SHARE) * allowed, FINEST_M)
        simple_cost = cost(simple, curve)
        candidates.append((active, simple, curve, allowed, simple_cost))
        active = active[simple_cost < 0.7 * _WORTHWHILE * kept_cost[active]]
        tolerance /= _STEP

    kept = [(np.arange(count), geometries, finest, np.zeros(count))]
    for sources, simple, curve, allowed, simple_cost in reversed(candidates):
        worth = simple_cost <= _WORTHWHILE * kept_cost[sources]
        kept_cost[sources[worth]] = simple_cost[worth]
        kept.append((sources[worth], simple[worth], curve[worth], allowed[worth]))
    columns = [np.concatenate(column) for column in zip(*kept, strict=True)]
    order = np.argsort(columns[0], kind="stable")
    source, geometry, curve_m, tolerance_m = (column[order] for column in columns)
    coarser_m = np.where(np.diff(source, append=-1) == 0, np.roll(tolerance_m, -1), np.inf)
    return Levels(source, geometry, curve_m, tolerance_m, coarser_m)
