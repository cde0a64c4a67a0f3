"""Lines as curtains: for each segment, the upright sheet between the lowest and highest ground along it.

The GPU covers a curtain's place on the screen, widened by the line's width, and decides pixel by pixel. A
segment carries how far its middle bows from its chord, so that long ones still follow their curve.
"""

import numpy as np
import shapely

from monitor.arrays import Array
from monitor.terrain.bounds import HeightBounds
from monitor.terrain.ellipsoid import EQUATORIAL_RADIUS_M, STEPS_PER_METRE, normal, sag_m, to_ecef, to_steps
from monitor.volumes import detail
from monitor.volumes.batch import PIECE, Batch, Kind, as_words, enclose, ranks, starts

_STRETCH_SEGMENTS, _STRETCH_DEG = 512, 8.0
"""A line is culled and simplified in stretches of about this much."""
MOST_SEGMENTS = 2 * _STRETCH_SEGMENTS
"""A stretch has at most this many segments, once its long ones have been divided."""
_LONGEST_DEG = 3.0
_SHARING_SEGMENTS, _SHARING_DEG = 16, 0.1
"""Consecutive segments share one query of the height bounds, up to about this much. More makes curtains taller."""


def _longest_deg(curve_m: Array) -> Array:
    """Return the longitude plus latitude over which a parabola stays within the tolerance of the curve."""
    return np.degrees(np.cbrt(curve_m / (0.008 * EQUATORIAL_RADIUS_M))).clip(max=_LONGEST_DEG)


def _cost(lines: Array, curve_m: Array) -> Array:
    return np.maximum(shapely.get_num_coordinates(lines), shapely.length(lines) / _longest_deg(curve_m))


def _ahead(points: Array, line: Array) -> Array:
    """Return the step from each point to the next, which is zero at the end of a line."""
    return np.diff(points, axis=0, append=points[-1:]) * (np.diff(line, append=-1) == 0)[:, None]


def _subdivide(lines: Array, longest_deg: Array) -> tuple[Array, Array]:
    points, line = shapely.get_coordinates(lines, return_index=True)
    ahead = _ahead(points, line)
    counts = np.ceil(np.abs(ahead).sum(axis=1) / longest_deg[line]).clip(min=1).astype(int)
    source = np.repeat(np.arange(len(points)), counts)
    return points[source] + ahead[source] * (ranks(counts) / counts[source])[:, None], line[source]


def _before(amounts: Array, line: Array) -> Array:
    """Sum the amounts before each point, on its own line."""
    total = starts(amounts)
    counts = np.bincount(line)
    return total - np.repeat(total[starts(counts)], counts)


def _groups(ahead: Array, line: Array, most_segments: int, most_deg: float) -> Array:
    """Tell whether each point begins a new group. Whole numbers keep a line's groups the same in any batch."""
    share = np.maximum(np.hypot(*ahead.T) / most_deg, 1 / most_segments)
    group = _before((share * 2**20).astype(np.int64), line) >> 20
    return (np.diff(line, prepend=-1) != 0) | (np.diff(group, prepend=-1) != 0)


def _length_steps(points: Array, line: Array) -> Array:
    return np.linalg.norm(_ahead(to_steps(to_ecef(*points.T)), line), axis=1).astype(np.int64)


def _stretches(lines: Array) -> tuple[Array, Array, Array]:
    """Cut lines into stretches, and return them with the line of each and how far along it each starts."""
    points, line = _subdivide(lines, np.full(len(lines), _LONGEST_DEG))
    begins = _groups(_ahead(points, line), line, _STRETCH_SEGMENTS, _STRETCH_DEG) & (np.diff(line, append=-1) == 0)
    shared = begins & (np.diff(line, prepend=-1) == 0)
    source = np.repeat(np.arange(len(points)), 1 + shared)
    stretch = begins.cumsum()[source] - 1 - (np.diff(source, append=-1) == 0)
    along = _before(_length_steps(points, line), line)
    return shapely.linestrings(points[source], indices=stretch), line[begins], along[begins]


def build_curtains(lines: Array, owner: Array, bounds: HeightBounds, finest_m: float) -> Batch:
    """Build curtains. A unit holds a point, its distance along the line, and its segment's low, high, bow and sag."""
    stretches, line_of_stretch, start_steps = _stretches(lines)
    levels = detail.levels(stretches, _cost, finest_m, keep_valid=False)
    points, piece = _subdivide(levels.geometry, _longest_deg(levels.curve_m))
    ahead, ground = _ahead(points, piece), to_ecef(*points.T)

    first = np.flatnonzero(_groups(ahead, piece, _SHARING_SEGMENTS, _SHARING_DEG))
    ends = np.array([points, points + ahead])
    boxes = np.c_[np.minimum.reduceat(ends.min(axis=0), first), np.maximum.reduceat(ends.max(axis=0), first)]
    low, high = (np.repeat(height, np.diff(first, append=len(points))) for height in bounds.height_range(boxes))
    sag = sag_m(np.hypot(*ahead.T))

    chord, middle = _ahead(ground, piece), points + ahead / 2
    sideways = np.cross(chord, normal(*middle.T))
    sideways /= np.linalg.norm(sideways, axis=1, keepdims=True).clip(min=1e-9)
    bow = np.einsum("ij,ij->i", to_ecef(*middle.T) - ground - chord / 2, sideways)
    along_m = (start_steps[levels.source][piece] + _before(_length_steps(points, piece), piece)) / STEPS_PER_METRE

    counts = np.bincount(piece)
    pieces = np.zeros(len(counts), PIECE)
    pieces["kind"], pieces["tolerance_m"], pieces["coarser_m"] = Kind.CURTAIN, levels.tolerance_m, levels.coarser_m
    pieces["address"], pieces["count"] = starts(counts), 6 * (counts - 1)
    enclose(pieces, levels.source, counts, ground, np.c_[low, high, np.zeros(len(sag)), sag])
    pieces["radius_m"] += np.maximum.reduceat(np.abs(bow), pieces["address"])
    words = np.c_[to_steps(ground), as_words(np.c_[along_m, low, high, bow, sag])]
    return Batch(words, pieces, owner[line_of_stretch][levels.source])
