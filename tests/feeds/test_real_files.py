"""Every real sample and catalogue gives its records, or a message naming the flag with which it does."""

import io
import json
from datetime import datetime

import pytest

from feeds import export
from feeds.errors import QuakeshadeError
from feeds.files import read_catalog
from feeds.formats import native, parse
from feeds.formats.options import ReadOptions

pytestmark = pytest.mark.shared

FIVE = "time,latitude,longitude,depth,magnitude"
# What the message must say, and the --columns that then reads the file.
NEEDS_COLUMNS = {
    "darfield_metres_in_km_column.csv": ("metres, give --columns Depth/km=depth_m", "Depth/km=depth_m"),
    "longmenshan_no_header.xls": ("no header.*--columns", "time,lat,lon,mag,depth,magtype,net"),
    "lushan_2013.txt": ("no header.*--columns year,", "year,month,day,hour,minute,second,lat,lon,depth,mag"),
    "ridgecrest_2019_palm.ctlg": (f"no header.*--columns {FIVE}", FIVE),
    "kahramanmaras_2023_palm.ctlg": (f"no header.*--columns {FIVE}", FIVE),
}
# Records, and the largest magnitude.
CATALOGUES = {
    "wenchuan_2008_cenc.csv": (493, 8.0),
    "china_m3_1970_2024.csv": (40_618, 8.8),
    "lushan_2013.txt": (4_974, 7.06),
    "ridgecrest_2019_comcat.csv": (12_259, 7.1),
    "ridgecrest_2019_palm.ctlg": (59_186, 5.2),
    "tohoku_2011.csv": (3_388, 9.1),
    "kahramanmaras_2023.csv": (458, 7.8),
    "kahramanmaras_2023_palm.ctlg": (29_519, 6.2),
    "kaikoura_geonet.geojson": (1_939, 7.8),
    "central_italy_2016.csv": (8_086, 6.5),
    "tonga_fiji_2009_2010.csv": (1_163, None),
    "global_m6_1970_2023_comcat.csv": (6_026, 9.1),
}


def read(path):
    if path.name not in NEEDS_COLUMNS:
        return list(read_catalog(path, ReadOptions()))
    message, columns = NEEDS_COLUMNS[path.name]
    with pytest.raises(QuakeshadeError, match=message):
        next(read_catalog(path, ReadOptions()))
    return list(read_catalog(path, ReadOptions(columns=tuple(columns.split(",")))))


def test_samples_give_their_expected_records(shared, caplog, subtests):
    for case in json.loads((shared / "feeds/expected.json").read_text()):
        with subtests.test(case["file"]):
            caplog.clear()
            reports = read(shared / "feeds" / case["file"])
            assert len(reports) == case["count"]
            assert "skipped" not in caplog.text
            if first := case["first"]:
                time = datetime.fromisoformat(first.pop("time")).timestamp()
                assert reports[0].origin_time == pytest.approx(time, abs=1e-4, rel=0)
                assert {key: getattr(reports[0], key) for key in first} == pytest.approx(first, abs=1e-6)


def test_samples_read_the_same_as_messages_and_survive_every_export(shared, subtests):
    for path in sorted(shared.glob("feeds/samples/*/*")):
        with subtests.test(path.name):
            reports = read(path)[:300]
            if path.name not in NEEDS_COLUMNS:
                assert list(parse(path.read_bytes(), path.name))[:300] == reports
            assert [native.decode(native.encode(report)) for report in reports] == reports
            for format_ in ("csv", "geojson", "quakeml"):
                export.write(reports, format_, out := io.BytesIO())
                assert list(parse(out.getvalue(), "another name")) == reports


@pytest.mark.parametrize("name", CATALOGUES)
def test_catalogues_give_their_counts(shared, name, caplog):
    reports = read(shared / "data/catalogues" / name)
    count, largest = CATALOGUES[name]
    assert len(reports) == count
    assert "skipped" not in caplog.text
    if largest:
        assert max(report.magnitude for report in reports) == pytest.approx(largest, abs=0.05)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("data/catalogues/china_m3_1970_2024.csv", "16,237 of 40,618 rows; if that stands for unknown, give --unknown"),
        ("data/catalogues/tonga_fiji_2009_2010.csv", "379 of 1,163 rows; if that stands for unknown, give --unknown"),
        ("data/catalogues/central_italy_2016.csv", "read as UTC; give --timezone"),
        ("feeds/samples/hypodd/menyuan.reloc", "in the future, such as 2822-01-08"),
        ("feeds/samples/cenc/eqList_gbk.csv", "read as UTC+08:00"),
    ],
)
def test_doubts_are_named(shared, name, message, caplog):
    read(shared / name)
    assert message in caplog.text


def test_places_survive_their_encodings(shared):
    assert read(shared / "feeds/samples/cenc/eqList_gbk.csv")[0].place == "新疆阿克苏地区库车市"
    assert "Usulután" in read(shared / "feeds/samples/cap/usgs_2012_latin1.cap")[0].place
    assert read(shared / "feeds/samples/kandilli/2025-03.csv")[0].place == "EGE DENIZI İlksel"


@pytest.mark.parametrize(
    ("name", "magnitude", "first_corner"),
    [
        ("norcia_2016", 6.5, (13.1517, 42.9493, 0.012)),
        ("tohoku_2011", 9.1, (144.2532, 39.77, 10.0)),
        ("kahramanmaras_2023", 7.8, (36.273, 36.369, 1.0)),
        ("ridgecrest_2019", 7.1, (-117.3707820945, 35.5741994328, 0.0)),
    ],
)
def test_shakemap_ruptures(shared, name, magnitude, first_corner):
    (report,) = read(shared / "data/shakemap" / name / "rupture.json")
    assert (report.magnitude, report.rupture[0][0], report.rake_deg) == (magnitude, first_corner, None)
    for plane in report.rupture:
        half = len(plane) // 2
        assert max(depth for *_, depth in plane[:half]) < min(depth for *_, depth in plane[half:])
