import contextlib
import dataclasses
import os

import numpy as np
import pytest

import monitor
from monitor.scene.base_map import BaseMap, CellRequest
from monitor.terrain import build_cache, quadtree
from monitor.terrain.build_cache import keep, keeping_builds, recall, recall_or_build
from monitor.terrain.camera import Camera, Viewport
from monitor.terrain.dem import Dem
from monitor.terrain.quadtree import Quadtree
from monitor.terrain.relief import Relief

VIEW = Viewport(Camera(36.2, 36.6, 400e3, 0, -60), (320, 200))


def plain(item):
    """Records, with their arrays as values that `==` can compare."""
    if dataclasses.is_dataclass(item):
        return [plain(getattr(item, field.name)) for field in dataclasses.fields(item)]
    if isinstance(item, np.ndarray):
        return item.dtype, item.shape, item.tobytes()
    return [plain(part) for part in item] if isinstance(item, list | tuple) else item


def tiles(**options):
    with contextlib.closing(Quadtree(Relief(**options))) as terrain:
        return plain(terrain.settle(VIEW).tiles)


def cells(*keys):
    return plain(BaseMap(keys, Relief()).deliver(CellRequest(VIEW, 1, 0, True)))


def test_a_second_start_has_the_same_tiles_at_once_and_builds_none(tmp_path, monkeypatch):
    expected, floor = tiles(), tiles(sea_floor=True)
    with keeping_builds(tmp_path):
        assert tiles() == expected
        assert tiles(sea_floor=True) == floor != expected
    monkeypatch.delattr(quadtree, "build_tile")
    with keeping_builds(tmp_path), contextlib.closing(Quadtree(Relief())) as terrain:
        terrain.recall(VIEW)
        assert plain(terrain.select(VIEW).tiles) == expected
        assert not terrain.refining


def test_a_second_start_has_the_same_cells_and_builds_none(tmp_path, monkeypatch):
    expected, fewer = cells("lakes", "faults"), cells("lakes")
    with keeping_builds(tmp_path):
        assert cells("lakes", "faults") == expected
        assert cells("lakes") == fewer != expected
    monkeypatch.delattr(BaseMap, "_make")
    with keeping_builds(tmp_path):
        assert cells("lakes", "faults") == expected


def test_a_cell_that_lacks_a_layer_is_not_kept(tmp_path, monkeypatch):
    expected = cells("faults")
    with keeping_builds(tmp_path):
        with monkeypatch.context() as broken:
            broken.delattr("monitor.scene.base_map.part_shapes")
            assert cells("faults") != expected
        assert cells("faults") == expected


def test_nothing_that_rests_on_an_elevation_file_is_kept(tmp_path):
    header = "ncols 2\nnrows 2\nxllcorner 36\nyllcorner 36\ncellsize 0.1\n"
    (path := tmp_path / "hill.asc").write_text(f"{header}900 950\n990 940\n")
    relief = Relief([Dem(path)])
    with keeping_builds(folder := tmp_path / "built"), contextlib.closing(Quadtree(relief)):
        assert BaseMap(["faults"], relief).deliver(CellRequest(VIEW, 1, 0, True)).edits
    assert not list(folder.iterdir())


@pytest.mark.parametrize("damage", [lambda _: b"", lambda _: bytes(4), lambda it: it[:-9], lambda it: it.upper()])
def test_a_damaged_entry_is_built_again(tmp_path, damage):
    with keeping_builds(tmp_path):
        keep("name", "the first")
        [path] = tmp_path.iterdir()
        path.write_bytes(damage(path.read_bytes()))
        assert recall_or_build("name", lambda: "the second") == recall("name") == "the second"


def test_a_change_to_the_package_leaves_what_was_kept_behind(tmp_path, monkeypatch):
    (source := tmp_path / "package" / "data" / "grid.npz").parent.mkdir(parents=True)
    source.touch()
    monkeypatch.setattr(monitor, "__path__", [str(tmp_path / "package")])
    with keeping_builds(tmp_path / "built"):
        keep("name", "old")
    with keeping_builds(tmp_path / "built"):
        assert recall("name") == "old"
    os.utime(source, (1, 1))
    with keeping_builds(tmp_path / "built"):
        assert recall("name") is None


def test_the_entries_used_longest_ago_go_at_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(build_cache, "LIMIT_BYTES", 3500)
    with keeping_builds(tmp_path):
        for name in "abcade":
            recall_or_build(name, lambda: bytes(1000))
        assert [name for name in "abcde" if recall(name)] == ["a", "d", "e"]


def test_a_folder_that_cannot_be_made_or_that_others_can_write_is_done_without(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "open").mkdir()
    (tmp_path / "open").chmod(0o777)
    for folder in "file/built", "open":
        with keeping_builds(tmp_path / folder):
            assert (recall_or_build("name", lambda: "built"), recall("name")) == ("built", None)
