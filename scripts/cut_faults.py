"""Cut the plate boundaries and active faults: python scripts/cut_faults.py GEM_ACTIVE_FAULTS.geojson"""

import json
import sys
from pathlib import Path

import shapely
from ship_layer import ship_layer

if __name__ == "__main__":
    plates, faults, names = [], [], []
    for feature in json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))["features"]:
        line = shapely.force_2d(shapely.geometry.shape(feature["geometry"]))
        if feature["properties"]["catalog_name"] == "Bird 2003":
            plates.append(shapely.transform(line, lambda points: points.round(3)))
        else:
            faults.append(line.simplify(0.0005))
            names.append(feature["properties"].get("name") or "")
    ship_layer("plates", shapely.get_parts(shapely.line_merge(shapely.MultiLineString(plates))), {})
    ship_layer("faults", faults, {"name": names})
