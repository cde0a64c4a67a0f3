"""A frame's masks: the pieces in view at the right level of detail, grouped by style, in drawing order."""

from dataclasses import dataclass

import numpy as np

from monitor.terrain.bounds import Depth
from monitor.terrain.camera import View
from monitor.terrain.ellipsoid import Array
from monitor.volumes.batch import Kind
from monitor.volumes.cache import UNUSED, VolumeCache
from monitor.volumes.shapes import Fill, Stroke, Style

UNSEEN_PX, UNSEEN_STROKE_PX = 0.25, 0.45
"""A level of detail may be off by this much. A stroke gets more: its edge is soft, and its segments dear."""
_COUNTABLE, _COUNTABLE_BESIDE_A_FLAG = 255, 127


@dataclass(frozen=True, slots=True)
class Mask:
    style: Style
    rounds: list[Array]
    """Indices into the plan's rows. More than one round when so many overlap that the stencil count could wrap."""
    rectangle: tuple[int, int, int, int]
    """Left, bottom, width and height of the pixels that it can touch."""


@dataclass(frozen=True, slots=True, eq=False)
class Plan:
    masks: list[Mask]
    rows: Array
    """Of the cache's table."""
    pixel_m: Array
    """The size of a pixel at the nearest point of each."""


def _deepest_overlap(left: Array, right: Array) -> int:
    return int((np.arange(1, len(left) + 1) - np.searchsorted(np.sort(right), np.sort(left))).max())


def _rounds(members: Array, across_m: Array, radius_m: Array) -> list[Array]:
    """Volumes that overlap in space overlap along any one axis too, where it is cheap to count them."""
    left, right = across_m[members] - radius_m[members], across_m[members] + radius_m[members]
    if len(members) <= _COUNTABLE or (deepest := _deepest_overlap(left, right)) <= _COUNTABLE:
        return [members]
    order, count = np.argsort(left), -(-deepest // _COUNTABLE_BESIDE_A_FLAG)
    while True:
        dealt = [order[first::count] for first in range(count)]
        if all(_deepest_overlap(left[hand], right[hand]) <= _COUNTABLE_BESIDE_A_FLAG for hand in dealt):
            return [members[hand] for hand in dealt]
        count += 1 + count // 4


def _extents_px(view: View, local: Array, radius_m: Array, near_m: float) -> tuple[Array, Array]:
    """Of spheres given in the view's axes, from the bottom left of the picture."""
    radius = radius_m[:, None]
    nearest, furthest = (local[:, 2:] - radius).clip(min=near_m), (local[:, 2:] + radius).clip(min=near_m)
    low, high = local[:, :2] - radius, local[:, :2] + radius
    low, high = np.minimum(low / nearest, low / furthest), np.maximum(high / nearest, high / furthest)
    return low * view.focal_px + np.array(view.size) / 2, high * view.focal_px + np.array(view.size) / 2


def plan_masks(cache: VolumeCache, view: View, depth: Depth) -> Plan:
    shown = {number: style for number, style in cache.styles.items() if style.order[0] not in cache.hidden_layers}
    numbers = cache["style"]
    rows = np.flatnonzero(np.isin(numbers, list(shown)) if len(shown) < len(cache.styles) else numbers != UNUSED)
    offset, radius_m = cache["centre"].take(rows, axis=0) - view.eye, cache["radius_m"][rows]
    distance_m = np.sqrt(np.einsum("ij,ij->i", offset, offset))
    pixel_m = (distance_m - radius_m).clip(min=depth.near_m) / view.focal_px
    unseen_m = np.where(cache["kind"][rows] == Kind.CURTAIN, UNSEEN_STROKE_PX, UNSEEN_PX) * pixel_m
    due = np.flatnonzero((cache["tolerance_m"][rows] <= unseen_m) & (unseen_m < cache["coarser_m"][rows]))
    rows, offset, radius_m, distance_m, pixel_m = (
        column.take(due, axis=0) for column in (rows, offset, radius_m, distance_m, pixel_m)
    )

    widest_px = max((style.width_px for style in shown.values() if isinstance(style, Stroke)), default=0) / 2 + 2
    furthest_m = distance_m + radius_m
    slack_m = (depth.slack_m + (depth.slack_per_metre + 1 / view.focal_px) * furthest_m) / (1 - depth.slack_per_metre)
    radius_m += slack_m
    reach_m = radius_m + widest_px * furthest_m / view.focal_px
    seen = (view.inward @ offset.T).min(axis=0, initial=np.inf) >= -reach_m
    seen &= view.before_horizon(distance_m - reach_m, cache["highest_m"][rows] + slack_m, depth.lowest_m - slack_m)

    seen = np.flatnonzero(seen)
    seen = seen[np.argsort(numbers[rows[seen]], kind="stable")]
    rows, local, radius_m = rows[seen], offset[seen] @ view.axes.T, radius_m[seen]
    first = np.flatnonzero(np.diff(numbers[rows], prepend=UNUSED))
    masks = []
    if len(rows):
        low, high = _extents_px(view, local, reach_m[seen], depth.near_m)
        corner = np.floor(np.minimum.reduceat(low, first)).clip(0, view.size).astype(int)
        size = np.ceil(np.maximum.reduceat(high, first)).clip(0, view.size).astype(int) - corner
        for members, rectangle in zip(np.split(np.arange(len(rows)), first[1:]), np.c_[corner, size], strict=True):
            style = shown[int(numbers[rows[members[0]]])]
            rounds = _rounds(members, local[:, 0], radius_m) if isinstance(style, Fill) else [members]
            masks.append(Mask(style, rounds, tuple(rectangle.tolist())))
    masks.sort(key=lambda mask: (mask.style.order, isinstance(mask.style, Stroke), mask.style))
    return Plan(masks, rows, pixel_m[seen])
