"""Draping over a terrain renderer that shares nothing with the product's: one mesh, and two numbers for bounds."""

from types import SimpleNamespace

import moderngl
import numpy as np
import pytest
import shapely

from monitor.render import raw
from monitor.render.canvas import Canvas
from monitor.render.draping import Draper
from monitor.render.programs import Programs
from monitor.seismology.geodesy import Ellipse
from monitor.terrain.bounds import Depth
from monitor.terrain.camera import Camera, Viewport
from monitor.volumes.cache import VolumeCache
from monitor.volumes.occluder import OccluderBuilder
from monitor.volumes.shapes import Fill, Shape, Stroke
from monitor.volumes.strip import strip
from tests.support import oracle
from tests.support.gl import SIZE, TAURUS, notched

RED, BLUE = Fill((0,), (1, 0, 0, 0.5)), Fill((1,), (0, 0.5, 1, 0.5))
VERTEX = "#version 330 core\nin vec4 clip; void main() { gl_Position = clip; }"
FRAGMENT = "#version 330 core\nout vec4 colour; void main() { colour = vec4(0.4, 0.4, 0.4, 1.0); }"


class EggBox:
    """In the open Pacific, where the product's own terrain is flat."""

    near_m = 500.0

    def height_range(self, boxes):
        return np.full(len(boxes), 1000.0), np.full(len(boxes), 5000.0)

    def draw(self, gl, camera):
        x, y = np.meshgrid(*[np.linspace(-0.4, 0.4, 81)] * 2)
        eye, axes = oracle.eye_and_axes(camera)
        local = (
            oracle.ecef(np.dstack([x - 140, y + 20, 3000 + 2000 * np.sin(30 * x) * np.sin(30 * y)])) - eye
        ) @ axes.T
        zoom = np.array([1, SIZE[0] / SIZE[1]]) / np.tan(np.radians(30))
        clip = np.dstack([local[..., :2] * zoom, local[..., 2] - 2 * self.near_m, local[..., 2]])
        a, b, c, d = clip[:-1, :-1], clip[:-1, 1:], clip[1:, 1:], clip[1:, :-1]
        buffer, program = gl.buffer(np.stack([a, b, c, a, c, d], axis=2).astype("f4")), gl.program(VERTEX, FRAGMENT)
        array = gl.vertex_array(program, [(buffer, "4f", "clip")])
        raw.for_terrain()
        array.render(moderngl.TRIANGLES)
        for resource in (array, buffer, program):
            resource.release()


@pytest.mark.parametrize("view", [(60e3, 0, -90), (45e3, 60, -25)])
def test_draping_needs_only_depth_and_height_bounds(gl, view):
    terrain, camera, cache = EggBox(), Camera(-140, 20, *view, height_m=3000), VolumeCache()
    fills = (notched(-140, 20, 0.2), RED), (Ellipse(-140.1, 20, 15e3, 9e3, 50, 6e3, 4e3), BLUE)
    cache.apply(OccluderBuilder(terrain).update({number: Shape(*fill) for number, fill in enumerate(fills)}))
    programs, canvas, depth = Programs(gl), Canvas(gl, SIZE), Depth(terrain.near_m, 0, 0, 0)
    draper, view = Draper(programs, cache), Viewport(camera, SIZE)

    canvas.terrain.whole.clear((0, 0, 0))
    terrain.draw(gl, camera)
    programs.set_view(view, depth)
    draper.drape(draper.visibility.update(view, depth, 1), canvas, canvas.terrain, canvas.frame)

    picture, bare = canvas.frame.whole.read_colour(), canvas.terrain.whole.read_colour()
    shot = SimpleNamespace(camera=camera, picture=picture, bare=bare, positions=canvas.positions(view, depth.near_m))
    for resource in (draper, canvas, programs):
        resource.release()
    assert np.nanmax(shot.positions[..., 2]) - np.nanmin(shot.positions[..., 2]) > 3800
    assert oracle.assert_fills(shot, *fills) > 5000


@pytest.mark.parametrize(
    ("trace", "width_m"),
    [([(34.9, 37.6), (35.2, 37.9), (35.4, 37.7)], 8e3), ([(178, 69), (180.5, 70), (184, 69.6)], 40e3)],
)
def test_a_strip_covers_the_ground_within_half_its_width_of_the_trace(stage, trace, width_m):
    from scipy.spatial import KDTree

    places = oracle.along(shapely.LineString(trace), 4000)
    tree = KDTree(oracle.ecef(np.c_[places, 0 * places[:, 0]]))

    def near_the_trace(longitude, latitude):
        return tree.query(oracle.ecef(np.stack([longitude, latitude, 0 * latitude], axis=-1)))[0] < width_m / 2

    stage.put(Shape(strip(shapely.LineString((np.array(trace) + 180) % 360 - 180), width_m), RED))
    assert oracle.assert_fills(stage.shoot(stage.over(*trace[1], 10 * width_m, 0, -60)), (near_the_trace, RED)) > 3000


@pytest.mark.parametrize("width_px", [1, 2, 3, 8])
def test_a_line_is_antialiased_and_as_wide_as_asked(stage, width_px):
    style = Stroke((0,), (1, 1, 1, 1), width_px)
    stage.put(Shape(shapely.LineString([(-141, -0.1), (-139, 0.1)]), style))
    covered = oracle.coverage(stage.shoot(Camera(-140, 0, 100e3)), style.colour)
    np.testing.assert_allclose(covered.sum(axis=0) / np.hypot(1, 0.1), width_px, atol=0.1)
    assert len(np.unique(covered.round(1))) == 11


@pytest.mark.parametrize("range_m", [3e3, 100e3, 170e3])
def test_dashes_keep_their_share_and_about_their_length_at_any_range(stage, range_m):
    style = Stroke((0,), (1, 1, 1, 1), 3, (12, 6))
    stage.put(Shape(shapely.LineString([(-142, 0), (-140.01, 0), (-138, 0)]), style))
    row = oracle.coverage(stage.shoot(Camera(-140, 0, range_m)), style.colour)[90]
    starts = np.flatnonzero(np.diff((row > 0.5).astype(int)) == 1)
    assert 18 / 1.45 < np.diff(starts).mean() < 18 * 1.45
    assert np.ptp(np.diff(starts)) <= 1
    assert row[starts[0] : starts[-1]].mean() == pytest.approx(2 / 3, abs=0.02)


@pytest.mark.parametrize("radius_m", [500, 25e3, 4000e3])
def test_the_outline_of_a_ring_follows_both_its_edges(stage, radius_m):
    ring, style = (
        Ellipse(*TAURUS, radius_m, 0.7 * radius_m, 35, 0.5 * radius_m, 0.3 * radius_m),
        Stroke((0,), RED.colour, 3),
    )
    stage.put(Shape(ring, style))
    angles = np.linspace(0, 2 * np.pi, 8000)
    edges = [(ring.major_m, ring.minor_m), (ring.inner_major_m, ring.inner_minor_m)]
    places = np.vstack([oracle.round_ellipse(ring, *axes, angles) for axes in edges])
    assert oracle.assert_stroke(stage.shoot(stage.over(*TAURUS, 3 * radius_m, 0, -65)), places, style) > 500


@pytest.mark.parametrize("range_m", [20e3, 70e3])
def test_hatching_keeps_its_spacing_and_its_share_of_the_ground_at_any_range(stage, range_m):
    style = Fill((0,), (1, 1, 1, 1), hatch_px=(1.5, 7))
    stage.put(Shape(shapely.box(-141, -1, -139, 1), style))
    covered = oracle.coverage(stage.shoot(Camera(-140, 0, range_m)), style.colour)
    assert covered.mean() == pytest.approx(1.5 / 7, abs=0.01)
    assert set(np.diff(np.flatnonzero(covered[90] > 0.9))) == {10}
    np.testing.assert_allclose(covered[1:, :-1], covered[:-1, 1:], atol=0.02)


def test_hatching_can_slope_the_other_way(stage):
    style = Fill((0,), (1, 1, 1, 1), hatch_px=(1.5, 7), hatch_falls=True)
    stage.put(Shape(shapely.box(-141, -1, -139, 1), style))
    covered = oracle.coverage(stage.shoot(Camera(-140, 0, 50e3)), style.colour)
    assert covered.max() > 0.9
    np.testing.assert_allclose(covered[1:, 1:], covered[:-1, :-1], atol=0.02)


@pytest.mark.parametrize(("line", "casing"), [(1, 0), (0, 1)])
def test_a_casing_lies_on_both_sides_of_its_line(stage, line, casing):
    style = Stroke((1,), (line, line, line, 1), 8, casing=(casing, casing, casing, 1), casing_px=2)
    ground = Shape(shapely.box(-141, -1, -139, 1), Fill((0,), (0.4, 0.4, 0.4, 1)))
    stage.put(ground, Shape(shapely.LineString([(-141, 0), (-140, 0), (-139, 0)]), style))
    across = stage.shoot(Camera(-140, 0, 100e3)).picture[85:95, 100:220, 0].T / 255
    assert np.abs(across - [0.4, casing, casing, *[line] * 4, casing, casing, 0.4]).max() < 0.05
