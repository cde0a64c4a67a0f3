"""Where people live, in the cells of the shipped grid. Columns go on round the globe in both directions."""

import math
import zlib
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from monitor import data
from monitor.arrays import Array

if TYPE_CHECKING:
    from monitor.shaking.own_population import OwnPopulation

CELLS_PER_DEG, NORTH, ROWS, COLUMNS = 24, 84, 3360, 8640
PARTS, TILE = 5, 48
"""A cell has so many parts each way, and the user's grid is read in tiles of so many cells each way."""
_BLOCK = 256
"""The shipped grids are deflated in blocks of so many cells each way."""


@dataclass(frozen=True, slots=True)
class Cells:
    """Cells are those of a box in which somebody lives. Each field has one entry a cell, row after row."""

    rows: Array
    columns: Array
    people: Array
    provinces: Array
    """These are indices into `provinces()`, and -1 far out at sea."""
    shipped: Array
    """So many of the people are from the shipped grid, and not from the user's."""


def longitude(columns: Array) -> Array:
    """Return the longitude of a fractional column. A whole one is the western edge of its cell."""
    return columns / CELLS_PER_DEG - 180


def latitude(rows: Array) -> Array:
    """Return the latitude of a fractional row. A whole one is the northern edge of its cell."""
    return NORTH - rows / CELLS_PER_DEG


def cells(bounds: tuple[float, float, float, float], own: "OwnPopulation | None" = None) -> Cells:
    """Return the peopled cells that touch a box of west, south, east and north."""
    west, south, east, north = bounds
    top = min(max(math.floor((NORTH - north) * CELLS_PER_DEG), 0), ROWS - 1)
    rows = range(top, min(max(math.ceil((NORTH - south) * CELLS_PER_DEG), top + 1), ROWS))
    left = math.floor((west + 180) * CELLS_PER_DEG)
    columns = range(left, min(max(math.ceil((east + 180) * CELLS_PER_DEG), left + 1), left + COLUMNS))
    people = shipped = _read("population.tif", rows, columns)
    if own:
        people, shipped = np.zeros(people.shape), shipped.astype(float)
        for row, column in product(*(range(span.start // TILE, -(-span.stop // TILE)) for span in (rows, columns))):
            if tile := own.whole(row, column % (COLUMNS // TILE)):
                here, there = zip(_overlap(rows, row), _overlap(columns, column), strict=True)
                people[here] = tile.people[there]
                shipped[here] *= 1 - tile.covered[there]
        people += shipped
    peopled = people > 0
    numbers = _read("province_cells.tif", rows, columns)[peopled].astype(np.int32)
    down, across = (np.broadcast_to(at, people.shape)[peopled] for at in np.ix_(rows, columns))
    counts = people[peopled].astype(float)
    return Cells(down, across, counts, numbers - 1, shipped[peopled] if own else counts)


def _overlap(span: range, tile: int, side: int = TILE) -> tuple[slice, slice]:
    """Return what rows or columns share with a tile, as a slice of each."""
    start, stop = max(span.start, tile * side), min(span.stop, (tile + 1) * side)
    return slice(start - span.start, stop - span.start), slice(start - tile * side, stop - tile * side)


def in_parts(cells: Cells, chosen: Array, own: "OwnPopulation | None", exact: Array) -> Array:
    """Return the people in each part of the chosen cells: as the user's grid has them where `exact`, or else evenly."""
    people = np.ones((len(chosen), PARTS, PARTS)) * cells.people[chosen, None, None] / PARTS**2
    if own:
        tile_rows, rows = np.divmod(cells.rows[chosen], TILE)
        tile_columns, columns = np.divmod(cells.columns[chosen] % COLUMNS, TILE)
        for row, column in np.unique(np.c_[tile_rows, tile_columns][exact], axis=0).tolist():
            if tile := own.in_parts(row, column):
                here = np.flatnonzero(exact & (tile_rows == row) & (tile_columns == column))
                bare = ~tile.covered[rows[here], columns[here]]
                shipped = cells.shipped[chosen[here], None, None] * bare / bare.sum(axis=(1, 2), keepdims=True).clip(1)
                people[here] = tile.people[rows[here], columns[here]] + shipped
    return people


def _read(name: str, rows: range, columns: range) -> Array:
    """Read a window of a shipped grid, whose columns go on round the globe."""
    across = np.arange(columns.start, columns.stop) % COLUMNS
    runs = np.split(across, np.flatnonzero(across[1:] % _BLOCK == 0) + 1)
    bands = []
    for down in range(rows.start // _BLOCK, -(-rows.stop // _BLOCK)):
        within = _overlap(rows, down, _BLOCK)[1]
        bands.append(np.hstack([_block(name, down, int(run[0]) // _BLOCK)[within, run % _BLOCK] for run in runs]))
    return np.vstack(bands)


@lru_cache(32)
def _block(name: str, down: int, across: int) -> Array:
    """Unpack one block of a GeoTIFF. GDAL would take 40 MB and a quarter of a second to load, during a warning."""
    tags, number = _tags(name), down * -(-COLUMNS // _BLOCK) + across
    with data.path(name).open("rb") as file:
        file.seek(tags["TileOffsets"][number])
        unpacked = zlib.decompress(file.read(tags["TileByteCounts"][number]))
    return np.frombuffer(unpacked, f"<u{tags['BitsPerSample'][0] // 8}").reshape(_BLOCK, _BLOCK)


@cache
def _tags(name: str) -> dict[str, Any]:
    from PIL.TiffImagePlugin import TiffImageFile

    with TiffImageFile(data.path(name)) as image:
        return image.tag_v2.named()
