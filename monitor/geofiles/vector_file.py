"""The layers of a file that GDAL reads, in longitude and latitude. GDAL is imported only when one is read."""

import contextlib
import json
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from feeds.formats.values import quoted
from monitor.arrays import Array
from monitor.geofiles import gmt
from monitor.geofiles.positions import find_position
from monitor.geofiles.projection import to_degrees

_FORMATS = "GeoJSON, Shapefile, GeoPackage, KML, GMT or CSV"
_KML_STYLE = {
    "stroke": r"PEN\([^)]*c:#(\w{6})",
    "stroke-opacity": r"PEN\([^)]*c:#\w{6}(\w\w)",
    "stroke-width": r"PEN\([^)]*w:([\d.]+)px",
    "fill": r"BRUSH\([^)]*fc:#(\w{6})",
    "fill-opacity": r"BRUSH\([^)]*fc:#\w{6}(\w\w)",
    "marker-color": r"SYMBOL\((?:[^)]*,)?c:#(\w{6})",
}
"""These find each simplestyle property in the style string that GDAL makes of a placemark's style."""
_HREF = re.compile(rb"<href>(.*?)</href>", re.DOTALL)
_KML_PLUMBING = ("tessellate", "extrude", "visibility", "altitudeMode", "drawOrder", "icon")


class VectorLayer(NamedTuple):
    """A VectorLayer is one table or folder. Each feature has a geometry, that geometry as stored, and properties."""

    name: str
    fields: list[str]
    features: list[tuple[shapely.Geometry | None, bytes, dict[str, Any]]]


def read_layers(
    path: Path, encoding: str | None = None, styled: bool = True, most: int | None = None
) -> list[VectorLayer]:
    """Read up to `most` features of every layer that has shapes, or raise a ValueError.

    If `styled`, a placemark's style joins its properties.
    """
    from pyogrio.errors import DataLayerError, DataSourceError

    warnings.filterwarnings("ignore", module="pyogrio")
    layers = []
    try:
        for name, (about, _, encoded, columns) in _layers(path, encoding, styled, most):
            with np.errstate(invalid="ignore"):
                geometries = _in_degrees(shapely.from_wkb(encoded, on_invalid="fix"), about["crs"])
            fields = about["fields"].tolist()
            is_kml = "altitudeMode" in fields or "OGR_STYLE" in fields
            layers.append(layer := VectorLayer(name, [f for f in fields if not (is_kml and f in _KML_PLUMBING)], []))
            for geometry, identity, *values in zip(geometries, encoded, *(c.tolist() for c in columns), strict=True):
                known = {field: value for field, value in zip(fields, values, strict=True) if _is_known(value)}
                properties = _of_placemark(known) if "OGR_STYLE" in fields else known
                ground = _planes(geometry) if "rupture type" in known else geometry
                layer.features.append((ground, identity or b"", properties))
    except (DataSourceError, DataLayerError, OSError) as error:
        raise ValueError(f"not a readable layer{_cause(error)}; save it as {_FORMATS}") from error
    if path.suffix.lower() in (".geojson", ".json") and (count := sum(len(one.features) for one in layers)) != most:
        _check_none_skipped(path, count)
    return layers


def unread_parts(path: Path) -> list[str]:
    """Tell of what may hold places in a file that has been read: a table with no shapes, or a link out of a KML."""
    import pyogrio

    suffix, texts, members = path.suffix.lower(), [], []
    if suffix == ".gpkg":
        tables = [name for name, kind in pyogrio.list_layers(path) if not kind]
        placed = [name for name in tables if find_position(pyogrio.read_info(path, name)["fields"].tolist(), [])]
        return [f"the table {quoted(name)} has coordinates but no shapes, and was left out" for name in placed]
    if suffix == ".kml":
        texts = [path.read_bytes()]
    elif suffix == ".kmz" and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            members = archive.namelist()
            texts = [archive.read(name) for name in members if name.lower().endswith(".kml")]
    links = (_HREF.search(part[:4000]) for text in texts for part in text.split(b"<NetworkLink")[1:])
    targets = (link[1].decode(errors="replace").strip() for link in links if link)
    return [
        f"its link to {quoted(one)} is not followed; save those places in it" for one in targets if one not in members
    ]


def _check_none_skipped(path: Path, count: int) -> None:
    """Refuse a member of `features` that does not call itself one, since GDAL passes over it silently."""
    content = path.read_bytes()
    if content.count(b'"geometry"') > count:
        skipped = []
        with contextlib.suppress(ValueError, LookupError, AttributeError, TypeError):
            for number, member in enumerate(json.loads(content)["features"], 1):
                is_object = isinstance(member, dict)
                # Esri's JSON has no type.
                if not is_object or ("attributes" not in member and member.get("type") != "Feature"):
                    skipped.append(str(number))
        if skipped:
            raise ValueError(f'feature {", ".join(skipped[:20])} must have "type": "Feature"; correct it')


def _cause(error: Exception) -> str:
    cause = re.split(r"[;\n]|\. ", str(error))[0].rstrip(". ")
    return "" if "not recognized" in cause else f" ({cause[:200]})"


def _layers(path: Path, encoding: str | None, styled: bool, most: int | None) -> Iterator[tuple[str, Any]]:
    import pyogrio

    # GDAL would fetch what a file links to, and has no switch against that. It cannot with a malformed proxy.
    pyogrio.set_gdal_config_options({"GDAL_HTTP_PROXY": "offline://", "LIBKML_RESOLVE_STYLE": True})
    suffix = path.suffix.lower()
    source: str | bytes = ("/vsigzip/" if suffix == ".gz" else "") + str(path.resolve())
    if suffix in (".csv", *gmt.SUFFIXES):
        # GDAL would go by such a name, whatever the file holds.
        content = path.read_bytes()
        is_document = re.match(rb"(\xef\xbb\xbf)?\s*[{<]", content)
        source, encoding = content if is_document else gmt.tidy_gmt(path, encoding), None
    options = {"force_2d": True, "datetime_as_string": True, "encoding": encoding, "max_features": most}
    if ".geojson" in path.suffixes:
        # It has one layer, and listing that would parse the file once more.
        yield "", pyogrio.raw.read(source, 0, **options)
        return
    sources = _documents(path, styled) if suffix == ".kmz" else [source]
    found = [(one, at, name) for one in sources for at, (name, kind) in enumerate(pyogrio.list_layers(one)) if kind]
    if not found:
        raise ValueError(f"it holds no shapes; {'unpack it' if suffix == '.zip' else f'save it as {_FORMATS}'}")
    for source, index, name in found:
        if styled and suffix in (".kml", ".kmz"):
            # GDAL gives a placemark's style only as a special field, which must be asked for in its own query language.
            escaped = re.sub(r'(["\\])', r"\\\1", name)
            query = f'SELECT *, OGR_STYLE FROM "{escaped}"'
            yield name, pyogrio.raw.read(source, sql=query, sql_dialect="OGRSQL", **options)
        else:
            yield name, pyogrio.raw.read(source, index, **options)


def _documents(path: Path, styled: bool) -> Sequence[str | bytes]:
    """Name each KML in a KMZ, since GDAL can lose their fields if it opens the whole. Only styles may need that."""
    with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.lower().endswith(".kml") and "__MACOSX" not in name]
        if len(names) == 1 or not styled:
            return [f"/vsizip/{{{path.resolve()}}}/{name}" for name in names]
    return [str(path.resolve())]


def _is_known(value: object) -> bool:
    return isinstance(value, np.ndarray) or (value is not None and value == value and value != "")


def _of_placemark(properties: dict[str, Any]) -> dict[str, Any]:
    style = properties.pop("OGR_STYLE", "")
    found = {name: match[1] for name, pattern in _KML_STYLE.items() if (match := re.search(pattern, style))}
    drawn = {name: round(int(text, 16) / 255, 3) if "opacity" in name else text for name, text in found.items()}
    return drawn | {name: value for name, value in properties.items() if name not in _KML_PLUMBING}


def _planes(rupture: shapely.Geometry | None) -> shapely.Geometry | None:
    """Turn holes into polygons, since ShakeMap writes a rupture's further planes where GeoJSON has holes."""
    rings = shapely.get_rings(shapely.get_parts(rupture))
    return shapely.multipolygons(shapely.polygons(rings)) if len(rings) else rupture


def _in_degrees(geometries: Array, crs: str | None) -> Array:
    """Reproject only the vertices: in every layer an edge is straight in longitude and latitude."""
    if crs not in (None, "EPSG:4326", "EPSG:4979"):
        return shapely.transform(geometries, to_degrees(crs).transform, interleaved=False)
    points = shapely.get_coordinates(geometries)
    if len(points) and (np.abs(points) > (540, 90.000001)).any(axis=1).all():
        raise ValueError(
            "its coordinates are not longitude, latitude in degrees; "
            "state its coordinate system (a Shapefile's is in the .prj beside it), or swap the two"
        )
    return geometries
