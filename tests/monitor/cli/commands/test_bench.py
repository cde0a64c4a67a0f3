import json

import numpy as np
import pytest
import shapely
from PIL import Image

VIEW = "--camera", "35.15,37.8,100,0,-50", "--size", "160x90"


@pytest.fixture
def layer(tmp_path):
    """Two shapes in view, and one on the other side of the globe."""
    features = [
        {"type": "Feature", "properties": {"fill": "#ff0000", "stroke-width": 0}, "geometry": ground.__geo_interface__}
        for ground in shapely.buffer(shapely.points([(35, 37.8), (35.3, 37.9), (-140, 0)]), 0.1)
    ]
    (path := tmp_path / "discs.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def test_it_times_the_given_scene_and_saves_the_picture_that_render_gives(gl, cli, layer, tmp_path):
    run = cli("bench", "--layer", layer, *VIEW, "--frames", 4, "--format", "json")
    figures = json.loads(run.stdout)
    assert (run.returncode, run.stderr) == (0, "")
    assert min(figures[name] for name in ("frame_ms", "update_ms", "update_bytes")) > 0
    assert (figures["shapes"], figures["shapes_in_view"]) == (3, 2)
    assert figures["terrain_error_px"] <= 2
    cli("render", "--bare", "--layer", layer, *VIEW, "-o", tmp_path / "still.png")
    timed, still = (np.asarray(Image.open(path), int) for path in (figures["picture"], tmp_path / "still.png"))
    assert (timed[..., 0] > 150).sum() > 500
    assert np.abs(timed - still).mean() < 1


def test_with_no_layer_it_times_the_built_in_ones_and_prints_a_table(gl, cli, tmp_path):
    run = cli("bench", *VIEW, "--frames", 2, "-o", tmp_path / "timed.png")
    assert "Frame, camera moving (ms)" in run.stdout
    assert Image.open(tmp_path / "timed.png").size == (160, 90)


def test_a_view_of_no_shape_is_an_error(gl, cli, layer):
    run = cli("bench", "--layer", layer, "--camera", "90,0,100", "--size", "64x64", "--frames", 2)
    assert (run.returncode, run.stdout) == (1, "")
    assert "no shape is in view" in run.stderr
