"""Layer files for tests."""

import json

import numpy as np
import pyproj
import shapely


def feature(geometry, **properties):
    """Underscores in a property's name become hyphens."""
    properties = {name.replace("_", "-"): value for name, value in properties.items()}
    return {"type": "Feature", "properties": properties, "geometry": geometry and shapely.geometry.mapping(geometry)}


def geojson(path, *features):
    """Replaces the file at once, as an editor does."""
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return draft.replace(path)


def gis_file(path, geometries, columns, crs="EPSG:4326", **options):
    """In the format that the name implies, with the vertices moved into the coordinate system."""
    import pyogrio

    moved = shapely.transform(
        geometries, pyproj.Transformer.from_crs("EPSG:4326", crs, always_xy=True).transform, interleaved=False
    )
    values = [np.array(column, object if isinstance(column[0], str) else None) for column in columns.values()]
    kind = geometries[0].geom_type
    pyogrio.raw.write(path, shapely.to_wkb(moved), values, list(columns), geometry_type=kind, crs=crs, **options)
    return path
