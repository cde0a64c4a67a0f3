"""What can be draped: a footprint on the ellipsoid, and a style."""

from dataclasses import dataclass

import shapely

Colour = tuple[float, float, float, float]
"""Red, green, blue and opacity, each from 0 to 1."""
Order = tuple[int, ...]
"""Lower is drawn first. The first number names a layer, which can be hidden as a whole."""


@dataclass(frozen=True, slots=True, order=True)
class Fill:
    """Shapes with an equal style are painted as their union, so their overlaps blend once."""

    order: Order
    colour: Colour
    replaces: bool = False
    """Takes the place of the fills before it in its cache, instead of blending with them."""


@dataclass(frozen=True, slots=True, order=True)
class Stroke:
    order: Order
    colour: Colour
    width_px: float
    dash_px: tuple[float, float] = (0.0, 0.0)
    """The lengths of a dash and of a gap. With no gap the line is solid."""


Style = Fill | Stroke


@dataclass(frozen=True, slots=True)
class Ellipse:
    """An ellipse in geodesic distance and azimuth from its centre. With inner semi-axes it is a ring."""

    longitude: float
    latitude: float
    major_m: float
    minor_m: float
    azimuth_deg: float = 0.0
    inner_major_m: float = 0.0
    inner_minor_m: float = 0.0


@dataclass(frozen=True, slots=True)
class Shape:
    footprint: Ellipse | shapely.Geometry
    """Edges are straight in longitude and latitude. A stroke follows outlines and lines, and puts a dot on points."""
    style: Style
