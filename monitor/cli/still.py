"""One finished picture, and the ground under each of its pixels."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from feeds.errors import QuakeshadeError
from monitor.terrain.camera import View
from monitor.ui.display import Display
from monitor.ui.map_view import MapView
from monitor.ui.pictures import save_picture

_CLOSE_ENOUGH = 1e-4
"""Of the range: a tenth of a pixel at the usual size."""


def settle_camera(map_view: MapView) -> None:
    """Aims at the ground as it is drawn. Its height there is known only once its tiles have been built."""
    navigation, terrain = map_view.navigation, map_view.terrain
    for _ in range(4):
        camera = navigation.camera
        terrain.settle(View(camera, map_view.view.size))
        height_m = terrain.drawn_height_m(camera.longitude, camera.latitude)
        if abs(height_m - camera.height_m) < _CLOSE_ENOUGH * camera.range_m:
            return
        navigation.camera = replace(camera, height_m=height_m)


def write_still(
    display: Display, at: float | None, bare: bool, size: tuple[int, int], path: Path, positions: Path | None
) -> None:
    desk = display.desk
    if len(times := desk.console.story.history["time"]) and not bare:
        moment = times[-1] if at is None else at
        desk.console.begin_replay(1, moment, moment)
    pixels = display.draw_bare(size) if bare else display.still(size)
    for layer in desk.map.scene.layers.layers:
        if layer.fault:
            raise QuakeshadeError(layer.fault)
    save_picture(pixels, path)
    if positions:
        with positions.open("wb") as file:
            np.save(file, desk.map.positions())
