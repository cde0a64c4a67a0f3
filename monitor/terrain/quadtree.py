"""The view-dependent quadtree: which tiles to draw, and which to build next.

A tile gives way to its children when its mesh is off by more than two pixels, or its picture is too coarse.
Tiles are built on a worker thread; until all four children are there, the parent is drawn.
"""

import logging
import time
from collections import OrderedDict
from collections.abc import Iterator
from concurrent import futures
from dataclasses import dataclass

import numpy as np

from feeds.errors import QuakeshadeError
from monitor.terrain.bounds import Depth
from monitor.terrain.camera import View
from monitor.terrain.ellipsoid import STEPS_PER_METRE, Array, to_geodetic
from monitor.terrain.relief import Relief
from monitor.terrain.seams import skirts_m
from monitor.terrain.tile import CELLS, STRIDES, Tile, TileKey, between_posts, build_tile
from monitor.terrain.tile_server import TileAddress
from monitor.terrain.xyz import TileStream

log = logging.getLogger(__name__)

SCREEN_SPACE_ERROR_PX = 2.0
_TEXEL_PX = 1.7
_ROOTS = [TileKey(1, x, y) for x in range(4) for y in range(2)]
_DEEPEST_LEVEL = 20
_MOST_QUEUED = 24
"""Few enough that tiles the camera has left behind do not hold up the ones it needs."""


@dataclass(frozen=True, slots=True)
class DrawnTile:
    tile: Tile
    stride: int
    skirt_m: float
    error_px: float


@dataclass(frozen=True, eq=False)
class Selection:
    view: View
    tiles: list[DrawnTile]
    """Nearest first."""
    depth: Depth


class Quadtree:
    def __init__(self, relief: Relief, imagery: TileStream | None = None, capacity: int = 1500) -> None:
        self.relief, self._imagery, self._capacity = relief, imagery, capacity
        self._lowest_m = float(relief.height_range(np.array([[-180.0, -90, 180, 90]]))[0][0])
        self.tiles = OrderedDict((key, build_tile(key, relief, imagery)) for key in _ROOTS)
        """Least recently used first."""
        self.built = len(self.tiles)
        self._streams = [stream for stream in (relief.stream, imagery) if stream]
        self._worker = futures.ThreadPoolExecutor(1, "terrain")
        self._building: dict[TileKey, futures.Future[Tile]] = {}
        self._unreadable: set[TileKey] = set()
        self._selection: Selection | None = None
        self._missing: list[TileKey] = []

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)
        for stream in self._streams:
            stream.close()

    def select(self, view: View) -> Selection:
        """Never waits. Returns the same object for as long as the picture would be the same."""
        if self._collect() or self._selection is None or self._selection.view != view:
            self._selection = self._descend(view)
        for key in self._outdated(self._selection) + self._missing:
            if len(self._building) < _MOST_QUEUED and key not in self._building and key not in self._unreadable:
                self._building[key] = self._worker.submit(build_tile, key, self.relief, self._imagery)
        return self._selection

    def settle(self, view: View) -> Selection:
        """Waits until nothing better is on its way."""
        while True:
            selection = self.select(view)
            if self._building:
                futures.wait(self._building.values())
            elif any(stream.is_coming(addresses) for stream, _, addresses in self._lacking(selection)):
                time.sleep(0.01)
            else:
                return selection

    def drawn_height_m(self, longitude: float, latitude: float) -> float:
        """On the finest tile built so far."""
        tile = None
        for level in range(1, _DEEPEST_LEVEL + 1):
            x, y = (longitude + 180) % 360 / 180 * (1 << level), min((90 - latitude) / 180, 1 - 1e-12) * (1 << level)
            if (finer := self.tiles.get(TileKey(level, int(x), int(y)))) is None:
                break
            tile, row, column = finer, y % 1 * CELLS, x % 1 * CELLS
        return float(between_posts(tile.heights_m, np.array(row), np.array(column))) if tile else 0.0

    def _collect(self) -> bool:
        finished = [key for key, future in self._building.items() if future.done()]
        for key in finished:
            try:
                self.tiles[key] = self._building.pop(key).result()
                self.built += 1
            except QuakeshadeError as error:
                if not self._unreadable:
                    log.warning("%s", error)
                self._unreadable.add(key)
        return bool(finished)

    def _lacking(self, selection: Selection) -> Iterator[tuple[TileStream, TileKey, frozenset[TileAddress]]]:
        for drawn in selection.tiles:
            if drawn.tile.key not in self._unreadable:
                for stream, addresses in drawn.tile.lacking.items():
                    yield stream, drawn.tile.key, addresses

    def _outdated(self, selection: Selection) -> list[TileKey]:
        """Asks for the streamed tiles that the drawn ones lack, and lists those for which some have come."""
        lacking = list(self._lacking(selection))
        for stream in self._streams:
            wanted = (address for source, _, addresses in lacking if source is stream for address in addresses)
            stream.want(sorted(wanted, key=lambda address: address.zoom))
        return [key for stream, key, addresses in lacking if stream.has_come(addresses)]

    def _visible(self, view: View, tiles: list[Tile]) -> list[tuple[Tile, float]]:
        """With their least distances from the eye."""
        boxes = np.array([tile.box for tile in tiles])
        offset, axes, half = boxes[:, 0] - view.eye, boxes[:, 1:4], boxes[:, 4]
        distance = np.linalg.norm((np.abs(np.einsum("tij,tj->ti", axes, offset)) - half).clip(min=0), axis=1)
        reach = np.einsum("tis,ti->ts", np.abs(axes @ view.inward.T), half)
        seen = (offset @ view.inward.T + reach >= 0).all(axis=1)
        seen &= view.before_horizon(distance, np.array([tile.outermost_m for tile in tiles]), self._lowest_m)
        return [(tiles[index], float(distance[index])) for index in np.flatnonzero(seen)]

    def _descend(self, view: View) -> Selection:
        self._missing = []
        chosen: list[tuple[float, Tile, bool]] = []
        used: list[TileKey] = []
        level = _ROOTS
        while level:
            used += level
            visible, level = self._visible(view, [self.tiles[key] for key in level]), []
            for tile, distance_m in sorted(visible, key=lambda entry: entry[1]):
                pixel_m = distance_m / view.focal_px
                coarse = tile.error_m[0] > SCREEN_SPACE_ERROR_PX * pixel_m or tile.texel_m > _TEXEL_PX * pixel_m
                if coarse and tile.key.level < _DEEPEST_LEVEL:
                    children = tile.key.children
                    if all(key in self.tiles for key in children):
                        level += children
                        continue
                    used += [key for key in children if key in self.tiles]
                    self._missing += [key for key in children if key not in self.tiles and key not in self._unreadable]
                chosen.append((distance_m, tile, coarse))
        for key in reversed(used):
            self.tiles.move_to_end(key)
        while len(self.tiles) > max(self._capacity, len(used) + _MOST_QUEUED):
            self.tiles.popitem(last=False)
        return self._finish(view, sorted(chosen, key=lambda entry: entry[0]))

    def _finish(self, view: View, chosen: list[tuple[float, Tile, bool]]) -> Selection:
        near_m = self._near_m(view, [(distance_m, tile) for distance_m, tile, _ in chosen[:6]])
        rows, slack_m, slack_per_metre = [], 0.0, 0.0
        for distance_m, tile, coarse in chosen:
            pixel_m = max(distance_m, near_m) / view.focal_px
            index = max(
                (i for i, error in enumerate(tile.error_m) if error <= SCREEN_SPACE_ERROR_PX * pixel_m), default=0
            )
            rows.append((tile, STRIDES[index], tile.error_m[index] / pixel_m, pixel_m))
            # A tile that stands in for its children can miss whole valleys.
            stray_m = tile.error_m[index] + tile.stray_m + coarse * tile.relief_m
            slack_m, slack_per_metre = max(slack_m, stray_m), max(slack_per_metre, stray_m / pixel_m / view.focal_px)
        skirts = skirts_m({tile.key: (tile, stride) for tile, stride, _, _ in rows})
        # Two pixels more cover the holes that rasterising leaves where a post meets a neighbour's longer edge.
        tiles = [DrawnTile(tile, stride, skirts[tile.key] + 2 * px_m, error) for tile, stride, error, px_m in rows]
        return Selection(view, tiles, Depth(near_m, self._lowest_m, slack_m, slack_per_metre))

    def _near_m(self, view: View, nearest: list[tuple[float, Tile]]) -> float:
        """As far out as is safe, since the precision of depth follows it."""
        longitude, latitude, height_m = map(float, to_geodetic(view.eye))
        clearance_m = height_m - self.drawn_height_m(longitude, latitude)
        for _, tile in nearest:
            posts: Array = tile.position_steps / STEPS_PER_METRE - view.eye
            clearance_m = min(clearance_m, float(np.sqrt(np.einsum("ijk,ijk->ij", posts, posts).min())))
        corner_px = np.hypot(np.hypot(*view.size) / 2, view.focal_px)
        outside_boxes_m = 0.9 * nearest[0][0] * view.focal_px / corner_px if nearest else 0.0
        return float(max(outside_boxes_m, 0.25 * clearance_m, 0.5))
