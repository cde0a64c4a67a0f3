"""The meshes as the GPU gets them: closed, wound outward, and round the ground."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from monitor.terrain.relief import Relief
from monitor.volumes.ellipse import TEMPLATES
from monitor.volumes.occluder import OccluderBuilder
from monitor.volumes.shapes import Fill, Shape
from tests.support import oracle

RED = Fill((0,), (1, 0, 0, 0.5))


class Slab:
    def height_range(self, boxes):
        return np.full(len(boxes), -30_000.0), np.full(len(boxes), 30_000.0)


def meshes(footprint, bounds):
    """Of each level of detail: longitude, latitude and height of the vertices, and the triangles."""
    for _, batch in OccluderBuilder(bounds).update({0: Shape(footprint, RED)}).built:
        for piece in batch.pieces:
            vertices = batch.words[piece["address"] :][: piece["index_offset"]].reshape(-1, 4)
            places = oracle.geodetic(vertices[:, :3] / 128)
            places[:, 2] = vertices.view(np.int16)[:, 6:].sum(axis=1)
            indices = batch.words[piece["address"] + piece["index_offset"] :].ravel()[: piece["count"]]
            yield places, indices.reshape(-1, 3)


def assert_closed(triangles):
    """Every edge is run as often one way as the other, which is both closure and consistent winding."""
    start, end = triangles.ravel().astype(np.int64), triangles[:, [1, 2, 0]].ravel().astype(np.int64)
    assert len(start)
    np.testing.assert_array_equal(np.sort(start << 32 | end), np.sort(end << 32 | start))


def welded(places, triangles):
    return np.unique(places, axis=0, return_inverse=True)[1].ravel()[triangles]


def winding(points, places, triangles):
    """How many times the mesh encloses each point, by solid angles (Van Oosterom and Strackee, 1983)."""
    rays = oracle.ecef(places)[triangles] - oracle.ecef(points)[:, None, None]
    a, b, c = np.moveaxis(rays / np.linalg.norm(rays, axis=-1, keepdims=True), 2, 0)
    angles = np.arctan2((a * np.cross(b, c)).sum(axis=-1), 1 + (a * b + b * c + c * a).sum(axis=-1))
    return np.round(angles.sum(axis=1) / (2 * np.pi), 3)


corners = st.lists(st.tuples(st.integers(-20, 20), st.integers(-20, 20)), min_size=3, max_size=12, unique=True)


@given(corners, st.floats(-180, 180), st.floats(-65, 65), st.sampled_from([1e-4, 0.01, 0.2, 1]))
def test_any_ring_however_tangled_gives_closed_prisms_with_normals_outward(ring, longitude, latitude, size):
    footprint = shapely.Polygon(np.array(ring) * size + (longitude, latitude))
    truth = shapely.make_valid(footprint, method="structure", keep_collapsed=False)
    levels = list(meshes(footprint, Slab()))
    assert bool(levels) == (truth.area > 1e-6 * size**2)
    for places, triangles in levels:
        assert_closed(welded(places, triangles))
    if levels:
        spots = np.random.default_rng(0).uniform(-20, 20, (20, 2)) * size + (longitude, latitude)
        spots = spots[truth.boundary.distance(shapely.points(spots)) > 0.05 * size]
        assert (winding(np.c_[spots, 0 * spots[:, 0]], *levels[0]) == shapely.contains_xy(truth, spots)).all()


@pytest.mark.parametrize(
    "footprint",
    [
        shapely.box(84, 26, 88, 30) - shapely.Point(86, 28).buffer(1),
        shapely.box(141, 35, 146, 40),
        shapely.MultiPolygon([shapely.box(35, 37.7, 35.2, 37.9), shapely.box(35.2, 37.9, 35.3, 38)]),
        shapely.box(176, -20, 184, -15),
    ],
)
def test_a_prism_encloses_real_ground_once_and_is_no_taller_than_it_needs_to_be(footprint):
    relief = Relief(sea_floor=True)
    places, triangles = next(meshes(footprint, relief))
    assert_closed(welded(places, triangles))
    spots = np.random.default_rng(1).uniform(footprint.bounds[:2], footprint.bounds[2:], (20000, 2))
    ground = np.c_[spots, relief.height_at(*spots.T)]
    tried = ground[[ground[:, 2].argmin(), ground[:, 2].argmax(), *range(40)]]
    assert (winding(tried, places, triangles) == shapely.contains_xy(footprint, tried[:, :2])).all()
    assert np.ptp(places[:, 2]) < np.ptp(ground[:, 2]) + 5500 * min(1, footprint.area) + 1000


@pytest.mark.parametrize("template", TEMPLATES)
def test_the_templates_of_ellipses_are_closed(template):
    assert_closed(template.indices().reshape(-1, 3))
