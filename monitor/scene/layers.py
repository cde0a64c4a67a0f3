"""The map's layers: the built-in ones and the operator's GIS files."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np
import shapely

from feeds.errors import QuakeshadeError
from monitor import data
from monitor.arrays import Array
from monitor.background import BackgroundTask
from monitor.config.layer import BuiltInLayer, LayerSection, layer_names
from monitor.geofiles.companions import file_stamp
from monitor.gis import footprint
from monitor.gis.layer_file import Feature, labels_of, read_features
from monitor.scene.base_map import BaseMap, CellRequest, Delivery, features_at, reaches
from monitor.scene.built_in import BUILT_IN, NUMBERS, look, themed
from monitor.scene.cells import FIRST_ZOOM, LAST_ZOOM, ground_in_view, zoom_of
from monitor.scene.ground import Caption, CaptionKind
from monitor.scene.layer_captions import Captioner, Labels, own_labels
from monitor.scene.layer_shapes import LayerShapes, describe, layer_shapes
from monitor.scene.palette import Palette, palette_for
from monitor.seismology.geodesy import Ellipse
from monitor.terrain.camera import Viewport
from monitor.terrain.ellipsoid import METRES_PER_DEGREE
from monitor.terrain.relief import Relief
from monitor.volumes.cache import VolumeCache
from monitor.volumes.occluder import Edit, OccluderBuilder
from monitor.volumes.shapes import Fill, Shape, Style

log = logging.getLogger(__name__)

_WATCH_INTERVAL_S = 0.25
_MOST_COMPLAINTS = 5
_LATE_S, _IN_MOTION_S = 3.0, 0.5
"""While the camera moves, cells are built only this often, since their thread would slow its frames."""
_SPARSE_WITHIN_KM = 450.0
"""From nearer than this one belt may fill the view, so its hatching is thinned."""
_LISTED_FIRST: tuple[BuiltInLayer, ...] = ("belts", "coastlines", "faults", "plates")
"""A switch's key goes by its place in the list. The other built-in layers come after the operator's."""
_CAPTIONS: dict[str | None, CaptionKind] = {"faults": CaptionKind.FAULT, "belts": CaptionKind.BELT}


@dataclass(eq=False)
class Layer:
    """A Layer is one file on the map. If a reading fails, `error` says why, and what was read before stays drawn."""

    settings: LayerSection
    number: int
    name: str
    built_in: BuiltInLayer | None = None
    content: LayerShapes = field(default_factory=LayerShapes)
    """A built-in layer has none, since it is built for each view."""
    labels: Labels | None = None
    error: str = ""
    stamp: object = None
    drawn: bool = False

    @property
    def over_shaking(self) -> bool:
        return BUILT_IN[self.built_in].over_shaking if self.built_in else self.settings.kind in _CAPTIONS

    def restamp(self) -> bool:
        """Tell whether the file has changed."""
        before, self.stamp = self.stamp, file_stamp(self.settings.file)
        return self.stamp != before

    def read(self) -> list[Feature]:
        """Read the file, and check that it has the field that labels it."""
        features = read_features(self.settings.file, self.settings.encoding)
        if self.settings.label:
            labels_of(features, self.settings.label, self.settings.file)
        return features


def _listed(own: Sequence[LayerSection], built_in: Sequence[BuiltInLayer]) -> list[Layer]:
    def shipped(key: BuiltInLayer) -> Layer:
        file, name = data.path(f"{BUILT_IN[key].parts[0].table}.npz"), BUILT_IN[key].name
        return Layer(LayerSection(file=file, name=name, within_km=BUILT_IN[key].within_km), NUMBERS[key], name, key)

    layers = [shipped(key) for key in _LISTED_FIRST if key in built_in]
    layers += [Layer(settings, number, "") for number, settings in enumerate(own)]
    layers += [shipped(key) for key in reversed(BUILT_IN) if key in built_in and key not in _LISTED_FIRST]
    for layer, name in zip(layers, layer_names([layer.settings for layer in layers]), strict=True):
        layer.name = name
    return layers


class Layers:
    """Layers are read, built and watched for edits on threads of their own.

    Faults and belts go in the cache `over_shaking`, which other things may share, and all else in `cache`.
    """

    def __init__(
        self,
        own: Sequence[LayerSection],
        relief: Relief,
        built_in: Sequence[BuiltInLayer] = (),
        over_shaking: VolumeCache | None = None,
        ticks: Callable[[], float] = time.monotonic,
    ) -> None:
        self.cache, self.over_shaking = VolumeCache(), VolumeCache() if over_shaking is None else over_shaking
        self.layers = _listed(own, built_in)
        self.captions: list[Caption] = []
        self.unseen: frozenset[int] = frozenset()
        """These layers are hidden, or are shown only from nearer."""
        self.under_shaking = False
        """Damaging shaking is on the map, which close hatching would muddy."""
        self.ground: shapely.Polygon | None = None
        """This is the ground that was in view when the camera last rested, or None if that is too wide to outline."""
        self._sparse, self._out_of_view, self._rested = False, set[int](), cast(object, None)
        self._own = [layer for layer in self.layers if not layer.built_in]
        self._relief, self._builder = relief, OccluderBuilder(relief)
        self._edits: queue.SimpleQueue[tuple[Layer | None, Edit]] = queue.SimpleQueue()
        self._loaded, self._closing = threading.Event(), threading.Event()
        # The operator's own files are read here, so that a wrong one stops the start with its error.
        self._unbuilt = {layer: layer.read() for layer in self._own if layer.restamp()}
        self._thread = threading.Thread(target=self._watch, name="layers", daemon=True)
        self._base_map = BaseMap(built_in, relief)
        self._cells = BackgroundTask(self._base_map.deliver, ticks)
        self._updates, self._slices, self._zoom = 0, 0, float(LAST_ZOOM)
        self._view: Viewport | None = None
        self._captioner, self._palette = Captioner(), palette_for("standard", False)
        self._looks: dict[bool, dict[Hashable, Style]] = {False: {}, True: {}}
        """These shapes of each cache have a built-in look, which follows the theme."""

    def close(self) -> None:
        self._closing.set()
        self._cells.close()
        if self._thread.ident:
            self._thread.join()

    def update(self, wait: bool = False) -> None:
        """Apply what has been built of the operator's layers. With `wait`, each has then been read once."""
        self._updates += 1
        # Building can take seconds of the interpreter, and so begins after the first frame.
        if self._own and not self._thread.ident and (wait or self._updates > 1):
            self._thread.start()
        if self._own and wait:
            self._loaded.wait()
        while not self._edits.empty():
            layer, edit = self._edits.get()
            self._apply(bool(layer and layer.over_shaking), edit)
            if layer:
                layer.drawn = True

    def follow(
        self, view: Viewport, scale: float, palette: Palette, hidden: frozenset[int], wait: bool, delay_s: float = 0
    ) -> None:
        """Update, and bring the built-in layers, the looks and the captions into step with a view.

        Without `wait` the building gives way for `delay_s`, and catches up over some frames.
        """
        self.update(wait)
        range_km = view.camera.range_m / 1000
        unseen = (one for one in self.layers if one.number in hidden or range_km > (one.settings.within_km or range_km))
        self.unseen = frozenset(layer.number for layer in unseen)
        self.cache.hidden_layers = self.unseen
        sparse = self.under_shaking or range_km < _SPARSE_WITHIN_KM
        if palette.tones != self._palette.tones or sparse != self._sparse:
            rethemed, self._palette, self._sparse = palette.tones != self._palette.tones, palette, sparse
            for over, looks in self._looks.items():
                if over or rethemed:
                    self._apply(over, Edit(styles=dict(looks)))
        if len(self._own) < len(self.layers) and (wait or self._updates > 1):
            delay_s = max(delay_s, _IN_MOTION_S * (view != self._view))
            # A slice that was under way when the wait began may answer the first request only in part.
            for _ in range(1 + wait):
                self._cells.update(CellRequest(view, scale, self._slices, wait), self._receive, wait, delay_s)
            if error := self._cells.error:
                next(one for one in self.layers if one.built_in).error = f"the base map could not be drawn: {error!r}"
        at_rest, self._view, self._zoom = wait or view == self._view, view, zoom_of(view, scale)
        if at_rest and not self._delivered.bare and self._rested != (view, scale):
            self._rested, self.ground = (view, scale), ground_in_view(view)
            self._out_of_view = {one.number for one in self.layers if not self._may_be_in_view(one)}
        labels = *(layer.labels for layer in self._own if layer.labels), *self._delivered.labels
        self.captions = self._captioner.choose(labels, view, scale, self.unseen, palette)

    def _may_be_in_view(self, layer: Layer) -> bool:
        if not (self.ground and layer.built_in and layer.over_shaking) or layer.error:
            return True
        return reaches(layer.built_in, self.ground, max(FIRST_ZOOM, int(self._zoom)))

    @property
    def _delivered(self) -> Delivery:
        return self._cells.result or Delivery(complete=False, bare=True)

    def _receive(self, delivery: Delivery) -> None:
        for over, edit in delivery.edits:
            self._apply(over, edit)
        delivery.edits.clear()
        self._slices += not delivery.complete
        for layer in self.layers:
            if layer.built_in:
                layer.error, layer.drawn = delivery.errors.get(layer.built_in, ""), not delivery.bare

    def _apply(self, over_shaking: bool, edit: Edit) -> None:
        looks, styles = self._looks[over_shaking], dict(edit.styles)
        for key in (*edit.removed, *styles):
            looks.pop(key, None)
        for key, style in edit.styles.items():
            if adapted := themed(style, self._palette, self._sparse):
                looks[key], styles[key] = style, adapted
        (self.over_shaking if over_shaking else self.cache).apply(replace(edit, styles=styles))

    def shapes(self) -> dict[Hashable, Shape]:
        """Return every shape that is built. Those of the built-in layers are cut afresh."""
        keys = [layer.built_in for layer in self.layers if layer.built_in]
        parts = [self._base_map.shapes(cell, key) for cell in self._delivered.cells for key in keys]
        return {
            key: shape for part in (*parts, *(one.content.shapes for one in self._own)) for key, shape in part.items()
        }

    def revise(self, key: Hashable, shape: Shape) -> None:
        """Change one shape of `cache` until it is next read or cut. The benchmark times an edit with this."""
        edit = self._builder.update({key: shape})
        self._edits.put((None, replace(edit, removed=[key]) if edit.built else edit))

    @property
    def loading(self) -> list[str]:
        """List the names of the shown layers that are not all on the map yet. They are to be translated."""
        late = self._cells.stale_s > _LATE_S
        absent = (one for one in self.layers if not one.error and (not one.drawn or (late and one.built_in)))
        return [layer.name for layer in absent if layer.number not in self.unseen]

    @property
    def complete(self) -> bool:
        """Tell whether every layer is on the map as the view needs it."""
        built_in = len(self._own) == len(self.layers) or (self._delivered.complete and not self._cells.stale)
        return built_in and not self.loading

    @property
    def has_news(self) -> bool:
        unbegun = self._updates == 1 and bool(self.loading)
        unfinished = self._cells.result is not None and not self._delivered.complete and not self._cells.stale
        return unbegun or unfinished or self._cells.due or not self._edits.empty()

    @property
    def legend(self) -> list[tuple[str, Style]]:
        """List the name and style of each layer in view that needs a key. A river or a coast needs none."""
        keys = []
        for layer in self.layers:
            if layer.number not in self.unseen | self._out_of_view and (layer.over_shaking or not layer.built_in):
                keys += [(layer.name, style) for style in [self.style_of(layer)] if style]
        return keys

    def style_of(self, layer: Layer) -> Style | None:
        """Return the style that stands for a layer in this theme, if it has any shapes."""
        if layer.built_in:
            style: Style | None = look(next(one.looks[0] for one in BUILT_IN[layer.built_in].parts if one.looks), 0)
        else:
            style = next((shape.style for shape in layer.content.shapes.values()), None)
        return style and (themed(style, self._palette) or style)

    def own_points(self) -> Array:
        """Return every point of the operator's own layers."""
        return shapely.get_coordinates([one.geometry for layer in self._own for one in layer.content.features.values()])

    def feature_at(self, longitude: float, latitude: float, reach_m: float) -> tuple[Layer, Feature] | None:
        """Return the topmost shown feature with a line within reach of the point, or else an area round it.

        The operator's own come before the base map's.
        """
        places = shapely.points([(longitude + turn, latitude) for turn in (0, -360, 360)])
        found: list[tuple[tuple[object, ...], Layer, Feature]] = []
        reach_deg, zoom = reach_m / METRES_PER_DEGREE, max(FIRST_ZOOM, int(self._zoom))
        for layer in self.layers:
            content = layer.content
            if layer.number in self.unseen:
                continue
            if layer.built_in and BUILT_IN[layer.built_in].clickable and not layer.error:
                for feature in features_at(layer.built_in, places, reach_deg, zoom)[:1]:
                    is_area = shapely.get_dimensions(feature.geometry) == 2
                    found.append(((layer.over_shaking, not is_area, (layer.number,)), layer, feature))
            elif content.shapes:
                keys = list(content.shapes)
                grounds = np.array([_ground(shape) for shape in content.shapes.values()], object)
                for index in np.flatnonzero(shapely.dwithin(grounds[:, None], places, reach_deg).any(axis=1)):
                    key, is_area = keys[index], shapely.get_dimensions(grounds[index]) == 2
                    found.append(((True, not is_area, content.shapes[key].style.order), layer, content.features[key]))
        return max(found, key=lambda entry: entry[0])[1:] if found else None

    def _watch(self) -> None:
        while True:
            for layer in self._own:
                if not self._closing.is_set() and (layer in self._unbuilt or layer.restamp()):
                    self._reload(layer)
            self._loaded.set()
            if self._closing.wait(_WATCH_INTERVAL_S):
                return

    def _reload(self, layer: Layer) -> None:
        path, settings, labels = layer.settings.file, layer.settings, None
        try:
            features = self._unbuilt.pop(layer) if layer in self._unbuilt else layer.read()
            content = layer_shapes(features, settings, layer.number, layer.content)
            if settings.label and features:
                texts, grounds = labels_of(features, settings.label, path), [one.geometry for one in features]
                kind = _CAPTIONS.get(settings.kind, CaptionKind.LAYER)
                labels = own_labels(texts, np.array(grounds, object), layer.number, kind, self._relief)
            changes: dict[Hashable, Shape | None] = dict.fromkeys(layer.content.shapes)
            edit = self._builder.update(changes | content.shapes)
        # One layer's error must not take the others with it.
        except Exception as error:
            layer.error = str(error) if isinstance(error, QuakeshadeError) else f"{path}: unexpected {error!r}"
            log.warning("%s", layer.error)
            return
        for key, why in edit.refused.items():
            content.complaints.append(f"{describe(content.features[key])} is left out: {why}")
        complaints = list(dict.fromkeys(content.complaints))
        for complaint in complaints[:_MOST_COMPLAINTS]:
            log.warning("%s: %s", path, complaint)
        if len(complaints) > _MOST_COMPLAINTS:
            log.warning("%s: and %d more like these", path, len(complaints) - _MOST_COMPLAINTS)
        layer.content, layer.labels, layer.error = content, labels, ""
        self._edits.put((layer, edit))


def _ground(shape: Shape) -> shapely.Geometry:
    """Return a shape's ground as a geometry, closely enough to click on."""
    ground = shape.footprint
    if isinstance(ground, Ellipse):
        return shapely.Point(ground.longitude, ground.latitude).buffer(ground.major_m / METRES_PER_DEGREE)
    wide = isinstance(shape.style, Fill) and ground.bounds[2] - ground.bounds[0] > 180
    return footprint.areas(np.array([ground]))[0] if wide else ground
