"""Each way of drawing less must give the picture that drawing everything gives."""

from dataclasses import replace

import numpy as np
import pytest
import shapely
from shapely import affinity

from monitor.render import covers, draping
from monitor.seismology.geodesy import Ellipse
from monitor.terrain.bounds import Depth
from monitor.terrain.camera import Viewport
from monitor.terrain.ellipsoid import METRES_PER_DEGREE
from monitor.volumes import detail
from monitor.volumes.shapes import Fill, Shape, Stroke
from monitor.volumes.visibility import Region, Visibility
from tests.support import oracle
from tests.support.gl import TAURUS, notched
from tests.support.oracle import assert_fills, assert_stroke

RED, BLUE = Fill((0,), (1, 0, 0, 0.5)), Fill((1,), (0, 0.5, 1, 0.5))
LINE = Stroke((2,), (1, 1, 1, 0.6), 3, casing=(0, 0, 0, 0.8), casing_px=0.7)


def ovals(count, seed, radius_deg):
    chance = np.random.default_rng(seed)
    for centre in TAURUS + chance.uniform(-0.4, 0.4, (count, 2)):
        disc = shapely.Point(centre).buffer(radius_deg * chance.uniform(0.5, 1.5), int(chance.integers(3, 8)))
        yield affinity.rotate(affinity.scale(disc, 1, chance.uniform(0.2, 1)), chance.uniform(0, 180))


def redrawn(stage, **depth):
    stage.renderer.draw(replace(stage.selection, depth=replace(stage.selection.depth, **depth)))
    return stage.renderer.canvas.frame.whole.read_colour()


def test_volumes_without_bottom_caps_mark_what_closed_ones_do(stage):
    areas = notched(*TAURUS, 0.3), Ellipse(*TAURUS, 20e3, 10e3, 30, 5e3, 3e3), shapely.box(30, 30, 35.1, 37.9)
    stage.put(*(Shape(area, RED) for area in areas), *(Shape(oval, BLUE) for oval in ovals(60, 1, 0.03)))
    chance, ways = np.random.default_rng(2), set()
    for range_m in np.geomspace(300, 3e6, 10):
        picture = stage.draw(stage.over(*TAURUS, range_m, chance.uniform(0, 360), chance.uniform(-90, -15)), (160, 90))
        visibility = stage.renderer._drapers[0].visibility
        ways |= set(visibility.beyond_near[visibility.rows_in(Region(0, 0, 160, 90))].tolist())
        assert np.array_equal(picture, redrawn(stage, eye_height_m=None))
    assert ways == {True, False}


def test_covering_piece_by_piece_paints_what_covering_the_region_does(stage, monkeypatch):
    scattered = list(ovals(6, 3, 0.01))
    stage.put(*(Shape(oval, style) for oval in [*scattered, Ellipse(*TAURUS, 900, 700, 0)] for style in (RED, LINE)))
    picture = stage.draw(stage.over(*TAURUS, 120e3, 20, -60), (640, 360))
    assert ("rectangle", "plain") in stage.renderer._drapers[0]._covers._arrays
    monkeypatch.setattr(covers, "_PX_A_RECTANGLE", 1e9)
    monkeypatch.setattr(draping, "_PX_A_SEGMENT", 1e9)
    monkeypatch.setattr(draping, "_FEW_SEGMENTS", 0)
    assert np.array_equal(picture, redrawn(stage))
    assert not np.array_equal(picture, stage.renderer.canvas.terrain.whole.read_colour())


def test_every_level_of_a_small_area_is_as_close_as_it_says():
    crescents = [oval - affinity.translate(oval, 0.004) for oval in ovals(40, 4, 0.01)]
    rings = [oval - affinity.scale(oval, 0.3, 0.3) for oval in ovals(20, 5, 0.01)]
    areas = np.array([*ovals(100, 6, 0.01), *crescents, *rings, *(notched(35, 37, size) for size in (0.001, 0.1))])
    levels = detail.levels(areas, lambda some, _: shapely.get_num_coordinates(some), detail.FINEST_M, keep_valid=True)
    blobs = np.isclose(shapely.area(levels.geometry), shapely.area(areas[levels.source]), 1e-6, 0)
    blobs &= levels.tolerance_m > 0
    assert set(shapely.get_num_coordinates(levels.geometry[blobs]).tolist()) >= {5, 7, 9}
    outlines = shapely.boundary([levels.geometry[blobs], areas[levels.source[blobs]]])
    off_m = shapely.hausdorff_distance(*outlines, densify=0.02) * METRES_PER_DEGREE
    assert (off_m <= 1.1 * levels.tolerance_m[blobs]).all()


@pytest.mark.parametrize("range_m", [100e3, 250e3])
def test_a_distant_swarm_is_where_the_oracle_has_it(stage, range_m):
    swarm = list(ovals(150, 7, 0.03))
    stage.put(*(Shape(oval, RED) for oval in swarm))
    assert_fills(stage.shoot(stage.over(*TAURUS, range_m, 30, -55)), (shapely.union_all(swarm), RED))


@pytest.mark.parametrize("radius_m", [2e3, 150e3, 1400e3, 4000e3])
def test_a_circle_of_few_bowed_curtains_follows_the_geodesic_one(stage, radius_m):
    centre, line = (-140, -30), Stroke((0,), (1, 1, 0, 0.5), 3)
    stage.put(Shape(Ellipse(*centre, radius_m, radius_m, 0), line))
    azimuths = 250 + 180 * np.linspace(-1, 1, 40_000) ** 3
    places = np.transpose(oracle.GEOD.fwd(*np.broadcast_arrays(*centre, azimuths, radius_m))[:2])
    front = places[len(places) // 2]
    for camera in (
        stage.over(*centre, 4 * radius_m),
        stage.over(*front, radius_m, 100, -50),
        stage.over(*front, radius_m / 20, 330, -35),
    ):
        assert assert_stroke(stage.shoot(camera, (480, 270)), places, line) > 200


@pytest.mark.parametrize("style", [RED, LINE])
def test_at_every_distance_exactly_one_level_of_each_shape_is_drawn(stage, style):
    stage.put(*(Shape(oval, style) for oval in ovals(400, 8, 0.03)))
    visibility, whole = Visibility(stage.cache), Region(0, 0, 320, 320)
    for range_m in np.geomspace(100e3, 1000e3, 200):
        visibility.update(Viewport(stage.over(*TAURUS, range_m), (320, 320)), Depth(1e3, -500, 0, 0), 1)
        rows = visibility.rows_in(whole)
        assert len(rows) == len(stage.cache.keys_at(rows)) == 400
