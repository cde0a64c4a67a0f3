"""One node of the quadtree: a mesh, a finer picture to lay on it, its bounds and its errors.

Level L cuts the globe into squares of 180 / 2^L degrees. On a software rasteriser triangles cost more than
pixels, so the picture carries the detail and the mesh can be drawn at every first, second or fourth post.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from monitor.terrain.ellipsoid import METRES_PER_DEGREE, Array, east_north_up, sag_m, to_ecef, to_steps
from monitor.terrain.grid import Lattice
from monitor.terrain.relief import Relief
from monitor.terrain.shading import shade
from monitor.terrain.tile_server import TileAddress
from monitor.terrain.xyz import TileStream

CELLS = 32
TEXELS = 128
STRIDES = (1, 2, 4)
_TEXELS_PER_DATA_STEP = 6
"""Past this, a finer picture shows nothing more."""


class TileKey(NamedTuple):
    level: int
    x: int
    y: int
    """From the north."""

    @property
    def size_deg(self) -> float:
        return 180 / (1 << self.level)

    @property
    def children(self) -> list["TileKey"]:
        return [TileKey(self.level + 1, 2 * self.x + i, 2 * self.y + j) for j in (0, 1) for i in (0, 1)]


@dataclass(frozen=True, eq=False)
class Tile:
    key: TileKey
    heights_m: Array
    """At the posts, from the north-west."""
    position_steps: Array
    texels: Array
    box: Array
    """An oriented box round the ground: its centre, its three axes, and its half sizes."""
    outermost_m: float
    """From the Earth's centre."""
    relief_m: float
    """From its lowest ground to its highest."""
    error_m: tuple[float, ...]
    """How far the mesh is from the ground, at each stride."""
    stray_m: float
    """How much further than that the mesh may be from the height bounds."""
    texel_m: float
    """Zero when children would show no more."""
    lacking: dict[TileStream, frozenset[TileAddress]]
    """The streamed tiles that would make it better."""


def between_posts(posts: Array, row: Array, column: Array) -> Array:
    """Values on the mesh, whose cells are cut from north-west to south-east."""
    last = len(posts) - 2
    i, j = np.minimum(row.astype(int), last), np.minimum(column.astype(int), last)
    down, across = row - i, column - j
    corner = np.where(across > down, posts[i, j + 1], posts[i + 1, j])
    more, less = np.maximum(down, across), np.minimum(down, across)
    return posts[i, j] * (1 - more) + corner * (more - less) + posts[i + 1, j + 1] * less


@functools.cache
def _corner_weights(step: int) -> Array:
    """Of a cell's four corners, at each of the points within it."""
    down, across = np.mgrid[:step, :step] / step
    return np.array([between_posts(corner.reshape(2, 2), down, across) for corner in np.eye(4)], np.float32)


def _mesh_error_m(heights: Array, step: int) -> float:
    posts = heights[::step, ::step]
    corners = np.stack([posts[:-1, :-1], posts[:-1, 1:], posts[1:, :-1], posts[1:, 1:]], axis=-1)
    mesh = np.tensordot(corners, _corner_weights(step), 1).transpose(0, 2, 1, 3).reshape(TEXELS, TEXELS)
    last_edges = np.array([heights[-1], heights[:, -1]])
    on_edges = [np.interp(np.arange(TEXELS + 1), np.arange(0, TEXELS + 1, step), edge[::step]) for edge in last_edges]
    return float(max(np.abs(mesh - heights[:-1, :-1]).max(), np.abs(on_edges - last_edges).max()))


def build_tile(key: TileKey, relief: Relief, imagery: TileStream | None) -> Tile:
    size, step = key.size_deg, key.size_deg / TEXELS
    lattice = Lattice(key.x * size - 180, 90 - key.y * size, step, step, TEXELS + 1, TEXELS + 1)
    points = lattice.grown(1, 1)
    surface = relief.surface(points)
    drawn, resident = surface.drawn_m[1:-1, 1:-1], surface.resident_m
    picture, lacking_imagery = imagery.sample(points) if imagery else (None, frozenset[TileAddress]())
    data_step = relief.finest_step_deg(lattice.box)
    finest_step = min(data_step / _TEXELS_PER_DATA_STEP, imagery.finest_step_deg if imagery else np.inf)

    every = TEXELS // CELLS
    longitudes, latitudes = np.meshgrid(lattice.longitudes[::every], lattice.latitudes[::every])
    heights = drawn[::every, ::every].astype(np.float64)
    cell_sag_m = [float(sag_m(np.sqrt(2) * step * every * stride)) for stride in STRIDES]
    bounds = relief.height_range(lattice.box)
    low, high = min(bounds[0][0], float(drawn.min())), max(bounds[1][0], float(drawn.max()))
    axes = east_north_up(lattice.west + size / 2, lattice.north - size / 2)
    extremes = np.array([low - cell_sag_m[-1], high + cell_sag_m[-1]])[:, None, None]
    hull = to_ecef(longitudes[::4, ::4], latitudes[::4, ::4], extremes).reshape(-1, 3)
    least, greatest = (hull @ axes.T).min(axis=0), (hull @ axes.T).max(axis=0)
    # Between two points the resident ground can do anything the points miss; their largest step stands for that.
    roughness = max(np.abs(np.diff(resident, axis=axis)).max() for axis in (0, 1))
    return Tile(
        key=key,
        heights_m=heights,
        position_steps=to_steps(to_ecef(longitudes, latitudes, heights)),
        texels=shade(points, surface, data_step, relief.sea_floor, picture),
        box=np.array([(least + greatest) / 2 @ axes, *axes, (greatest - least) / 2]),
        outermost_m=float(np.linalg.norm(hull, axis=1).max()),
        relief_m=high - low,
        error_m=tuple(_mesh_error_m(drawn, every * s) + sag for s, sag in zip(STRIDES, cell_sag_m, strict=True)),
        stray_m=float(np.abs(surface.drawn_m - resident).max() + roughness),
        texel_m=step * METRES_PER_DEGREE if step > finest_step else 0.0,
        lacking={
            stream: addresses
            for stream, addresses in ((relief.stream, surface.lacking), (imagery, lacking_imagery))
            if stream and addresses
        },
    )
