"""Which of a cache's pieces are in view at the right level of detail, and where in the picture.

This is kept from frame to frame. While the camera is still only the edited pieces are looked at again, and
only the part of the picture that they covered, or now cover, needs redrawing.
"""

from typing import NamedTuple

import numpy as np

from monitor.arrays import Array
from monitor.terrain.bounds import Depth
from monitor.terrain.camera import Viewport
from monitor.terrain.ellipsoid import EQUATORIAL_RADIUS_M
from monitor.volumes.batch import Kind, exaggerated
from monitor.volumes.cache import UNUSED, VolumeCache

UNSEEN_PX, UNSEEN_DEAR_PX, _SPECK_PX = 0.25, 0.45, 5
"""A level of detail may be off by this much. Strokes, and specks of up to this radius, cost more and are given more."""
_FAR_PX = np.iinfo(np.int16).max


class Region(NamedTuple):
    """A Region is pixels from the bottom left of the picture, up to but not including `right` and `top`."""

    left: int
    bottom: int
    right: int
    top: int

    @classmethod
    def around(cls, edges: Array) -> "Region":
        """Return the smallest region that holds all of those given as columns."""
        return cls(*edges[:2].min(axis=1, initial=_FAR_PX).tolist(), *edges[2:].max(axis=1, initial=0).tolist())

    @property
    def empty(self) -> bool:
        return self.left >= self.right or self.bottom >= self.top

    @property
    def area(self) -> int:
        return (self.right - self.left) * (self.top - self.bottom)

    def joined(self, other: "Region") -> "Region":
        return Region(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def within(self, other: "Region") -> "Region":
        return Region(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))


NOWHERE = Region(_FAR_PX, _FAR_PX, 0, 0)
_NOWHERE_COLUMN = np.array(NOWHERE, np.int16)[:, None]


def _edges_px(view: Viewport, local: Array, radius_m: Array, near_m: float) -> Array:
    """Return the regions covered by spheres whose centres are columns in the view's axes."""
    nearest, furthest = (local[2] - radius_m).clip(min=near_m), (local[2] + radius_m).clip(min=near_m)
    low, high, size = local[:2] - radius_m, local[:2] + radius_m, np.array(view.size)[:, None]
    low = np.floor(np.minimum(low / nearest, low / furthest) * view.focal_px + size / 2)
    high = np.ceil(np.maximum(high / nearest, high / furthest) * view.focal_px + size / 2)
    return np.vstack([low.clip(0, size), high.clip(0, size)])


class Visibility:
    """Visibility tracks where in the picture each piece of a cache is drawn."""

    def __init__(self, cache: VolumeCache) -> None:
        self.cache = cache
        self.edges = np.zeros((4, 0), np.int16)
        """Each column is the region that a row of the cache's table can touch, or NOWHERE if it is not drawn."""
        self.sizes_m = np.zeros((3, 0))
        """Each column is a pixel's size at a piece's nearest point, and how far right of the eye it starts and ends."""
        self.beyond_near = np.zeros(0, bool)
        """These pieces lie wholly beyond the near plane, and the ground hides their bottom caps."""
        self._state: object = None

    def update(self, view: Viewport, depth: Depth, scale: float, leniency: float = 1.0) -> Region:
        """Find the pieces in view, and return the region in which the masks differ from those of the last update.

        A level of detail may be off by `leniency` times the usual.
        """
        state, edited = (view, depth, scale, leniency, self.cache.hidden_layers), self.cache.take_edited()
        if (lacking := self.cache.capacity - self.edges.shape[1]) > 0:
            self.edges = np.hstack([self.edges, _NOWHERE_COLUMN.repeat(lacking, axis=1)])
            self.sizes_m = np.pad(self.sizes_m, ((0, 0), (0, lacking)))
            self.beyond_near = np.pad(self.beyond_near, (0, lacking))
        if state != self._state:
            self._state, self.edges[:] = state, _NOWHERE_COLUMN
            self._find(slice(None), view, depth, scale, leniency)
            return Region(0, 0, *view.size)
        if not len(edited):
            return NOWHERE
        before, self.edges[:, edited] = self.edges[:, edited], _NOWHERE_COLUMN
        self._find(edited[edited < len(self.cache["style"])], view, depth, scale, leniency)
        return Region.around(np.hstack([before, self.edges[:, edited]]))

    def rows_in(self, region: Region) -> Array:
        left, bottom, right, top = self.edges
        overlaps = (left < region.right) & (right > region.left) & (bottom < region.top) & (top > region.bottom)
        return np.flatnonzero(overlaps)

    def _find(self, among: Array | slice, view: Viewport, depth: Depth, scale: float, leniency: float) -> None:
        if not len(cache := self.cache):
            return
        local, radius_m = view.axes @ cache["centre"][among].T, cache["radius_m"][among]
        if view.exaggeration != 1:
            heights_m = cache["middle_m"][among], cache["highest_m"][among]
            outward, radius_m = exaggerated(radius_m, *heights_m, view.exaggeration)
            local *= outward
        local -= (view.axes @ view.eye)[:, None]
        distance_m = np.sqrt(np.einsum("ij,ij->j", local, local))
        pixel_m = (distance_m - radius_m).clip(min=depth.near_m) / view.focal_px
        dear = (cache["kind"][among] == Kind.CURTAIN) | (radius_m < _SPECK_PX * pixel_m)
        unseen_m = leniency * np.where(dear, UNSEEN_DEAR_PX, UNSEEN_PX) * pixel_m
        wanted = (cache["tolerance_m"][among] <= unseen_m) & (unseen_m < cache["coarser_m"][among])
        wanted &= cache["style"][among] != UNUSED
        for layer in cache.hidden_layers:
            wanted &= cache["layer"][among] != layer
        due = np.flatnonzero(wanted)
        if not len(due):
            return
        rows = due if isinstance(among, slice) else among[due]
        local, distance_m, radius_m, pixel_m = (
            column.take(due, axis=-1) for column in (local, distance_m, radius_m, pixel_m)
        )

        furthest_m = distance_m + radius_m
        slack_m = depth.slack_m + (depth.slack_per_metre + 1 / view.focal_px) * furthest_m
        slack_m /= 1 - depth.slack_per_metre
        radius_m += slack_m
        reach_m = radius_m + (scale * cache["width_px"][rows] / 2 + 2) * furthest_m / view.focal_px
        seen = (view.inward @ view.axes.T @ local).min(axis=0) >= -reach_m
        top_m = view.exaggeration * cache["highest_m"][rows] + cache["margin_m"][rows] + slack_m
        seen &= view.before_horizon(distance_m - reach_m, top_m, depth.lowest_m - slack_m)
        self.edges[:, rows] = np.where(seen, _edges_px(view, local, reach_m, depth.near_m), _NOWHERE_COLUMN)
        self.sizes_m[:, rows] = pixel_m, local[0] - radius_m, local[0] + radius_m
        if depth.eye_height_m is None:
            self.beyond_near[rows] = False
        else:
            # The corners of a flat top cap stand higher than the ground by its sag.
            corners_m = top_m + radius_m**2 / EQUATORIAL_RADIUS_M
            under_near = corners_m < depth.eye_height_m - depth.near_m * view.corner_secant
            self.beyond_near[rows] = under_near | (local[2] - radius_m - corners_m + top_m > depth.near_m)
