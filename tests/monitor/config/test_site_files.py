"""Sites in the files that portals, spreadsheets and GIS programs really write."""

import csv
import gzip
import json
import random
import re

import numpy as np
import pyogrio
import pyproj
import pytest
import shapely

from feeds.errors import QuakeshadeError
from monitor.cli.checks import _sites
from monitor.config import Config
from monitor.config.sites import read_sites
from tests.support.places import GIS_FILES, save_places, save_workbook

TWO = [("Kuzey", 28.95, 41.02), ("Sahil", 29.05, 40.98)]
POINTS, NAMES = [shapely.Point(east, north) for _, east, north in TWO], ["Kuzey", "Sahil"]
CLEAN = "name,lat,lon\nKuzey,41.02,28.95\nSahil,40.98,29.05\n"


def read(path, text=None):
    """Return each site's name and position, and all that was said."""
    if text is not None:
        path.write_text(text, "utf-8")
    said = []
    sites = read_sites(path, warn=said.append, note=said.append)
    return [(site.name, round(site.longitude, 5), round(site.latitude, 5)) for site in sites], "\n".join(said)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (
            "X,Y,FACILITY_NAME,LATITUDE,LONGITUDE\n-123.12,49.26,North Hospital,49.26,-123.12\n"
            "-122.80,49.18,River Clinic,49.18,-122.80\n",
            [("North Hospital", -123.12, 49.26), ("River Clinic", -122.8, 49.18)],
        ),
        (
            "ILCE_KODU,ILCE,ADI,ENLEM,BOYLAM\n1401,MERKEZ,Kuzey Hastanesi,41.02,28.95\n"
            "1401,MERKEZ,Sahil Klinigi,40.98,29.05\n",
            [("Kuzey Hastanesi", 28.95, 41.02), ("Sahil Klinigi", 29.05, 40.98)],
        ),
        (
            'name,address,latitude,longitude\nNorth Hospital,"1 Hill Road\nNorthtown",41.03,28.68\n',
            [("North Hospital", 28.68, 41.03)],
        ),
        (
            '{"type": "FeatureCollection", "features": [{"type": "Feature", "properties": {"name": "Upper Dam"}, '
            '"geometry": {"type": "Point", "coordinates": [146.2, -41.3]}}]}',
            [("Upper Dam", 146.2, -41.3)],
        ),
        ("CODICESCUOLA;DENOMINAZIONESCUOLA;LATITUDINE;LONGITUDINE\nA1;VERDI;41,9;12,5\n", [("VERDI", 12.5, 41.9)]),
        ("nombre;latitud;longitud\nHospital Norte;-33,41;-70,65\n", [("Hospital Norte", -70.65, -33.41)]),
        ('name,notes,lat,lon\nDam,"' + "a line\n" * 200 + '",41.03,28.68\n', [("Dam", 28.68, 41.03)]),
        ("name,LatitudeS,LongitudeW\nDam,33.41,70.65\n", [("Dam", -70.65, -33.41)]),
        ("name,lat,NS,lon,EW\nDam,33.41,S,70.65,W\n", [("Dam", -70.65, -33.41)]),
        ("name,lat,lat_dir,lon,lon_dir\nDam,33.41,S,70.65,W\n", [("Dam", -70.65, -33.41)]),
        ("name,lat,h,lon,h\nDam,-33.41,South,70.65,West\n", [("Dam", -70.65, -33.41)]),
        ("name,lat,lon,lane\nBridge,33.41,70.65,W\n", [("Bridge", 70.65, 33.41)]),
    ],
    ids=range(12),
)
def test_a_published_list_gives_the_right_sites_without_a_word(tmp_path, text, wanted):
    assert read(tmp_path / ("sites.geojson" if text[0] == "{" else "sites.csv"), text) == (wanted, "")


@pytest.mark.parametrize(
    "header",
    [
        "KOD,İLÇE_ADI,TESİS_ADI,ENLEM,BOYLAM",
        "CODIGO,NOMBRE_COMUNA,NOMBRE_ESTABLECIMIENTO,LATITUD,LONGITUD",
        "kode,kabupaten,nama_rs,lintang,bujur",
        "Nr,Gemeinde,Bezeichnung,Breitengrad,Längengrad",
        "код,район,Название,Широта,Долгота",
        "コード,市区町村名,施設名,緯度,経度",
        "编号,区县名称,医院名称,纬度,经度",
        "OBJECTID,CountyName,HospitalName,lat,lng",
        "code,commune,Nom de l'établissement,Latitude,Longitude",
    ],
)
def test_the_name_is_found_behind_codes_and_districts(tmp_path, header):
    text = f"{header}\n1401,Merkez,Kuzey,41.02,28.95\n1402,Fatih,Sahil,40.98,29.05\n"
    assert read(tmp_path / "a.csv", text) == (TWO, "")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("X,Y,name,lat,lon\n663950,4542800,Kuzey,41.02,28.95\n672460,4538560,Sahil,40.98,29.05\n", ""),
        ("name;lat;lon\nKuzey;41°01'12\"N;28° 57' E\nSahil;40°58,8′;29 03 00 E\n", ""),
        ("name;lat;lon\nKuzey;41º01’12”;28:57:00E\nSahil;N40°58'48'';29,05°\n", ""),
        ("name,WKT\nKuzey,POINT (28.95 41.02)\nSahil,POINT (29.05 40.98)\n", ""),
        ("name,longitud,x,latitud,longitud\nKuzey,800,,41.02,28.95\nSahil,950,,40.98,29.05\n", ""),
        ("longitud,name,latitud,longitud\n80,Kuzey,41.02,28.95\n95,Sahil,40.98,29.05\n", "were taken from"),
        ("name,x,y\nKuzey,28.95,41.02\nSahil,29.05,40.98\n", "longitude and latitude were taken from 'x' and 'y'"),
        ('name,lat/lon\nKuzey,"41.02, 28.95"\nSahil,"40.98, 29.05"\n', "latitude and longitude were taken from"),
        ("name,title,lat,lon\n7,Kuzey,41.02,28.95\n7,Sahil,40.98,29.05\n", "taken from the column 'title'"),
        ("kod,birim,lat,lon\n1401,Kuzey,41.02,28.95\n1402,Sahil,40.98,29.05\n", "taken from the column 'birim'"),
        (CLEAN + "Total,82,58\n", "'Total', sums the others and was left out"),
        (CLEAN.replace("lon\n", "lon\n,degrees_north,degrees_east\n"), "line 2 was taken for units"),
        (f"```csv\n{CLEAN}```\n", "line 5, '```', is no place"),
        (CLEAN + "TOPLAM,,\n", "line 4, 'TOPLAM', is no place and was left out"),
        (CLEAN + "\nSource: Ministry of Health\n", "line 5, 'Source: Ministry of Health', is no place"),
        (CLEAN.replace("\nSahil", "\nname,lat,lon\nSahil"), ""),
        (json.dumps([{"name": name, "lon": east, "lat": north} for name, east, north in TWO]), ""),
    ],
    ids=range(17),
)
def test_a_table_gives_the_same_sites_and_says_what_was_assumed(tmp_path, text, words):
    sites, said = read(tmp_path / "a.csv", text)
    assert sites == TWO and (words in said if words else not said)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN + "Pier,41.01,28.9\nOdd,28.97,41.01\n", "'Odd': longitude and latitude may be swapped"),
        (CLEAN + "Pier,41.01,28.9\nOdd,41.01,-28.97\n", "'Odd': .*or a sign lost"),
        ("name,lat,lon\nNorte,-70.65,-33.41\n", "'Norte': longitude and latitude may be swapped"),
        (CLEAN + "Odd,0,0\n", "'Odd': 0, 0 is in the Atlantic"),
        (CLEAN + "Total,41,29\n", "'Total': it is watched as a site"),
        (CLEAN + ",41,29\n", "'Site 3': the file gives no name"),
        ("name,lat,lon,type,owner\nDam,41,02,28,95\n", "line 2 was read as whole degrees"),
        ("name,lat,lon,phone\nDam,41.5,28.5,9.05E+11\n", "'Dam': the phone was saved as a number"),
        ("name,lat,lon,vs30\nDam,41.5,28.5,9000\n", "'Dam': the Vs30 is not from"),
    ],
)
def test_doctor_names_a_site_that_is_probably_wrong(tmp_path, text, words):
    (path := tmp_path / "a.csv").write_text(text)
    assert any(re.search(words, one.text) for one in _sites(Config(sites={"file": path})) if one.verdict == "warning")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "name,latitude,longitude\nUpper Dam,4.61,-74.31\nPlanned Dam,,\nLower Dam,4.42,-74.52\nOld Weir,,\n",
            r"2 rows cannot be used: line 3: .*\(Planned Dam\); line 5: .*\(Old Weir\)",
        ),
        (CLEAN + "Odd,,\n" * 30 + "Dam,1,2\nOdd,,\n", "31 rows .* also line 14-33, 35;"),
        (CLEAN + "Total Refinery,,\n", "line 4: it has no longitude"),
        ("name,lat,lon\nDam,103.5,31.2\n", "may be swapped"),
        ("name,x,y\nDam,663950,4542800\nPier,672460,4538560\n", r"a\.csv: its x and y are not degrees.*\.prj"),
        ("name,lat,min,lon,min\nDam,41,1.2,28,57\n", "minutes seem to be apart, in column 3"),
        ("name,lat,lon,type,owner\nDam,41,02,28,95,,\n", "commas may both mark"),
        ("name,lat,lon\nDam,41°75'N,28°57'E\n", "line 2: latitude"),
        ("name,lat,lon\nDam,12:30:10,28.5\n", "line 2: latitude"),
        ("nombre,latitud,longitud_m\nPuente,32.3,120\n", "no header names"),
        ("<html><body>Not found</body></html>", "web page"),
    ],
    ids=range(11),
)
def test_what_could_move_or_lose_a_site_is_refused(tmp_path, text, words):
    with pytest.raises(QuakeshadeError, match=words):
        read(tmp_path / "a.csv", text)


def test_a_projected_table_is_read_by_the_prj_beside_it(tmp_path):
    forward = pyproj.Transformer.from_crs(4326, 32635, always_xy=True).transform
    rows = "".join("{},{},{}\n".format(name, *forward(east, north)) for name, east, north in TWO)
    (tmp_path / "a.prj").write_text("EPSG:32635")
    assert read(tmp_path / "a.csv", "name,Easting,Northing\n" + rows) == (TWO, "")


@pytest.mark.parametrize("name", GIS_FILES)
def test_every_gis_format_gives_the_same_sites(tmp_path, name):
    crs = "EPSG:4326" if "km" in name else "EPSG:32635"
    path = save_places(tmp_path / name, POINTS, crs, name=NAMES, alarm_at=["V", "VI"], phone=["0212", "0216"])
    assert read(path) == (TWO, "")
    assert [(site.alarm_at, site.phone) for site in read_sites(path)] == [("V", "0212"), ("VI", "0216")]


def test_a_kmz_of_linked_documents_gives_each_site_once(tmp_path):
    encoded, names = shapely.to_wkb(POINTS), [np.array(NAMES, object), np.array(["V", "VI"], object)]
    pyogrio.raw.write(
        path := tmp_path / "a.kmz",
        encoded,
        names,
        ["name", "alarm_at"],
        driver="LIBKML",
        geometry_type="Point",
        crs="EPSG:4326",
    )
    assert read(path) == (TWO, "") and read_sites(path)[1].alarm_at == "VI"


def test_a_part_of_a_gis_file_that_is_not_read_is_a_doubt(tmp_path):
    package, kml = (save_places(tmp_path / name, POINTS, name=NAMES) for name in ("a.gpkg", "a.kml"))
    pyogrio.raw.write(package, None, [np.array([41.5]), np.array([29.5])], ["lat", "lon"], layer="more", append=True)
    link = "<NetworkLink><Link><href>more.kml</href></Link></NetworkLink></Document>"
    kml.write_text(link.join(kml.read_text().rsplit("</Document>", 1)))
    doubts = []
    assert [len(read_sites(path, warn=doubts.append)) for path in (package, kml)] == [2, 2]
    assert "table 'more' has coordinates" in doubts[0] and "link to 'more.kml' is not followed" in doubts[1]


def test_a_code_page_that_may_be_another_is_named(tmp_path):
    (path := tmp_path / "a.csv").write_text("ADI;ENLEM;BOYLAM\nKadıköy Sağlık;40,98;29,03\n", "cp1254")
    assert "its text was taken to be in cp125" in read(path)[1]


def test_an_area_is_watched_at_a_point_inside_it(tmp_path):
    horseshoe = shapely.box(29, 41, 30, 42) - shapely.box(29.1, 41.1, 29.9, 42)
    path = save_places(tmp_path / "a.gpkg", [shapely.box(28.94, 41.01, 28.96, 41.03), horseshoe], name=NAMES)
    (small, large), said = read(path)
    assert small == TWO[0] and horseshoe.contains(shapely.Point(large[1:]))
    assert said.startswith("a.gpkg: 'Sahil': shaking is judged only at the middle")


def test_an_area_across_the_antimeridian_stays_there(tmp_path):
    text = 'name,wkt\nPort,"POLYGON ((179.99 -17, -179.97 -17, -179.97 -16.98, 179.99 -16.98, 179.99 -17))"\n'
    assert read(tmp_path / "a.csv", text) == ([("Port", -179.99, -16.99)], "")


def test_features_without_a_position_are_all_named(tmp_path):
    path = save_places(tmp_path / "a.geojson", [POINTS[0], None, None], name=["A", "B", "C"])
    with pytest.raises(QuakeshadeError, match=r"feature 2: it has no position \(B\); feature 3: .*\(C\)"):
        read(path)


@pytest.mark.parametrize(("part", "words"), [(".dbf", "a.dbf is not beside it"), (".prj", "its coordinate system")])
def test_a_shapefile_that_lacks_a_part_is_refused(tmp_path, part, words):
    path = save_places(tmp_path / "a.shp", POINTS, "EPSG:32635", name=NAMES)
    path.with_suffix(part).unlink()
    with pytest.raises(QuakeshadeError, match=words):
        read(path)


def test_a_workbook_is_read_sheet_by_sheet_and_tells_what_it_left(tmp_path):
    header = ["Adı", "Enlem", "Boylam", "Telefon"]
    path = save_workbook(
        tmp_path / "a.xlsx",
        About=[["Revised in May"]],
        North=[["Our hospitals"], [], header, ["Kuzey", 41.02, 28.95, "02120000001"]],
        South=[header, ["Sahil", "40,98", "29,05", 2160000002]],
        East=[["Pier", 40.91, 29.31]],
    )
    doubts, notes = [], []
    assert read(path)[0] == TWO
    assert [site.phone for site in read_sites(path, warn=doubts.append, note=notes.append)] == [
        "02120000001",
        "2160000002",
    ]
    assert doubts == ["a.xlsx: sheet 'East' names no longitude and latitude, and was left out"]
    assert len(notes) == 2 and "sheet 'About'" in notes[0] and "'Sahil': the phone was saved as a number" in notes[1]


def test_unused_columns_do_not_count_until_the_file_is_vast(tmp_path, monkeypatch):
    text = "name,lat,lon,notes\n" + f"Dam,41.02,28.95,{'x' * 20_000}\n" * 100
    plain = tmp_path / "a.csv"
    assert len(read(plain, text)[0]) == 100
    (packed := tmp_path / "a.csv.gz").write_bytes(gzip.compress(text.encode()))
    assert len(read(packed)[0]) == 100
    monkeypatch.setattr("monitor.geofiles.companions.MAX_FILE_BYTES", 2**20)
    for path in (plain, packed):
        with pytest.raises(QuakeshadeError, match="more than the limit of 1 MiB"):
            read(path)


def test_features_are_limited_as_rows_are(tmp_path, monkeypatch):
    monkeypatch.setattr("monitor.config.sites.MAX_SITES", 2)
    with pytest.raises(QuakeshadeError, match="feature 3: the limit is 2 sites"):
        read(save_places(tmp_path / "a.geojson", POINTS * 3, name=NAMES * 3))


def test_whatever_the_csv_module_writes_is_read_back(tmp_path):
    dice = random.Random(18)
    for _ in range(100):
        header = dice.sample(["name", "latitude", "longitude", "address", "code"], 5)
        rows = [
            {
                "name": f"Dam {at}" + dice.choice(["", ", upper", ' "old"', "; east"]),
                "latitude": round(dice.uniform(-55, 55), 4),
                "longitude": round(dice.uniform(-180, 180), 4),
                "address": dice.choice(["", "1 Hill Road\nNorthtown", 'the "Mill"\n\nFloor 2, left', "#4"]),
                "code": dice.randrange(3),
            }
            for at in range(dice.randint(1, 6))
        ]
        with (path := tmp_path / "a.csv").open("w", encoding=dice.choice(["utf-8-sig", "utf-16"]), newline="") as file:
            writer = csv.DictWriter(file, header, delimiter=dice.choice(",;\t|"), quoting=dice.randrange(3))
            writer.writeheader()
            writer.writerows(rows)
        assert read(path)[0] == [(row["name"], row["longitude"], row["latitude"]) for row in rows]


def test_a_korean_list_is_read_in_utf_8_and_names_its_encoding_as_the_cause_otherwise(tmp_path):
    text = "요양기관명,시도코드명,좌표(X),좌표(Y)\n경주병원,경북,129.196,35.858\n"
    path = tmp_path / "sites.csv"
    assert read(path, text)[0] == [("경주병원", 129.196, 35.858)]
    path.write_text(text, "cp949")
    with pytest.raises(QuakeshadeError, match="save it in UTF-8"):
        read(path)
