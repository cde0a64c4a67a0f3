"""Numerals for the surface of shaking. Each lies within its band, at a spot that no stronger shaking covers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from monitor.arrays import Array
from monitor.scene.ground import TURNS_DEG, Caption, CaptionKind, on_outline
from monitor.seismology.geodesy import Ellipse, Plane, heading, near
from monitor.terrain.ellipsoid import METRES_PER_DEGREE, to_ecef
from monitor.terrain.relief import Relief
from monitor.volumes.shapes import Shape

_AZIMUTHS = 135 + TURNS_DEG
"""The first choice is to the south-east, so that an event's numerals stand in a row."""
_CORE = 0.3
"""The innermost band's numeral keeps this share of its radius clear for the epicentre, as if it were another band."""


@dataclass(frozen=True, slots=True, eq=False)
class Band:
    """A Band is one event's fill for one class, and the longitudes and latitudes at which its numeral could stand."""

    label: str
    shape: Shape
    spots: Array


def _rim(footprint: Ellipse | shapely.Geometry) -> Array:
    """Return the points round a footprint's largest part."""
    largest = footprint if isinstance(footprint, Ellipse) else max(shapely.get_parts(footprint), key=shapely.area)
    return on_outline(largest, _AZIMUTHS)


def spots_in_bands(footprints: Sequence[Ellipse | shapely.Geometry]) -> list[Array]:
    """Return spots for each of these nested zones: half-way to the next, and then nearer to its own edge."""
    if not (rims := [_rim(footprint) for footprint in footprints]):
        return []
    middle = rims[-1].mean(axis=0)
    spots = []
    for outer, inner in zip(rims, [*rims[1:], middle + _CORE * (rims[-1] - middle)], strict=True):
        inward = np.c_[near(inner[:, 0], outer[:, 0]), inner[:, 1]] - outer
        spots.append(np.r_[outer + 0.5 * inward, outer[::2] + 0.2 * inward[::2]])
    return spots


def _covers(footprint: Ellipse | shapely.Geometry, spots: Array) -> Array:
    if not isinstance(footprint, Ellipse):
        west, _, east, _ = footprint.bounds
        return shapely.intersects_xy(footprint, near(spots[:, 0], (west + east) / 2), spots[:, 1])
    # Most spots are plainly too far north or south, and geodesics are slow.
    inside = np.abs(spots[:, 1] - footprint.latitude) * METRES_PER_DEGREE < 1.02 * footprint.major_m
    offsets_m = 1000 * Plane(footprint.longitude, footprint.latitude).project(*spots[inside].T)
    along, across = heading(footprint.azimuth_deg + np.array([0, 90])) @ offsets_m.T
    inside[inside] = np.hypot(along / footprint.major_m, across / footprint.minor_m) < 1
    return inside


def numerals(bands: Sequence[Band], relief: Relief) -> list[Caption]:
    """Caption the surface of these bands, strongest first. Bands of a class that run together share a numeral."""
    bands = sorted(bands, key=lambda band: band.shape.style, reverse=True)
    if not len(spots := np.concatenate([np.empty((0, 2)), *(band.spots for band in bands)])):
        return []
    owners = np.repeat(np.arange(len(bands)), [len(band.spots) for band in bands])
    topmost = np.full(len(spots), -1)
    for index, band in enumerate(bands):
        bare = np.flatnonzero(topmost < 0)
        topmost[bare[_covers(band.shape.footprint, spots[bare])]] = index
    patches: dict[int, int] = {}
    for index, band in enumerate(bands):
        alike = (top for top in topmost[owners == index].tolist() if 0 <= top < index and _alike(bands[top], band))
        patches[index] = patches.get(next(alike, index), index)
    patch_of = np.array([*patches.values(), -1])
    shown = patch_of[topmost] == patch_of[owners]
    ground = to_ecef(spots[:, 0], spots[:, 1], relief.height_at(spots[:, 0], spots[:, 1]))
    held = ((bands[patch], shown & (patch_of[owners] == patch)) for patch in dict.fromkeys(patches.values()))
    return [
        Caption(band.label, band.shape.style.colour[:3], ground[its], CaptionKind.INTENSITY)
        for band, its in held
        if its.any()
    ]


def _alike(one: Band, other: Band) -> bool:
    return one.label == other.label and one.shape.style.order == other.shape.style.order
