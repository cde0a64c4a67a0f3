"""The features of a GIS file, in longitude and latitude."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from feeds.errors import QuakeshadeError
from monitor.terrain.ellipsoid import Array


@dataclass(frozen=True, slots=True)
class Feature:
    number: int
    """From 1, in the order of the file."""
    geometry: shapely.Geometry | None
    identity: bytes
    """Equal for equal geometries."""
    properties: dict[str, Any]

    @property
    def name(self) -> str:
        names = (value for key, value in self.properties.items() if key.lower().endswith(("name", "title", "名称")))
        return str(next(names, ""))


def read_features(path: Path) -> list[Feature]:
    """Of every layer in the file."""
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError

    if not path.exists():
        raise QuakeshadeError(f"{path}: no such file; check the path of the layer")
    source = ("/vsigzip/" if path.suffix.lower() == ".gz" else "") + str(path.resolve())
    features: list[Feature] = []
    try:
        with warnings.catch_warnings(action="ignore"):
            # A GeoJSON file has one layer, and listing it would parse the file once more.
            single = ".geojson" in path.suffixes
            for layer in [0] if single else [name for name, kind in pyogrio.list_layers(source) if kind]:
                about, _, encoded, columns = pyogrio.raw.read(source, layer, force_2d=True, datetime_as_string=True)
                with np.errstate(invalid="ignore"):
                    geometries = _in_degrees(shapely.from_wkb(encoded, on_invalid="fix"), about["crs"], path)
                fields = about["fields"].tolist()
                for geometry, identity, *values in zip(
                    geometries, encoded, *(c.tolist() for c in columns), strict=True
                ):
                    known = {field: value for field, value in zip(fields, values, strict=True) if _is_known(value)}
                    features.append(Feature(len(features) + 1, geometry, identity or b"", known))
    except (DataSourceError, DataLayerError, UnicodeError) as error:
        raise QuakeshadeError(
            f"{path}: not a readable layer; save it as GeoJSON, Shapefile, GeoPackage, KML or GMT (.gmt)"
        ) from error
    return features


def _is_known(value: object) -> bool:
    return isinstance(value, np.ndarray) or (value is not None and value == value and value != "")


def _in_degrees(geometries: Array, crs: str | None, path: Path) -> Array:
    if crs not in (None, "EPSG:4326", "EPSG:4979"):
        import pyproj

        try:
            transformer = pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
        except pyproj.exceptions.ProjError as error:
            raise QuakeshadeError(f"{path}: its coordinate system is not one on Earth; assign the right one") from error
        source = transformer.source_crs
        if source and source.is_projected:
            # An edge that is straight in the projection is a curve in longitude and latitude.
            finite = np.isfinite(shapely.length(geometries)) & shapely.is_valid(geometries)
            geometries[finite] = shapely.segmentize(
                geometries[finite], 1000 / source.axis_info[0].unit_conversion_factor
            )
        return shapely.transform(geometries, transformer.transform, interleaved=False)
    points = shapely.get_coordinates(geometries)
    if len(points) and (np.abs(points) > (540, 90.000001)).any(axis=1).all():
        raise QuakeshadeError(
            f"{path}: its coordinates are not longitude, latitude in degrees; "
            "state its coordinate system (a Shapefile's is in the .prj beside it), or swap the two"
        )
    return geometries
