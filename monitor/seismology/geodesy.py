"""Distances as WGS84 geodesics, and the flat map around a point in which the models are worked."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import shapely
from numpy.typing import ArrayLike
from pyproj import Geod

from monitor.arrays import Floats

_WGS84 = Geod(ellps="WGS84")
_REMEMBERED = range(1000, 50_001)
"""A list of so many places is probably the sites, which are measured from one epicentre several times a report."""


@dataclass(frozen=True, slots=True)
class Ellipse:
    """An Ellipse is measured in geodesic distance and azimuth from its centre. With inner semi-axes it is a ring."""

    longitude: float
    latitude: float
    major_m: float
    minor_m: float
    azimuth_deg: float = 0.0
    """This is the azimuth of the major axis."""
    inner_major_m: float = 0.0
    inner_minor_m: float = 0.0


@dataclass(frozen=True, slots=True)
class Plane:
    """A Plane is the azimuthal equidistant map of a point. Coordinates are km east and north, along the last axis."""

    longitude: float
    latitude: float

    def project(self, longitudes: ArrayLike, latitudes: ArrayLike) -> Floats:
        ends = self._beside(longitudes, latitudes)
        if ends[0].ndim == 1 and len(ends[0]) in _REMEMBERED:
            return _remembered(self, ends[2].tobytes(), ends[3].tobytes()).copy()
        return _flat(*ends)

    def distance_km(self, longitudes: ArrayLike, latitudes: ArrayLike) -> Floats:
        return np.linalg.norm(self.project(longitudes, latitudes), axis=-1)

    def unproject(self, points_km: Floats) -> Floats:
        """Return longitudes and latitudes, the longitudes within 180 degrees of the centre's."""
        east, north = points_km[..., 0], points_km[..., 1]
        azimuth_deg, metres = np.degrees(np.arctan2(east, north)), np.hypot(east, north) * 1000
        longitudes, latitudes, _ = _WGS84.fwd(*self._beside(azimuth_deg, metres))
        return np.stack([near(longitudes, self.longitude), latitudes], axis=-1)

    def on_globe(self, shape_km: shapely.Geometry, step_km: float) -> shapely.Geometry:
        """Return the shape in longitude and latitude, with a vertex at least every `step_km` to keep edges in place."""
        return shapely.transform(shapely.segmentize(shape_km, step_km), self.unproject)

    def ellipse(self, major_km: float, minor_km: float, azimuth_deg: float = 0.0) -> Ellipse:
        return Ellipse(self.longitude, self.latitude, 1000 * major_km, 1000 * minor_km, azimuth_deg)

    def _beside(self, first: ArrayLike, second: ArrayLike) -> tuple[Floats, Floats, Floats, Floats]:
        ends = np.empty((4, *np.broadcast(self.longitude, self.latitude, first, second).shape))
        ends[0], ends[1], ends[2], ends[3] = self.longitude, self.latitude, first, second
        return tuple(ends)


def _flat(longitude: Floats, latitude: Floats, longitudes: Floats, latitudes: Floats) -> Floats:
    azimuth_deg, _, metres = _WGS84.inv(longitude, latitude, longitudes, latitudes)
    return heading(azimuth_deg) * np.asarray(metres)[..., None] / 1000


@lru_cache(4)
def _remembered(plane: Plane, longitudes: bytes, latitudes: bytes) -> Floats:
    return _flat(*plane._beside(np.frombuffer(longitudes), np.frombuffer(latitudes)))


def heading(azimuth_deg: ArrayLike) -> Floats:
    """Return the unit vector of each azimuth, as east and north."""
    angle = np.radians(azimuth_deg)
    return np.stack([np.sin(angle), np.cos(angle)], axis=-1)


def near(longitudes: ArrayLike, centre: float | Floats) -> Floats:
    """Return the same meridians, within 180 degrees of the centre."""
    given = np.asarray(longitudes, float)
    return given - 360 * np.round((given - centre) / 360)
