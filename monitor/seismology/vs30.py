"""Vs30 from the slope of the ground, as the USGS's world map takes it (Wald & Allen 2007; Allen & Wald 2009)."""

from typing import Literal

import numpy as np

from monitor.arrays import Floats

Region = Literal["active", "stable"]
STEP_DEG = 1 / 120
"""Slope depends on the grid, and the tables are for 30 arc seconds."""
SOFTEST_BY_SLOPE, _HARDEST = 180.0, 900.0
_STEP_M = 111_195 * STEP_DEG
_VS30 = 180, 240, 300, 360, 490, 620, 760
_SLOPES: dict[Region, tuple[float, ...]] = {
    "active": (0.0003, 0.0035, 0.010, 0.018, 0.050, 0.10, 0.14),
    "stable": (0.00002, 0.002, 0.004, 0.0072, 0.013, 0.018, 0.025),
}


def vs30_of_slope(slope: Floats, region: Region) -> Floats:
    knots, values = np.log(_SLOPES[region]), np.log([*_VS30, _HARDEST])
    # The last piece runs on beyond the table.
    end = knots[-1] + (knots[-1] - knots[-2]) * (values[-1] - values[-2]) / (values[-2] - values[-3])
    line = np.interp(np.log(np.maximum(slope, 1e-9)), [*knots, end], values)
    return np.exp(line).clip(SOFTEST_BY_SLOPE, _HARDEST)


def vs30_of_relief(heights_m: Floats, latitudes: Floats, region: Region) -> Floats:
    """Return Vs30 at all but the outermost posts, which have a latitude a row. It is NaN below sea level."""
    land = np.maximum(heights_m, 0)
    east = (land[1:-1, 2:] - land[1:-1, :-2]) / np.cos(np.radians(latitudes[1:-1, None]))
    slope = np.sqrt(east**2 + np.square(land[2:, 1:-1] - land[:-2, 1:-1], dtype=float)) / (2 * _STEP_M)
    return np.where(heights_m[1:-1, 1:-1] > 0, vs30_of_slope(slope, region), np.nan)
