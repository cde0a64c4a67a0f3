"""Fifteen scenes in which draping by stencil volumes is known to go wrong. docs/draping.md lists them."""

import contextlib
import dataclasses
import itertools
import json

import numpy as np
import pytest
import shapely
from shapely import affinity

from monitor.seismology.geodesy import Ellipse
from monitor.terrain.camera import Camera
from monitor.terrain.dem import Dem
from monitor.terrain.quadtree import Quadtree
from monitor.terrain.relief import Relief
from monitor.volumes.shapes import Fill, Shape, Stroke
from tests.support import oracle
from tests.support.gl import TAURUS, Stage, notched, write_dem
from tests.support.oracle import assert_fills, assert_stroke

RED, BLUE = Fill((0,), (1, 0, 0, 0.5)), Fill((1,), (0, 0.5, 1, 0.5))


def check(stage, footprint, cameras, truth=None):
    assert not stage.put(Shape(footprint, RED)).refused
    return [assert_fills(stage.shoot(camera), (truth or footprint, RED)) for camera in cameras]


def assert_ground_is_where_rays_land(shot):
    pixels = np.random.default_rng(0).integers(shot.picture.shape[1::-1], size=(150, 2))
    cast, drawn = oracle.cast_rays(shot, pixels), shot.positions[pixels[:, 1], pixels[:, 0]]
    hit = np.isfinite(cast[:, 0])
    assert hit.sum() > 30
    assert (hit == np.isfinite(drawn[:, 0])).all()
    pixel_m = oracle.project(shot, cast[hit])[1] / oracle.focal_px(shot)
    assert (np.linalg.norm(cast[hit] - oracle.ecef(drawn[hit]), axis=1) / pixel_m).max() < 0.5


@pytest.mark.parametrize(("range_m", "heading", "pitch"), [(120e3, 0, -90), (70e3, 130, -35), (40e3, 280, -12)])
def test_a_concave_polygon_with_a_hole_on_the_taurus_mountains(stage, range_m, heading, pitch):
    stage.put(Shape(notched(*TAURUS, 0.25), RED))
    shot = stage.shoot(stage.over(*TAURUS, range_m, heading, pitch), (640, 360))
    assert np.nanmax(shot.positions[..., 2]) - np.nanmin(shot.positions[..., 2]) > 2000
    assert assert_fills(shot, (notched(*TAURUS, 0.25), RED)) > 20000
    assert_ground_is_where_rays_land(shot)


@pytest.mark.shared
@pytest.mark.parametrize(("range_m", "heading", "pitch"), [(30e3, 0, -90), (12e3, 130, -35), (4e3, 280, -30)])
def test_a_concave_polygon_with_a_hole_on_the_wenchuan_grids(new_stage, shared, range_m, heading, pitch):
    stage = new_stage(*sorted(shared.glob("data/dem/wenchuan_srtm1_*.asc")))
    stage.put(Shape(notched(103.7, 31.285, 0.05), RED))
    shot = stage.shoot(stage.over(103.7, 31.285, range_m, heading, pitch), (640, 360))
    assert assert_fills(shot, (notched(103.7, 31.285, 0.05), RED)) > 20000
    assert_ground_is_where_rays_land(shot)


@pytest.mark.parametrize("pitch", [-90, 0])
@pytest.mark.parametrize("footprint", [notched(*TAURUS, 0.25), Ellipse(*TAURUS, 30e3, 20e3, 40, 3e3, 2e3)])
def test_1_descending_through_the_top_cap(stage, footprint, pitch):
    heights = [4000, 3000, 2500, 2000, 1500, 1000, 400, 150, 50]
    cameras = [stage.standing(35.05, 37.67, above_m, 30, pitch) for above_m in heights]
    check(stage, footprint, cameras)
    _, [top_m] = stage.terrain.relief.height_range(np.array([notched(*TAURUS, 0.25).bounds]))
    assert cameras[0].height_m > top_m > cameras[-1].height_m + 1000
    assert_ground_is_where_rays_land(stage.shoot(cameras[-1]))


@pytest.mark.parametrize(("heading", "pitch"), [(0, -20), (270, -10), (40, -70)])
def test_2_moving_out_through_a_wall(stage, heading, pitch):
    offsets_m = [-300, -40, -10, -1, 0, 1, 10, 40]
    cameras = [stage.standing(35.05 + east_m / 88e3, 37.67, 100, heading, pitch) for east_m in offsets_m]
    check(stage, shapely.box(34.8, 37.5, 35.05, 38), cameras)


def test_3_a_grazing_view_over_the_horizon(stage):
    near, far = notched(40, 45, 15), notched(-140, -45, 30)
    stage.put(Shape(near, RED), Shape(far, BLUE))
    for above_m, pitch in (5e3, -2), (100e3, -8), (2000e3, -35):
        shot = stage.shoot(stage.standing(36, 28 if above_m > 5e3 else 33, above_m, 5, pitch))
        assert np.isnan(shot.positions[0]).all()
        assert_fills(shot, (near, RED), (far, BLUE))
        assert not oracle.inside(far, *shot.positions.reshape(-1, 3).T[:2]).any()
    assert_fills(stage.shoot(Camera(40, 45, 20000e3)), (near, RED), (far, BLUE))


def test_4_a_small_square_holds_still(stage):
    east, north = oracle.GEOD.fwd(135, 45, 90, 30)[0], oracle.GEOD.fwd(135, 45, 0, 30)[1]
    square = shapely.box(135, 45, east, north)
    stage.put(Shape(square, RED))
    start, offsets = stage.over(135, 45, 200, 25), []
    for step in range(12):
        longitude, latitude, _ = oracle.GEOD.fwd(135, 45, 60, 0.1 * step)
        shot = stage.shoot(dataclasses.replace(start, longitude=longitude, latitude=latitude), (640, 360))
        assert_fills(shot, (square, RED))
        middle = oracle.project(shot, oracle.on_drawn_ground(shot.selection, *np.array(square.centroid.xy)))[0][0]
        offsets.append(np.argwhere((shot.picture != shot.bare).any(axis=2)).mean(axis=0)[::-1] - middle)
    assert np.abs(offsets).max() < 0.1


@pytest.mark.parametrize("place", [(88, 33), (-140, 20)], ids=["plateau", "zero"])
def test_5_zooming_out_from_200_m_to_40000_km(stage, place):
    large, small = notched(place[0] + 3, place[1] + 4, 6), Ellipse(*place, 400e3, 400e3)
    stage.put(Shape(large, RED), Shape(small, BLUE))
    for range_m in np.geomspace(200, 40000e3, 14):
        shot = stage.shoot(stage.over(*place, range_m, 20, -70))
        assert_fills(shot, (large, RED), (small, BLUE))
    assert stage.over(*place, 1).height_m == 0 or stage.over(*place, 1).height_m > 4500


@pytest.mark.parametrize("exaggeration", [0.1, 1, 10, None])
@pytest.mark.parametrize("sea_floor", [False, True])
def test_6_from_trench_to_summit(new_stage, exaggeration, sea_floor):
    stage = new_stage(exaggeration=exaggeration, sea_floor=sea_floor)
    andes = shapely.Polygon([(-72.5, -26), (-66.5, -28), (-66, -22.5), (-72, -21.5)])
    ring = Ellipse(-70, -24, 220e3, 150e3, 80, 30e3, 20e3)
    stage.put(Shape(andes, RED), Shape(ring, BLUE))
    for view in (900e3, 0, -90), (150e3, 70, -25), (600e3, 0, -35):
        shot = stage.shoot(stage.over(-70, -24, *view))
        assert_fills(shot, (andes, RED), (ring, BLUE))
    exaggeration = shot.camera.exaggeration
    assert np.nanmax(shot.positions[..., 2]) > 4500 * exaggeration
    # At a tenth, the trench is shallower than a coarse tile's sag.
    assert exaggeration < 1 or (np.nanmin(shot.positions[..., 2]) < -6000 * exaggeration) == sea_floor


def test_6_exaggerated_ground_is_where_rays_land(new_stage):
    stage = new_stage(exaggeration=None)
    assert_ground_is_where_rays_land(stage.shoot(stage.over(103.4, 31.1, 500e3, 320, -45)))


def test_8_fiji_whole_and_split(stage):
    truth = notched(180.8, -17, 2.5)
    whole = shapely.transform(truth, lambda points: (points + 180) % 360 - 180)
    halves = truth & shapely.box(0, -90, 180, 90), affinity.translate(truth & shapely.box(180, -90, 360, 90), -360)
    split = shapely.GeometryCollection(halves)
    edge = Stroke((0,), (1, 1, 1, 0.6), 3)
    for camera in stage.over(180, -17, 1200e3), stage.over(-179.9, -17.5, 300e3, 10, -30), stage.over(180, -19.3, 30e3):
        masks = []
        for written in truth, whole, split:
            stage.put(Shape(written, RED))
            shot = stage.shoot(camera)
            assert_fills(shot, (truth, RED))
            masks.append((shot.picture != shot.bare).any(axis=2))
            stage.put(Shape(written, edge))
            assert_stroke(stage.shoot(camera), oracle.along(truth.boundary, 60000), edge)
        assert (masks[0] != masks[1]).sum() <= 2
        assert (masks[0] != masks[2]).sum() < 0.002 * masks[0].sum()


def test_9_round_and_across_the_poles(stage):
    longitudes = np.arange(-180, 181, 20)
    shore = np.c_[longitudes, -78 + 4 * np.cos(np.radians(3 * longitudes))]
    closed = shapely.Polygon([*shore, (180, -90), (-180, -90)])
    cameras = [stage.over(0, -90, 5000e3), stage.over(70, -89.9, 50e3, 0, -60), stage.over(180, -84, 900e3, 170, -30)]
    for written in closed, shapely.Polygon(shore[:-1]), shapely.Polygon(np.roll(shore[:-1], 5, axis=0)[::-1]):
        check(stage, written, cameras, closed)
    for sign in 1, -1:
        ring = Ellipse(30, sign * 84, 800e3, 800e3, 0, 600e3, 600e3)
        check(stage, ring, [stage.over(0, sign * 90, 3000e3), stage.over(-100, sign * 89.5, 300e3, 0, -50)])
    check(stage, Ellipse(0, -90, 500e3, 200e3, 30), cameras[:1])


def check_plates(stage, plates, truths):
    """Each alone, from above its middle and from the other side; then all at once, in different colours."""
    fills = [
        Fill((0, index), (index % 4 / 3, index // 4 % 4 / 3, index // 16 / 3, 0.8)) for index in range(len(plates))
    ]
    for plate, truth in zip(plates, truths, strict=True):
        spot = truth.representative_point()
        check(stage, plate, [Camera(spot.x, spot.y, 3e6 + 2e5 * truth.area**0.5)], truth)
    assert not stage.put(*map(Shape, plates, fills)).refused
    for place in (0, 0), (90, 0), (180, 0), (-90, 0), (0, 90), (0, -90):
        shot = stage.shoot(Camera(*place, 18000e3))
        assert assert_fills(shot, *zip(truths, fills, strict=True)) > 0.999 * np.isfinite(shot.positions[..., 0]).sum()


def test_10_made_up_plates_that_tile_the_globe(stage):
    longitudes = np.arange(-180, 181, 15)
    north, south = (np.c_[longitudes, middle + 12 * np.sin(np.radians(2 * longitudes))] for middle in (55, -50))
    caps = [shapely.Polygon([*north, (180, 90), (-180, 90)]), shapely.Polygon([*south, (180, -90), (-180, -90)])]
    onward = np.array([360, 0])
    ocean = shapely.Polygon([*south[20:], *south[1:11] + onward, *north[10:0:-1] + onward, *north[:19:-1]])
    island = shapely.Polygon([(170, -10), (195, -20), (200, 10), (175, 15)])
    truths = [*caps, shapely.Polygon([*south[10:21], *north[20:9:-1]]), ocean - island, island]
    wrapped = [shapely.transform(plate, lambda points: (points + 180) % 360 - 180) for plate in truths[2:]]
    check_plates(stage, [caps[0], shapely.Polygon(south[:-1]), *wrapped], truths)


@pytest.mark.shared
def test_10_every_plate_of_pb2002(stage, shared):
    features = json.loads((shared / "data/tectonics/PB2002_plates.json").read_text())["features"]
    plates = [shapely.geometry.shape(feature["geometry"]) for feature in features]
    assert len(plates) > 50
    check_plates(stage, plates, [shapely.make_valid(plate) for plate in plates])


@pytest.mark.parametrize("exaggeration", [0.1, 1, None])
def test_10_four_vertices_60_degrees_apart(new_stage, exaggeration):
    stage = new_stage(exaggeration=exaggeration)
    cameras = [stage.over(40, 30, 12000e3), stage.over(40, 30, 30e3), stage.over(40, 60, 400e3, 80, -30)]
    check(stage, shapely.box(10, 0, 70, 60), [*cameras, stage.over(40.3, 60, 500)])
    check(stage, shapely.Polygon([(10, 0), (70, 10), (65, 60), (5, 50)]), [*cameras[:2], stage.over(35, 55, 500)])


def test_11_a_ring_grows_past_90_degrees_and_uploads_no_mesh(stage):
    radii_m = [30, 400, 5e3, 60e3, 700e3, 3000e3, 9000e3, 10020e3, 13000e3, 19000e3]
    stage.put(Shape(Ellipse(37, 37.2, 0, 0), RED))
    shot = stage.shoot(stage.over(37, 37.2, 1000))
    assert (shot.picture == shot.bare).all()
    for radius_m in radii_m:
        origin = (37, 37.2) if radius_m < 50e3 else (37.3, 37.1)
        ring = Ellipse(*origin, radius_m, radius_m, 0, 0.6 * radius_m, 0.6 * radius_m)
        front = oracle.GEOD.fwd(*origin, 250, radius_m)[:2]
        check(stage, ring, [stage.over(*front, min(3 * radius_m + 200, 20000e3)), stage.over(*front, 3000, 0, -50)])
    assert (stage.cache.counters.mesh_bytes, stage.cache.counters.parameter_bytes) == (0, 64 * (len(radii_m) + 1))


@pytest.fixture(scope="module")
def cliff_terrain(tmp_path_factory):
    """On the equator: a 70 degree face 550 m high, looking south, and a ridge 1.5 km in front of its western half."""

    def height_m(x, y):
        north_m, east_m = y * 110574, (x - 20) * 111320
        ridge = (500 - np.abs(north_m + 1500) - (east_m + 300).clip(min=0)).clip(min=0)
        return 400 + (north_m * np.tan(np.radians(70))).clip(0, 550) + ridge

    path = write_dem(tmp_path_factory.mktemp("cliff") / "cliff.tif", height_m, 19.95, 0.05, 1e-4, (1000, 1000))
    with contextlib.closing(Quadtree(Relief([Dem(path)]))) as terrain:
        yield terrain


@pytest.fixture
def cliff(gl, cliff_terrain):
    stage = Stage(gl, cliff_terrain)
    yield stage
    stage.renderer.release()


def metres_from_the_cliff(*points):
    return shapely.LineString(np.array(points) / (111320, 110574) + (20, 0))


LINES = {
    "along the face": [(-900, 100), (900, 100)],
    "up the face": [(300, -600), (300, 900)],
    "slantwise": [(-600, -300), (900, 500)],
    "hairpin": [(100, -700), (400, 150), (430, -700), (500, 60), (900, 60), (520, 75)],
}


@pytest.mark.parametrize("name", LINES)
def test_12_a_translucent_line_keeps_its_width_on_a_cliff(cliff, name):
    line, style = metres_from_the_cliff(*LINES[name]), Stroke((0,), (1, 1, 0, 0.5), 3)
    cliff.put(Shape(line, style))
    for view in (3000, 0, -90), (3000, 0, -25), (2200, 310, -30), (1200, 60, -40):
        assert assert_stroke(cliff.shoot(cliff.over(20.002, 0.0005, *view)), oracle.along(line), style) > 40


def test_12_a_line_behind_a_ridge_is_hidden(cliff):
    line, style = metres_from_the_cliff((-1500, -700), (1500, -700)), Stroke((0,), (1, 1, 0, 0.5), 3)
    cliff.put(Shape(line, style))
    shot = cliff.shoot(cliff.over(20, -0.006, 3500, 0, -15))
    assert_stroke(shot, oracle.along(line), style)
    assert 0.3 < oracle.line_on_screen(shot, oracle.along(line))[2].mean() < 0.7
    assert (shot.picture == shot.bare)[:, :130].all()


@pytest.mark.shared
def test_12_a_line_leaves_no_specks_on_the_ridges_behind_it(new_stage, shared):
    stage, style = new_stage(shared / "data/dem/wenchuan_srtm1_west.asc"), Stroke((0,), (1, 1, 0, 1), 4)
    line = shapely.LineString([(103.5575, 31.2975), (103.5656, 31.2933), (103.5715, 31.2855)])
    stage.put(Shape(line, style))
    for view in (2200, 45, -18), (2200, 20, -14), (3000, 70, -20), (2500, 225, -25):
        shot = stage.shoot(stage.over(103.5656, 31.2933, *view), (640, 420))
        painted = shapely.points(np.argwhere((shot.picture != shot.bare).any(axis=2))[:, ::-1])
        on_screen = shapely.LineString(oracle.line_on_screen(shot, oracle.along(line, 1000))[1])
        assert len(painted) > 200
        assert shapely.distance(on_screen, painted).max() < 8


def test_12_a_line_on_flat_ground_keeps_its_width_at_a_grazing_angle(stage):
    stage.put(Shape(shapely.LineString([(-141, 0.0137), (-139, 0.0137)]), style := Stroke((0,), (1, 1, 1, 1), 3)))
    for pitch in -10, -4, -2:
        covered = oracle.coverage(stage.shoot(Camera(-140, 0.0137, 3000, 0, pitch), (640, 360)), style.colour)
        np.testing.assert_allclose(covered.sum(axis=0), 3, atol=0.3)


@pytest.mark.parametrize("shaded", [False, True])
@pytest.mark.parametrize("kind", ["ellipses", "polygons"])
def test_13_ten_nested_bands(stage, kind, shaded):
    def band(size):
        return Ellipse(*TAURUS, 5e3 * size, 3e3 * size, 60) if kind == "ellipses" else notched(*TAURUS, 0.04 * size)

    fills = [(band(10 - i), Fill((0, i), (i / 9, 1 - i / 9, i % 2, 0.6), shaded)) for i in range(10)]
    stage.put(*itertools.starmap(Shape, fills[::-1]))
    assert_fills(stage.shoot(stage.over(*TAURUS, 100e3, 0, -45)), *fills)


def test_13_adjacent_hexagons_leave_no_gap_and_do_not_overlap(stage):
    corners = np.array([(2, 0), (1, 1), (-1, 1), (-2, 0), (-1, -1), (1, -1)])
    centres = [(3 * i, 2 * j + i % 2) for i in range(-4, 5) for j in range(-4, 5)]
    fills = [
        (shapely.Polygon((corners + centre) * (0.02, 0.03) + TAURUS), Fill((0,), (n % 3 / 2, n % 2, n % 5 / 4, 0.6)))
        for n, centre in enumerate(centres)
    ]
    stage.put(*itertools.starmap(Shape, fills))
    shot = stage.shoot(stage.over(*TAURUS, 60e3, 20, -40), (640, 360))
    assert_fills(shot, *fills)
    within = oracle.inside(shapely.union_all([each for each, _ in fills]).buffer(-0.01), *shot.positions.T[:2]).T
    once = [0.4 * shot.bare[within] + 0.6 * 255 * np.array(style.colour[:3]) for style in {style for _, style in fills}]
    assert np.abs(once - shot.picture[within]).max(axis=2).min(axis=0).max() <= 2


@pytest.mark.parametrize("count", [127, 128, 255, 256, 512])
@pytest.mark.parametrize("disc", [Ellipse(*TAURUS, 20e3, 20e3), shapely.Point(TAURUS).buffer(0.2, 4)])
def test_13_identical_discs_do_not_wrap_the_count(stage, disc, count):
    stage.put(*[Shape(disc, RED)] * count)
    assert_fills(stage.shoot(stage.over(*TAURUS, 100e3, 0, -60), (160, 90)), (disc, RED))


SQUARE = [(0, 0), (2, 0), (2, 2), (0, 2)]
REPAIRED = {
    "clockwise": ([SQUARE[::-1]], [SQUARE]),
    "repeated points": ([np.repeat(SQUARE, 3, axis=0)], [SQUARE]),
    "points in line": ([[(0, 0), (1, 0), (2, 0), (2, 1), (2, 2), (0, 2)]], [SQUARE]),
    "a spike": ([[(0, 0), (2, 0), (3, -1), (2, 0), (2, 2), (0, 2)]], [SQUARE]),
    "a sliver": ([[(0, 0), (2, 1), (2, 1 + 1e-9)]], []),
    "a bow-tie": ([[(0, 0), (2, 2), (2, 0), (0, 2)]], [[(0, 0), (1, 1), (0, 2)], [(2, 0), (1, 1), (2, 2)]]),
    "overlapping parts": ([SQUARE, [(1, 1), (3, 1), (3, 2)]], [SQUARE, [(1, 1), (3, 1), (3, 2)]]),
}


def placed(rings):
    with np.errstate(invalid="ignore"):
        parts = [shapely.Polygon(np.array(ring) * 0.1 + TAURUS) for ring in rings]
    return parts[0] if len(parts) == 1 else shapely.GeometryCollection(parts)


@pytest.mark.parametrize("name", REPAIRED)
def test_14_awkward_polygons_are_repaired(stage, name):
    written, meant = REPAIRED[name]
    neighbour = notched(35.1, 37.8, 0.15)
    assert not stage.put(Shape(placed(written), RED), Shape(neighbour, BLUE)).refused
    truth = shapely.union_all([placed([ring]) for ring in meant])
    assert_fills(stage.shoot(stage.over(35.2, 37.85, 70e3, 0, -60)), (truth, RED), (neighbour, BLUE))


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize(
    ("footprint", "reason"),
    [
        (placed([[(0, 0), (np.nan, 0), (2, 2)]]), "a coordinate is not a number"),
        (placed([[(0, 0), (np.inf, 0), (2, 2)]]), "not longitudes and latitudes"),
        (shapely.box(500e3, 4000e3, 510e3, 4010e3), "not longitudes and latitudes"),
        (shapely.Polygon([(35, 37), (36, 37), (37, 37)]), "no area"),
        (shapely.LineString([(35, 37), (36, 38)]), "no area"),
        (shapely.Polygon(), "no points"),
        (Ellipse(np.nan, 37, 1e3, 1e3), "centre or azimuth"),
        (Ellipse(35, 37, np.nan, 1e3), "semi-axes"),
        (Ellipse(35, 37, 1e3, 1e3, 0, 2e3, 2e3), "semi-axes"),
    ],
)
def test_14_the_rest_are_refused_by_name(stage, footprint, reason):
    neighbour = notched(*TAURUS, 0.2)
    refused = stage.put(bad=Shape(footprint, RED), next=Shape(neighbour, RED)).refused
    assert list(refused) == ["bad"]
    assert reason in refused["bad"]
    assert_fills(stage.shoot(stage.over(*TAURUS, 70e3)), (neighbour, RED))


def test_15_ten_thousand_shapes_edited_one_a_frame(new_stage):
    random = np.random.default_rng(15)
    styles = [Fill((0,), (n & 1, n >> 1 & 1, n >> 2, 0.5)) for n in range(8)]

    def scattered():
        corners = np.array([(-1, -1), (1, -1), (0, 0), (0, 1)]) * random.uniform(0.004, 0.012)
        return Shape(shapely.Polygon(corners + TAURUS + random.uniform(-0.7, 0.7, 2)), styles[random.integers(8)])

    stage, shapes = new_stage(), {key: scattered() for key in range(10000)}
    stage.change(shapes)
    camera, units = stage.over(*TAURUS, 90e3, 0, -60), stage.cache.units
    for frame in range(24):
        key = [10000 + frame, frame, frame][frame % 3]
        shapes[key] = None if frame % 3 == 2 else scattered()
        before = dataclasses.replace(stage.cache.counters)
        stage.change({key: shapes[key]})
        picture = stage.draw(camera, (320, 180) if frame < 12 else (400, 250))
        assert stage.cache.counters.built - before.built == (frame % 3 != 2)
        assert stage.cache.counters.mesh_bytes - before.mesh_bytes < 1000
    assert stage.cache.units < 1.001 * units

    cold = new_stage()
    cold.change(shapes)
    shot = cold.shoot(camera, (400, 250))
    assert (shot.picture == picture).all()
    unions = [shapely.union_all([s.footprint for s in shapes.values() if s and s.style == style]) for style in styles]
    assert_fills(shot, *sorted(zip(unions, styles, strict=True), key=lambda fill: fill[1]))
