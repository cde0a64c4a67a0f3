"""Paints shaded fills as one surface: pure colours with the hillshade through them.

Each fill writes only its number, over those before it. One pass then colours every pixel by the number that is left,
and draws an edge wherever the number changes. So fills never blend with each other, and only edges that show are drawn.
"""

import math
from collections.abc import Sequence

import moderngl
import numpy as np

from monitor.render import raw
from monitor.render.canvas import Canvas, Picture
from monitor.render.programs import Programs
from monitor.volumes.shapes import Colour, Edge, Fill
from monitor.volumes.visibility import Region

_MOST_FILLS = 255
_INK_PX, _LINING_PX = 3, 4
_FIRST_UNIT = 1


def reach_px(scale: float) -> int:
    """Return how far from a pixel the surface looks, and so how far round a change it must be painted again."""
    return math.ceil(_INK_PX * scale)


def _numbers(fills: Sequence[Fill]) -> list[int]:
    """Number sorted fills from one. Those that differ only in their edges share a number, so no edge parts them."""
    known: dict[object, int] = {}
    return [known.setdefault((fill.order, fill.colour), len(known) + 1) for fill in fills]


def numbered(fills: Sequence[Fill]) -> list[Colour]:
    """Return what each of a surface's fills writes into the canvas's `numbers`."""
    pairs = zip(_numbers(fills), fills, strict=True)
    return [(number / _MOST_FILLS, fill.edge / Edge.DASHED, 0.0, 1.0) for number, fill in pairs]


class BandPainter:
    """A BandPainter turns the numbers of shaded fills into their colours."""

    def __init__(self, programs: Programs) -> None:
        self._array = programs.context.vertex_array(programs.get("bands", "bands"), [])
        self._colours = programs.context.texture((_MOST_FILLS + 1, 1), 4)

    def paint(
        self, fills: Sequence[Fill], region: Region, canvas: Canvas, underlay: Picture, picture: Picture, scale: float
    ) -> None:
        colours = np.zeros((_MOST_FILLS + 1, 4), np.uint8)
        colours[_numbers(fills)] = np.rint(255 * np.array([fill.colour for fill in fills]))
        self._colours.write(colours)
        textures = {
            "numbers": canvas.numbers.colour,
            "colours": self._colours,
            "ground": canvas.ground.colour,
            "terrain": canvas.terrain.colour,
            "underlay": underlay.colour,
        }
        program = self._array.program
        for unit, (name, texture) in enumerate(textures.items(), _FIRST_UNIT):
            texture.use(unit)
            program[name].value = unit
        program["water_tone"].value = canvas.tones.water
        program["edge_ink_lining_px"].value = (
            max(1, round(0.7 * scale)),
            reach_px(scale),
            max(3, round(_LINING_PX * scale)),
        )
        program["picture_px"].value = canvas.size
        picture.colour_only.use()
        raw.scissor(region)
        raw.for_compositing()
        self._array.render(moderngl.TRIANGLES, 3)
        raw.flush()

    def release(self) -> None:
        self._array.release()
        self._colours.release()
