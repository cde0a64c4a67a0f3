"""A real OpenGL context, and a stage on which to drape shapes and take their picture."""

import contextlib
import dataclasses
import functools
from types import SimpleNamespace

import numpy as np
import pytest
import shapely
from shapely import affinity

from monitor.render import raw
from monitor.render.context import open_context
from monitor.render.renderer import Renderer
from monitor.terrain.camera import Camera, Viewport
from monitor.terrain.dem import Dem
from monitor.terrain.quadtree import Quadtree
from monitor.terrain.relief import Relief
from monitor.terrain.tile import build_tile
from monitor.volumes.cache import VolumeCache
from monitor.volumes.occluder import OccluderBuilder
from tests.support import oracle

SIZE = (320, 180)
NOTCHED = shapely.Polygon(
    [(-1, -1), (1, -0.8), (0.1, -0.1), (1, 0.9), (-0.9, 1)], [[(-0.7, -0.4), (-0.2, -0.2), (-0.5, 0.5)]]
)
"""Concave, with a hole."""
TAURUS = 35.15, 37.8


def notched(longitude, latitude, half_deg):
    return affinity.translate(affinity.scale(NOTCHED, half_deg, half_deg, origin=(0, 0)), longitude, latitude)


@pytest.fixture(scope="session")
def gl():
    """The headless moderngl context. Without OpenGL the tests fail."""
    window, context = open_context()
    yield context
    window.close()


@pytest.fixture(scope="session")
def globe():
    """The shipped terrain, whose built tiles the tests share."""
    with contextlib.closing(Quadtree(Relief())) as terrain:
        yield terrain


@functools.cache
def _shipped_relief(sea_floor):
    return Relief(sea_floor=sea_floor)


@functools.lru_cache(2500)
def _shipped_tile(key, sea_floor):
    return build_tile(key, _shipped_relief(sea_floor), None)


@pytest.fixture(autouse=True)
def shipped_tiles_are_built_once(request, monkeypatch):
    """Tests that draw share the tiles of the shipped terrain, which never change. Each still asks its own thread."""

    def build(key, relief, imagery):
        if imagery or relief.stream or len(relief.file_corners()):
            return build_tile(key, relief, imagery)
        return _shipped_tile(key, relief.sea_floor)

    if "gl" in request.fixturenames:
        monkeypatch.setattr("monitor.terrain.quadtree.build_tile", build)


class Stage:
    def __init__(self, context, terrain, exaggeration=1):
        self.context, self.terrain, self.exaggeration = context, terrain, exaggeration
        self.cache, self.builder = VolumeCache(), OccluderBuilder(terrain.relief)
        self.renderer = Renderer(context, self.cache, VolumeCache())

    def put(self, *shapes, **named):
        """Shapes are keyed by their position or name."""
        return self.change(dict(enumerate(shapes)) | named)

    def change(self, changes):
        edit = self.builder.update(changes)
        self.cache.apply(edit)
        return edit

    def over(self, longitude, latitude, range_m, heading_deg=0, pitch_deg=-90):
        """A camera that looks at the ground there."""
        [height_m] = self.terrain.relief.height_at(np.array([longitude], float), np.array([latitude], float))
        return Camera(longitude, latitude, range_m, heading_deg, pitch_deg, float(height_m), self.exaggeration)

    def standing(self, longitude, latitude, above_m, heading_deg=0, pitch_deg=-90):
        """A camera that is itself this far above the ground there."""
        camera = self.over(longitude, latitude, 0, heading_deg, pitch_deg)
        return dataclasses.replace(camera, height_m=camera.height_m + above_m / (self.exaggeration or 1))

    def draw(self, camera, size=SIZE, settle=True, **options):
        """The picture alone."""
        self.selection = (self.terrain.settle if settle else self.terrain.select)(Viewport(camera, size))
        self.renderer.draw(self.selection, **options)
        _, stencil = self.renderer.canvas.frame.whole.read_depth_stencil((0, 0, *size))
        assert not stencil.any(), "the stencil is left dirty"
        assert self.context.error == "GL_NO_ERROR"
        return self.renderer.canvas.frame.whole.read_colour()

    def shoot(self, camera, *arguments, **options):
        """The picture, with all that the oracle needs. Its positions are as drawn."""
        picture = self.draw(camera, *arguments, **options)
        camera = dataclasses.replace(camera, exaggeration=self.selection.view.exaggeration)
        bare, positions = self.renderer.canvas.terrain.whole.read_colour(), self.renderer.positions()
        seen = {"picture": picture, "bare": bare, "hillshade": self.renderer.canvas.ground.whole.read_colour()[..., 0]}
        return SimpleNamespace(camera=camera, selection=self.selection, positions=positions, **seen)


@pytest.fixture
def new_stage(gl, globe):
    """Call it for a stage on the shipped terrain, on a quadtree, or on elevation files with Relief's options."""
    with contextlib.ExitStack() as stack:

        def make(*dems, terrain=None, exaggeration=1, **options):
            if dems or options:
                terrain = Quadtree(Relief([Dem(path) for path in dems], **options))
            if terrain:
                stack.callback(terrain.close)
            stage = Stage(gl, terrain or globe, exaggeration)
            stack.callback(stage.renderer.release)
            return stage

        yield make


@pytest.fixture
def stage(new_stage):
    return new_stage()


def assert_no_cracks(stage, camera, **options):
    """Through a crack one sees the sky, or the underside of the ground, which shows once culling is off."""
    shot = stage.shoot(camera, **options)
    oracle.assert_no_sky_in_the_ground(shot)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(raw, "for_terrain", lambda: raw._state(test_depth=True, write_depth=True))
        stage.renderer.draw(dataclasses.replace(shot.selection))
    culled, whole = oracle.ecef(shot.positions), oracle.ecef(stage.renderer.positions())
    with np.errstate(invalid="ignore"):
        apart_px = np.linalg.norm(culled - whole, axis=-1) / oracle.project(shot, whole)[1] * oracle.focal_px(shot)
    cracks = np.argwhere(apart_px > 1)[:, ::-1]
    assert not len(cracks), f"{len(cracks)} pixels of crack from {camera}: {cracks[:6].tolist()}"


def write_dem(path, height_m, west, north, step, shape, crs="EPSG:4326", **profile):
    """A GeoTIFF of `height_m(x, y)` at the centres of its cells."""
    import rasterio

    x, y = np.meshgrid(west + step * (np.arange(shape[1]) + 0.5), north - step * (np.arange(shape[0]) + 0.5))
    transform = rasterio.Affine(step, 0, west, 0, -step, north)
    with rasterio.open(path, "w", "GTiff", *shape[::-1], 1, crs, transform, "float32", **profile) as file:
        file.write(np.broadcast_to(height_m(x, y), shape).astype(np.float32), 1)
    return path
