import contextlib
import dataclasses
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.terrain.camera import Camera, Viewport
from monitor.terrain.quadtree import Quadtree
from monitor.terrain.relief import Relief
from monitor.terrain.tile import boxes
from monitor.terrain.tile_key import ROOTS, TileKey
from tests.support import oracle
from tests.support.gl import SIZE, TAURUS, assert_no_cracks, write_dem

VIEWS = {
    "globe": (20, 30, 16000e3),
    "north pole": (10, 89, 3000e3, 40, -50),
    "south pole": (100, -90, 200e3, 0, -25),
    "where tiles double in width": (30, 67.5, 900e3, 20, -30),
    "antimeridian": (180, 66, 300e3, 80, -20),
    "himalaya": (86.9, 28, 400e3, 300, -15),
    "taurus": (*TAURUS, 30e3, 100, -10),
}


@pytest.mark.parametrize("name", VIEWS)
def test_there_are_no_cracks(stage, name):
    assert_no_cracks(stage, stage.over(*VIEWS[name]))


def test_there_are_no_cracks_in_rough_exaggerated_ground_and_the_check_would_see_them(new_stage, tmp_path, monkeypatch):
    heights = np.random.default_rng(2).uniform(500, 1500, (150, 150))
    stage = new_stage(
        write_dem(tmp_path / "rough.tif", lambda x, y: heights, 20, 1.5, 0.01, (150, 150)), exaggeration=3
    )
    camera = stage.over(20.7, 0.7, 150e3, 30, -30)
    assert_no_cracks(stage, camera)
    assert len({(drawn.tile.key.level, drawn.stride) for drawn in stage.selection.tiles}) > 3
    bare = [dataclasses.replace(drawn, skirt_m=(0, 0)) for drawn in stage.selection.tiles]
    monkeypatch.setattr(stage.terrain, "settle", lambda view: dataclasses.replace(stage.selection, tiles=bare))
    with pytest.raises(AssertionError, match="crack"):
        assert_no_cracks(stage, camera)


@pytest.mark.parametrize("name", ["globe", "himalaya", "taurus"])
def test_the_drawn_ground_is_within_two_pixels_of_the_true_ground(stage, name):
    shot = stage.shoot(stage.over(*VIEWS[name]))
    ground = shot.positions[np.isfinite(shot.positions[..., 0])]
    eye, _ = oracle.eye_and_axes(shot.camera)
    pixel_m = np.linalg.norm(oracle.ecef(ground) - eye, axis=1) / oracle.focal_px(shot)
    error_px = np.abs(ground[:, 2] - stage.terrain.relief.height_at(*ground.T[:2])) / pixel_m
    assert error_px.max() <= 2
    assert max(drawn.error_px for drawn in shot.selection.tiles) <= 2


def test_every_node_bounds_its_own_mesh_and_its_children(globe):
    globe.settle(Viewport(Camera(*VIEWS["taurus"], height_m=3000), SIZE))
    assert max(key.level for key in globe.tiles) >= 9
    for key, tile in globe.tiles.items():
        for factor in 0.1, 1, 30:
            [centre], [axes], [half] = boxes([tile], factor)
            assert (np.abs((tile.posts_ecef(factor) - centre) @ axes.T) <= half + 0.02).all()
        assert tile.low_m <= tile.heights_m.min() <= tile.heights_m.max() <= tile.high_m
        if key.level > 1 and (parent := globe.tiles.get(key.parent)):
            assert parent.low_m <= tile.low_m <= tile.high_m <= parent.high_m


def test_selecting_never_waits_and_a_still_camera_keeps_its_selection():
    with contextlib.closing(Quadtree(Relief())) as terrain:
        view = Viewport(Camera(*TAURUS, 500e3), (96, 54))
        assert {drawn.tile.key for drawn in terrain.select(view).tiles} <= set(ROOTS)
        settled = terrain.settle(view)
        assert settled.tiles[0].tile.key.level > 3
        assert terrain.select(Viewport(view.camera, view.size)) is settled


def test_a_small_cache_of_tiles_stays_small_and_gives_the_same_picture(new_stage):
    small, large = new_stage(terrain=Quadtree(Relief(), spare=24)), new_stage()
    for longitude in (0, 90, 180, 270, 0):
        camera = Camera(longitude, 30, 900e3)
        assert (small.draw(camera, (96, 54)) == large.draw(camera, (96, 54))).all()
    assert len(small.terrain.tiles) < 0.6 * small.terrain.built


def test_a_tile_that_was_dropped_is_freed():
    with contextlib.closing(Quadtree(Relief(), spare=0)) as terrain:
        first = terrain.settle(Viewport(Camera(0, 30, 300e3), (96, 54)))
        fine = [weakref.ref(one.tile) for one in first.tiles if one.tile.key.level > 3]
        del first
        for longitude in (120, 180, 240):
            terrain.settle(Viewport(Camera(longitude, 30, 300e3), (96, 54)))
        assert len(fine) > 1 and not any(one() for one in fine)


@given(st.integers(1, 19), st.floats(-180, 179.999), st.floats(-90, 90))
def test_children_share_out_their_parent_exactly(level, longitude, latitude):
    key = TileKey.containing(level, longitude, latitude)
    assert TileKey.containing(level + 1, longitude, latitude) in key.children
    assert {child.parent for child in key.children} == {key}
    assert sum(np.prod(child.extent[2:]) for child in key.children) == np.prod(key.extent[2:])
