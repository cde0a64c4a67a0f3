"""A sites file of any format as tables of rows, the point that stands for a shape, and the words for bad rows."""

import math
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from feeds.formats import values
from monitor.geofiles.companions import check_shapefile, check_size
from monitor.geofiles.place_table import PlaceRow, PlaceTable, cell_text, read_tables
from monitor.geofiles.positions import Place

WIDE_KM = 10
"""One point is a poor stand-in for a shape that reaches further than this from it."""
_KM_PER_DEGREE = 111.2
_MOST_EXPLAINED, _MOST_NAMED = 10, 3


class BadRow(NamedTuple):
    """A BadRow is a line, row or feature that cannot be a site."""

    unit: str
    number: int
    name: str
    cause: str


def site_tables(path: Path, most: int) -> list[PlaceTable]:
    """Open the tables, sheets or layers of a file, of which `most` rows each are needed. Only GIS files load GDAL."""
    path.stat()
    if tables := read_tables(path):
        return tables
    from monitor.geofiles.vector_file import read_layers, unread_parts

    if path.suffix.lower() == ".shp":
        check_shapefile(path)
    check_size(path)
    layers = read_layers(path, styled=False, most=most)
    tables = []
    for layer in layers:
        rows = [
            PlaceRow(number, [cell_text(properties.get(field)) for field in layer.fields], shape, "it has no position")
            for number, (shape, _, properties) in enumerate(layer.features, 1)
        ]
        unit = f"layer {values.quoted(layer.name)} feature" if len(layers) > 1 else "feature"
        typed = (value for *_, properties in layer.features for value in properties.values())
        numbers = {cell_text(value) for value in typed if isinstance(value, int | float)}
        tables.append(PlaceTable(layer.fields, iter(rows), unit, numbers=numbers))
    tables[0].doubts += unread_parts(path)
    return tables


def site_points(place: Place) -> tuple[list[tuple[float, float]], float]:
    """Return the points at which a place is watched, and how many kilometres it reaches beyond them.

    Each of its points is one. A line is watched halfway along, and an area at its centroid or else at a point inside.
    """
    if isinstance(place, tuple):
        return [place], 0.0
    if place.is_empty:
        raise ValueError("it has no position")
    import shapely

    corners = shapely.get_coordinates(place)
    if place.geom_type in ("Point", "MultiPoint"):
        return [(values.longitude(east), values.latitude(north)) for east, north in corners.tolist()], 0.0
    values.longitude(float(abs(corners[:, 0]).max()))
    narrowing = max(math.cos(math.radians(values.latitude(float(abs(corners[:, 1]).max())))), 1e-6)
    # On this plane a degree is as long both ways, and the shape is in one piece even across the antimeridian.
    west = corners[0, 0]
    corners[:, 0] = ((corners[:, 0] - west + 180) % 360 - 180) * narrowing
    parts = shapely.get_parts(shapely.get_parts(shapely.transform(place, lambda _: corners)))
    points, lines, areas = (parts[shapely.get_dimensions(parts) == dimension] for dimension in range(3))
    if len(points):
        return site_points(shapely.multipoints(shapely.get_coordinates(points) / (narrowing, 1) + (west, 0)))
    if len(areas):
        area = shapely.multipolygons(areas)
        middle = area.centroid if shapely.intersects(areas, area.centroid).any() else area.point_on_surface()
    else:
        middle = shapely.line_merge(shapely.multilinestrings(lines)).interpolate(0.5, normalized=True)
    east, north = corners[0].tolist() if middle.is_empty else (middle.x, middle.y)
    reach_km = max(math.hypot(x - east, y - north) for x, y in corners.tolist()) * _KM_PER_DEGREE
    return [(round((float(west) + east / narrowing + 180) % 360 - 180, 8), round(north, 8))], reach_km


def listed(names: Sequence[str]) -> str:
    """Name the first few sites, and count the rest."""
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(map(values.quoted, names[:_MOST_NAMED])) + more


def describe_bad_rows(rows: Sequence[BadRow]) -> str:
    """Name every bad row, so that one pass can mend them all. The first few come with their causes."""
    if len(rows) == 1:
        return f"{rows[0].unit} {rows[0].number}: {rows[0].cause}; correct that row"
    parts = []
    for at, (unit, number, name, cause) in enumerate(rows[:_MOST_EXPLAINED]):
        said = "likewise" if at and len(cause) > 40 and cause == rows[at - 1].cause else cause
        parts.append(f"{unit} {number}: {said}" + (f" ({name[:40]})" if name else ""))
    for unit, rest in groupby(rows[_MOST_EXPLAINED:], lambda row: row.unit):
        runs = [[row.number for _, row in run] for _, run in groupby(enumerate(rest), lambda at: at[1].number - at[0])]
        parts.append(f"also {unit} " + ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs))
    return f"{len(rows):,} rows cannot be used: {'; '.join(parts)}; correct or remove them"
