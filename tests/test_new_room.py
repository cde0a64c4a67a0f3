"""The README's three commands, with loopback servers in place of the public ones, and the watch that they lead to."""

import json
import re
import shlex
import subprocess
import time
from pathlib import Path

import numpy as np
from PIL import Image

from monitor.config import read_config
from tests.support.agencies import Quake
from tests.support.new_room import along_a_fault
from tests.support.tiles import hills_m

ROOT = Path(__file__).parents[1]


def test_three_commands_lead_from_a_clone_to_a_watch(cli, services, open_window, tmp_path, monkeypatch):
    first_block = re.search(r"```sh\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)[1]
    install, init, live = (shlex.split(line, comments=True) for line in first_block.splitlines())
    plan = subprocess.run(
        [*install, "--dry-run", "--always-make"], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert re.search(r"\.venv/bin/pip install .* --editable \.\n", plan.stdout)
    assert init[0] == live[0] == ".venv/bin/quakeshade"

    # The great earthquakes are as recent as any that init takes, and right under a stand-in site.
    monkeypatch.chdir(tmp_path)
    great = [Quake(f"great{hours}", round(time.time()) - hours * 3600, 24, 121.6, 7.8) for hours in (24.01, 25, 60)]
    services.past.quakes = along_a_fault((121.1, 22.7), (121.7, 24.2)) + great
    status, output, _ = cli(*init[1:], *services.options)
    assert status == 0 and shlex.split(output.splitlines()[-1])[1:] == live[1:]
    assert "153 earthquakes" in output and "drapes a test shape correctly" in output

    # With the tile server gone, the room still has its relief, and its belt is drawn on the fault.
    services.tiles.fault = lambda *_: (503, b"")

    def ground_under(camera):
        view = "--config", "room.toml", "--bare", "--camera", f"{camera},0,-90", "--size", "160x160"
        assert cli("render", *view, "-o", "map.png", "--positions", "ground.npy")[0] == 0
        return np.moveaxis(np.load("ground.npy"), -1, 0)

    longitude, latitude, height_m = ground_under("122,23,15")  # The shipped relief has the sea here.
    assert np.abs(height_m - hills_m(longitude, latitude)).mean() < 60
    longitude, latitude, _ = ground_under("121.4,23.45,150")
    assert read_config(Path("room.toml")).layer[0].kind == "belts"
    red, green, blue = np.moveaxis(np.asarray(Image.open("map.png").convert("RGB"), int), -1, 0)
    lilac, off_fault_deg = (red > green) & (blue > red + 20), np.abs(longitude - 121.1 - 0.4 * (latitude - 22.7))
    assert lilac.sum() > 100 and off_fault_deg[lilac].max() < 0.25

    # The watch is silent about the past, and sounds for a new earthquake between its stand-in sites.
    services.recent.quakes = [Quake("small", round(time.time()) - 600, 23, 121, 2.0)]
    operator = open_window(*live[1:], "--size", "640x400")
    operator.sees("LIVE", "Events so far: 1", "0 unacknowledged")
    operator.quit()
    assert json.loads(cli("alarms", "--config", "room.toml", "--format", "json")[1]) == []
    services.recent.quakes += [Quake("new", round(time.time()) - 30, 21.7, 122.4, 5.6)]
    open_window(*live[1:], "--size", "640x400").sees("LIVE", "Events so far: 2", "1 unacknowledged")
