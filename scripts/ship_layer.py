"""Write a built-in layer as gzipped GeoJSON, to about ten metres."""

import gzip
import json

import numpy as np
import shapely

from monitor import data


def ship_layer(name, geometries, properties):
    """`properties` maps each name to one value a geometry."""
    rounded = shapely.transform(geometries, lambda points: np.round(points, 4))
    features = [
        {
            "type": "Feature",
            "properties": {key: values[index] for key, values in properties.items()},
            "geometry": shapely.geometry.mapping(geometry),
        }
        for index, geometry in enumerate(rounded)
    ]
    text = json.dumps({"type": "FeatureCollection", "features": features}, separators=(",", ":"))
    data.path(f"{name}.geojson.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
