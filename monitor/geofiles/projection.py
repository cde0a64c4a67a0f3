"""Coordinates in any system, as WGS84 longitude and latitude."""

from typing import Any


def to_degrees(crs: str) -> Any:
    """Return pyproj's transformer from a system, which takes the easting first whatever the system's own order."""
    import pyproj

    try:
        return pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise ValueError("its coordinate system is not one on Earth; assign the right one") from error
