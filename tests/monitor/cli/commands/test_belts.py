import json

import numpy as np
import pytest
import shapely
from pyproj import Geod

from monitor.seismology.geodesy import heading
from tests.support.catalogs import as_csv, fault, placed, together
from tests.support.pages import opened
from tests.support.stores import quake, saved


@pytest.fixture
def belts(cli):
    def run(*arguments):
        status, output, errors = cli("belts", *arguments, "--format=geojson")
        assert status == 0, errors
        return opened(output.encode())

    return run


def layer(path, *features):
    features = [{"type": "Feature", "geometry": one.__geo_interface__, "properties": told} for one, told in features]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


@pytest.mark.parametrize("centre", [(104, 31), (180, -20), (20, 80)])
def test_every_zone_opens_in_gdal_valid_anticlockwise_and_cut_at_the_antimeridian(belts, tmp_path, centre):
    (config := tmp_path / "a.toml").write_text('[shaking]\nmodel = "china-tibet"')
    events = fault(centre=centre, mainshock=8.2)
    found = belts(as_csv(events, tmp_path / "a.csv"), "--config", config)
    assert {one["kind"] for one in found} == {"activity", "intensity", "rupture", "sequence"}
    for ground in (one["geometry"] for one in found):
        assert ground.is_valid
        assert shapely.box(-180, -90, 180, 90).covers(ground)
        assert all(part.exterior.is_ccw for part in ground.geoms if part.area)
    (sequence,) = (one for one in found if one["kind"] == "sequence")
    assert (sequence["event"], sequence["aftershocks"]) == ("e0", 400)
    assert (sequence["length_km"], sequence["strike_deg"]) == pytest.approx((120, 50), abs=6)
    assert shapely.intersects_xy(sequence["geometry"], events.longitude, events.latitude).mean() > 0.95

    zone = next(one["geometry"] for one in found if one["intensity"] == "VIII")
    edge = shapely.get_coordinates(zone)
    azimuths, _, metres = Geod(ellps="WGS84").inv(*np.broadcast_to(centre, edge.shape).T, *edge.T)
    assert azimuths[metres.argmax()] % 180 == pytest.approx(50, abs=3), "the aftershocks turn the ellipse"


def test_a_zone_round_the_pole_holds_the_pole(belts, tmp_path):
    path = saved(tmp_path / "a.jsonl", quake("n:a", latitude=88, magnitude=7.5))
    widest = belts(path, "--kind=intensity")[0]["geometry"]
    assert shapely.intersects_xy(widest, [(-100, 89), (100, 87), (-80, 60)]).tolist() == [True, True, False]


def test_each_belt_of_a_layer_has_its_count_largest_event_and_rate(cli, belts, tmp_path):
    events = placed([(-50, 0), (50, 0), (0, 300), (0, 330)], [0, 1, 2, 10], [4, 6, np.nan, 3], centre=(180, -20))
    north = float(events.latitude[2])
    path = layer(
        tmp_path / "belts.geojson",
        (shapely.Polygon([(179, -21), (-179, -21), (-179, -19), (179, -19)]), {"name": "Across\x1b[2J", "Kind": "arc"}),
        (shapely.LineString([(179, north), (181, north)]), {"name": "Fault", "width-km": 20}),
        (shapely.Point(180, north), {"name": "Disc", "radius-km": 40, "fill-opacity": 0}),
        (shapely.box(0, 0, 1, 1), {"name": "Quiet"}),
        (shapely.LineString([(0, 0), (1, 1)]), {"name": "Bare line"}),
    )
    arguments = as_csv(events, tmp_path / "a.csv"), "--layer", path, "--kind=layer"
    found = belts(*arguments)
    assert [(one["events"], one["per_day"]) for one in found] == [(2, 0.2), (1, 0.1), (2, 0.2), (0, 0)]
    assert [one["magnitude"] for one in found] == pytest.approx([6, np.nan, 3, np.nan], nan_ok=True)
    assert (found[0]["time"][:19], found[0]["kind"], found[0]["layer_Kind"]) == ("2020-09-14T12:26:40", "layer", "arc")
    assert belts(*arguments, "--start=2020-09-14T00:26:40", "--end=2020-09-14T12:26:40")[0]["per_day"] == 2
    _, output, errors = cli("belts", *arguments)
    assert r"Across\x1b[2J" in output
    assert "no area to count events in: 1" in errors


def test_a_strip_comes_with_its_events_its_chance_and_its_notice(cli, belts, tmp_path):
    random = np.random.default_rng(1)
    around = placed(random.uniform(-400, 400, (40, 2)), random.uniform(0, 360, 40), 3.5)
    points = np.outer(np.linspace(-200, 200, 14), heading(60))
    line = placed(points, random.permutation(np.linspace(0, 360, 14)), 3.5, first_key=1000)
    path = as_csv(together(around, line), tmp_path / "a.csv")
    (strip,) = belts(path, "--kind=strip")
    assert len({f"e{key}" for key in line.key} & set(strip["members"].split())) >= 11
    assert strip["chance"] <= 0.05
    assert "not a prediction" in strip["notice"]
    assert "not predictions" in cli("belts", path)[1]


def test_no_events_give_an_empty_collection(cli, tmp_path):
    arguments = "belts", as_csv(fault(20), tmp_path / "a.csv"), "--min-magnitude=9"
    assert json.loads(cli(*arguments, "--format=geojson")[1])["features"] == []
    assert "Sequences: none" in cli(*arguments)[1]


@pytest.mark.shared
def test_the_plates_share_out_the_worlds_earthquakes(cli, belts, shared):
    catalogue = shared / "data/catalogues/global_m6_1970_2023_comcat.csv"
    plates = belts(catalogue, "--kind=layer", "--layer", shared / "data/tectonics/PB2002_plates.json")
    assert sum(plate["events"] for plate in plates) == json.loads(cli("stats", catalogue, "--format=json")[1])["count"]
