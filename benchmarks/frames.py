"""The dearest frames of the whole display, each beside a frame of the 1,000 shapes that are compared with CesiumJS.

    python -m benchmarks.frames [moving] [wall] [4k]

The last is for a GPU, and runs only when it is named. Pictures are left in build/bench.
"""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import drawing
from benchmarks.display import CAMERA, PICTURES, Screen, run_measures, saved, screen_of, warned
from benchmarks.drawing_scene import write_dem, write_shapes
from monitor.config import Config
from monitor.ingest.messages import Replay
from monitor.stations.summary import Motion, Summary
from monitor.terrain.camera import Camera
from monitor.ui.actions.exports import save_picture

_ROUNDS, _STATIONS = 3, 1000


def _beside_shapes(name: str, folder: Path, frames: Callable[[], list[float]]) -> None:
    """The two are timed in turn, since the machine's speed drifts."""
    write_dem(folder / "dem.tif")
    rounds = [(np.median(frames()), drawing.quakeshade(folder, 1000)["frame_ms"]) for _ in range(_ROUNDS)]
    frame_ms, shapes_ms = np.median(rounds, axis=0)
    print(f"{name}: {frame_ms:.1f} ms a frame; 1,000 shapes take {shapes_ms:.1f} ms; {frame_ms / shapes_ms:.2f} times")


def _turning(screen: Screen, camera: Camera, count: int) -> list[float]:
    jump = screen.display.map.navigation.jump
    return [jump(replace(camera, heading_deg=0.1 * step)) or screen.frame() for step in range(1, count + 1)]


def moving(folder: Path) -> None:
    with warned(folder, 10_000, "moving") as (screen, _sender):
        _beside_shapes("camera moving", folder, lambda: _turning(screen, CAMERA, 40))
        assert not screen.display.map.hidden and not screen.display.failures
        save_picture(screen.display.screen.read(), PICTURES / "display-in-motion.png")


def _stations(now: float, since_s: float) -> Summary:
    """Stations over 600 km, which shake once S has passed them."""
    east, north = np.random.default_rng(5).uniform(-3, 3, (2, _STATIONS))
    away_km = 100 * np.hypot(east, north)
    mmi = np.where(away_km < 3.5 * since_s, 12 - 1.5 * np.log(away_km + 10), 1) + np.sin(now + away_km) / 4
    motion = Motion(10 ** (mmi / 3), 10 ** (mmi / 3 - 1), mmi, mmi - 2, mmi)
    return Summary(
        time=now,
        names=tuple(f"XX.S{number}" for number in range(_STATIONS)),
        longitudes=103.4 + east,
        latitudes=31 + north,
        now=motion,
        peak=motion,
        latency_s=np.ones(_STATIONS),
        trouble=np.zeros(_STATIONS, np.uint16),
        covering=np.ones(_STATIONS, bool),
    )


def wall(folder: Path) -> None:
    """The stations' summaries are handed to the console once a second, as the ingest process hands them."""
    with warned(folder, 10_000, "wall", display={"wall": True}) as (screen, sender):
        screen.size, began = (1920, 1080), sender.warning.origin_time
        for name, longitude, latitude in ("north", 105.0, 32.4), ("south", 102.4, 29.7):
            sender.send(replace(sender.warning, event_id=name, longitude=longitude, latitude=latitude, magnitude=6.5))
        screen.frames(lambda: len(screen.console.situation.cards) == 3)

        def frames() -> list[float]:
            times = []
            for _ in range(4):
                screen.console.add_updates([_stations(time.time(), time.time() - began)])
                times += screen.frames_for(1)
            scene = screen.display.map.scene
            assert len(scene.fronts) >= 3 and scene.stations.badges and not screen.display.map.blurred
            return times

        screen.settle()
        frames()
        _beside_shapes("wall with three warnings and 1,000 stations", folder, frames)


def large(folder: Path) -> None:
    """10,000 shapes and 100,000 events at 3840x2160, with the panels on and a month's replay running."""
    write_dem(dem := folder / "dem.tif")
    write_shapes(layer := folder / "shapes.geojson", 10_000)
    config = Config(terrain={"dem": [dem]}, layer=[{"file": layer}])
    with screen_of(Replay(config, (saved(folder, 100_000, 30 * 86_400),)), "4k") as screen:
        playback = screen.console.begin_replay(1)
        playback.seek(playback.end - 600)
        screen.size = 3840, 2160
        screen.settle()
        view = screen.display.map
        assert len(view.renderer.shapes_drawn(view.scene.layers.cache)) >= 10_000
        _turning(screen, CAMERA, 200)
        for name, times in ("moving", _turning(screen, CAMERA, 200)), ("still", screen.frames_for(5)):
            print(f"4K, camera {name}: {np.median(times):.1f} ms a frame, {1000 / np.median(times):.0f} a second")
        print(view.renderer.programs.context.info["GL_RENDERER"])


if __name__ == "__main__":
    run_measures({"moving": [(moving,)], "wall": [(wall,)], "4k": [(large,)]}, sys.argv[1:] or ["moving", "wall"])
