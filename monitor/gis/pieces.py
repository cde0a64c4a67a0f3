"""Lines and areas cut into pieces so short that a map has one value on each, with their sizes on WGS84.

An area is hatched with lines of latitude, each standing for a band of it. So both kinds are measured in one way, and
a sliver, a hole or a polygon of a million corners needs no care of its own.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyproj
import shapely

from monitor.arrays import Array, Floats
from monitor.terrain.ellipsoid import degree_km

Box = tuple[float, float, float, float]
"""A box is west, south, east and north. Longitudes may pass 180 degrees."""
Classifier = Callable[[Floats, Floats], Array]
"""A classifier gives the rank of a class, or -1, at longitudes and latitudes."""

_WGS84 = pyproj.Geod(ellps="WGS84")
_MOST_PIECES, _REFINEMENT, _LEAST_BANDS = 200_000, 8, 32
_AT_ONCE = 20_000


@dataclass(frozen=True, slots=True)
class Pieces:
    """Pieces are in order along each line. `sizes` are km, or km² for an area."""

    starts: Floats
    ends: Floats
    sizes: Floats
    ranks: Array
    owners: Array
    """These are the indices of the geometries that they came from."""
    parts: Array
    """Neighbouring pieces with the same number here are joined end to end."""


def cut_lines(lines: Array, box: Box, classify: Classifier, step_deg: float) -> Pieces:
    """Cut what lies in the box. Pieces grow past `step_deg` only to keep their number bounded."""
    lines, owners = _within(lines, box)
    parts, of_line = shapely.get_parts(shapely.clip_by_rect(lines, *box), return_index=True)
    starts, ends, of_part = _edges(parts)
    starts, ends, ranks, edges = _classified(starts, ends, classify, step_deg)
    return Pieces(starts, ends, _lengths_km(starts, ends), ranks, owners[of_line[of_part[edges]]], of_part[edges])


def cut_areas(areas: Array, box: Box, classify: Classifier, step_deg: float) -> Pieces:
    """Cut what lies in the box, of valid polygons. The pieces of each add up to its true area."""
    areas, owners = _within(areas, box)
    parts, of_area = shapely.get_parts(shapely.intersection(areas, shapely.box(*box)), return_index=True)
    parts, of_area = (each[shapely.area(parts) > 0] for each in (parts, of_area))
    step_deg = max(step_deg, np.sqrt(shapely.area(parts).sum() / _MOST_PIECES))
    starts, ends, of_part = _hatching(parts, max(step_deg, shapely.length(parts).sum() / _MOST_PIECES))
    starts, ends, ranks, edges = _classified(starts, ends, classify, step_deg)
    of_part, lengths_km = of_part[edges], _lengths_km(starts, ends)
    shares = lengths_km / np.bincount(of_part, lengths_km)[of_part].clip(min=1e-300)
    return Pieces(starts, ends, shares * _areas_km2(parts)[of_part], ranks, owners[of_area[of_part]], of_part)


def meets(boxes: Array, box: Box, shift: float = 0) -> Array:
    """Tell which boxes overlap this one once they are moved east by `shift`."""
    west, south, east, north = box
    return (boxes[:, 0] + shift < east) & (boxes[:, 2] + shift > west) & (boxes[:, 1] < north) & (boxes[:, 3] > south)


def _within(geometries: Array, box: Box) -> tuple[Array, Array]:
    """Return those that may meet the box, moved to its turn round the globe, and their indices."""
    boxes, moved, indices = shapely.bounds(geometries), [], []
    for shift in (-720, -360, 0, 360, 720):
        indices.append(np.flatnonzero(meets(boxes, box, shift)))
        moved.append(shapely.transform(geometries[indices[-1]], np.array([shift, 0]).__radd__))
    return np.concatenate(moved), np.concatenate(indices)


def _edges(lines: Array) -> tuple[Floats, Floats, Array]:
    points, owners = shapely.get_coordinates(lines, return_index=True)
    joined = owners[1:] == owners[:-1]
    return points[:-1][joined], points[1:][joined], owners[1:][joined]


def _counted(counts: Array) -> tuple[Array, Array]:
    """Repeat each index as often as its count says, and number the repeats of each from 0."""
    indices = np.arange(len(counts)).repeat(counts)
    return indices, np.arange(len(indices)) - (counts.cumsum() - counts)[indices]


def _split(starts: Floats, ends: Floats, counts: Array) -> tuple[Floats, Floats, Array]:
    edges, places = _counted(counts)
    steps = ((ends - starts) / counts[:, None])[edges]
    starts = starts[edges]
    for axis in (0, 1):
        starts[:, axis] += steps[:, axis] * places
    return starts, np.add(starts, steps, out=steps), edges


def _ranks(classify: Classifier, points: Floats) -> Array:
    """Classify a part at a time, since interpolating takes many times the memory of the points."""
    return np.concatenate([classify(*points[at : at + _AT_ONCE].T) for at in range(0, len(points), _AT_ONCE)])


def _classified(
    starts: Floats, ends: Floats, classify: Classifier, step_deg: float
) -> tuple[Floats, Floats, Array, Array]:
    """Split edges into pieces, more finely where the class changes. Return their ends, ranks and edges."""
    if not len(starts):
        return starts, ends, np.empty(0, int), np.empty(0, int)
    spans = np.hypot(*(ends - starts).T)
    counts = np.ceil(spans / max(step_deg, spans.sum() / _MOST_PIECES)).clip(min=1).astype(int)
    starts, ends, edges = _split(starts, ends, counts)
    ranks = _ranks(classify, starts)
    changes = ranks != _ranks(classify, ends)
    starts, ends, coarse = _split(starts, ends, np.where(changes, _REFINEMENT, 1))
    ranks, fine = ranks[coarse], changes[coarse]
    if fine.any():
        ranks[fine] = _ranks(classify, (starts[fine] + ends[fine]) / 2)
    return starts, ends, ranks, edges[coarse]


def _hatching(polygons: Array, step_deg: float) -> tuple[Floats, Floats, Array]:
    """Return the spans of evenly spaced parallels inside each polygon, and the polygon of each."""
    _, south, _, north = shapely.bounds(polygons).T
    least = np.clip(_MOST_PIECES // max(len(polygons), 1), 1, _LEAST_BANDS)
    bands = (north - south) / np.ceil((north - south) / step_deg).clip(min=least)
    rings, of_polygon = shapely.get_rings(polygons, return_index=True)
    starts, ends, of_ring = _edges(rings)
    owners = of_polygon[of_ring]
    first, last = ((point[:, 1] - south[owners]) / bands[owners] - 0.5 for point in (starts, ends))
    lowest = np.ceil(np.minimum(first, last)).astype(int)
    edges, places = _counted(np.ceil(np.maximum(first, last)).astype(int) - lowest)
    rows, owners = lowest[edges] + places, owners[edges]
    along = (rows - first[edges]) / (last - first)[edges]
    crossings = starts[edges] + along[:, None] * (ends - starts)[edges]
    order = np.lexsort((crossings[:, 0], rows, owners))
    return crossings[order[::2]], crossings[order[1::2]], owners[order[::2]]


def _lengths_km(starts: Floats, ends: Floats) -> Floats:
    east, north = degree_km((starts[:, 1] + ends[:, 1]) / 2)
    return np.hypot(east * (ends - starts)[:, 0], north * (ends - starts)[:, 1])


def _areas_km2(polygons: Array) -> Floats:
    """Measure on the cylindrical equal-area map, with enough corners to keep the edges where they were."""

    def project(points: Floats) -> Floats:
        sines, eccentricity = np.sin(np.radians(points[:, 1])), np.sqrt(_WGS84.es)
        north = sines / (1 - _WGS84.es * sines**2) + np.arctanh(eccentricity * sines) / eccentricity
        return np.c_[np.radians(points[:, 0]), north * (1 - _WGS84.es) / 2] * _WGS84.a / 1000

    return shapely.area(shapely.transform(shapely.segmentize(polygons, 0.1), project))
