"""Places saved by GDAL and openpyxl, as a user's own programs save them."""

import gzip
import zipfile

import numpy as np
import openpyxl
import pyogrio
import pyproj
import shapely

GIS_FILES = ["a.geojson", "a.geojson.gz", "a.kml", "a.kmz", "a.shp", "a.zip", "a.gpkg"]


def save_places(path, shapes, crs="EPSG:4326", **columns):
    """Save shapes that are given in degrees, in the format that the name says and in this coordinate system."""
    if path.suffix == ".gz":
        path.write_bytes(gzip.compress(save_places(path.with_suffix(""), shapes, crs, **columns).read_bytes()))
    elif path.suffix in (".zip", ".kmz"):
        (folder := path.with_name("unpacked")).mkdir()
        save_places(folder / ("doc.kml" if path.suffix == ".kmz" else "a.shp"), shapes, crs, **columns)
        with zipfile.ZipFile(path, "w") as archive:
            for part in folder.iterdir():
                archive.write(part, part.name)
    else:
        forward = pyproj.Transformer.from_crs("EPSG:4326", crs, always_xy=True).transform
        encoded = shapely.to_wkb(shapely.transform(np.array(shapes, object), forward, interleaved=False))
        cells = [np.array(each, object if isinstance(each[0], str) else None) for each in columns.values()]
        driver = "LIBKML" if path.suffix == ".kml" else None
        pyogrio.raw.write(
            path, encoded, cells, list(columns), driver=driver, crs=crs, geometry_type=shapes[0].geom_type
        )
    return path


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path
