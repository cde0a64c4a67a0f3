"""Areas extruded into closed prisms, many at a time.

A large area is first cut on a grid, so that its flat caps can follow the globe and each cell can have its own
heights. The cells are triangulated and welded, and a wall goes up on every cap edge that has no twin: whatever
the triangulation does, the mesh is closed and consistently wound, with normals outward.

An edge that is straight in longitude and latitude is a curve on the globe. It is halved until its chords follow
the curve, each halving adding a sliver to the caps:

        m                    A sliver may point into the area. It then faces the other way and
      /   \\                  takes back what the cap covered, since the stencil count is signed.
    a ----- b
"""

import mapbox_earcut
import numpy as np
import shapely

from monitor.arrays import Array
from monitor.gis.footprint import simple_parts
from monitor.terrain.bounds import HeightBounds
from monitor.terrain.ellipsoid import EQUATORIAL_RADIUS_M, METRES_PER_DEGREE, sag_m, to_ecef, to_steps
from monitor.volumes import detail
from monitor.volumes.batch import PIECE, UNIT_WORDS, Batch, Kind, enclose, ranks, starts

_SMALL_CELL_DEG, _LARGE_CELL_DEG = 2, 6
_POLYGON = shapely.GeometryType.POLYGON


def _cost(areas: Array, curve_m: Array) -> Array:
    chord_m = np.sqrt(8 * EQUATORIAL_RADIUS_M * curve_m)
    curves = shapely.length(areas) * METRES_PER_DEGREE / chord_m
    return np.maximum(shapely.get_num_coordinates(areas), curves) + shapely.area(areas) / _LARGE_CELL_DEG**2


def _slice(parts: Array, piece: Array, cell_deg: Array, axis: int) -> tuple[Array, Array]:
    """Cut parts along the grid lines of one axis. A cell size of zero leaves a piece's parts whole."""
    cut = cell_deg[piece] > 0
    if not cut.any():
        return parts, piece
    size, bounds = cell_deg[piece[cut]], shapely.bounds(parts[cut])
    first = np.floor(bounds[:, axis] / size)
    counts = (np.ceil(bounds[:, axis + 2] / size) - first).astype(int)
    source = np.repeat(np.arange(len(size)), counts)
    boxes = bounds[source] + (-1, -1, 1, 1)
    boxes[:, axis] = (first[source] + ranks(counts)) * size[source]
    boxes[:, axis + 2] = boxes[:, axis] + size[source]
    slices, within = simple_parts(shapely.intersection(parts[cut][source], shapely.box(*boxes.T)), _POLYGON)
    return np.r_[parts[~cut], slices], np.r_[piece[~cut], piece[cut][source][within]]


def _cells(areas: Array) -> tuple[Array, Array]:
    bounds = shapely.bounds(areas)
    span = (bounds[:, 2:] - bounds[:, :2]).max(axis=1)
    cell_deg = np.select([span <= _SMALL_CELL_DEG, span <= 6 * _SMALL_CELL_DEG], [0, _SMALL_CELL_DEG], _LARGE_CELL_DEG)
    return _slice(*_slice(*simple_parts(areas, _POLYGON), cell_deg, 0), cell_deg, 1)


def _triangulate(cells: Array) -> tuple[Array, Array, Array]:
    """Return the points, the cell of each, and anticlockwise triangles."""
    rings, cell_of_ring = shapely.get_rings(cells, return_index=True)
    sizes = shapely.get_num_coordinates(rings) - 1
    points = np.delete(shapely.get_coordinates(rings), (sizes + 1).cumsum() - 1, axis=0)
    ends = sizes.cumsum().astype(np.uint32)
    found, start, first_ring = [], 0, 0
    for last_ring in np.bincount(cell_of_ring).cumsum().tolist():
        end = int(ends[last_ring - 1])
        found.append(mapbox_earcut.triangulate_float64(points[start:end], ends[first_ring:last_ring] - start) + start)
        start, first_ring = end, last_ring
    triangles, cell = np.concatenate(found).astype(np.int64).reshape(-1, 3), np.repeat(cell_of_ring, sizes)
    u, v = (points[triangles[:, corner]] - points[triangles[:, 0]] for corner in (1, 2))
    turn = np.bincount(cell[triangles[:, 0]], u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0], len(cells))
    return points, cell, np.where(turn[cell[triangles[:, :1]]] < 0, triangles[:, ::-1], triangles)


def _heights(cells: Array, bounds: HeightBounds) -> Array:
    """Return each cell's lowest and highest ground, and the margins that its caps need below and above them."""
    boxes = shapely.bounds(cells)
    extent = boxes[:, 2:] - boxes[:, :2]
    # A chord between two points of a cell bows towards the pole, out of the cell.
    bow = np.degrees(np.radians(extent[:, :1]) ** 2 / 15)
    low, high = bounds.height_range(boxes + bow * (0, -1, 0, 1))
    diagonal = np.hypot(*extent.T)
    margin = 1 + 1e-4 * METRES_PER_DEGREE * diagonal
    return np.c_[low, high, margin, margin + sag_m(diagonal)]


def _weld(piece: Array, steps: Array) -> Array:
    """Give equal numbers to the points of one piece that are at one place."""
    order = np.lexsort((*steps.T, piece))
    differs = np.diff(np.c_[piece, steps][order], axis=0).any(axis=1)
    identity = np.empty(len(piece), np.int64)
    identity[order] = np.r_[0, differs.cumsum()]
    return identity


def _open_edges(triangles: Array, identity: Array) -> Array:
    """Return the edges that no opposite edge cancels."""
    edges = triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    a, b = identity[edges].T
    direction = np.sign(b - a)
    _, pair = np.unique(np.minimum(a, b) * len(identity) + np.maximum(a, b), return_inverse=True)
    surplus = np.bincount(pair, direction).astype(int)
    leading = np.flatnonzero(direction * surplus[pair] > 0)
    leading = leading[np.argsort(pair[leading], kind="stable")]
    return edges[leading[ranks(np.bincount(pair[leading])) < np.abs(surplus[pair[leading]])]]


def _bow_m(a: Array, b: Array) -> Array:
    """Return a bound on how far the curve between two points lies from their chord, on the ground."""
    east, north = np.radians(b[:, :2] - a[:, :2]).T
    latitudes = np.radians(np.abs([a[:, 1], b[:, 1]]))
    sine, cosine = np.sin(latitudes.max(axis=0)), np.cos(latitudes.min(axis=0))
    return EQUATORIAL_RADIUS_M / 8 * np.abs(east) * sine * np.hypot(east * cosine, 2 * north)


def _follow_curves(posts: Array, edges: Array, curve_m: Array) -> tuple[Array, Array, Array]:
    """Halve bowed edges; return all posts, slivers and edges. A post is longitude, latitude, piece and heights."""
    slivers, straight = [np.empty((0, 3), np.int64)], []
    while True:
        a, b = posts[edges[:, 0]], posts[edges[:, 1]]
        bowed = _bow_m(a, b) > curve_m[a[:, 2].astype(int)]
        straight.append(edges[~bowed])
        if not bowed.any():
            return posts, np.concatenate(slivers), np.concatenate(straight)
        start, end = edges[bowed].T
        middle = len(posts) + np.arange(len(start))
        posts = np.r_[posts, (a[bowed] + b[bowed]) / 2]
        slivers.append(np.c_[start, middle, end])
        edges = np.r_[np.c_[start, middle], np.c_[middle, end]]


def build_prisms(areas: Array, bounds: HeightBounds, finest_m: float) -> Batch:
    """Build prisms. A unit holds a post's bottom vertex, then its top one.

    A vertex is a point on the ellipsoid, a height and a margin. The last two are whole metres, in 16 bits each.
    """
    levels = detail.levels(areas, _cost, finest_m, keep_valid=True)
    cells, piece_of_cell = _cells(levels.geometry)
    points, cell, caps = _triangulate(cells)
    piece = piece_of_cell[cell]
    identity = _weld(piece, to_steps(to_ecef(*points.T)))
    # With the lowest ground's sign turned, the widest of the cells that meet at a point is one maximum.
    heights, signs = np.full((len(points), 4), -np.inf), (-1, 1, 1, 1)
    np.maximum.at(heights, identity, (_heights(cells, bounds) * signs)[cell])
    posts = np.c_[points, piece, heights[identity] * signs]
    posts, slivers, edges = _follow_curves(posts, _open_edges(caps, identity), levels.curve_m)

    caps = 2 * np.r_[caps, slivers]
    a, b = 2 * edges.T
    triangles = np.r_[caps + 1, np.c_[a, b, b + 1], np.c_[a, b + 1, a + 1], caps[:, ::-1]]
    batch = _pack(posts, triangles, levels)
    batch.pieces["bottom_cap"] = 3 * np.bincount(posts[caps[:, 0] >> 1, 2].astype(int), minlength=len(batch.pieces))
    return batch


def _pack(posts: Array, triangles: Array, levels: detail.Levels) -> Batch:
    piece = posts[:, 2].astype(int)
    order = np.argsort(piece, kind="stable")
    post_counts = np.bincount(piece)
    local = np.empty(len(posts), np.int64)
    local[order] = ranks(post_counts)
    piece_of_triangle = piece[triangles[:, 0] >> 1]
    triangles = triangles[np.argsort(piece_of_triangle, kind="stable")]
    index_counts = 3 * np.bincount(piece_of_triangle, minlength=len(post_counts))
    units = post_counts + -(-index_counts // UNIT_WORDS)

    pieces = np.zeros(len(units), PIECE)
    pieces["kind"], pieces["tolerance_m"], pieces["coarser_m"] = Kind.PRISM, levels.tolerance_m, levels.coarser_m
    pieces["address"], pieces["index_offset"], pieces["count"] = starts(units), post_counts, index_counts
    ground, heights = to_ecef(*posts[order, :2].T), posts[order, 3:]
    heights = np.c_[np.floor(heights[:, 0]), np.ceil(heights[:, 1:])]
    enclose(pieces, levels.source, post_counts, ground, heights)
    bottom, top = np.ascontiguousarray(heights[:, [0, 2, 1, 3]] * (1, -1, 1, 1), np.int16).view(np.int32).T

    words = np.zeros((units.sum(), UNIT_WORDS), np.int32)
    steps = to_steps(ground)
    words[pieces["address"][piece[order]] + local[order]] = np.c_[steps, bottom, steps, top]
    first_index = (pieces["address"] + post_counts) * UNIT_WORDS
    indices = 2 * local[triangles >> 1] + (triangles & 1)
    words.reshape(-1)[np.repeat(first_index, index_counts) + ranks(index_counts)] = indices.reshape(-1)
    return Batch(words, pieces, levels.source)
