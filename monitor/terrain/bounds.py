"""The quadtree of height bounds, and all that draping may know about a terrain apart from its depth buffer."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike

from monitor.arrays import Array

_SPAN = 6
"""A query reads at most this many nodes along each axis, from the finest level at which that is enough."""
_BAND = 256


class HeightBounds(Protocol):
    """HeightBounds tell how low and how high the ground goes within boxes."""

    def height_range(self, boxes: Array) -> tuple[Array, Array]:
        """Return the lowest and highest true height in each row of west, south, east, north. They never change."""


@dataclass(frozen=True, slots=True)
class Depth:
    """Depth says how to read a terrain's depth buffer, and how far its ground may stray from the height bounds.

    A coarse mesh sags and cuts corners. Volumes grow by that much on the GPU, so LOD never rebuilds one.
    These are metres as drawn, with the view's exaggeration in them.
    """

    near_m: float
    """Depth is 1 - near_m / distance ahead, and the sky is 1. No ground is nearer than this."""
    lowest_m: float
    """This is the lowest drawn ground anywhere, which sets how far off the horizon can be."""
    slack_m: float
    slack_per_metre: float
    """Ground strays no more than `slack_m` plus this small share of its distance from the eye."""
    eye_height_m: float | None = None
    """This is given only if the ground has no gaps and the eye is above it, so that all that is buried is hidden."""


def halve(values: Array, combine: np.ufunc, dtype: DTypeLike | None = None) -> Array:
    """Combine each block of two by two. An odd last row or column is paired with itself."""
    rows, columns = values.shape
    result = np.empty((-(-rows // 2), -(-columns // 2)), dtype or values.dtype)
    # In bands, since the memory of a large temporary array is seldom given back.
    for top in range(0, rows, _BAND):
        band = values[top : top + _BAND]
        band = np.pad(band, ((0, len(band) % 2), (0, columns % 2)), "edge")
        pairs = combine(band[::2], band[1::2], dtype=result.dtype)
        result[top // 2 :][: len(pairs)] = combine(pairs[:, ::2], pairs[:, 1::2])
    return result


class BoundsTree:
    """A BoundsTree finds a grid's extremes quickly: each node holds the least and greatest of its four children."""

    def __init__(self, values: Array) -> None:
        self._levels = [(values, values)]
        while max(self._levels[-1][0].shape) >= _SPAN:
            low, high = self._levels[-1]
            self._levels.append((halve(low, np.minimum), halve(high, np.maximum)))
        if len(self._levels) > 1:
            self._levels[1] = self._levels[0]  # It would be three quarters of the tree, so its children stand in.

    def query(self, first: Array, last: Array) -> tuple[Array, Array]:
        """Return the extremes of each block between two rows of (row, column), both included."""
        extent = (last - first).max(axis=1)
        levels = np.ceil(np.log2(np.maximum(extent / (_SPAN - 1), 1))).astype(int).clip(max=len(self._levels) - 1)
        low, high = np.empty(len(first)), np.empty(len(first))
        for level in set(levels.tolist()):
            chosen = levels == level
            start, end = first[chosen, :, None] >> level, last[chosen, :, None] >> level
            if level == 1:
                edge = np.array(self._levels[0][0].shape)[:, None] - 1
                nodes = np.minimum(2 * start + np.arange(2 * _SPAN), np.minimum(2 * end + 1, edge))
            else:
                nodes = np.minimum(start + np.arange(_SPAN), end)
            block = nodes[:, 0, :, None], nodes[:, 1, None, :]
            low[chosen] = self._levels[level][0][block].min(axis=(1, 2))
            high[chosen] = self._levels[level][1][block].max(axis=(1, 2))
        return low, high
