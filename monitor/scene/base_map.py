"""The built-in layers, built a cell at a time for the view on a thread, and dropped when they are long out of it."""

import logging
import time
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import shapely
from shapely.affinity import translate

from monitor.arrays import Array
from monitor.config.layer import BuiltInLayer
from monitor.gis import footprint
from monitor.gis.layer_file import Feature
from monitor.gis.shipped import table
from monitor.scene.built_in import BUILT_IN, NUMBERS, Part, look
from monitor.scene.cells import Cell, cells_in_view, point_deg
from monitor.scene.layer_captions import Labels, label_spots
from monitor.terrain import build_cache
from monitor.terrain.camera import Viewport
from monitor.terrain.ellipsoid import METRES_PER_DEGREE
from monitor.terrain.relief import Relief
from monitor.volumes.occluder import Edit, OccluderBuilder
from monitor.volumes.shapes import Fill, Shape

log = logging.getLogger(__name__)

SPARE_CELLS = 16
"""So many cells are kept beside those in view."""
_SLICE_S, _FIRST_SLICE_S = 0.15, 1.5
"""The first slice is long, since each costs a frame that drapes everything again, which would delay the start."""
_TOLERANCE_POINTS = {3: 0.6, 6: 0.3, 9: 0.2, 10: 0.0}
"""Paths are simplified by this much at each zoom. A continent's coast is dear to draw, and nobody measures by it."""
_FINEST_M = 5.0
_SPOT_EVERY_POINTS = 60
_LINE, _POLYGON = shapely.GeometryType.LINESTRING, shapely.GeometryType.POLYGON


@dataclass(frozen=True, slots=True)
class CellRequest:
    """A CellRequest asks for the cells of a view. Unless it is for the `whole`, it is answered after a short slice."""

    view: Viewport
    scale: float
    slice_number: int
    whole: bool = field(compare=False)


@dataclass(slots=True)
class Delivery:
    """A Delivery holds the edits for the cache under the shaking and the one over it, and what is then on the map."""

    edits: list[tuple[bool, Edit]] = field(default_factory=list)
    cells: tuple[Cell, ...] = ()
    labels: tuple[Labels, ...] = ()
    complete: bool = True
    bare: bool = False
    """Some of the view has no cell of any zoom yet."""
    errors: dict[BuiltInLayer, str] = field(default_factory=dict)


class _Built(NamedTuple):
    keys: dict[bool, list[Hashable]]
    labels: list[Labels]


def _tolerance_deg(cell: Cell) -> float:
    return float(np.interp(cell.zoom, [*_TOLERANCE_POINTS], [*_TOLERANCE_POINTS.values()])) * point_deg(cell.zoom)


def _clipped(grounds: Array, cell: Cell, filled: bool) -> Array:
    """Cut at the cell's edges. Areas run on a little, so that no crack opens between two cells."""
    west, south, east, north = cell.box
    over = filled * point_deg(cell.zoom)
    return shapely.clip_by_rect(grounds, west - over, south - over, east + over, north + over)


def part_shapes(key: BuiltInLayer, part: Part, cell: Cell) -> Iterator[tuple[Hashable, Shape]]:
    """Yield one shape for each look that a part has in a cell."""
    paths = table(part.table)
    near = paths.near(cell.box) & (paths.zooms <= cell.zoom)
    for name in dict.fromkeys(part.looks):
        style, variants = look(name, NUMBERS[key]), [index for index, each in enumerate(part.looks) if each == name]
        filled = isinstance(style, Fill)
        grounds = _clipped(paths.shapes(near & np.isin(paths.variants, variants), filled)[0], cell, filled)
        grounds = shapely.simplify(grounds, _tolerance_deg(cell), preserve_topology=False)
        if len(pieces := footprint.simple_parts(grounds, _POLYGON if filled else _LINE)[0]):
            yield (
                (cell, key, name),
                Shape((shapely.multipolygons if filled else shapely.multilinestrings)(pieces), style),
            )


def _labels(key: BuiltInLayer, cell: Cell, relief: Relief) -> Labels | None:
    kind, part = BUILT_IN[key].captions, BUILT_IN[key].parts[0]
    if not kind:
        return None
    paths = table(part.table)
    chosen = paths.near(cell.box) & (paths.names != "") & (paths.label_zooms < cell.zoom + 1)
    if not (chosen := chosen & (paths.zooms <= cell.zoom)).any():
        return None
    if part.looks:
        grounds, rows = paths.shapes(chosen, part.areas)
        spots, owners, merits = label_spots(_clipped(grounds, cell, False), _SPOT_EVERY_POINTS * point_deg(cell.zoom))
    else:
        (spots, owners), rows = paths.points(chosen), np.flatnonzero(chosen)
        merits = np.searchsorted(owners, owners) - np.arange(len(owners))
        inside = ((spots >= cell.box[:2]) & (spots < cell.box[2:])).all(axis=1)
        spots, owners, merits = spots[inside], owners[inside], merits[inside]
    names = list(zip(paths.names[rows], paths.chinese_names[rows], strict=True))
    return Labels.on(relief, NUMBERS[key], kind, names, paths.label_zooms[rows], spots, owners, merits)


class BaseMap:
    """A BaseMap remembers which cells are in the caches, and answers each request with the edits that it calls for."""

    def __init__(self, keys: Sequence[BuiltInLayer], relief: Relief) -> None:
        self._keys, self._relief = keys, relief
        self._built: dict[Cell, _Built] = {}
        """The cell that was in view longest ago comes first."""
        self._errors: dict[BuiltInLayer, str] = {}

    def deliver(self, request: CellRequest) -> Delivery:
        wanted, delivery = cells_in_view(request.view, request.scale), Delivery()
        deadline = time.monotonic() + (_SLICE_S if self._built else _FIRST_SLICE_S)
        for cell in wanted:
            if cell in self._built:
                self._built[cell] = self._built.pop(cell)
            elif request.whole or not delivery.edits or time.monotonic() < deadline:
                self._built[cell] = self._build(cell, delivery)
        # A cell of another zoom stands in until all that it covers of the view is built.
        missing = [cell for cell in wanted if cell not in self._built]
        others = [cell for cell in self._built if cell not in wanted and not any(map(cell.overlaps, missing))]
        spare = [cell for cell in others if not any(map(cell.overlaps, wanted))][-SPARE_CELLS:]
        for cell in others:
            if cell not in spare:
                delivery.edits += [(over, Edit(keys)) for over, keys in self._built.pop(cell).keys.items()]
        delivery.cells, delivery.complete, delivery.errors = tuple(self._built), not missing, dict(self._errors)
        delivery.bare = any(not any(map(cell.overlaps, self._built)) for cell in missing)
        shown = sorted(cell for cell in self._built if cell not in spare)
        delivery.labels = tuple(labels for cell in shown for labels in self._built[cell].labels)
        return delivery

    def shapes(self, cell: Cell, key: BuiltInLayer) -> dict[Hashable, Shape]:
        return dict(entry for part in BUILT_IN[key].parts if part.looks for entry in part_shapes(key, part, cell))

    def _build(self, cell: Cell, delivery: Delivery) -> _Built:
        name = self._relief.shipped_name and f"{cell} of {list(self._keys)} on {self._relief.shipped_name}"
        if not (made := build_cache.recall(name)):
            made = self._make(cell)
            build_cache.keep(None if self._errors else name, made)
        edits, labels = made
        delivery.edits += edits.items()
        return _Built({over: list(edit.styles) for over, edit in edits.items()}, labels)

    def _make(self, cell: Cell) -> tuple[dict[bool, Edit], list[Labels]]:
        edits, labels = dict[bool, Edit](), list[Labels]()
        shapes = {False: dict[Hashable, Shape](), True: dict[Hashable, Shape]()}
        for key in self._keys:
            try:
                shapes[BUILT_IN[key].over_shaking] |= self.shapes(cell, key)
                labels.extend(filter(None, [_labels(key, cell, self._relief)]))
            except Exception as error:  # One layer's error must not take the others with it.
                self._fail([key], error)
        finest_m = max(_FINEST_M, _tolerance_deg(cell) * METRES_PER_DEGREE)
        for over, some in shapes.items():
            try:
                edits[over] = OccluderBuilder(self._relief).update(some, finest_m)
            except Exception as error:
                self._fail([key for key in self._keys if BUILT_IN[key].over_shaking == over], error)
        return edits, labels

    def _fail(self, keys: list[BuiltInLayer], error: Exception) -> None:
        for key in keys:
            if key not in self._errors:
                self._errors[key] = f"the built-in {key} could not be drawn: {error!r}"
                log.warning("%s", self._errors[key])


def reaches(key: BuiltInLayer, ground: shapely.Polygon, zoom: float) -> bool:
    """Tell whether a built-in layer shows anything on this ground, which may run past the antimeridian."""
    paths = table((part := BUILT_IN[key].parts[0]).table)
    grounds = paths.shapes(paths.near(ground.bounds) & (paths.zooms <= zoom), part.areas)[0]
    return any(shapely.intersects(translate(ground, turn), grounds).any() for turn in (0, -360, 360))


def features_at(key: BuiltInLayer, places: Array, reach_deg: float, zoom: float) -> list[Feature]:
    """Return the features of a built-in layer that show at this zoom and are within reach of one of the points."""
    part = BUILT_IN[key].parts[0]
    paths, (x, y) = table(part.table), shapely.get_coordinates(places)[0]
    near = paths.near((x - reach_deg, y - reach_deg, x + reach_deg, y + reach_deg)) & (paths.zooms <= zoom)
    grounds, rows = paths.shapes(near, part.areas)
    distances = shapely.distance(grounds[:, None], places).min(axis=1, initial=np.inf)
    found = [(grounds[index], rows[index]) for index in np.argsort(distances) if distances[index] <= reach_deg]
    return [Feature(int(row) + 1, ground, b"", paths.properties(row)) for ground, row in found]
