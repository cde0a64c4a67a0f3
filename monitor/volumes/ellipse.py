"""Ellipses and rings have no mesh of their own: the GPU places a template from 64 bytes of parameters.

A template's vertices are only numbers, (circle * SPOKES + spoke) * 2 + top. The shader crowds the spokes
towards the eye, as the square of their number, which keeps the outline true to a pixel from any distance.
"""

import math
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from monitor.arrays import Array
from monitor.seismology.geodesy import Ellipse
from monitor.terrain.bounds import HeightBounds
from monitor.terrain.ellipsoid import FLATTENING, METRES_PER_DEGREE, to_ecef, to_steps
from monitor.volumes.batch import PIECE, UNIT_WORDS, Batch, Kind, as_words

SPOKES, CIRCLES = 256, 16
LARGEST_M = 19_900_000
"""Any further, and geodesics from the centre cross each other near its antipode."""
_LARGEST_BOWED_M = 1500e3
"""Past this, so few chords would lie too far under the ground."""
_NUMBERS = attrgetter("longitude", "latitude", "azimuth_deg", "major_m", "minor_m", "inner_major_m", "inner_minor_m")


class Template(NamedTuple):
    """A Template is a mesh of spokes and circles that the GPU stretches into any ellipse."""

    spokes: int
    circles: int

    @property
    def spacing(self) -> float:
        """Return its longest edge, as a share of the major semi-axis."""
        return math.hypot(1 / self.circles, 4 * math.pi / self.spokes)

    @property
    def bottom_cap(self) -> int:
        """Return how many of its indices, the last ones, are the bottom cap."""
        return 6 * self.spokes * self.circles

    def indices(self) -> Array:
        """Return the triangles of a closed ring: the inner wall, the top cap, the outer wall and the bottom cap."""
        spoke = np.arange(self.spokes + 1) * (SPOKES // self.spokes) % SPOKES
        circle = np.arange(self.circles + 1) * (CIRCLES // self.circles)
        bottom = (circle[:, None] * SPOKES + spoke) * 2
        round_the_section = np.r_[bottom[:1], bottom + 1, bottom[::-1]]
        here, onward = round_the_section[:-1], round_the_section[1:]
        corners = [here[:, :-1], onward[:, :-1], onward[:, 1:], here[:, :-1], onward[:, 1:], here[:, 1:]]
        return np.stack(corners, axis=-1).reshape(-1)


TEMPLATES = [Template(spokes, circles) for circles in (1, 4, CIRCLES) for spokes in (32, 64, 128, SPOKES)]


def choose_templates(radius_m: Array, pixel_m: Array, bowed: Array) -> Array:
    """Return indices into TEMPLATES: spokes enough for a fifth of a pixel, and circles enough to hug the globe.

    A circle that is drawn as `bowed` curtains needs a quarter of the spokes, and its curtains then overlap far less.
    """
    spokes = 4 * np.pi * np.sqrt(radius_m / pixel_m / 1.6) / np.where(bowed & (radius_m < _LARGEST_BOWED_M), 4, 1)
    return 4 * np.searchsorted([300e3, 1500e3], radius_m) + np.searchsorted([32, 64, 128], spokes)


def problem(ellipse: Ellipse) -> str | None:
    """Return the reason why an ellipse cannot be draped, if there is one."""
    if not (math.isfinite(ellipse.longitude + ellipse.azimuth_deg) and abs(ellipse.latitude) <= 90):
        return "its centre or azimuth is not a number in range"
    axes = (ellipse.inner_major_m, ellipse.major_m), (ellipse.inner_minor_m, ellipse.minor_m)
    if not all(0 <= inner <= outer <= LARGEST_M for inner, outer in axes):
        return f"its semi-axes must lie between its inner ones and {LARGEST_M // 1000} km"
    return None


def build_ellipses(ellipses: Sequence[Ellipse], bounds: HeightBounds) -> Batch:
    table = np.array(list(map(_NUMBERS, ellipses)), np.float64)
    longitude, latitude, axes_m = table[:, 0], table[:, 1], table[:, 3:]
    reach_m = axes_m.max(axis=1)
    reach = 1.01 * reach_m / METRES_PER_DEGREE
    sine = np.sin(np.radians(reach)) / np.cos(np.radians(latitude))
    across = np.where(np.abs(latitude) + reach < 90, np.degrees(np.arcsin(sine.clip(0, 1))), 180)
    low, high = bounds.height_range(np.c_[longitude - across, latitude - reach, longitude + across, latitude + reach])
    margin = 1 + 1e-4 * reach_m

    ground = to_ecef(longitude, latitude)
    pieces = np.zeros(len(table), PIECE)
    pieces["kind"], pieces["coarser_m"], pieces["address"] = Kind.ELLIPSE, np.inf, 2 * np.arange(len(table))
    pieces["count"] = 1 + axes_m[:, 2:].any(axis=1)
    pieces["round"] = (axes_m[:, ::2] == axes_m[:, 1::2]).all(axis=1)
    pieces["centre"] = to_ecef(longitude, latitude, (low + high) / 2)
    pieces["radius_m"] = reach_m * (1.001 + high.clip(min=0) / 6e6) + (high - low) / 2 + margin
    pieces["middle_m"], pieces["highest_m"], pieces["margin_m"] = (low + high) / 2, high, margin

    lam, phi, azimuth = np.radians(table[:, :3]).T
    reduced = np.arctan2((1 - FLATTENING) * np.sin(phi), np.cos(phi))
    angles = np.c_[np.cos(reduced), np.sin(reduced), np.cos(lam), np.sin(lam)]
    floats = np.c_[margin, angles, axes_m, np.cos(azimuth), np.sin(azimuth), low, high]
    return Batch(np.c_[to_steps(ground), as_words(floats)].reshape(-1, UNIT_WORDS), pieces, np.arange(len(table)))
