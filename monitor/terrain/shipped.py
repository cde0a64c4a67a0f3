"""The relief that ships with the package.

A grid is stored as its lattice and the differences along its rows, low bytes apart from high ones, which
compresses about twice as well as the heights do. scripts/cut_relief.py writes them.
"""

import functools

import numpy as np

from monitor import data
from monitor.terrain.build_cache import recall_or_build
from monitor.terrain.grid import Grid, Lattice
from monitor.terrain.patch import Patch


def _load_grid(name: str) -> Grid:
    return recall_or_build(name, lambda: _unpack_grid(name))


def _unpack_grid(name: str) -> Grid:
    with np.load(data.path(name)) as stored:
        west, north, step_east, step_south, columns, rows = stored["lattice"].tolist()
        steps = (stored["high"].astype(np.int16) << 8 | stored["low"]) - np.int16(128)
    lattice = Lattice(west, north, step_east, step_south, int(columns), int(rows))
    return Grid(lattice, steps.cumsum(axis=1, dtype=np.int16))


@functools.cache
def world() -> Grid:
    return _load_grid("relief_world.npz")


@functools.cache
def water_level() -> Grid:
    """Return a grid that is zero at sea and along coasts, and below any land further in, so depressions stay dry."""
    return _load_grid("relief_water_level.npz")


@functools.cache
def turkiye() -> Patch:
    percent = _load_grid("relief_turkiye_weight.npz")
    weight = Grid(percent.lattice, percent.values / np.float32(100), zero_outside=True)
    return Patch(_load_grid("relief_turkiye.npz"), weight, percent.lattice.step_south)


def unpack() -> None:
    """Load every shipped grid now, so that later calls find them cached."""
    for part in world, water_level, turkiye:
        part()
