"""A frame that is blurred or carried over is close to the exact one, and leaves nothing behind in the next."""

from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest

from monitor.render import raw
from monitor.render.renderer import Renderer
from monitor.seismology.geodesy import Ellipse
from monitor.terrain.camera import Camera, Viewport
from monitor.volumes.cache import VolumeCache
from monitor.volumes.occluder import OccluderBuilder
from monitor.volumes.shapes import Fill, Shape, Stroke
from monitor.volumes.visibility import Region
from tests.support.gl import TAURUS

LAYERS, ZONES, BELTS, FRONTS = range(4)
TINTS = Fill((0,), (0, 0.5, 1, 0.3)), Fill((0,), (1, 0.8, 0, 0.9), shaded=True), *[Fill((1,), (1, 0, 1, 0.4))] * 2
HOLE = Region(70, 40, 80, 50)


def marks(picture):
    picture.colour_only.use()
    raw.for_copying()
    raw.scissor(HOLE)
    raw.gl.glClearColor(1, 1, 1, 1)
    raw.gl.glClear(raw.gl.GL_COLOR_BUFFER_BIT)


class Twins:
    """Two renderers of the same four caches' shapes, of which the second draws everything afresh."""

    def __init__(self, gl, globe, stack):
        self.caches = [[VolumeCache() for _ in TINTS] for _ in range(2)]
        self.builders = [[OccluderBuilder(globe.relief) for _ in TINTS] for _ in range(2)]
        self.quick, self._exact = (Renderer(gl, *caches) for caches in self.caches)
        stack.callback(self.quick.release)
        stack.callback(self._exact.release)
        self.selection = globe.settle(Viewport(Camera(*TAURUS, 150e3, 0, -70), (160, 90)))

    def put(self, level, radius_km, style=None):
        shape = Shape(Ellipse(*TAURUS, 1000 * radius_km, 800 * radius_km, 20 * level), style or TINTS[level])
        for caches, builders in zip(self.caches, self.builders, strict=True):
            caches[level].apply(builders[level].update({"only": shape if radius_km else None}))

    def draw(self, **options):
        self.quick.draw(self.selection, **options)
        return self.quick.canvas.frame.whole.read_colour().astype(int)

    def exact(self, marks=None):
        self._exact.draw(replace(self.selection), marks=marks)
        return self._exact.canvas.frame.whole.read_colour().astype(int)


@pytest.fixture
def twins(gl, globe):
    with ExitStack() as stack:
        yield Twins(gl, globe, stack)


@pytest.mark.parametrize("some_marks", [None, marks])
@pytest.mark.parametrize("first_km", [0, 30])
def test_a_carried_frame_has_the_new_zones_exactly_and_keeps_what_lies_over_them(twins, first_km, some_marks):
    twins.put(LAYERS, 60)
    twins.put(ZONES, first_km)
    twins.put(BELTS, 0)
    bare_before = twins.exact()
    twins.put(BELTS, 35, line := Stroke((1,), (0, 0, 1, 1), 3))
    before = twins.draw(marks=some_marks)
    twins.put(ZONES, 45)
    carried, exact = twins.draw(marks=some_marks, hurried=True), twins.exact(some_marks)
    assert twins.quick.unfinished
    assert np.array_equal(twins.draw(marks=some_marks, hurried=True), exact)
    assert not twins.quick.unfinished
    twins.put(BELTS, 0, line)
    bare = twins.exact()
    changed, covered = (bare != bare_before).any(axis=-1), (before != bare_before).any(axis=-1)
    solid = (before == (0, 0, 255)).all(axis=-1) | (before == 255).all(axis=-1)
    assert (changed & ~covered).sum() > 1000
    assert (changed & solid).sum() > 50
    assert np.array_equal(carried[~changed], exact[~changed])
    # A line's faintest rim, or the last of what shows through it, can round away over one colour and not another.
    assert np.abs(carried - exact)[~covered | solid].max() <= 3


@pytest.mark.parametrize("seed", range(3))
def test_whatever_is_edited_hurried_or_blurred_a_frame_that_says_it_is_finished_is_exact(twins, seed):
    chance, carried = np.random.default_rng(seed), 0
    for _ in range(60):
        for level in np.flatnonzero(chance.random(4) < (0.15, 0.6, 0.3, 0.5)):
            twins.put(level, chance.choice([0, 5, 25, 40, 50, 60]))
        if blurred := chance.random() < 0.15:
            twins.selection = replace(twins.selection)
        shown = marks if chance.random() < 0.7 else None
        picture = twins.draw(marks=shown, blurred=blurred, hurried=True)
        carried += twins.quick.unfinished
        assert twins.quick.unfinished or np.array_equal(picture, twins.exact(shown))
    assert 2 <= carried <= 30
