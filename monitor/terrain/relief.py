"""The one source of heights, for the terrain and for the volumes on it.

Two kinds of source make it up. Resident grids (the shipped relief, and elevation files or their overviews)
are in memory, never change, and alone decide the height bounds. Detail (windows of large files, streamed
tiles) arrives later; a tile reports how far it took the ground from the resident surface.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from monitor.terrain import patch, shipped
from monitor.terrain.dem import Dem
from monitor.terrain.ellipsoid import Array
from monitor.terrain.grid import Grid, Lattice
from monitor.terrain.patch import Patch
from monitor.terrain.tile_server import TileAddress
from monitor.terrain.xyz import TileStream


@dataclass(frozen=True, slots=True)
class Surface:
    """The ground at the points of a lattice."""

    drawn_m: Array
    resident_m: Array
    """As drawn, but from the resident grids alone."""
    ground_m: Array
    """True heights, of the sea floor too."""
    smooth_m: Array
    """The same without creases, for shading."""
    water_level_m: Array
    lacking: frozenset[TileAddress]


class Relief:
    def __init__(
        self,
        dems: Sequence[Dem] = (),
        stream: TileStream | None = None,
        exaggeration: float = 1.0,
        sea_floor: bool = False,
    ) -> None:
        self.stream, self.exaggeration, self.sea_floor = stream, exaggeration, sea_floor
        self._world, self._water = shipped.world(), shipped.water_level()
        self._patches: list[Patch] = []
        self._files: dict[int, Dem] = {}
        """By the index of the file's own patch."""
        turkiye = shipped.turkiye()
        layers: list[tuple[Lattice, Patch | Grid | Dem]] = [(turkiye.heights.lattice, turkiye)]
        layers += [(dem.lattice, dem) for dem in dems]
        layers += [(apron.lattice, apron) for dem in dems for apron in patch.aprons(dem.grid)]
        for _, layer in sorted(layers, key=lambda entry: -round(entry[0].step_south, 9)):
            if isinstance(layer, Dem):
                self._files[len(self._patches)] = layer
                layer = layer.grid
            if isinstance(layer, Grid):
                layer = patch.blend(layer, self._resident(patch.margin(layer.lattice)))
            self._patches.append(layer)

    def _compose(self, box: Array, sample: Callable[[Grid], Array]) -> Array:
        heights = sample(self._world)
        for layer in self._patches:
            if layer.heights.lattice.touches(box).any():
                heights += sample(layer.weight) * (sample(layer.heights) - heights)
        return heights

    def _resident(self, points: Lattice, smooth: bool = False) -> Array:
        return self._compose(points.box, lambda grid: grid.sample(points, smooth))

    def _as_drawn(self, ground_m: Array, water_level_m: Array) -> Array:
        return self.exaggeration * (ground_m if self.sea_floor else np.maximum(ground_m, water_level_m))

    def height_range(self, boxes: Array) -> tuple[Array, Array]:
        low, high = self._world.extremes(boxes)
        for layer in self._patches:
            touched = np.flatnonzero(layer.heights.lattice.touches(boxes))
            if len(touched):
                least, greatest = layer.heights.extremes(boxes[touched])
                hidden = layer.weight.extremes(boxes[touched])[0] == 1
                low[touched] = np.where(hidden, least, np.minimum(low[touched], least))
                high[touched] = np.where(hidden, greatest, np.maximum(high[touched], greatest))
        water_low, water_high = self._water.extremes(boxes)
        return self._as_drawn(low, water_low), self._as_drawn(high, water_high)

    def height_at(self, longitudes: Array, latitudes: Array) -> Array:
        """As drawn, from the resident grids."""
        boxes = np.c_[longitudes, latitudes, longitudes, latitudes]
        ground_m = self._compose(boxes, lambda grid: grid.at(longitudes, latitudes))
        return self._as_drawn(ground_m, self._water.at(longitudes, latitudes))

    def finest_step_deg(self, box: Array) -> float:
        lattices = [self._world.lattice, *(layer.heights.lattice for layer in self._patches)]
        lattices += [dem.lattice for dem in self._files.values()]
        steps = [lattice.step_south for lattice in lattices if lattice.touches(box)[0]]
        return min(*steps, self.stream.finest_step_deg if self.stream else np.inf)

    def surface(self, points: Lattice) -> Surface:
        """May read from disk, but never waits for the network."""
        resident = self._resident(points)
        ground, smooth = resident.copy(), self._resident(points, smooth=True)
        lacking: frozenset[TileAddress] = frozenset()
        details: list[tuple[Array, Array]] = []
        uncovered = np.ones(points.shape, np.float32)
        for index, dem in reversed(self._files.items()):
            if dem.grid.lattice.grown(patch.MARGIN_CELLS, patch.MARGIN_CELLS).touches(points.box)[0]:
                if dem.windowed and points.step_south < dem.grid.lattice.step_south:
                    details.append((dem.read(points), uncovered))
                uncovered = uncovered * (1 - self._patches[index].weight.sample(points))
        if self.stream and uncovered.any():
            streamed, lacking = self.stream.sample(points)
            details.append((streamed, uncovered))
        for heights, share in reversed(details):
            for surface in (ground, smooth):
                surface += np.nan_to_num(share * (heights - surface))
        water = self._water.sample(points)
        return Surface(self._as_drawn(ground, water), self._as_drawn(resident, water), ground, smooth, water, lacking)
