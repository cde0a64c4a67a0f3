"""Drapes a cache's shapes over whatever ground is in the depth buffer (Schneider and Klein, J. WSCG 15, 2007).

Each style is marked, then painted once. A fill is marked in the stencil, by counting the faces of its prisms
that lie behind the ground. A stroke is marked in alpha, which can hold the part of a pixel that it covers.
"""

import moderngl

from monitor.render import raw
from monitor.render.canvas import Sheet
from monitor.render.programs import Programs
from monitor.render.volumes import VolumeBuffer
from monitor.volumes.cache import VolumeCache
from monitor.volumes.masks import Mask, plan_masks
from monitor.volumes.shapes import Colour, Fill, Stroke
from monitor.volumes.sight import Region, Sight

_PICTURE_UNIT = 1
_WORTH_A_FLUSH = 500
"""Pieces. With fewer, a software driver loses more by revisiting the picture than it gains by starting early."""


class Draper:
    def __init__(self, programs: Programs, cache: VolumeCache) -> None:
        self.cache, self.sight = cache, Sight(cache)
        self.volumes = VolumeBuffer(programs, self.sight)
        self._plain, self._replacing = (
            programs.context.vertex_array(programs.get("screen", fragment), []) for fragment in ("plain", "replace")
        )
        self._replacing.program["underlay"].value = _PICTURE_UNIT

    def drape(self, region: Region, underlay: Sheet, sheet: Sheet, scale: float = 1.0) -> None:
        """Makes that region of `sheet` the underlay with the masks in sight on it. `scale` multiplies pixel widths."""
        masks = plan_masks(self.sight, region)
        self.volumes.upload()
        underlay.whole.copy_colour(sheet.whole, region=region)
        for mask in masks:
            raw.scissor(mask.region)
            if isinstance(mask.style, Fill):
                self._fill(mask, mask.style, underlay, sheet)
            else:
                self._stroke(mask, mask.style, sheet, scale)
            if len(mask.rounds[0]) > _WORTH_A_FLUSH:
                raw.flush()
        raw.scissor(None)

    def _fill(self, mask: Mask, style: Fill, underlay: Sheet, sheet: Sheet) -> None:
        sheet.whole.use()
        for number, rows in enumerate(mask.rounds):
            if number:
                raw.for_folding()
                self._cover(self._plain, style.colour)
            raw.for_marking(beside_flag=len(mask.rounds) > 1)
            self.volumes.draw(rows, False, "plain")
        raw.for_painting()
        underlay.colour.use(_PICTURE_UNIT)
        self._cover(self._replacing if style.replaces else self._plain, style.colour)

    def _stroke(self, mask: Mask, style: Stroke, sheet: Sheet, scale: float) -> None:
        sheet.colour_only.use()
        sheet.depth_stencil.use(_PICTURE_UNIT)
        raw.for_stroke_marking()
        [rows] = mask.rounds
        self.volumes.draw(
            rows,
            True,
            "stroke",
            width_px=scale * style.width_px,
            dash_px=tuple(scale * length for length in style.dash_px),
            colour=style.colour,
            depth=_PICTURE_UNIT,
        )
        raw.for_stroke_painting()
        self._cover(self._plain, (*style.colour[:3], 1.0))

    @staticmethod
    def _cover(array: moderngl.VertexArray, colour: Colour) -> None:
        array.program["colour"].value = colour
        array.render(moderngl.TRIANGLES, 3)

    def release(self) -> None:
        for resource in (self.volumes, self._plain, self._replacing):
            resource.release()
