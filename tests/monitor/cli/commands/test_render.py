from types import SimpleNamespace

import imageio_ffmpeg
import numpy as np
import pytest
import shapely
from PIL import Image

from monitor.terrain.camera import Camera
from monitor.volumes.shapes import Fill
from tests.support import oracle
from tests.support.command import quakeshade
from tests.support.gl import TAURUS, notched, write_dem
from tests.support.layers import feature, geojson, gis_file
from tests.support.stores import quake, receive, saved
from tests.support.tiles import hills_m


@pytest.fixture
def render(gl, cli, tmp_path):
    """Runs the command, and gives the picture and the positions. The shipped layers are off: they are slow to load."""
    (config := tmp_path / "plain.toml").write_text("map.built_in = []\nshaking.estimates = false")

    def run(*arguments, size="320x180"):
        files = "-o", tmp_path / "out.png", "--positions", tmp_path / "out.npy"
        done = cli("render", *files, "--size", size, "--config", config, *arguments)
        assert (done.returncode, done.stdout) == (0, ""), done.stderr
        with Image.open(tmp_path / "out.png") as picture:
            return SimpleNamespace(picture=np.asarray(picture), positions=np.load(tmp_path / "out.npy"))

    return run


def assert_seen_from(shot, camera):
    """Each position lies on the ray through the centre of its pixel."""
    shot.camera, ground = camera, np.isfinite(shot.positions[..., 0])
    pixels, _ = oracle.project(shot, oracle.ecef(shot.positions[ground]))
    assert np.abs(pixels - np.argwhere(ground)[:, ::-1]).max() < 0.1


def test_bare_layers_on_real_mountains_match_the_oracle(render, tmp_path):
    belt, block = notched(*TAURUS, 0.25), shapely.box(35.2, 37.6, 35.6, 37.9)
    first = geojson(tmp_path / "a.geojson", feature(belt, fill="#f00", fill_opacity=0.5, stroke_width=0))
    second = gis_file(tmp_path / "b.gpkg", [block], {"kind": ["block"]}, "EPSG:32636")
    settings = 'file = "b.gpkg"\nstroke-width = 0\nby = "kind"\nstyles.block = { fill = "blue", fill-opacity = 0.25 }'
    (config := second.with_name("room.toml")).write_text(f"[[layer]]\n{settings}")
    view = "--bare", "--camera", "35.15,37.8,70,40,-14"
    shot = render(*view, "--layer", first, "--config", config, size="321x181")
    assert (shot.picture.shape, shot.positions.shape, shot.positions.dtype) == ((181, 321, 3), (181, 321, 3), "float64")
    assert np.isnan(shot.positions[0]).all()
    assert np.isfinite(shot.positions[-1]).all()
    assert shot.positions[90, 160, :2] == pytest.approx(TAURUS, abs=2e-3)
    assert np.nanmax(shot.positions[..., 2]) > 3000
    shot.bare, shot.camera = render(*view, size="321x181").picture, view
    assert oracle.assert_fills(shot, (block, Fill((), (0, 0, 1, 0.25))), (belt, Fill((), (1, 0, 0, 0.5)))) > 3000


def test_the_camera_is_as_stated_and_positions_have_true_heights(render, tmp_path):
    dem = write_dem(tmp_path / "plateau.tif", lambda x, y: 2000, -71, -32, 0.005, (200, 200))
    shot = render("--bare", "--dem", dem, "--exaggeration", 3, "--camera", "-70.5,-32.5,5,300,-55")
    assert shot.positions[..., 2] == pytest.approx(2000, abs=0.1)
    shot.positions[..., 2] *= 3
    assert_seen_from(shot, Camera(-70.5, -32.5, 5000, 300, -55, 6000))


def test_bare_pictures_and_positions_have_true_heights_unless_a_factor_is_set(cli, render, tmp_path):
    view = "--camera", "103.4,31.1,500,0,-50"
    true = render("--bare", "--exaggeration", 1, *view)
    np.testing.assert_array_equal(render(*view).positions, true.positions)
    files = "-o", tmp_path / "bare.png", "--config", tmp_path / "plain.toml"
    assert cli("render", *files, "--size", "320x180", "--bare", *view).returncode == 0
    with Image.open(tmp_path / "bare.png") as bare:
        assert (np.asarray(bare) == true.picture).all()


def test_the_camera_waits_for_streamed_ground_that_is_lower_than_the_shipped(render, tile_server):
    shot = render("--bare", "--tiles", tile_server().url, "--camera", "88,33,20,0,-60", size="161x91")
    assert shot.positions[45, 80] == pytest.approx((88, 33, hills_m(88, 33)), rel=0.03)
    assert_seen_from(shot, Camera(88, 33, 20e3, 0, -60, shot.positions[45, 80, 2]))


def test_with_no_camera_the_layers_are_framed_even_across_the_antimeridian(render, tmp_path):
    layer = geojson(tmp_path / "a.geojson", feature(shapely.box(178, -19, 182, -17), fill="f0f", fill_opacity=1))
    painted = (render("--bare", "--layer", layer).picture == (255, 0, 255)).all(axis=-1)
    assert 0.15 < painted.mean() == painted[1:-1, 1:-1].sum() / painted.size


def test_with_nothing_else_to_frame_an_elevation_file_is(render, tmp_path):
    dem = write_dem(tmp_path / "plateau.tif", lambda x, y: 7000, 10, 50, 0.005, (40, 60))
    assert 0.1 < (render("--bare", "--dem", dem, size="96x64").positions[..., 2] > 6900).mean() < 0.9


def test_a_picture_shows_what_was_known_at_its_moment_from_a_file_or_the_store(render, tmp_path, log, store_path):
    first, second = quake("net:a", magnitude=5.5), quake("net:b", 7200, 150, magnitude=5.5)
    receive(log, first, at=first.origin_time)
    receive(log, second, at=second.origin_time)
    both, camera = saved(tmp_path / "both.jsonl", first, second), ("--camera", "100,30.7,600")
    between = "--at", "2023-11-15T07:00+08:00"
    early, last = render(both, *camera, *between, size="640x480"), render(both, *camera, size="640x480")
    assert (early.picture == render("--store", store_path, *camera, *between, size="640x480").picture).all()

    def marked(shot, report):
        """A new event's disc is white, and an older one's is grey."""
        away = np.hypot(*(shot.positions[..., :2] - (report.longitude, report.latitude)).T).T
        return shot.picture.reshape(-1, 3)[away.argmin()].min() > 220

    assert [marked(shot, report) for shot in (early, last) for report in (first, second)] == [True, False, False, True]


def test_a_picture_of_a_fresh_mainshock_is_centred_on_it_and_a_later_one_on_all_events(render, tmp_path):
    main, after = quake("net:a", magnitude=7), quake("net:b", 7200, 150, magnitude=5)
    both, alone = saved(tmp_path / "both.jsonl", main, after), saved(tmp_path / "alone.jsonl", main)
    for shot in render(both, "--at", "2023-11-14T22:14"), render(alone):
        assert shot.positions[90, 160, :2] == pytest.approx((main.longitude, main.latitude), abs=0.03)
        assert np.ptp(shot.positions[90, :, 0]) == pytest.approx(8.23, rel=0.05)
    between = (main.longitude + after.longitude) / 2, (main.latitude + after.latitude) / 2
    assert render(both, "--at", "2023-11-14T23:00").positions[90, 160, :2] == pytest.approx(between, abs=0.03)


def test_a_wall_picture_has_the_band_and_a_walls_configuration_still_gives_the_map_alone(gl, cli, tmp_path):
    catalog = saved(tmp_path / "a.jsonl", quake("eew:a", magnitude=7, warning=True, serial=1))
    (config := tmp_path / "wall.toml").write_text("map.built_in = []\ndisplay.wall = true")

    def has_band(*flags):
        done = cli("render", catalog, "--config", config, "--size", "320x180", "-o", tmp_path / "a.png", *flags)
        assert done.returncode == 0, done.stderr
        with Image.open(tmp_path / "a.png") as picture:
            return np.ptp(np.asarray(picture)[14:42, 1], axis=0).max() == 0

    assert has_band("--wall") and not has_band()
    assert cli("render", catalog, "--wall", "--bare", "-o", tmp_path / "a.png").returncode == 2


def test_a_moment_before_the_first_report_is_pointed_out(gl, cli, tmp_path):
    catalog = saved(tmp_path / "a.jsonl", quake("net:a"))
    done = cli("render", catalog, "--at", "2023-11-14T22:13+08:00", "--size", "64x64", "-o", tmp_path / "a.png")
    assert (done.returncode, "the first report is of 2023-11-14T22:13:20" in done.stderr) == (0, True)


def test_a_film_has_the_frames_of_its_span_and_speed_and_shows_progress(tmp_path):
    catalog, film = saved(tmp_path / "a.jsonl", quake("net:a", magnitude=6.5)), tmp_path / "-my film.MP4"
    span = "--start", "2023-11-14T22:13:15", "--end", "2023-11-14T22:13:35", "--speed", 100
    done = quakeshade("render", catalog, "-o", film, "--size", "321x181", *span)
    assert done.returncode == 0, done.stderr
    assert "100%" in done.stderr
    about, *frames = imageio_ffmpeg.read_frames(str(film))
    assert (about["size"], about["fps"], about["codec"], len(frames)) == ((320, 180), 25, "h264", 6)
    first, second, *_, last = (np.frombuffer(frame, np.uint8).astype(int) for frame in frames)
    assert np.abs(last - first).mean() > 5 * np.abs(second - first).mean()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("", 2, "--output"),
        ("-o a.jpg", 2, ".png or .mp4"),
        ("-o a.mp4 --bare", 2, "not a film"),
        ("-o a.png --speed 10", 2, "for a film"),
        ("-o a.mp4 --speed fast", 2, "between 0.1 and 100000"),
        ("-o a.png --size 1280", 2, "WxH"),
        ("-o a.png --camera 31,103,50", 2, "a longitude and then a latitude"),
        ("-o a.png --camera 103,31,50,0,45", 2, "pitch"),
        ("-o a.png --at noon", 2, "not a time"),
        ("-o none/a.png", 1, "no folder none"),
        ("-o a.png --positions none/a.npy", 1, "no folder none"),
        ("-o a.png --bare --layer none.shp", 1, "none.shp: no such file"),
        ("-o a.png --store none.sqlite", 1, "none.sqlite: no store"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(gl, cli, tmp_path, monkeypatch, arguments, status, cause):
    monkeypatch.chdir(tmp_path)
    code, output, errors = cli("render", *arguments.split())
    assert (code, output, errors.count("\n")) == (status, "", 1)
    assert cause in errors
    assert not list(tmp_path.iterdir())
