"""How to read the map: the legend, the scale bar, the north arrow, and the ground under the cursor."""

import math

import numpy as np

from monitor.language import _
from monitor.scene.symbols import diameter_px
from monitor.ui import theme, words
from monitor.ui.desk import Desk
from monitor.ui.widgets import Box, chip, disc, fill, fitted, line, triangle, width_of, write

_WIDTH, _ROW = 262, 20


def _boxes(desk: Desk) -> tuple[Box, Box]:
    """Of the legend, and of the scale bar."""
    area, height = desk.map_box, 10 + _ROW * (2 + len(desk.map.scene.scales) * 1.8 + len(_areas(desk)))
    return Box(area.x + 8, area.bottom - 8 - height, _WIDTH, height), Box(area.right - 220, area.bottom - 56, 212, 48)


def _areas(desk: Desk) -> list[tuple[str, tuple[float, float, float]]]:
    """The first few layers in sight that have a colour of their own."""
    layers = desk.map.scene.layers
    shown = [
        layer for layer in layers.layers if layer.number not in layers.cache.hidden_layers and layer.content.shapes
    ]
    return [(_(layer.name), next(iter(layer.content.shapes.values())).style.colour[:3]) for layer in shown][-6:]


def draw(desk: Desk) -> list[Box]:
    """Gives the room that it took."""
    legend, corner = _boxes(desk)
    _legend(desk, legend)
    fill(corner, theme.GLASS)
    _north(desk, (corner.right - 22, corner.y + 24))
    _scale_bar(desk, Box(corner.x + 8, corner.y + 6, corner.width - 56, 16))
    if desk.pointer and desk.map_box.holds(desk.pointer):
        x, y = np.clip(desk.to_pixel(desk.pointer), 0, np.array(desk.map.view.size) - 1).astype(int).tolist()
        longitude, latitude, height_m = desk.map.positions((x, y))[0, 0]
    else:
        camera = desk.map.view.camera
        longitude, latitude, height_m = camera.longitude, camera.latitude, math.nan
    if not math.isnan(longitude):
        height = "" if math.isnan(height_m) else f"  {round(height_m):,} m"
        write((corner.x + 8, corner.y + 29), words.position(longitude, latitude, 3) + height, theme.DIM, 12)
    return [legend, corner]


def _legend(desk: Desk, box: Box) -> None:
    fill(box, theme.GLASS)
    x, y = box.x + 8, box.y + 6
    for scale, model in desk.map.scene.scales.items():
        title = f"{_(scale.name)}, " + (_("estimated by {}").format(model) if model else _("supplied"))
        write((x, y), fitted(title, box.width - 16, 12), theme.DIM, 12)
        steps = scale.classes[scale.classes.index(scale.felt) :]
        width = (box.width - 14) / len(steps)
        for place, step in enumerate(steps):
            chip(Box(x + place * width, y + 15, width - 2, 16), step.label, desk.palette.intensity(scale, step), 12)
        y += 1.8 * _ROW
    at = x
    for magnitude in range(3, 8):
        radius = float(diameter_px(magnitude)) / 2
        disc((at + radius, y + 9), radius, theme.DIM)
        at += 2 * radius + 3 + write((at + 2 * radius + 3, y + 3), f"M{magnitude}", size=12) + 7
    at = x
    for colour, age in zip(desk.palette.ages, (_("hour"), _("day"), _("week"), _("older")), strict=True):
        disc((at + 4, y + _ROW + 9), 4, colour)
        at += 12 + write((at + 12, y + _ROW + 3), age, size=12) + 14
    for place, (name, colour) in enumerate(_areas(desk)):
        top = y + (2 + place) * _ROW
        fill(Box(x, top + 6, 16, 5), colour, 1)
        write((x + 22, top + 3), fitted(name, box.width - 38, 12), size=12)


def _north(desk: Desk, centre: tuple[float, float]) -> None:
    heading = math.radians(desk.map.view.camera.heading_deg)
    along, across = (
        np.array([-math.sin(heading), -math.cos(heading)]),
        np.array([math.cos(heading), -math.sin(heading)]),
    )
    triangle(centre + 7 * along, centre - 13 * along + 6 * across, centre - 13 * along - 6 * across, theme.TEXT)
    x, y = centre + 14 * along
    write((x, y - 6), "N", size=theme.SMALL, bold=True, align=0.5)


def _scale_bar(desk: Desk, box: Box) -> None:
    """True across the middle of the picture."""
    view = desk.map.view
    metres_per_point = view.camera.range_m / view.focal_px * desk.scale
    most_m = (box.width - width_of("2,000 km", 12) - 6) * metres_per_point
    power = 10 ** math.floor(math.log10(most_m))
    length_m = max(step * power for step in (1, 2, 5) if step * power <= most_m)
    right = box.x + length_m / metres_per_point
    line((box.x, box.y + 11), (right, box.y + 11), theme.TEXT, 2)
    for x in (box.x, right):
        line((x, box.y + 5), (x, box.y + 12), theme.TEXT, 1.5)
    write((right + 6, box.y + 2), f"{length_m / 1000:,g} km" if length_m >= 1000 else f"{length_m:g} m", size=12)
