"""The view-dependent quadtree: which tiles to draw, and which to build next.

Tiles widen in longitude towards the poles, and skirts that are just long enough close the gaps between neighbours.
A tile gives way to its children when its mesh is off by more than two pixels, or its picture is too coarse.
Tiles are built on a worker thread; until all its children are there, the parent is drawn.
"""

import logging
import time
from collections import OrderedDict
from concurrent import futures
from dataclasses import dataclass

import numpy as np

from feeds.errors import QuakeshadeError
from monitor.terrain import build_cache
from monitor.terrain.bounds import Depth
from monitor.terrain.camera import Viewport
from monitor.terrain.ellipsoid import to_geodetic
from monitor.terrain.relief import Relief
from monitor.terrain.seams import gaps_m, skirt_m
from monitor.terrain.tile import CELLS, STRIDES, Tile, between_posts, boxes, build_tile
from monitor.terrain.tile_key import ROOTS, TileKey
from monitor.terrain.tile_server import TileAddress
from monitor.terrain.xyz import TileStream

log = logging.getLogger(__name__)

SCREEN_SPACE_ERROR_PX = 2.0
_TEXEL_PX = 1.7
_MOST_SLACK_PX = 3
"""What strays further than this from the height bounds is allowed for in metres instead."""
_DEEPEST_LEVEL = 20
_MOST_QUEUED = 24
"""The queue is short so that tiles the camera has left behind do not hold up the ones it needs."""


@dataclass(frozen=True, slots=True)
class DrawnTile:
    """A DrawnTile is a tile as one view draws it: at every `stride`th post, with a skirt of this drop and flare."""

    tile: Tile
    stride: int
    skirt_m: tuple[float, float]
    error_px: float


@dataclass(frozen=True, eq=False)
class TileSelection:
    """A TileSelection holds the tiles to draw for a view, nearest first."""

    view: Viewport
    tiles: list[DrawnTile]
    depth: Depth


def _leniency(view: Viewport) -> float:
    """Return how many times the usual error a mesh may have.

    Exaggeration that nobody asked for should not slow the frame, and at the usual error it takes ten times the
    triangles. The shading is in the tile's picture, so a coarser mesh loses none of it.
    """
    return 1.0 if view.camera.exaggeration else view.exaggeration**0.5


class Quadtree:
    """A Quadtree selects and builds tiles. It keeps `spare` tiles beyond those that the view needs."""

    def __init__(self, relief: Relief, imagery: TileStream | None = None, spare: int = 600) -> None:
        self.relief, self._imagery, self._spare = relief, imagery, spare
        self._lowest_m = float(relief.height_range(np.array([[-180.0, -90, 180, 90]]))[0][0])
        self._streams = [stream for stream in (relief.stream, imagery) if stream]
        self.tiles = OrderedDict((key, self._build(key)) for key in ROOTS)
        """The least recently used tile comes first."""
        self.built = len(self.tiles)
        self._worker = futures.ThreadPoolExecutor(1, "terrain")
        self._building: dict[TileKey, futures.Future[Tile]] = {}
        self._unreadable: set[TileKey] = set()
        self._selection: TileSelection | None = None
        self._used: list[TileKey] = []
        """This lists every tile that the selection looked at, coarsest first."""
        self._missing: list[TileKey] = []
        self._outdated: list[TileKey] = []
        self._reviewed: object = None

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)
        for stream in self._streams:
            stream.close()

    def select(self, view: Viewport) -> TileSelection:
        """Return the best tiles built so far, without waiting: the same object while the picture would be the same."""
        if self._collect() or self._selection is None or self._selection.view != view:
            self._selection = self._finish(view, self._descend(view))
        if self._streams:
            self._review()
        for key in self._outdated + self._missing:
            if len(self._building) < _MOST_QUEUED and key not in self._building and key not in self._unreadable:
                self._building[key] = self._worker.submit(self._build, key)
        return self._selection

    @property
    def refining(self) -> bool:
        """Tell whether tiles were being built at the last `select`."""
        return bool(self._building)

    @property
    def working(self) -> bool:
        """Tell whether the worker has tiles left to build. When it has none, `select` may find it more."""
        return not all(future.done() for future in self._building.values())

    def settle(self, view: Viewport) -> TileSelection:
        """Select tiles, waiting until nothing better is on its way."""
        while True:
            selection = self.select(view)
            if self._building:
                futures.wait(self._building.values())
            elif any(stream.any_pending(self._lacking(stream)) for stream in self._streams):
                time.sleep(0.01)
            else:
                return selection

    def recall(self, view: Viewport) -> None:
        """Read the tiles of this view that an earlier run has built, which spares a first picture its rough frames."""
        while True:
            self._descend(view)
            names = (self._name(key) for key in self._missing if key not in self._building)
            if not (found := list(filter(None, map(build_cache.recall, names)))):
                break
            for tile in found:
                self._insert(tile)
        self._selection = None

    def drawn_height_m(self, longitude: float, latitude: float) -> float:
        """Return the true height of the ground on the finest tile built so far."""
        key = TileKey.containing(1, longitude, latitude)
        while (finer := TileKey.containing(key.level + 1, longitude, latitude)) in self.tiles:
            key = finer
        west, north, width, height = key.extent
        row, column = (north - latitude) / height, (longitude - west) % 360 / width
        return float(between_posts(self.tiles[key].heights_m, np.array(row * CELLS), np.array(column * CELLS)))

    def _name(self, key: TileKey) -> str | None:
        """Name a tile that is the same in every run."""
        return f"{key} of {self.relief.shipped_name}" if self.relief.shipped_name and not self._streams else None

    def _build(self, key: TileKey) -> Tile:
        return build_cache.recall_or_build(self._name(key), lambda: build_tile(key, self.relief, self._imagery))

    def _collect(self) -> bool:
        finished = [key for key, future in self._building.items() if future.done()]
        for key in finished:
            try:
                self._insert(self._building.pop(key).result())
            except QuakeshadeError as error:
                if not self._unreadable:
                    log.warning("%s", error)
                self._unreadable.add(key)
        return bool(finished)

    def _insert(self, tile: Tile) -> None:
        self.built += 1
        for child in filter(None, map(self.tiles.get, tile.key.children)):
            tile = tile.holding(child)
        self.tiles[tile.key] = tile
        while tile.key.level > 1 and (parent := self.tiles.get(tile.key.parent)):
            tile = self.tiles[parent.key] = parent.holding(tile)

    def _lacking(self, stream: TileStream) -> list[TileAddress]:
        tiles = (self.tiles[key] for key in self._used if key not in self._unreadable)
        return [address for tile in tiles for address in sorted(tile.lacking.get(stream, ()))]

    def _review(self) -> None:
        """Ask for the streamed tiles that ours lack, and list those of ours for which some have come."""
        state = self._selection, [stream.answers for stream in self._streams], int(time.monotonic())
        if state != self._reviewed:
            self._reviewed = state
            for stream in self._streams:
                stream.want(self._lacking(stream))
            self._outdated = [
                key
                for key in self._used
                if any(stream.any_arrived(addresses) for stream, addresses in self.tiles[key].lacking.items())
            ]

    def _visible(self, view: Viewport, tiles: list[Tile]) -> list[tuple[Tile, float]]:
        """Return the tiles that the view can see, each with its least distance from the eye."""
        centres, axes, half = boxes(tiles, factor := view.exaggeration)
        offset = centres - view.eye
        distance = np.linalg.norm((np.abs(np.einsum("tij,tj->ti", axes, offset)) - half).clip(min=0), axis=1)
        reach = np.einsum("tis,ti->ts", np.abs(axes @ view.inward.T), half)
        seen = (offset @ view.inward.T + reach >= 0).all(axis=1)
        seen &= view.before_horizon(
            distance, factor * np.array([tile.high_m for tile in tiles]), factor * self._lowest_m
        )
        return [(tiles[index], float(distance[index])) for index in np.flatnonzero(seen)]

    def _descend(self, view: Viewport) -> list[tuple[float, Tile, bool]]:
        self._missing, self._used = [], []
        chosen: list[tuple[float, Tile, bool]] = []
        level, most_px = list(ROOTS), SCREEN_SPACE_ERROR_PX * _leniency(view)
        while level:
            self._used += level
            visible, level = self._visible(view, [self.tiles[key] for key in level]), []
            for tile, distance_m in sorted(visible, key=lambda entry: entry[1]):
                pixel_m = distance_m / view.focal_px
                rough = tile.error_m(0, view.exaggeration) > most_px * pixel_m
                coarse = rough or tile.texel_m > _TEXEL_PX * pixel_m
                if coarse and tile.key.level < _DEEPEST_LEVEL:
                    children = tile.key.children
                    if all(key in self.tiles for key in children):
                        level += children
                        continue
                    self._used += [key for key in children if key in self.tiles]
                    self._missing += [key for key in children if key not in self.tiles and key not in self._unreadable]
                chosen.append((distance_m, tile, coarse))
        for key in reversed(self._used):
            self.tiles.move_to_end(key)
        while len(self.tiles) > len(self._used) + self._spare:
            self.tiles.popitem(last=False)
        return sorted(chosen, key=lambda entry: entry[0])

    def _finish(self, view: Viewport, chosen: list[tuple[float, Tile, bool]]) -> TileSelection:
        longitude, latitude, height_m = map(float, to_geodetic(view.eye))
        clearance_m = height_m - view.exaggeration * self.drawn_height_m(longitude, latitude)
        near_m = self._near_m(view, clearance_m, [(distance_m, tile) for distance_m, tile, _ in chosen[:6]])
        is_above = clearance_m > 0 and all(distance_m > 0 for distance_m, _, _ in chosen[:1])
        rows, strays, factor = [], [], view.exaggeration
        most_px, most_slack_px = SCREEN_SPACE_ERROR_PX * _leniency(view), _MOST_SLACK_PX * _leniency(view)
        for distance_m, tile, coarse in chosen:
            pixel_m = max(distance_m, near_m) / view.focal_px
            errors_m = [tile.error_m(index, factor) for index in range(len(STRIDES))]
            index = max((i for i, error in enumerate(errors_m) if error <= most_px * pixel_m), default=0)
            rows.append((tile, STRIDES[index], errors_m[index] / pixel_m, pixel_m))
            # A tile that stands in for its children can miss whole valleys.
            strays.append((errors_m[index] + factor * (tile.stray_m + coarse * (tile.high_m - tile.low_m)), pixel_m))
        slack_px = min(max((stray_m / pixel_m for stray_m, pixel_m in strays), default=0), most_slack_px)
        slack_m = max([0.0, *(stray_m - slack_px * pixel_m for stray_m, pixel_m in strays)])
        gaps = gaps_m(frozenset((tile, stride) for tile, stride, _, _ in rows))
        tiles = []
        for tile, stride, error_px, pixel_m in rows:
            # A little more covers the holes that rasterising leaves where a post meets a neighbour's longer edge.
            drop_m, flare_m = skirt_m(tile, gaps[tile.key], factor)
            tiles.append(DrawnTile(tile, stride, (drop_m + pixel_m, flare_m + 0.1 * pixel_m), error_px))
        slack = slack_m, slack_px / view.focal_px
        return TileSelection(
            view, tiles, Depth(near_m, factor * self._lowest_m, *slack, height_m if is_above else None)
        )

    def _near_m(self, view: Viewport, clearance_m: float, nearest: list[tuple[float, Tile]]) -> float:
        """Put the near plane as far out as is safe, since the precision of depth follows it."""
        for _, tile in nearest:
            posts = tile.posts_ecef(view.exaggeration) - view.eye
            clearance_m = min(clearance_m, float(np.sqrt(np.einsum("ijk,ijk->ij", posts, posts).min())))
        outside_boxes_m = 0.9 * nearest[0][0] / view.corner_secant if nearest else 0.0
        return float(max(outside_boxes_m, 0.25 * clearance_m, 0.5))
