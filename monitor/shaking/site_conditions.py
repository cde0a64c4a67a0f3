"""Vs30 at any place: from the user's grid, or else from slope where the relief has a height every 30 arc seconds."""

import logging
import threading
import warnings
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from feeds.errors import QuakeshadeError
from monitor.arrays import Array, Floats
from monitor.config import Config
from monitor.config.sites import Site
from monitor.seismology.vs30 import SOFTEST_BY_SLOPE, STEP_DEG, Region, vs30_of_relief
from monitor.terrain import shipped
from monitor.terrain.grid import Grid, Lattice

logger = logging.getLogger(__name__)

SOFTEST, HARDEST = 100.0, 1500.0
_TILE_DEG, _POSTS, _MOST_TILES, _MOST_WARMED = 2, 240, 1024, 100
_COARSEST_RELIEF = 1.25 * STEP_DEG
_BLOCK_CACHE_BYTES = 32 << 20
_WGS84 = "EPSG:4326"


class _Raster:
    """A _Raster is a file in any projection, which is averaged onto lattices. With none it is in degrees."""

    def __init__(self, path: Path) -> None:
        import rasterio
        from rasterio.warp import transform_bounds

        try:
            with warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning):
                self._file = rasterio.open(path.resolve())
            self._path, self._crs, self._lock = path, self._file.crs or _WGS84, threading.Lock()
            west, south, east, north = transform_bounds(self._crs, _WGS84, *self._file.bounds)
        except rasterio.errors.RasterioError as error:
            raise QuakeshadeError(f"{path}: not a grid that GDAL reads; check the path, or convert it") from error
        if self._file.transform.is_identity or not -91 <= south < north <= 91:
            raise QuakeshadeError(f"{path}: it does not say where it lies; give it bounds with `rio edit-info`")
        columns, rows = self._file.width, self._file.height
        step_east, step_south = (east - west + 360 * (east < west)) / columns, (north - south) / rows
        self.lattice = Lattice(west + step_east / 2, north - step_south / 2, step_east, step_south, columns, rows)

    def sample(self, points: Lattice) -> Array:
        """Return the mean of the cells round each point, or NaN. A file that fails now must not stop an alarm."""
        import rasterio
        from rasterio.warp import Resampling, reproject

        turns = round(float(self.lattice.box[0, ::2].mean() - points.box[0, ::2].mean()) / 360)
        corner = points.west + 360 * turns - points.step_east / 2, points.north + points.step_south / 2
        place = rasterio.Affine.translation(*corner) @ rasterio.Affine.scale(points.step_east, -points.step_south)
        values = np.full(points.shape, np.nan, np.float32)
        target = {"dst_transform": place, "dst_crs": _WGS84, "dst_nodata": np.nan}
        try:
            with self._lock, rasterio.Env(GDAL_CACHEMAX=_BLOCK_CACHE_BYTES):
                band = rasterio.band(self._file, 1)
                reproject(band, values, src_crs=self._crs, resampling=Resampling.average, **target)
        except rasterio.errors.RasterioError as error:
            logger.error("%s cannot be read, so the usual Vs30 is taken: %s", self._path, error)
            values[:] = np.nan
        return values * self._file.scales[0] + self._file.offsets[0]


class SiteConditions:
    """SiteConditions give Vs30 from tiles, each worked out when it is first needed. With no source there is none."""

    def __init__(
        self,
        grid: _Raster | None = None,
        reliefs: Sequence[_Raster | Grid] = (),
        region: Region = "active",
        unread: Sequence[str] = (),
    ) -> None:
        self.unread = unread
        """These say which elevation files could not be opened. That stops a display, but not a hub."""
        self._grid, self._reliefs, self._region = grid, reliefs, region
        self._made = lru_cache(_MOST_TILES)(self._make_tile)
        self._reader = ThreadPoolExecutor(1, "vs30")
        self._begun = lru_cache(_MOST_TILES)(partial(self._reader.submit, self._made))
        self._is_watch = False

    def sources(self, box: Array, by_slope: bool) -> list[Literal["grid", "slope"]]:
        """Name what gives Vs30 somewhere in some boxes, each a row of west, south, east and north."""
        given = bool(self._grid and self._grid.lattice.touches(box).any())
        sloped = by_slope and any(relief.lattice.touches(box).any() for relief in self._reliefs)
        return [name for name, holds in (("grid", given), ("slope", sloped)) if holds]  # type: ignore[misc]

    def vs30(self, longitudes: ArrayLike, latitudes: ArrayLike, by_slope: bool = True, wait: bool = True) -> Floats:
        """Return Vs30 in m/s, or NaN where it is unknown.

        Unless it is to `wait`, a watch does without the slope of an elevation file that is still being read.
        """
        x, y = np.broadcast_arrays((np.asarray(longitudes, float) + 180) % 360, 90 - np.asarray(latitudes, float))
        found = np.full(x.size, np.nan)
        if self._grid or (by_slope and self._reliefs):
            (across, column), (down, row) = (
                np.divmod((part.ravel() / STEP_DEG).astype(int), _POSTS) for part in (x, y)
            )
            numbers = 1000 * across + down
            order = np.argsort(numbers, kind="stable")
            for some in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)[: x.size]:
                if (tile := self._tile(*divmod(int(numbers[some[0]]), 1000), by_slope, wait)) is not None:
                    found[some] = tile[row[some], column[some]]
        return found.reshape(x.shape)

    def softest(self, sites: Sequence[Site], by_slope: bool) -> float:
        """Give a Vs30 that none of these sites is known to be below, or with none no place."""
        boxes = np.array([(site.longitude, site.latitude) * 2 for site in sites] or [(-180, -90, 179.9, 90)])
        mapped = ({"grid": SOFTEST, "slope": SOFTEST_BY_SLOPE}[name] for name in self.sources(boxes, by_slope))
        return min([HARDEST, *mapped, *(site.vs30 for site in sites if site.vs30)])

    def warm_up(self, sites: Sequence[Site]) -> None:
        """Serve a watch from now on, and begin on the tiles of these sites, or with none those of each small source."""
        self._is_watch = True
        places: Iterable[tuple[ArrayLike, ArrayLike]] = [([s.longitude for s in sites], [s.latitude for s in sites])]
        if not sites:
            boxes = (source.lattice.box[0] for source in filter(None, [self._grid, *self._reliefs]))
            meshes = (np.meshgrid(np.r_[w:e:_TILE_DEG, e], np.r_[s:n:_TILE_DEG, n]) for w, s, e, n in boxes)
            places = [(x, y) for x, y in meshes if x.size <= _MOST_WARMED]
        for longitudes, latitudes in places:
            for by_slope in (True, False):
                self.vs30(longitudes, latitudes, by_slope, wait=False)

    def _tile(self, across: int, down: int, by_slope: bool, wait: bool) -> Array | None:
        files = (one for one in self._reliefs if isinstance(one, _Raster))
        if by_slope and self._is_watch and any(one.lattice.touches(_points(across, down).box) for one in files):
            reading = self._begun(across, down, True)
            return reading.result() if wait or reading.done() else self._made(across, down, False)
        return self._made(across, down, by_slope)

    def _make_tile(self, across: int, down: int, by_slope: bool) -> Array | None:
        points = _points(across, down)
        if not (sources := self.sources(points.box, by_slope)):
            return None
        vs30 = np.full(points.shape, np.nan, np.float32)
        if self._grid and "grid" in sources:
            vs30 = self._grid.sample(points)
            vs30 = np.where(vs30 >= SOFTEST / 2, vs30.clip(SOFTEST, HARDEST), np.nan)
        around = points.grown(1, 1)
        for relief in self._reliefs if "slope" in sources else ():
            if relief.lattice.touches(points.box).any():
                inside = relief.lattice.holds(around.longitudes, around.latitudes[:, None])
                heights_m = np.where(inside, relief.sample(around), np.nan)
                vs30 = np.where(np.isnan(vs30), vs30_of_relief(heights_m, around.latitudes, self._region), vs30)
        return vs30.astype(np.float16)


def _points(across: int, down: int) -> Lattice:
    west, north = across * _TILE_DEG - 180 + STEP_DEG / 2, 90 - down * _TILE_DEG - STEP_DEG / 2
    return Lattice(west, north, STEP_DEG, STEP_DEG, _POSTS, _POSTS)


UNIFORM = SiteConditions()


def site_conditions(config: Config) -> SiteConditions:
    """Open what a configuration names. A bad grid of Vs30 is an error, but bad relief is only passed over."""
    return _open(config.shaking.vs30_grid, config.terrain.dem, config.shaking.vs30_from_slope)


@lru_cache(4)
def _open(grid: Path | None, dems: tuple[Path, ...], region: Region | Literal["off"]) -> SiteConditions:
    given = _Raster(grid) if grid else None
    if region == "off":
        return SiteConditions(given)
    files, unread = [], []
    for path in dems:
        try:
            files.append(_Raster(path))
        except QuakeshadeError as error:
            unread.append(f"{error}. It gives no Vs30")
    fine = sorted(
        (one for one in files if one.lattice.step_south <= _COARSEST_RELIEF), key=lambda one: one.lattice.step_south
    )
    return SiteConditions(given, [*fine, shipped.turkiye().heights], region, unread)
