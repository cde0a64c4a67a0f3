"""The features of a layer's file, which is a GIS file or a table of places, in longitude and latitude."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import shapely

from feeds.errors import QuakeshadeError
from monitor.geofiles import gmt
from monitor.geofiles.place_table import UNREADABLE, NoHeader, PlaceTable, read_tables
from monitor.geofiles.vector_file import read_layers
from monitor.geofiles.vocabulary import known, title_of

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Feature:
    """A Feature is one entry of a file, numbered from 1 in its order. `identity` is equal for equal geometries."""

    number: int
    geometry: shapely.Geometry | None
    identity: bytes
    properties: dict[str, Any]
    problem: str = ""
    """This says why a table's row has no geometry."""

    @property
    def name(self) -> str:
        names = (value for key, value in self.properties.items() if _is_name(key))
        return str(next(names, ""))


@lru_cache(maxsize=1024)
def _is_name(field: str) -> bool:
    return field.lower().endswith(("name", "title", "名称")) or title_of(field) in known("site")["name"]


def read_features(path: Path, encoding: str | None = None) -> list[Feature]:
    """Read the features of every layer or sheet in the file."""
    if not path.exists():
        raise QuakeshadeError(f"{path}: no such file; check the path of the layer")
    if path.is_file() and not path.stat().st_size:
        raise QuakeshadeError(f"{path}: the file is empty; save the layer again")
    try:
        if tables := _tables(path, encoding):
            found = [feature for table in tables for feature in _table_features(table, path)]
        else:
            found = [(*feature, "") for layer in read_layers(path, encoding) for feature in layer.features]
    except UnicodeError as error:
        raise QuakeshadeError(
            f"{path}: its text is not {encoding or 'UTF-8'}; save it so, or give its [[layer]] table the right encoding"
        ) from error
    except (QuakeshadeError, *UNREADABLE) as error:
        raise QuakeshadeError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    return [Feature(number, *feature) for number, feature in enumerate(found, 1)]


def _tables(path: Path, encoding: str | None) -> list[PlaceTable] | None:
    try:
        return None if gmt.is_gmt(path) else read_tables(path, encoding)
    except NoHeader as error:
        if path.suffix.lower() in gmt.SUFFIXES:
            return None
        raise ValueError(f"it holds no shapes, and {error}") from None


def _table_features(
    table: PlaceTable, path: Path
) -> Iterator[tuple[shapely.Geometry | None, bytes, dict[str, Any], str]]:
    """Make a feature of each row. One with no position has no geometry, and so is named as left out."""
    rows = list(table.rows)
    if rows and all(row.problem for row in rows):
        raise ValueError(f"no row has a position; {table.unit} {rows[0].number}: {rows[0].problem}")
    for note in table.doubts + table.notes:
        logger.warning("%s: %s", path.name, note)
    fields = [(at, title.strip()) for at, title in enumerate(table.header) if at not in table.position]
    for row in rows:
        geometry = shapely.Point(row.place) if isinstance(row.place, tuple) else row.place
        properties = {title: cell for at, title in fields if (cell := row.cells[at].strip())}
        yield (
            geometry,
            b"" if geometry is None else geometry.wkb,
            properties,
            row.problem and f"{table.unit} {row.number}: {row.problem}",
        )


def labels_of(features: list[Feature], field: str, path: Path) -> list[str]:
    """Return each feature's value of a field, named in any letter case, as one line of text that may be empty."""
    fields = dict.fromkeys(key for feature in features for key in feature.properties)
    if not (alike := [key for key in fields if key.lower() == field.lower()]) and features:
        choices = f"label can be one of: {', '.join(fields)}" if fields else "its features have no fields at all"
        raise QuakeshadeError(f"{path}: no feature has the field {field!r}; {choices}")
    values = (next((one.properties[key] for key in alike if key in one.properties), "") for one in features)
    # GDAL reads a column of whole numbers as floats if it has gaps.
    return [f"{value:.12g}" if isinstance(value, float) else " ".join(str(value).split()) for value in values]
