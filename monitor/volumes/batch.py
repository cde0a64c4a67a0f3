"""Built volumes, laid out as the GPU holds them.

All of a cache's volumes share one buffer, counted in units of eight 32-bit words. A volume is one or more
pieces: the levels of detail of a prism, the stretches of a long line, or an ellipse's few numbers.
"""

import enum
from dataclasses import dataclass

import numpy as np

from monitor.arrays import Array
from monitor.terrain.ellipsoid import EQUATORIAL_RADIUS_M, POLAR_RADIUS_M

UNIT_WORDS = 8
UNIT_BYTES = 4 * UNIT_WORDS


class Kind(enum.IntEnum):
    """A Kind says how a piece is drawn: as an area's prism, a line's curtain or an ellipse."""

    PRISM = 0
    CURTAIN = 1
    ELLIPSE = 2


PIECE = np.dtype(
    [
        ("kind", np.int8),
        ("centre", np.float64, 3),  # of a bounding sphere at true heights
        ("radius_m", np.float64),
        ("middle_m", np.float64),  # halfway between the lowest ground and the highest
        ("highest_m", np.float64),  # of the ground
        ("margin_m", np.float64),  # above that, which exaggeration leaves alone
        ("tolerance_m", np.float64),  # drawn from where this is too small to see ...
        ("coarser_m", np.float64),  # ... until this is too
        ("address", np.int64),  # in units
        ("index_offset", np.int64),  # of a prism's indices from its address, in units
        ("count", np.int32),  # of indices to draw; of an ellipse's edges, 1 or 2
        ("bottom_cap", np.int32),  # so many of a prism's indices, the last ones, are its bottom cap
        ("round", np.bool_),  # an ellipse whose edges are circles
    ]
)


@dataclass(frozen=True, slots=True)
class Batch:
    """A Batch holds volumes that were built together. Its pieces' addresses count from the start of `words`."""

    words: Array
    pieces: Array
    owner: Array
    """For each piece, this is the index of its footprint among those given. It never decreases."""


def starts(counts: Array) -> Array:
    return counts.cumsum() - counts


def ranks(counts: Array) -> Array:
    """Count 0, 1, 2, ... within each of consecutive groups of these sizes."""
    return np.arange(counts.sum()) - np.repeat(starts(counts), counts)


def as_words(values: Array) -> Array:
    return np.asarray(values, np.float32).view(np.int32)


def enclose(pieces: Array, source: Array, counts: Array, ground_ecef: Array, heights_m: Array) -> None:
    """Fill in the bounds of pieces that hold these numbers of consecutive points.

    The columns of `heights_m` are the lowest and highest ground, and the margins below and above them.
    The levels of one `source` share their bounds. Otherwise, at some distance, none of them might be chosen.
    """
    counts = np.bincount(source, counts).astype(int)
    first = starts(counts)
    lowest = np.minimum.reduceat(heights_m[:, 0], first)
    highest, below, above = np.maximum.reduceat(heights_m[:, 1:], first).T
    low, high = lowest - below, highest + above
    centre = (np.minimum.reduceat(ground_ecef, first) + np.maximum.reduceat(ground_ecef, first)) / 2
    spread = np.maximum.reduceat(np.linalg.norm(ground_ecef - np.repeat(centre, counts, axis=0), axis=1), first)
    from_middle = np.maximum.reduceat(np.linalg.norm(ground_ecef, axis=1), first)
    lift = (low + high) / 2
    pieces["centre"] = (centre * (1 + lift / from_middle)[:, None])[source]
    # The last term covers lifting away from the Earth's centre rather than along the normal.
    pieces["radius_m"] = (spread * (1 + lift / from_middle) + (high - low) / 2 + 0.005 * np.abs(lift))[source]
    pieces["middle_m"], pieces["highest_m"], pieces["margin_m"] = np.c_[(lowest + highest) / 2, highest, above][
        source
    ].T


def exaggerated(radius_m: Array, middle_m: Array, highest_m: Array, exaggeration: float) -> tuple[Array, Array]:
    """Return what to multiply the centres of bounding spheres by, and their radii, to hold the volumes as drawn."""
    more = exaggeration - 1
    # The centre goes straight out with the middle height. The points go along their own normals, which fan out.
    fanning = np.abs(middle_m) * (radius_m / POLAR_RADIUS_M + 0.012)
    return 1 + more / EQUATORIAL_RADIUS_M * middle_m, radius_m + abs(more) * (highest_m - middle_m + fanning)
