import csv
import io
import json
from pathlib import Path

import obspy
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from feeds import export
from feeds.formats import native, parse, values
from feeds.report import Contour, Intensity, Report

SCHEMAS = Path(obspy.__file__).parent / "io/quakeml/data"
RELAX_NG = etree.RelaxNG(file=str(SCHEMAS / "QuakeML-1.2.rng"))
XSD = etree.XMLSchema(file=str(SCHEMAS / "QuakeML-1.2.xsd"))

awkward = st.sampled_from(["=1+1", "'", "-", "NA", "#1", 'a,"b"', "<&>", "ML", "x" * 70, "汶川", "a;b|c", "```"])
texts = (awkward | st.text()).map(values.text)
names = texts.filter(bool)
times = st.integers(-60 * 10**15, 4 * 10**15).map(lambda microseconds: microseconds / 10**6)
latitudes, longitudes, depths = st.floats(-90, 90), st.floats(-180, 180), st.floats(-10, 900)
angles = st.none() | st.floats(-180, 360)
intensities = st.builds(Intensity, st.sampled_from(["mmi", "china", "shindo"]), st.floats(0, 12))
located = st.builds(
    Report,
    catalog=names,
    event_id=names,
    aliases=st.lists(names, max_size=2).map(tuple),
    origin_time=times,
    latitude=latitudes,
    longitude=longitudes,
    depth_km=st.none() | depths,
    magnitude=st.none() | st.floats(-8, 10),
    magnitude_type=texts,
    place=texts,
    event_type=st.sampled_from(["earthquake", "quarry blast", "unknown", "volcano-tectonic"]),
    agency=texts,
    serial=st.none() | st.integers(0, 999),
    updated_time=st.none() | times,
    **dict.fromkeys(("reviewed", "cancelled", "test", "warning", "final", "assumed_hypocentre"), st.booleans()),
    max_intensity=st.none() | intensities,
    strike_deg=angles,
    dip_deg=angles,
    rake_deg=angles,
    rupture=st.lists(st.tuples(*[st.tuples(longitudes, latitudes, depths)] * 4), max_size=2).map(tuple),
    contours=st.lists(
        st.builds(Contour, intensities, st.tuples(*[st.tuples(longitudes, latitudes)] * 3)), max_size=2
    ).map(tuple),
)
reports = st.lists(located | st.builds(Report, catalog=names, event_id=names, cancelled=st.just(True)), max_size=3)


def exported(reports, format_):
    export.write(iter(reports), format_, out := io.BytesIO())
    return out.getvalue()


@given(reports)
def test_exports_and_our_own_json_read_back_unchanged(reports):
    assert [native.decode(native.encode(report)) for report in reports] == reports
    for format_ in ("csv", "geojson", "quakeml"):
        assert list(parse(exported(reports, format_), "another name")) == reports


@given(reports)
def test_quakeml_validates(reports):
    document = etree.fromstring(exported(reports, "quakeml"))
    RELAX_NG.assertValid(document)
    XSD.assertValid(document)


@given(reports)
def test_no_csv_text_is_a_formula(reports):
    for row in csv.DictReader(io.StringIO(exported(reports, "csv").decode())):
        for name in ("latitude", "longitude", "depth_km", "magnitude"):
            float(row.pop(name) or 0)
        assert not any(cell.startswith(tuple("=+-@\t\r")) for cell in row.values())


REPORT = Report(
    catalog="a file.csv", event_id="汶川 1", origin_time=1210573684.0, latitude=31.0, longitude=103.4, depth_km=14.1,
    place="Wenchuan", strike_deg=229.0, dip_deg=33.0, rake_deg=141.0,
)  # fmt: skip


def test_csv_starts_with_the_promised_columns():
    header, row = exported([REPORT], "csv").decode().splitlines()
    assert header.startswith("id,time,latitude,longitude,depth_km,magnitude,")
    assert row.startswith("汶川 1,2008-05-12T06:28:04.000Z,31.0,103.4,14.1,,")


def test_other_programs_read_the_exports():
    (event,) = obspy.read_events(io.BytesIO(exported([REPORT], "quakeml")), format="QUAKEML")
    origin = event.preferred_origin()
    assert (origin.time.timestamp, origin.latitude, origin.depth) == (REPORT.origin_time, 31, pytest.approx(14100))
    assert event.preferred_focal_mechanism().nodal_planes.nodal_plane_1.rake == 141
    assert shapely.from_geojson(exported([REPORT], "geojson")).geoms[0] == shapely.Point(103.4, 31)
    assert json.loads(exported([], "geojson"))["features"] == []


@given(reports)
def test_csv_is_quoted_as_the_csv_module_would(reports):
    text = exported(reports, "csv").decode()
    rows = list(csv.reader(io.StringIO(text, newline="")))
    csv.writer(again := io.StringIO(), lineterminator="\n").writerows(rows)
    assert again.getvalue() == text and {len(row) for row in rows} == {14}
