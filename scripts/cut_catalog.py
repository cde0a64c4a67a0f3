"""Cut the demos and derive the seismic belts: python scripts/cut_catalog.py USGS_CATALOG.csv

A belt here is only where that catalogue's epicentres are dense. It is not a published zonation.
"""

import sys
from dataclasses import replace

import contourpy
import numpy as np
import pandas as pd
import shapely
from scipy import ndimage
from ship_layer import ship_layer

from feeds.files import read_catalog
from feeds.formats.native import encode
from feeds.formats.options import ReadOptions
from monitor import data
from monitor.drill.warning import simulated_warning

COLUMNS = {"event_id": "id", "time": "time", "latitude": "latitude", "longitude": "longitude", "depth": "depth"}
COLUMNS |= {"mag": "mag", "mag_type": "magType", "place": "place", "source": "agency"}
SEQUENCES = {
    "kahramanmaras": ("2023-02-06", "2023-03-08", (35, 35.3, 40, 39.3)),
    "wenchuan": ("2008-05-12", "2008-06-12", (102.5, 30.3, 106.2, 33.3)),
    "tohoku": ("2011-03-09", "2011-04-12", (139, 34.5, 145.5, 41)),
}
SURROUNDINGS = {"kahramanmaras": (33, 34, 43, 41), "wenchuan": (98, 26, 108, 36), "tohoku": (137, 33, 147, 43)}


def within(events, box):
    return events[events.longitude.between(box[0], box[2]) & events.latitude.between(box[1], box[3])]


def ship_demo(name, events):
    # The source has question marks for some letters. The display names the nearest town instead.
    events = events.assign(place=events.place.mask(events.place.str.contains("?", regex=False, na=False)))
    events[list(COLUMNS)].rename(columns=COLUMNS).to_csv(data.path(f"demo_{name}.csv"), index=False)


def ship_sequence(name, events):
    """The mainshocks go in a file of their own, each after a warning that is made up and says so."""
    ship_demo(name, events)
    large = events.mag >= events.mag.max() - 0.35
    reports = []
    for real in read_catalog(data.path(f"demo_{name}.csv"), ReadOptions()):
        if real.event_id in set(events.event_id[large]):
            warnings = simulated_warning(real)
            reports += [*warnings, replace(real, aliases=(warnings[0].event_id,), updated_time=real.origin_time + 180)]
    data.path(f"demo_{name}_mainshocks.jsonl").write_bytes(b"".join(encode(report) + b"\n" for report in reports))
    ship_demo(name, events[~large])


def dense(events, box, step_deg, smoothing_km, threshold):
    """Where more than `threshold` epicentres lie in 1,000 square km, after Gaussian smoothing."""
    x, y = (np.arange(low - 5, high + 5, step_deg) for low, high in (box[::2], box[1::2]))
    longitudes = np.r_[events.longitude - 360, events.longitude, events.longitude + 360]
    counts = np.histogram2d(np.tile(events.latitude, 3), longitudes, (y, x))[0]
    x, y = x[:-1] + step_deg / 2, y[:-1] + step_deg / 2
    step_km, narrowing = 111.2 * step_deg, np.cos(np.radians(y)).clip(min=0.05)
    rows = [
        ndimage.gaussian_filter1d(row, smoothing_km / step_km / n) / n for row, n in zip(counts, narrowing, strict=True)
    ]
    density = ndimage.gaussian_filter1d(rows, smoothing_km / step_km, axis=0) * 1000 / step_km**2
    polygons = [
        shapely.Polygon(rings[0], rings[1:])
        for points, offsets in zip(*contourpy.contour_generator(x, y, density).filled(threshold, np.inf), strict=True)
        for rings in [np.split(points, offsets[1:-1])]
    ]
    large = [polygon.buffer(0) for polygon in polygons if polygon.area > 12 * (smoothing_km / 111.2) ** 2]
    return shapely.MultiPolygon(shapely.get_parts(large).tolist()).simplify(step_deg / 12)


def ship_belts(events):
    modern = events[events.time >= "1973"]
    world = dense(modern[modern.mag >= 4.5], (-180, -80, 180, 84), 0.125, 45, 0.9)
    belts = {"world": shapely.get_parts(world.intersection(shapely.box(-180, -90, 180, 90))), "regional": []}
    for name, box in SURROUNDINGS.items():
        fine = dense(modern, box, 0.025, 11, 60 if name == "tohoku" else 5)
        belts["regional"] += [part for part in fine.geoms if shapely.box(*box).contains(part.centroid)]
    scales = [scale for scale, parts in belts.items() for _ in parts]
    ship_layer("belts", [part for parts in belts.values() for part in parts], {"scale": scales})


if __name__ == "__main__":
    catalog = pd.read_csv(sys.argv[1], low_memory=False).sort_values("time")
    for name, (start, end, box) in SEQUENCES.items():
        ship_sequence(name, within(catalog[catalog.time.between(start, end)], box))
    ship_demo("world", catalog[(catalog.mag >= 6) & (catalog.time >= "2000")])
    ship_belts(catalog)
