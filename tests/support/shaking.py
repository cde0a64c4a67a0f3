"""Reports, faults and reference values for the tests of the seismological models."""

import csv
import json
from pathlib import Path

from pyproj import Geod

from feeds.report import Report

WGS84 = Geod(ellps="WGS84")


def reference(name):
    """The rows of a table computed by another implementation; docs/models.md names each."""

    def value(text):
        try:
            return float(text)
        except ValueError:
            return text

    with (Path(__file__).parents[1] / "monitor/seismology/reference" / f"{name}.csv").open() as file:
        return [{column: value(text) for column, text in row.items()} for row in csv.DictReader(file)]


def quake(**fields):
    usual = {"origin_time": 0.0, "longitude": 37.0, "latitude": 37.2, "depth_km": 10.0, "magnitude": 7.0}
    return Report(**{"catalog": "test", "event_id": "a", **usual, **fields})


def away(azimuth_deg, km, longitude=37.0, latitude=37.2):
    return WGS84.fwd(longitude, latitude, azimuth_deg, km * 1000)[:2]


def fault(trace, top_km=0.0, bottom_km=15.0, dip_azimuth_deg=0.0, aside_km=0.0):
    """A rupture plane under a line of longitudes and latitudes."""
    bottom = [(*away(dip_azimuth_deg, aside_km, *point), bottom_km) for point in reversed(trace)]
    return (*((*point, top_km) for point in trace), *bottom)


def rupture_json(*planes):
    """As ShakeMap writes it: with no planes, the rupture is a point."""
    rings = [[*plane, plane[0]] for plane in planes]
    geometry = {"type": "MultiPolygon", "coordinates": [rings]} if rings else {"type": "Point", "coordinates": [37, 37]}
    event = {"id": "us1", "time": "2023-02-06T01:17:34Z", "lat": 37.2, "lon": 37.0, "depth": 10.0, "mag": 7.0}
    feature = {"type": "Feature", "properties": {"rupture type": "rupture extent"}, "geometry": geometry}
    return json.dumps({"type": "FeatureCollection", "metadata": event, "features": [feature]})
