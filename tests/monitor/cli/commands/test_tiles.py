import numpy as np
import pytest

from monitor.cli import main
from monitor.config.terrain import TerrainSection
from monitor.terrain.camera import Camera
from monitor.terrain.sources import open_terrain
from tests.support.tiles import error_m, hills_m, png, terrarium


def tiles(*arguments):
    return main(["tiles", *map(str, arguments)])


def test_a_filled_cache_draws_its_region_with_the_server_gone(tile_server, new_stage, capsys):
    server = tile_server()
    assert tiles("--tiles", server.url, "--region", "22.5,1,25", "--max-zoom", 8) == 0
    assert f"the region's {len(server.asked)} tiles ({len(server.asked)} fetched now" in capsys.readouterr().err
    server.fault = lambda *_: (503, b"")
    assert tiles("--tiles", server.url, "--region", "22.5,1,25", "--max-zoom", 8) == 0
    assert "(0 fetched now" in capsys.readouterr().err
    stage = new_stage(terrain=open_terrain(TerrainSection(tiles=server.url)))
    assert error_m(stage.shoot(Camera(22.5, 1, 20e3, height_m=1500), (160, 90)), hills_m) < 2 * 20e3 / 138


@pytest.mark.parametrize(
    ("region", "finest"),
    [
        ("170,-20,-170,-10", {(7, 4), (0, 4)}),
        ("170,-20,190,-10", {(7, 4), (0, 4)}),
        ("-180,84,180,90", {(x, 0) for x in range(8)}),
        ("10,10,50,20", {(4, 3), (5, 3)}),
    ],
)
def test_it_fetches_each_tile_of_the_region_once_from_both_servers(tile_server, region, finest):
    heights, imagery = tile_server(), tile_server(lambda x, y: np.zeros((256, 256, 3)), png)
    assert tiles("--tiles", heights.url, "--imagery", imagery.url, "--region", region, "--max-zoom", 3) == 0
    assert sorted(heights.asked) == sorted(imagery.asked) == sorted(set(heights.asked))
    assert {(x, y) for zoom, x, y in heights.asked if zoom == 3} == finest


def test_a_failure_stops_it_and_a_second_run_goes_on(tile_server, capsys):
    server = tile_server(fault=lambda zoom, x, y: {2: (404, b""), 3: (200, b"nonsense")}.get(zoom))
    arguments = "--tiles", server.url, "--region", "10,10,20,20", "--max-zoom", 3
    assert tiles(*arguments) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert "tile 3/4/3: not a readable picture" in line
    server.fault = lambda zoom, x, y: zoom == 2 and (404, b"")
    assert tiles(*arguments) == 0
    assert "3 tiles (1 fetched now, 1 more not on the server)" in capsys.readouterr().err


def test_a_region_that_does_not_fit_is_refused(tile_server, tmp_path, capsys):
    noise = terrarium(np.random.default_rng(0).uniform(0, 5000, (256, 256)))
    server, config = tile_server(fault=lambda *_: (200, noise)), tmp_path / "small.toml"
    config.write_text(f"[terrain]\ncache_mb = 1\ntiles = '{server.url}'")
    assert tiles("--config", config, "--region", "-180,-90,180,90", "--max-zoom", 15) == 1
    assert not server.asked
    assert tiles("--config", config, "--region", "-180,-90,180,90", "--max-zoom", 2) == 1
    assert capsys.readouterr().err.count("do not fit a cache of 1 MB; lower --max-zoom") == 2


def test_no_server_or_one_with_no_tiles_is_an_error(tile_server, capsys):
    assert tiles("--region", "10,10,20,20") == 2
    assert (
        tiles("--region", "10,10,20,20", "--max-zoom", 1, "--tiles", tile_server(fault=lambda *_: (404, b"")).url) == 1
    )
    assert "has none of these 2 tiles" in capsys.readouterr().err
