"""A layer's features as shapes.

A feature's appearance is its simplestyle properties, overridden by the layer's settings and then by those for its
attribute's value. Shapes are drawn by z-index, fills under strokes, and each style where the file first uses it.
A shape's key is its geometry, so inserting a feature into a file leaves every other key as it was.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import shapely
from pydantic import ValidationError

from feeds.formats.values import may_mark_thousands
from monitor.arrays import Array
from monitor.config.errors import what_was_expected
from monitor.config.layer import Appearance, LayerSection, threshold
from monitor.gis import footprint
from monitor.gis.layer_file import Feature
from monitor.scene.built_in import HATCH_PX, look
from monitor.seismology.geodesy import Ellipse
from monitor.volumes.shapes import Colour, Fill, Shape, Stroke, Style
from monitor.volumes.strip import strip

_PROPERTIES = {spec.alias: spec.alias for spec in Appearance.model_fields.values() if spec.alias}
# KML turns hyphens into underscores. But a width_km is more likely a fault's than a style's.
_PROPERTIES |= {name.replace("-", "_"): name for name in _PROPERTIES if not name.endswith("-km")}
_PROPERTIES |= {name[:10]: meant for name, meant in _PROPERTIES.items()}  # as a Shapefile cuts them
_SHAKEMAP = _PROPERTIES | {"color": "stroke", "weight": "stroke-width"}
_MARKER_PX = {"small": 6.0, "medium": 9.0, "large": 14.0}
_SIMPLESTYLE = Appearance.model_validate(
    {"fill": "555555", "fill-opacity": 0.6, "stroke": "555555", "stroke-width": 2, "marker-color": "7e7e7e"}
)
_UNSTYLED: dict[str, object] = {"fill-opacity": 0.3, "stroke-width": 2}
_UNSTYLED_COLOURS = ("f08a5d", "5dc8f0", "d9a3f5", "8fe0a0")
"""Layers that name no colour take these by turns, since simplestyle's grey would vanish on the terrain."""
_PAINTS = "fill", "fill_opacity", "stroke", "stroke_opacity", "stroke_width", "stroke_dasharray"
_OUTLINES = {"faults": "fault", "belts": "belt edge", "borders": "border"}
_POINT, _LINE, _AREA, _TRACE = range(4)
_SIMPLE_TYPES = shapely.GeometryType.POINT, shapely.GeometryType.LINESTRING, shapely.GeometryType.POLYGON
_GATHER = shapely.multipoints, shapely.multilinestrings, shapely.multipolygons, shapely.multipolygons
_TRACE_PX = 2.0
_Widen = Callable[[shapely.Geometry, float], shapely.Geometry]
_NO_AREA = 1e-9
"""A polygon whose area over squared perimeter is less than this, such as a vertical rupture, is drawn as a line."""


@dataclass(slots=True)
class LayerShapes:
    """LayerShapes hold a layer's shapes, the feature that each came from, and warnings about its file."""

    shapes: dict[Hashable, Shape] = field(default_factory=dict)
    features: dict[Hashable, Feature] = field(default_factory=dict)
    complaints: list[str] = field(default_factory=list)
    strips: dict[tuple[bytes, float], shapely.Geometry] = field(default_factory=dict)
    """Strips go by trace and width. They are slow to make, so the next reading of the file takes them over."""


def _over(under: Appearance, over: Appearance) -> Appearance:
    given = {name: value for name in Appearance.model_fields if (value := getattr(over, name)) is not None}
    return under.model_copy(update=given)


def _colour(rgba: tuple[int, int, int, int] | None, opacity: float | None) -> Colour:
    red, green, blue, alpha = (channel / 255 for channel in rgba or (0, 0, 0, 0))
    return red, green, blue, alpha * (1.0 if opacity is None else opacity)


def _comparable(value: object) -> float | str:
    """Normalise a value so that 5, 5.0, "5" and "5,0" are equal, as are "Thrust" and "thrust"."""
    text = str(value).strip().casefold()
    try:
        return float(text if may_mark_thousands(text) else text.replace(",", "."))
    except ValueError:
        return text


class _StyleResolver:
    def __init__(self, settings: LayerSection, number: int, complaints: list[str]) -> None:
        self._settings, self._number, self._complaints = settings, number, complaints
        self._appearances: dict[tuple[tuple[tuple[str, str], ...], str | None], Appearance] = {}
        self._styles: dict[tuple[object, ...], Style] = {}
        self._plain = not settings.by and all(getattr(settings, name) is None for name in _PAINTS)
        """The table says nothing of paint, so a layer of a kind takes the built-in look."""
        self._values = {_comparable(choice): choice for choice in settings.styles}
        self._limits = sorted((low, choice) for choice in settings.styles if (low := threshold(choice)) is not None)

    def _choice(self, feature: Feature) -> str | None:
        """Return the key of `styles` that the feature's attribute picks."""
        by = self._settings.by.lower()
        value = _comparable(next((value for key, value in feature.properties.items() if key.lower() == by), ""))
        reached = (choice for low, choice in reversed(self._limits) if isinstance(value, float) and value >= low)
        return self._values.get(value, next(reached, None))

    def appearance(self, feature: Feature) -> Appearance:
        names = _SHAKEMAP if "units" in feature.properties else _PROPERTIES
        own = tuple(
            (names[key.lower()], str(value).strip("[]"))
            for key, value in feature.properties.items()
            if key.lower() in names
        )
        choice = self._choice(feature) if self._settings.by else None
        if (own, choice) not in self._appearances:
            chosen = Appearance() if choice is None else self._settings.styles[choice]
            given = _over(_over(self._own_appearance(dict(own), feature), self._settings), chosen)
            colour = _UNSTYLED_COLOURS[self._number % len(_UNSTYLED_COLOURS)]
            unstyled = _UNSTYLED | dict.fromkeys(("fill", "stroke", "marker-color"), colour)
            styled = given.marker_color or given.fill or given.stroke
            visible = next((one for one in (given.fill, given.stroke) if one and one[3]), None)
            given = given.model_copy(update={"marker_color": given.marker_color or visible})
            defaults = _SIMPLESTYLE if styled else Appearance.model_validate(unstyled)
            self._appearances[own, choice] = _over(defaults, given)
        return self._appearances[own, choice]

    def _own_appearance(self, properties: dict[str, str], feature: Feature) -> Appearance:
        try:
            return Appearance.model_validate(properties)
        except ValidationError as error:
            wrong = {problem["loc"][0]: what_was_expected(problem) for problem in error.errors()}
            self._complaints += [f"{describe(feature)}: {name} is ignored: {why}" for name, why in wrong.items()]
            return Appearance.model_validate({name: value for name, value in properties.items() if name not in wrong})

    def fill(self, appearance: Appearance) -> Style | None:
        kind = self._settings.kind
        if kind and (self._plain or kind == "borders"):
            return None if kind == "borders" else look("belt", self._number)
        style = self._style(appearance.z_index, _colour(appearance.fill, appearance.fill_opacity))
        # Faults and belts lie over the shaking, which a flat fill would hide.
        return replace(style, hatch_px=HATCH_PX) if kind and isinstance(style, Fill) else style

    def stroke(self, appearance: Appearance) -> Style | None:
        if self._settings.kind and self._plain:
            return look(_OUTLINES[self._settings.kind], self._number)
        colour, dash_px = _colour(appearance.stroke, appearance.stroke_opacity), appearance.stroke_dasharray or (0, 0)
        return self._style(appearance.z_index, colour, appearance.stroke_width or 0, dash_px)

    def trace(self, appearance: Appearance) -> Style | None:
        """Return the style of a polygon with no area, which shows even if it has only a fill."""
        colour = _colour(appearance.fill, 1.0 * bool(appearance.fill_opacity))
        return self.stroke(appearance) or self._style(appearance.z_index, colour, _TRACE_PX)

    def marker(self, appearance: Appearance) -> Style | None:
        size_px = _MARKER_PX[appearance.marker_size or "medium"]
        return self._style(appearance.z_index, _colour(appearance.marker_color, 1), size_px)

    def _style(
        self, z_index: int | None, colour: Colour, width_px: float | None = None, dash_px: tuple[float, float] = (0, 0)
    ) -> Style | None:
        if not colour[3] or width_px == 0:
            return None
        paint = z_index or 0, colour, width_px, dash_px
        if paint not in self._styles:
            order = self._number, z_index or 0, width_px is not None, len(self._styles)
            self._styles[paint] = Fill(order, colour) if width_px is None else Stroke(order, colour, width_px, dash_px)
        return self._styles[paint]


def describe(feature: Feature) -> str:
    return f"feature {feature.number}" + (f" ({feature.name!r})" if feature.name else "")


def _kinds(geometries: Array) -> Array:
    """Return the dimension of each geometry, or _TRACE for an area that has none."""
    kinds = shapely.get_dimensions(geometries)
    flat = (kinds == _AREA) & (shapely.area(geometries) <= _NO_AREA * shapely.length(geometries) ** 2)
    # The signed areas of a bow-tie's lobes can cancel too, so those that look flat are repaired to make sure.
    flat[flat] = shapely.area(footprint.areas(geometries[flat])) <= _NO_AREA * shapely.length(geometries[flat]) ** 2
    return np.where(flat, _TRACE, kinds)


def _by_kind(geometry: shapely.Geometry) -> list[tuple[int, shapely.Geometry]]:
    """Split a collection, or a rupture with both vertical and dipping planes, into one geometry of each kind."""
    parts = np.concatenate([footprint.simple_parts(np.array([geometry]), kind)[0] for kind in _SIMPLE_TYPES])
    kinds = _kinds(parts)
    return [(kind, _GATHER[kind](parts[kinds == kind])) for kind in np.unique(kinds).tolist()]


def _drawn(
    kind: int, geometry: shapely.Geometry, appearance: Appearance, styles: _StyleResolver, widen: _Widen
) -> Iterator[tuple[Ellipse | shapely.Geometry, Style | None]]:
    areas = []
    if kind == _AREA:
        areas = [geometry]
    elif kind == _POINT and appearance.radius_km:
        radius_m = 1000 * appearance.radius_km
        areas = [Ellipse(x, y, radius_m, radius_m) for x, y in shapely.get_coordinates(geometry).tolist()]
    elif kind == _POINT:
        yield geometry, styles.marker(appearance)
    elif appearance.width_km:
        areas = [widen(geometry, 1000 * appearance.width_km)]
    else:
        yield geometry, styles.stroke(appearance) if kind == _LINE else styles.trace(appearance)
    for area in areas:
        yield area, styles.fill(appearance)
        yield area, styles.stroke(appearance)


def layer_shapes(
    features: list[Feature], settings: LayerSection, number: int, before: LayerShapes | None = None
) -> LayerShapes:
    result, known = LayerShapes(), before.strips if before else {}

    def widen(trace: shapely.Geometry, width_m: float) -> shapely.Geometry:
        key = trace.wkb, width_m
        result.strips[key] = known[key] if key in known else strip(trace, width_m)
        return result.strips[key]

    if not features and settings.kind != "belts":  # A quiet region has no belts, nor has a new room.
        result.complaints.append("it has no features")
    elif features and settings.by:
        attributes = dict.fromkeys(key for feature in features for key in feature.properties)
        if settings.by.lower() not in map(str.lower, attributes):
            result.complaints.append(f"no feature has {settings.by!r}; by can be one of: {', '.join(attributes)}")
    geometries = np.array([feature.geometry for feature in features], object)
    problems = footprint.problems(geometries)
    result.complaints += [
        f"{describe(features[index])} is left out: {features[index].problem or why}"
        for index, why in sorted(problems.items())
    ]
    geometries[list(problems)] = None
    styles, repeats = _StyleResolver(settings, number, result.complaints), Counter[bytes]()
    mixed = (shapely.get_type_id(geometries) >= shapely.GeometryType.MULTIPOLYGON).tolist()
    for feature, geometry, kind, mix in zip(features, geometries, _kinds(geometries).tolist(), mixed, strict=True):
        if geometry is None:
            continue
        appearance = styles.appearance(feature)
        repeats[feature.identity] += 1
        for its_kind, part in _by_kind(geometry) if mix else [(kind, geometry)]:
            for index, (ground, style) in enumerate(_drawn(its_kind, part, appearance, styles, widen)):
                if style:
                    key = number, feature.identity, repeats[feature.identity], its_kind, index
                    result.shapes[key], result.features[key] = Shape(ground, style), feature
    return result
