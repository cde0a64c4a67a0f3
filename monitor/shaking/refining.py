"""A function that is smooth nearly everywhere, on a large lattice at a fraction of the cost.

It is worked out at every fourth point. The lattice is then doubled twice by interpolation, and the function itself is
asked again only round the points where it bends sharply, such as on a fault or at a station.
"""

from collections.abc import Callable

import numpy as np
import scipy

from monitor.arrays import Floats
from monitor.terrain.grid import Lattice

STRIDE = 4
"""A lattice must have a multiple of this many steps each way, and at least two such."""


def refined(function: Callable[[Floats, Floats], Floats], lattice: Lattice, tolerance: float) -> Floats:
    """Return the function's results, which lie along its first axis. The first of them decides where it is asked."""
    longitudes, latitudes = np.meshgrid(lattice.longitudes, lattice.latitudes, copy=False)
    stride = STRIDE
    start = longitudes[::stride, ::stride], latitudes[::stride, ::stride]
    first = function(start[0].ravel(), start[1].ravel()).reshape(-1, *start[0].shape)
    whole = np.empty((len(first), *lattice.shape))
    (values := whole[:, ::stride, ::stride])[:] = first
    while (stride := stride // 2) >= 1:
        sharp = np.zeros(2 * np.array(values.shape[1:]) - 1, bool)
        for axis in (0, 1):
            bends = np.abs(np.diff(values[0], 2, axis))
            sharp[::2, ::2] |= ~(np.pad(bends, [(axis == 0,) * 2, (axis == 1,) * 2] * np.array(1), "edge") <= tolerance)
        asked = scipy.ndimage.maximum_filter(sharp, 3)
        asked[::2, ::2] = False
        values = whole[:, ::stride, ::stride]
        _fill_between(values[:, :, ::2], 1)
        _fill_between(values, 2)
        if asked.any():
            values[:, asked] = function(longitudes[::stride, ::stride][asked], latitudes[::stride, ::stride][asked])
    return values


def _fill_between(values: Floats, axis: int) -> None:
    """Give every second place along an axis the mean of its neighbours."""
    for plane in values:
        lines = np.moveaxis(plane, axis - 1, 0)
        lines[1::2] = (lines[:-1:2] + lines[2::2]) / 2
