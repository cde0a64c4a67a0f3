import numpy as np
import pytest
import shapely

from monitor.config import Config
from monitor.config.sites import Site
from monitor.shaking import landslides as module
from monitor.shaking.landslides import coverage, landslides
from monitor.terrain.slope import Block, Slopes
from tests.support.ground import KnownMap, consequences, dem_file
from tests.support.layers import feature, geojson
from tests.support.shaking import WGS84, quake, reference
from tests.support.tiles import hills_m

VALLEY = 103.1, 31.1, 103.3, 31.2


def ramp(degrees, latitude=31.1):
    """Ground that rises northwards at this slope."""
    metres = WGS84.inv(0, latitude, 0, latitude + 0.1)[2] * 10
    return lambda x, y: 500 + (y - latitude) * metres * np.tan(np.radians(degrees))


def area_km2(*bounds):
    return abs(WGS84.geometry_area_perimeter(shapely.box(*bounds).segmentize(0.01))[0]) / 1e6


def strong(*bounds, **options):
    return KnownMap(lambda x, y: 8 + 0 * x, bounds, **options)


def assess(shaking, *dems, sites=(), layer=(), **terrain):
    return landslides(shaking, Config(terrain={"dem": dems, **terrain}, layer=layer), sites)


def test_coverage_matches_the_reference():
    rows = reference("landslide_reference")
    found = coverage([row["slope_deg"] for row in rows], [row["pgv_cms"] for row in rows])
    assert found == pytest.approx([row["jessee_coverage"] for row in rows], abs=6e-6)
    assert (coverage(1.9, 200), coverage(10, 500), round(float(coverage(80, 211)), 3)) == (0, coverage(10, 211), 0.256)


@pytest.mark.parametrize("seconds", [1, 3, 7.5])
def test_an_even_slope_slides_by_its_area_and_the_rest_is_said_not_to_be_assessed(tmp_path, seconds):
    found = assess(strong(103, 31, 103.5, 31.5), dem_file(tmp_path / "a.tif", ramp(25), *VALLEY, seconds))
    inner_km2 = area_km2(*np.add(VALLEY, np.array([1, 1, -1, -1]) / 480))
    assert found.assessed_km2 == pytest.approx(inner_km2, rel=0.001)
    assert found.sliding_km2 == pytest.approx(inner_km2 * coverage(25, 60), rel=0.01)
    assert found.assessed_share == pytest.approx(inner_km2 / area_km2(103, 31, 103.5, 31.5), rel=0.001)
    assert "8% of strongly shaken land" in found.summary
    assert "not assessed" in found.summary


def test_the_raster_lies_where_the_file_does_across_the_antimeridian(tmp_path):
    ground = ramp(30, -17)
    halves = [dem_file(tmp_path / f"{west}.tif", ground, west, -17, west + 0.1, -16.9) for west in (179.9, -180)]
    site = Site(name="Taveuni", longitude=-179.95, latitude=-16.95)
    road = geojson(tmp_path / "road.geojson", feature(shapely.LineString([(179.95, -16.95), (-179.95, -16.95)])))
    found = assess(strong(179, -18, 181, -16), *halves, sites=[site], layer=[{"file": road}])
    grid = found.raster()
    rows, columns = np.nonzero(np.isfinite(grid.values))
    x, y = grid.lattice.longitudes[columns], grid.lattice.latitudes[rows]
    assert (x.min(), y.min(), x.max(), y.max()) == pytest.approx((179.9, -17, 180.1, -16.9), abs=0.004)
    assert len(rows) == 94 * 46
    assert [one.site for one in found.sites] == [site]
    assert found.lines[0].length_km == pytest.approx(WGS84.inv(179.95, -16.95, -179.95, -16.95)[2] / 1000, rel=1e-4)


def test_roads_and_sites_are_touched_only_on_the_slope(tmp_path):
    dem = dem_file(tmp_path / "a.tif", lambda x, y: ramp(25)(x, np.maximum(y, 31.15)), *VALLEY)
    road = geojson(tmp_path / "road.geojson", feature(shapely.LineString([(103.2, 31), (103.2, 31.4)]), name="S303"))
    places = {"plain": 31.12, "foot": 31.148, "slope": 31.18, "beyond": 31.3, "far": 35}
    sites = [Site(name=name, longitude=103.2, latitude=latitude) for name, latitude in places.items()]
    found = assess(strong(103, 31, 103.5, 31.5), dem, sites=sites, layer=[{"file": road}])
    assert {one.site.name: one.likelihood for one in found.sites} == {"slope": "moderate", "foot": "moderate"}
    assert [site.name for site in found.unassessed_sites] == ["beyond"]
    line = found.lines[0]
    assert (line.length_km, line.assessed_km) == pytest.approx((5.5, 10.6), abs=0.3)
    [stretch] = line.worst
    assert (stretch.name, stretch.start[1], stretch.end[1]) == (
        "S303",
        *(pytest.approx(y, abs=0.003) for y in (31.15, 31.2)),
    )


def test_without_fine_terrain_nothing_is_assessed_and_no_figure_is_given(tmp_path):
    coarse = dem_file(tmp_path / "coarse.tif", ramp(25), *VALLEY, seconds=30)
    elsewhere = dem_file(tmp_path / "elsewhere.tif", lambda x, y: 900, 10, 46, 10.1, 46.1)
    for dems in ((), (coarse,), (elsewhere,)):
        found = assess(strong(103, 31, 103.5, 31.5), *dems)
        assert (found.assessed, found.sliding_km2, found.raster()) == (False, None, None)
        assert "not assessed" in found.summary
    assert "not assessed" in consequences(quake(magnitude=7.8)).landslides.summary  # The shipped 30" of Türkiye.
    assert "below MMI VI" in consequences(quake(magnitude=3.5)).landslides.summary
    assert "no map" in consequences(quake(), shaking={"estimates": False}).landslides.summary


def test_a_room_on_another_scale_gets_the_same_landslides(tmp_path):
    terrain, report = {"dem": [dem_file(tmp_path / "a.tif", ramp(25), *VALLEY)]}, quake(longitude=103.2, latitude=31.1)
    usual, chinese = (consequences(report, terrain=terrain, shaking={"model": name}) for name in ("mmi", "china-tibet"))
    assert chinese.landslides.sliding_km2 == usual.landslides.sliding_km2 > 1


def test_the_sea_floor_does_not_slide_and_is_not_land(tmp_path):
    sea_floor = dem_file(tmp_path / "a.tif", lambda x, y: ramp(25, 38)(x, y) - 7000, 143, 38, 143.1, 38.1)
    assert not assess(strong(142.5, 37.5, 143.5, 38.5), sea_floor).assessed
    island = dem_file(
        tmp_path / "b.tif", lambda x, y: 600 - 2e4 * np.hypot(x - 143.05, y - 38.05), 143, 38, 143.1, 38.1
    )
    found = assess(strong(142.5, 37.5, 143.5, 38.5), island)
    assert (found.assessed_share, found.assessed_km2) == (1, pytest.approx(np.pi * 0.03**2 * 111 * 87.8, rel=0.03))


def test_a_file_that_fails_is_named_and_harms_no_other(tmp_path):
    good = dem_file(tmp_path / "good.tif", ramp(25), *VALLEY)
    cut = dem_file(tmp_path / "cut.tif", ramp(25), *VALLEY, seconds=1)
    cut.write_bytes(cut.read_bytes()[:50_000])
    found = assess(strong(103, 31, 103.5, 31.5), tmp_path / "gone.tif", cut, good)
    assert found.sliding_km2 == assess(strong(103, 31, 103.5, 31.5), good).sliding_km2
    assert ["gone.tif" in found.problems[0], "cut.tif" in found.problems[1]] == [True, True]


def test_past_its_limit_it_assesses_the_hardest_shaken_ground_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "MOST_BLOCKS", 1)
    dem = dem_file(tmp_path / "a.tif", hills_m, 103, 31, 104, 31.5, seconds=7.5)
    found = assess(KnownMap(lambda x, y: x - 96, (103, 31, 103.999, 31.499)), dem)
    assert (list(found.blocks), found.assessed_share) == ([Block(207, 63)], pytest.approx(0.5, abs=0.01))
    assert "too large" in found.problems[0]


def test_tiles_count_once_they_are_cached_and_none_is_fetched(cli, tmp_path, tile_server):
    server, shaking = tile_server(), strong(103.1, 31.1, 103.3, 31.2)
    terrain, config = {"tiles": server.url, "cache": tmp_path / "tiles"}, tmp_path / "room.toml"
    config.write_text(f"[terrain]\ntiles = '{server.url}'\ncache = 'tiles'")
    for zoom, fine_enough in ((8, False), (10, True)):
        assert not cli("tiles", "--config", config, "--region", "103,31,103.4,31.3", "--max-zoom", zoom).returncode
        server.asked.clear()
        found = assess(shaking, **terrain)
        assert (found.assessed, server.asked) == (fine_enough, [])
    from_file = assess(shaking, dem_file(tmp_path / "a.tif", hills_m, 103, 31, 103.4, 31.3))
    assert (found.assessed_share, found.sliding_km2) == (1, pytest.approx(from_file.sliding_km2, rel=0.02))


@pytest.mark.shared
def test_slope_agrees_between_a_projected_file_and_plain_averages_of_srtm(shared):
    def slopes(name):
        return (
            Slopes(Config(terrain={"dem": [shared / "data/dem" / name]}).terrain).degrees(Block(-237, 69)).astype(float)
        )

    posts = np.fromfile(shared / "data/dem/N34W119.hgt", ">i2").reshape(1201, 1201)[600:, 600:].astype(float)
    halves = posts.repeat(2, 0).repeat(2, 1)[1:-1, 1:-1]
    down, across = np.gradient(halves.reshape(240, 5, 240, 5).mean(axis=(1, 3)))
    east_m, north_m = WGS84.inv(0, 34.25, 1 / 480, 34.25)[2], WGS84.inv(0, 34.25, 0, 34.25 + 1 / 480)[2]
    plain = np.degrees(np.arctan(np.hypot(across / east_m, down / north_m)))
    for name, most in (("N34W119.hgt", 0.5), ("bigtujunga_utm11.tif", 1.5)):
        errors = np.where((found := slopes(name)) >= 0, found - plain, np.nan)
        assert np.sqrt(np.nanmean(errors**2)) < most
