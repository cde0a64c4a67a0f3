"""Captions: words on the outline of a footprint."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from monitor.arrays import Array
from monitor.scene.palette import Rgb
from monitor.seismology.geodesy import Ellipse, Plane, heading
from monitor.terrain.ellipsoid import to_ecef
from monitor.terrain.relief import Relief

TURNS_DEG = np.r_[0, np.outer(np.arange(10, 180, 10), (1, -1)).ravel()]


class CaptionKind(enum.IntEnum):
    """A caption's kind decides how it looks. Where room is short, a lower number comes first."""

    FRONT = enum.auto()
    TSUNAMI = enum.auto()
    INTENSITY = enum.auto()
    EVENT = enum.auto()
    """It names something of one earthquake, such as its rupture or its aftershock zone."""
    LAYER = enum.auto()
    FAULT = enum.auto()
    BELT = enum.auto()
    REGION = enum.auto()
    WATER = enum.auto()


@dataclass(frozen=True, slots=True, eq=False)
class Caption:
    """A Caption is words to put on an outline, at the first of the spots that is in view and free."""

    text: str
    colour: Rgb
    spots_ecef: Array
    kind: CaptionKind = CaptionKind.EVENT


def caption(
    text: str,
    colour: Rgb,
    footprint: Ellipse | shapely.Geometry,
    azimuth_deg: float,
    relief: Relief,
    kind: CaptionKind = CaptionKind.EVENT,
) -> Caption:
    """Make a caption whose spots go round the outline, nearest that azimuth first."""
    return Caption(text, colour, spots_round([footprint], azimuth_deg, relief)[0], kind)


def spots_round(footprints: Sequence[Ellipse | shapely.Geometry], azimuth_deg: float, relief: Relief) -> Array:
    """Return a row of spots on the ground for each outline. The heights of many cost no more than those of one."""
    longitudes, latitudes = np.concatenate([on_outline(one, azimuth_deg + TURNS_DEG) for one in footprints]).T
    return to_ecef(longitudes, latitudes, relief.height_at(longitudes, latitudes)).reshape(len(footprints), -1, 3)


def on_outline(footprint: Ellipse | shapely.Geometry, azimuths: Array) -> Array:
    """Return the longitude and latitude of a point of the outline in each direction from its middle."""
    if isinstance(footprint, Ellipse):
        turn = np.radians(azimuths - footprint.azimuth_deg)
        radius_km = 1 / np.hypot(np.cos(turn) / footprint.major_m, np.sin(turn) / footprint.minor_m) / 1000
        spots = Plane(footprint.longitude, footprint.latitude).unproject(heading(azimuths) * radius_km[:, None])
    else:
        points = shapely.get_coordinates(footprint)
        offsets = (points - points.mean(axis=0)) * (np.cos(np.radians(points[:, 1].mean())), 1)
        directions = offsets / np.linalg.norm(offsets, axis=1, keepdims=True).clip(min=1e-12)
        spots = points[(heading(azimuths) @ directions.T).argmax(axis=1)]
    return spots
