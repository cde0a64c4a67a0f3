"""Where the picture is taken from, and what can be seen from there.

Heights are true everywhere else. Only the picture exaggerates them, by its viewport's factor, so a zoom rebuilds
nothing. A position is *drawn* once it has been lifted by that factor, as the eye is.
"""

import math
from dataclasses import dataclass

import numpy as np

from monitor.arrays import Array
from monitor.terrain.ellipsoid import EQUATORIAL_RADIUS_M, POLAR_RADIUS_M, east_north_up, rise_ecef, to_ecef

HORIZONTAL_FIELD_DEG = 60.0
_EXAGGERATION_BY_RANGE_M = {20e3: 1.0, 700e3: 4.0, 1500e3: 4.0, 10_000e3: 1.0}
"""A mountain range stands up in the view of a region. A hillside needs no help, and the globe stays round."""


def exaggeration_at(range_m: float) -> float:
    """Return the factor that suits a range. It eases from each stop to the next, so a zoom never jolts the ground."""
    ranges_m, factors = zip(*_EXAGGERATION_BY_RANGE_M.items(), strict=True)
    stop, share = divmod(np.interp(math.log(max(range_m, 1)), np.log(ranges_m), range(len(factors))), 1)
    return float(np.interp(stop + share * share * (3 - 2 * share), range(len(factors)), factors))


@dataclass(frozen=True, slots=True)
class Camera:
    """A Camera looks at a point from `range_m` away. Heading runs clockwise from north; pitch -90 is straight down."""

    longitude: float
    latitude: float
    range_m: float
    heading_deg: float = 0.0
    pitch_deg: float = -90.0
    height_m: float = 0.0
    """This is the true height of the point looked at."""
    exaggeration: float | None = 1.0
    """Heights are drawn multiplied by this. With None, the factor follows the range."""


class Viewport:
    """A Viewport is a camera and a picture size. Pixel coordinates start at the top left corner."""

    def __init__(self, camera: Camera, size: tuple[int, int]) -> None:
        self.camera, self.size = camera, size
        self.exaggeration = camera.exaggeration or exaggeration_at(camera.range_m)
        east, north, up = east_north_up(camera.longitude, camera.latitude)
        heading, pitch = math.radians(camera.heading_deg), math.radians(camera.pitch_deg)
        level = math.sin(heading) * east + math.cos(heading) * north
        forward = math.cos(pitch) * level + math.sin(pitch) * up
        right = math.cos(heading) * east - math.sin(heading) * north
        self.axes = np.array([right, math.cos(pitch) * up - math.sin(pitch) * level, forward])
        """The rows are right, up and forward."""
        target = to_ecef(camera.longitude, camera.latitude, self.exaggeration * camera.height_m)
        self.eye = target - camera.range_m * forward
        self.focal_px = size[0] / 2 / math.tan(math.radians(HORIZONTAL_FIELD_DEG / 2))
        x, y = size[0] / 2 / self.focal_px, size[1] / 2 / self.focal_px
        self.corner_secant = math.hypot(1, x, y)
        """A point in the picture's corner is this many times as far off as it is ahead."""
        sides = np.array([[1, 0, x], [-1, 0, x], [0, 1, y], [0, -1, y]])
        self.inward = sides / np.linalg.norm(sides, axis=1, keepdims=True) @ self.axes
        """The rows are the unit normals of the frustum's four sides, which all pass through the eye."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Viewport) and (self.camera, self.size) == (other.camera, other.size)

    def __hash__(self) -> int:
        return hash((self.camera, self.size))

    def lifted(self, position_ecef: Array) -> Array:
        """Return where true positions are drawn."""
        more = self.exaggeration - 1
        return position_ecef + more * rise_ecef(position_ecef) if more else position_ecef

    def project(self, position_ecef: Array) -> tuple[Array, Array]:
        """Return the pixels of true positions, and the distance ahead of the eye, without which they mean nothing."""
        local = (self.lifted(position_ecef) - self.eye) @ self.axes.T
        scale = self.focal_px / np.maximum(local[..., 2:], 1e-6)
        return np.array(self.size) / 2 + local[..., :2] * scale * (1, -1), local[..., 2]

    def unproject(self, x: Array | float, y: Array | float, ahead_m: Array | float) -> Array:
        """Return the drawn positions that lie this far ahead at these pixels."""
        right, up = (x - self.size[0] / 2) / self.focal_px, (self.size[1] / 2 - y) / self.focal_px
        ray = np.stack(np.broadcast_arrays(right, up, 1.0), axis=-1) @ self.axes
        return self.eye + ray * np.asarray(ahead_m)[..., None]

    def before_horizon(self, distance_m: Array, highest_m: Array, lowest_ground_m: Array | float) -> Array:
        """Tell whether something this far off and this high may show above the globe, here stretched into a sphere."""
        stretch = EQUATORIAL_RADIUS_M / POLAR_RADIUS_M
        eye = self.eye * (1, 1, stretch)
        solid = (EQUATORIAL_RADIUS_M + np.minimum(lowest_ground_m, stretch * lowest_ground_m)) ** 2
        outermost = (EQUATORIAL_RADIUS_M + np.maximum(highest_m, stretch * highest_m)) ** 2
        return distance_m <= np.sqrt(np.maximum(eye @ eye - solid, 0)) + np.sqrt(np.maximum(outermost - solid, 0))
