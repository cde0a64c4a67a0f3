"""What `quakeshade bench` measures: the window's own map, drawn and copied to a screen until GL has finished."""

import contextlib
import dataclasses
import statistics
import time
from collections.abc import Callable, Hashable
from pathlib import Path

import numpy as np
import shapely

from feeds.errors import QuakeshadeError
from monitor.render.screen import Screen
from monitor.seismology.geodesy import Ellipse
from monitor.terrain.camera import Camera
from monitor.terrain.ellipsoid import METRES_PER_DEGREE
from monitor.ui.actions.exports import save_picture
from monitor.ui.display import Display
from monitor.volumes.shapes import Shape
from monitor.volumes.visibility import Region

_TURN_DEG, _SHIFT_PX = 0.1, 3


def _shifted(shape: Shape, east_deg: float) -> Shape:
    ground = shape.footprint
    if isinstance(ground, Ellipse):
        return Shape(dataclasses.replace(ground, longitude=ground.longitude + east_deg), shape.style)
    return Shape(shapely.transform(ground, lambda points: points + np.array([east_deg, 0])), shape.style)


def _timed(work: Callable[..., None], *arguments: object) -> tuple[float, float]:
    """Return the milliseconds on the clock, and those of all the process's threads, a software driver's among them."""
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    work(*arguments)
    return 1000 * (time.perf_counter() - wall_s), 1000 * (time.process_time() - cpu_s)


def _medians(name: str, times: list[tuple[float, float]]) -> dict[str, float]:
    wall_ms, cpu_ms = (round(statistics.median(column), 2) for column in zip(*times, strict=True))
    return {f"{name}_ms": wall_ms, f"{name}_cpu_ms": cpu_ms}


class _Bench:
    def __init__(self, display: Display, size: tuple[int, int]) -> None:
        self._map, self._situation, self._size = display.map, display.console.situation, size
        self._map.scale = 1.0
        self.context = display.map.renderer.programs.context
        self.screen = Screen(self.context, in_window=False)

    def close(self) -> None:
        self.screen.release()

    def frame(self, camera: Camera | None = None, wait: bool = False) -> None:
        if camera:
            self._map.navigation.jump(camera)
        self._map.draw(self._situation, self._size, frozenset(), wait)
        self.screen.place(self._map.renderer.canvas.frame, self._size, Region(0, 0, *self._size))
        self.context.finish()

    def moving(self, count: int) -> list[tuple[float, float]]:
        """Time a turn of the camera that ends where it began. A first turn builds the tiles and the shaders."""
        home = self._map.navigation.camera
        turns = _TURN_DEG * np.arange(count)[::-1]
        cameras = [dataclasses.replace(home, heading_deg=home.heading_deg + float(turn)) for turn in turns]
        for camera in cameras:
            self.frame(camera, wait=True)
        return [_timed(self.frame, camera) for camera in cameras]

    def editing(self, shapes: list[tuple[Hashable, Shape]]) -> list[tuple[float, float]]:
        """Time moving each shape a few pixels east, and then back."""
        view, times = self._map.view, []
        for key, shape in shapes:
            for edited in _shifted(shape, _SHIFT_PX * view.camera.range_m / view.focal_px / METRES_PER_DEGREE), shape:
                times.append(_timed(self._edit, key, edited))
        return times

    def _edit(self, key: Hashable, shape: Shape) -> None:
        self._map.scene.layers.revise(key, shape)
        self.frame()


def measure(display: Display, size: tuple[int, int], count: int, picture: Path) -> dict[str, object]:
    """Time `count` frames and as many edits. The picture is of the last frame timed with the camera moving."""
    layers, renderer = display.map.scene.layers, display.map.renderer
    cache = layers.cache
    with contextlib.closing(_Bench(display, size)) as bench:
        frames = bench.moving(count)
        save_picture(bench.screen.read(), picture)
        shapes = layers.shapes()
        if not (drawn := renderer.shapes_drawn(cache)):
            raise QuakeshadeError("no shape is in view, so there is nothing to time; give --layer, or move --camera")
        uploaded = cache.counters.mesh_bytes + cache.counters.parameter_bytes
        chosen = np.linspace(0, len(drawn) - 1, -(-count // 2)).astype(int)
        edits = bench.editing([(drawn[index], shapes[drawn[index]]) for index in chosen])
        tiles = display.map.terrain.select(display.map.view).tiles
        return {
            **_medians("frame", frames),
            **_medians("update", edits),
            "update_bytes": (cache.counters.mesh_bytes + cache.counters.parameter_bytes - uploaded) // len(edits),
            "shapes": len(cache),
            "shapes_in_view": len(drawn),
            "terrain_tiles": len(tiles),
            "terrain_error_px": round(max(tile.error_px for tile in tiles), 2),
            "size": "{}x{}".format(*size),
            "renderer": bench.context.info["GL_RENDERER"],
            "picture": str(picture),
        }
