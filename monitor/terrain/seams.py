"""Skirts: walls hung from each tile's edges, just long enough to close the gaps to its neighbours.

A long edge along a parallel also cuts inside a neighbour's short ones, so skirts flare to close that from above.
"""

import functools
import math
from weakref import ref

import numpy as np

from monitor.arrays import Array
from monitor.terrain.ellipsoid import EQUATORIAL_RADIUS_M, sag_m
from monitor.terrain.tile import CELLS, Tile
from monitor.terrain.tile_key import TileKey

_SIDES = ((0, -1), (0, 1), (-1, 0), (1, 0))
_SHARES = np.arange(CELLS + 1) / CELLS

Gap = tuple[float, float, float]
"""A gap is metres of true relief, then how far the globe's curve parts two edges in height and along the ground."""


@functools.lru_cache(maxsize=4096)
def _beside(key: TileKey, east: int, south: int) -> list[TileKey]:
    """Return the tiles that could be drawn on that side, from its own level up."""
    west, north, width, height = key.extent
    longitude, latitude = west + width * (0.49 + 0.52 * east), north - height * (0.49 + 0.52 * south)
    levels = range(key.level, 0, -1) if abs(latitude) < 90 else ()
    return [TileKey.containing(level, longitude, latitude) for level in levels]


def _edge(tile: Tile, stride: int, east: int, south: int) -> tuple[Array, Array]:
    """Return the degrees east or south along a tile's edge, and the heights there."""
    west, north, width, height = tile.key.extent
    side = -1 if east + south > 0 else 0
    if south:
        return west + width * _SHARES[::stride], tile.heights_m[side, ::stride]
    return height * _SHARES[::stride] - north, tile.heights_m[::stride, side]


@functools.lru_cache(maxsize=4096)
def _gap_m(weak: ref[Tile], stride: int, weak_other: ref[Tile], other_stride: int, east: int, south: int) -> Gap:
    """Return the most that two edges differ. The cache must not keep tiles that the quadtree has dropped."""
    tile, other = weak(), weak_other()
    assert tile and other
    edges = _edge(tile, stride, east, south), _edge(other, other_stride, -east, -south)
    (own, _), (others, _) = edges
    places = np.r_[own, others].clip(max(own[0], others[0]), min(own[-1], others[-1]))
    apart_m = float(np.abs(np.interp(places, *edges[0]) - np.interp(places, *edges[1])).max())
    cell_deg = float(max(own[1] - own[0], others[1] - others[0]))
    if not south:
        return apart_m, sag_m(cell_deg), 0.0
    _, north, _, height = tile.key.extent
    latitude = math.radians(abs(north - height * (south > 0)))
    bow_m = 1.02 * EQUATORIAL_RADIUS_M * math.cos(latitude) * math.radians(cell_deg) ** 2 / 8
    return apart_m, bow_m * math.cos(latitude), bow_m * math.sin(latitude)


@functools.lru_cache(maxsize=2)
def gaps_m(tiles: frozenset[tuple[Tile, int]]) -> dict[TileKey, Gap]:
    """Return the widest gap beside each drawn tile, given with its stride."""
    drawn = {tile.key: (tile, stride) for tile, stride in tiles}
    gaps = dict.fromkeys(drawn, (0.0, 0.0, 0.0))
    for key, (tile, stride) in drawn.items():
        for east, south in _SIDES:
            if neighbour := next(filter(None, map(drawn.get, _beside(key, east, south))), None):
                apart_m, under_m, aside_m = _gap_m(ref(tile), stride, ref(neighbour[0]), neighbour[1], east, south)
                for touched in (key, neighbour[0].key):
                    widest = gaps[touched]
                    gaps[touched] = max(widest[0], apart_m), max(widest[1], under_m), max(widest[2], aside_m)
    return gaps


def skirt_m(tile: Tile, gap: Gap, exaggeration: float) -> tuple[float, float]:
    """Return the drop and the flare that close a tile's gap as it is drawn."""
    apart_m, under_m, aside_m = gap
    swelling = 1 + exaggeration * abs(tile.high_m) / EQUATORIAL_RADIUS_M
    return exaggeration * apart_m + swelling * under_m, swelling * aside_m
