"""Skirts: walls hung from each tile's edges, just long enough to close the gaps to its neighbours."""

import functools

import numpy as np

from monitor.terrain.ellipsoid import sag_m
from monitor.terrain.tile import CELLS, Tile, TileKey

_SIDES = ((0, -1), (0, 1), (-1, 0), (1, 0))
_POSTS = np.arange(CELLS + 1)


@functools.lru_cache(maxsize=2048)
def _gap_m(fine: Tile, fine_stride: int, coarse: Tile, coarse_stride: int, east: int, south: int) -> float:
    """The greatest difference in height along the edge on that side of `fine`."""
    side = -1 if east + south > 0 else 0
    own = fine.heights_m[side] if south else fine.heights_m[:, side]
    other = coarse.heights_m[-1 - side] if south else coarse.heights_m[:, -1 - side]
    scale = 1 << (fine.key.level - coarse.key.level)
    along = (_POSTS + CELLS * ((fine.key.x if south else fine.key.y) % scale)) / scale
    difference = np.interp(_POSTS, _POSTS[::fine_stride], own[::fine_stride]) - np.interp(
        along, _POSTS[::coarse_stride], other[::coarse_stride]
    )
    longest_cell_deg = max(coarse.key.size_deg * coarse_stride, fine.key.size_deg * fine_stride) / CELLS
    return float(np.abs(difference).max() + 2 * sag_m(longest_cell_deg))


def skirts_m(drawn: dict[TileKey, tuple[Tile, int]]) -> dict[TileKey, float]:
    """For each drawn tile, given with its stride."""
    skirts = dict.fromkeys(drawn, 0.0)
    for key, (tile, stride) in drawn.items():
        for east, south in _SIDES:
            x, y = (key.x + east) % (2 << key.level), key.y + south
            for up in range(key.level):
                if neighbour := drawn.get((key.level - up, x >> up, y >> up)):  # type: ignore[call-overload]
                    gap_m = _gap_m(tile, stride, *neighbour, east, south)
                    for touched in (key, neighbour[0].key):
                        skirts[touched] = max(skirts[touched], gap_m)
                    break
    return skirts
