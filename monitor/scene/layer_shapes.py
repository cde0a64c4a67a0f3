"""A layer's features as shapes.

A feature's look is its simplestyle properties, overridden by the layer's settings and then by those for its
attribute's value. Shapes are drawn by z-index, fills under strokes, and each look where the file first uses it.
A shape's key is its geometry, so inserting a feature into a file leaves every other key as it was.
"""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
import shapely
from pydantic import ValidationError

from monitor.config.layer import LayerSection, Look
from monitor.scene.layer_file import Feature
from monitor.terrain.ellipsoid import Array
from monitor.volumes import footprint
from monitor.volumes.shapes import Colour, Ellipse, Fill, Shape, Stroke, Style
from monitor.volumes.strip import strip

_PROPERTIES = {spec.alias: spec.alias for spec in Look.model_fields.values() if spec.alias}
_PROPERTIES |= {name.replace("-", "_"): name for name in _PROPERTIES}
_PROPERTIES |= {name[:10]: meant for name, meant in _PROPERTIES.items()}  # as a Shapefile cuts them
_SHAKEMAP = {"color": "stroke", "weight": "stroke-width"}
_MARKER_PX = {"small": 6.0, "medium": 9.0, "large": 14.0}
_SIMPLESTYLE = Look.model_validate(
    {"fill": "555555", "fill-opacity": 0.6, "stroke": "555555", "stroke-width": 2, "marker-color": "7e7e7e"}
)
_UNSTYLED_COLOURS = ("f08a5d", "5dc8f0", "d9a3f5", "8fe0a0", "f0d35d")
"""By turns, for layers that name no colour, since simplestyle's grey would vanish on the terrain."""
_NO_AREA = 1e-9
"""Area over squared perimeter. A polygon thinner than this, such as a vertical rupture, is drawn as a line."""


@dataclass(slots=True)
class LayerShapes:
    shapes: dict[Hashable, Shape] = field(default_factory=dict)
    features: dict[Hashable, Feature] = field(default_factory=dict)
    """Of each shape."""
    complaints: list[str] = field(default_factory=list)


def _over(under: Look, over: Look) -> Look:
    return under.model_copy(
        update={name: value for name in Look.model_fields if (value := getattr(over, name)) is not None}
    )


def _colour(rgb: tuple[int, int, int] | None, opacity: float | None) -> Colour:
    red, green, blue = rgb or (0, 0, 0)
    return red / 255, green / 255, blue / 255, 1.0 if opacity is None else opacity


class _Stylist:
    def __init__(self, settings: LayerSection, number: int, complaints: list[str]) -> None:
        self._settings, self._number, self._complaints = settings, number, complaints
        self._looks: dict[tuple[tuple[tuple[str, str], ...], str], Look] = {}
        self._styles: dict[tuple[object, ...], Style] = {}

    def look(self, feature: Feature) -> Look:
        names = _PROPERTIES | _SHAKEMAP if "units" in feature.properties else _PROPERTIES
        own = tuple(
            (names[key.lower()], str(value).strip("[]"))
            for key, value in feature.properties.items()
            if key.lower() in names
        )
        value = feature.properties.get(self._settings.by, "")
        choice = f"{value:g}" if isinstance(value, float) else str(value)
        if (own, choice) not in self._looks:
            chosen = self._settings.styles.get(choice, Look())
            given = _over(_over(self._own_look(dict(own), feature), self._settings), chosen)
            colour = _UNSTYLED_COLOURS[self._number % len(_UNSTYLED_COLOURS)]
            unstyled = {
                "fill": colour,
                "fill-opacity": 0.3,
                "stroke": colour,
                "stroke-width": 2,
                "marker-color": colour,
            }
            styled = given.fill or given.stroke or given.marker_color
            self._looks[own, choice] = _over(_SIMPLESTYLE if styled else Look.model_validate(unstyled), given)
        return self._looks[own, choice]

    def _own_look(self, properties: dict[str, str], feature: Feature) -> Look:
        try:
            return Look.model_validate(properties)
        except ValidationError as error:
            wrong = {mistake["loc"][0]: mistake["msg"].removeprefix("Value error, ") for mistake in error.errors()}
            self._complaints += [f"{describe(feature)}: {name} is ignored: {why}" for name, why in wrong.items()]
            return Look.model_validate({name: value for name, value in properties.items() if name not in wrong})

    def fill(self, look: Look) -> Style | None:
        return self._style(look, _colour(look.fill, look.fill_opacity))

    def stroke(self, look: Look, at_least_px: float = 0) -> Style | None:
        width_px = look.stroke_width or at_least_px
        return self._style(look, _colour(look.stroke, look.stroke_opacity), width_px, look.stroke_dasharray or (0, 0))

    def marker(self, look: Look) -> Style | None:
        return self._style(look, _colour(look.marker_color, 1), _MARKER_PX[look.marker_size or "medium"], (0, 0))

    def _style(
        self, look: Look, colour: Colour, width_px: float | None = None, dash_px: tuple[float, float] = (0, 0)
    ) -> Style | None:
        if not colour[3] or width_px == 0:
            return None
        paint = look.z_index or 0, colour, width_px, dash_px
        if paint not in self._styles:
            order = self._number, look.z_index or 0, width_px is not None, len(self._styles)
            self._styles[paint] = Fill(order, colour) if width_px is None else Stroke(order, colour, width_px, dash_px)
        return self._styles[paint]


def describe(feature: Feature) -> str:
    return f"feature {feature.number}" + (f" ({feature.name!r})" if feature.name else "")


def _flat(geometries: Array) -> Array:
    """The signed areas of a bow-tie's lobes can cancel too, so those that look flat are repaired to make sure."""
    flat = (shapely.get_dimensions(geometries) == 2) & (
        shapely.area(geometries) <= _NO_AREA * shapely.length(geometries) ** 2
    )
    flat[flat] = shapely.area(footprint.areas(geometries[flat])) <= _NO_AREA * shapely.length(geometries[flat]) ** 2
    return flat


def layer_shapes(features: list[Feature], settings: LayerSection, number: int) -> LayerShapes:
    result = LayerShapes()
    geometries = np.array([feature.geometry for feature in features], object)
    faults = footprint.faults(geometries)
    result.complaints += [f"{describe(features[index])} is left out: {why}" for index, why in sorted(faults.items())]
    geometries[list(faults)] = None
    stylist, repeats = _Stylist(settings, number, result.complaints), Counter[bytes]()
    dimensions, flats = shapely.get_dimensions(geometries).tolist(), _flat(geometries).tolist()
    for feature, geometry, dimension, flat in zip(features, geometries, dimensions, flats, strict=True):
        if geometry is None:
            continue
        look = stylist.look(feature)
        repeats[feature.identity] += 1
        drawn: list[tuple[Ellipse | shapely.Geometry, Style | None]]
        if dimension == 0 and not look.radius_km:
            drawn = [(geometry, stylist.marker(look))]
        elif (dimension == 1 or flat) and not look.width_km:
            drawn = [(geometry, stylist.stroke(look, at_least_px=2 * flat))]
        else:
            areas = [geometry]
            if dimension == 0 and look.radius_km:
                radius_m = 1000 * look.radius_km
                areas = [Ellipse(x, y, radius_m, radius_m) for x, y in shapely.get_coordinates(geometry).tolist()]
            elif (dimension == 1 or flat) and look.width_km:
                areas = [strip(geometry, 1000 * look.width_km)]
            drawn = [(area, style) for area in areas for style in (stylist.fill(look), stylist.stroke(look))]
        for part, (area, style) in enumerate(drawn):
            if style:
                key = number, feature.identity, repeats[feature.identity], part
                result.shapes[key], result.features[key] = Shape(area, style), feature
    return result
