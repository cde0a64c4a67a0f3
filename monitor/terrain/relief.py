"""The one source of heights, for the terrain and for the volumes on it.

Two kinds of source make it up. Resident grids (the shipped relief, and elevation files or their overviews)
are in memory, never change, and alone decide the height bounds. Detail (windows of large files, streamed
tiles) arrives later; a tile reports how far it took the ground from the resident surface.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from monitor.arrays import Array
from monitor.terrain import patch, shipped
from monitor.terrain.dem import Dem
from monitor.terrain.grid import Grid, Lattice
from monitor.terrain.patch import Patch
from monitor.terrain.tile_server import TileAddress
from monitor.terrain.xyz import TileStream


@dataclass(frozen=True, slots=True)
class Surface:
    """A Surface describes the ground at the points of a lattice."""

    drawn_m: Array
    """These are the true heights of the surface that is drawn, which at sea is the water unless its floor is shown."""
    resident_m: Array
    """These are the same, but from the resident grids alone."""
    ground_m: Array
    smooth_m: Array
    """`ground_m` holds the heights of the land and the sea floor. These are the same without creases, for shading."""
    data_level: Array
    """This is the base 2 logarithm of the spacing in degrees of what `smooth_m` shows."""
    water_level_m: Array
    lacking: frozenset[TileAddress]


class Relief:
    """A Relief blends the shipped grids, elevation files and streamed tiles into one surface."""

    def __init__(self, dems: Sequence[Dem] = (), stream: TileStream | None = None, sea_floor: bool = False) -> None:
        self.stream, self.sea_floor = stream, sea_floor
        self.shipped_name = None if dems else f"shipped relief, {sea_floor=}"
        """If the resident grids are only the shipped ones, what is built on them can be kept under this name."""
        self._world, self._water = shipped.world(), shipped.water_level()
        self._patches: list[Patch] = []
        self._files: list[tuple[Dem, Patch, Grid]] = []
        """The files come coarsest first, each with its patch and its coverage."""
        turkiye = shipped.turkiye()
        makers: list[tuple[Lattice, Callable[[], Patch]]] = [(turkiye.heights.lattice, lambda: turkiye)]
        for dem in dems:
            grid = patch.with_sea_floor(dem.grid, self._world, self._water)
            makers.append((dem.lattice, partial(self._blend_file, dem, grid)))
            makers += [(apron.lattice, partial(self._blend_apron, dem, apron)) for apron in patch.aprons(grid)]
        for _, make in sorted(makers, key=lambda entry: -round(entry[0].step_south, 9)):
            self._patches.append(make())

    def file_corners(self) -> Array:
        """Return two opposite corners of each elevation file."""
        return np.reshape([dem.lattice.box for dem, _, _ in self._files], (-1, 2))

    def _blend_apron(self, dem: Dem, apron: Grid) -> Patch:
        return patch.blend(apron, self._resident(patch.margin(apron.lattice)), None, dem.grid.lattice.step_south)

    def _blend_file(self, dem: Dem, grid: Grid) -> Patch:
        points = patch.margin(grid.lattice)
        as_good = np.zeros(points.shape, bool)
        for other, _, covered in self._files:
            if other.lattice.step_south < 1.5 * dem.lattice.step_south and covered.lattice.touches(points.box)[0]:
                as_good |= covered.sample(points) > 0.75
        blended = patch.blend(grid, self._resident(points), as_good)
        self._files.append((dem, blended, patch.coverage(grid)))
        return blended

    def _showing(self, points: Lattice, smooth: bool) -> list[tuple[Grid, Array | float, float]]:
        """Return the resident grids that show at the points, each with its share and the spacing of its data."""
        shares: list[tuple[Grid, Array | float, float]] = []
        left: Array | float = 1.0
        for layer in reversed(self._patches):
            if layer.heights.lattice.touches(points.box)[0]:
                weight = layer.weight.sample(points, smooth)
                if weight.min() > 1 - 1e-6:
                    return [*shares, (layer.heights, left, layer.data_step_deg)]
                shares.append((layer.heights, left * weight, layer.data_step_deg))
                left = left * (1 - weight)
        return [*shares, (self._world, left, self._world.lattice.step_south)]

    def _resident(self, points: Lattice) -> Array:
        return np.sum([share * grid.sample(points) for grid, share, _ in self._showing(points, False)], axis=0)

    def _as_drawn(self, ground_m: Array, water_level_m: Array) -> Array:
        return ground_m if self.sea_floor else np.maximum(ground_m, water_level_m)

    def height_range(self, boxes: Array) -> tuple[Array, Array]:
        low, high, showing = np.full(len(boxes), np.inf), np.full(len(boxes), -np.inf), np.ones(len(boxes), bool)

        def include(heights: Grid, chosen: Array) -> None:
            least, greatest = heights.extremes(boxes[chosen])
            low[chosen], high[chosen] = np.minimum(low[chosen], least), np.maximum(high[chosen], greatest)

        for layer in reversed(self._patches):
            if showing.any() and (touched := showing & layer.heights.lattice.touches(boxes)).any():
                include(layer.heights, touched)
                showing[touched] = layer.weight.extremes(boxes[touched])[0] != 1
        if showing.any():
            include(self._world, showing)
        water_low, water_high = self._water.extremes(boxes)
        return self._as_drawn(low, water_low), self._as_drawn(high, water_high)

    def height_at(self, longitudes: Array, latitudes: Array) -> Array:
        """Return the true heights of the surface that is drawn, from the resident grids."""
        boxes = np.c_[longitudes, latitudes, longitudes, latitudes]
        ground_m = self._world.at(longitudes, latitudes)
        for layer in self._patches:
            if layer.heights.lattice.touches(boxes).any():
                weight = layer.weight.at(longitudes, latitudes)
                ground_m += weight * (layer.heights.at(longitudes, latitudes) - ground_m)
        return self._as_drawn(ground_m, self._water.at(longitudes, latitudes))

    def finest_step_deg(self, box: Array) -> float:
        lattices = [self._world.lattice, *(layer.heights.lattice for layer in self._patches)]
        lattices += [dem.lattice for dem, _, _ in self._files]
        steps = [lattice.step_south for lattice in lattices if lattice.touches(box)[0]]
        return min(*steps, self.stream.finest_step_deg(box) if self.stream else np.inf)

    def surface(self, points: Lattice) -> Surface:
        """Sample every source at the points. This may read from disk, but never waits for the network."""
        resident = self._resident(points)
        ground, smooth, data_level = resident.copy(), np.zeros_like(resident), np.zeros_like(resident)
        for grid, share, step_deg in self._showing(points, smooth=True):
            smooth += share * grid.sample(points, smooth=True, crisp=True)
            data_level += share * math.log2(max(step_deg, points.step_south))
        details, lacking = self._details(points)
        for heights, share, step_deg in details:
            share, heights = share * np.isfinite(heights), np.nan_to_num(heights)
            level = math.log2(max(step_deg, points.step_south))
            for coarse, fine in ((ground, heights), (smooth, heights), (data_level, level)):
                coarse += share * (fine - coarse)
        water = self._water.sample(points)
        drawn, resident = self._as_drawn(ground, water), self._as_drawn(resident, water)
        return Surface(drawn, resident, ground, smooth, data_level, water, lacking)

    def _details(self, points: Lattice) -> tuple[list[tuple[Array, Array, float]], frozenset[TileAddress]]:
        """Return each detail's heights, share and spacing, from the bottom up, and the tiles that would better them."""
        details, lacking = [], frozenset[TileAddress]()
        uncovered = np.ones(points.shape, np.float32)
        for dem, layer, covered in reversed(self._files):
            if layer.weight.lattice.touches(points.box)[0]:
                if dem.has_detail(points):
                    # Over the outer half of the overview's last cell, detail gives way to it without a step.
                    inside = (2 * covered.sample(points) - 1).clip(min=0)
                    heights = dem.read(points)
                    heights = np.where(heights == 0, layer.heights.sample(points).clip(max=0), heights)
                    details.append((heights, uncovered * inside, dem.lattice.step_south))
                uncovered = uncovered * (1 - layer.weight.sample(points))
        if self.stream and uncovered.max() > 1e-6:
            streamed, lacking = self.stream.sample(points)
            details.append((streamed, uncovered, self.stream.finest_step_deg(points.box)))
        return details[::-1], lacking
