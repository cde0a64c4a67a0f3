"""Drapes a cache's shapes over whatever ground is in the depth buffer (Schneider and Klein, J. WSCG 15, 2007).

Each style is marked, then painted once. A fill is marked in the stencil, by counting the faces of its prisms
that lie behind the ground. A stroke is marked in alpha, which can hold the part of a pixel that it covers.
"""

import moderngl

from monitor.render import raw
from monitor.render.canvas import Sheet
from monitor.render.programs import Programs
from monitor.render.volumes import VolumeBuffer
from monitor.terrain.bounds import Depth
from monitor.terrain.camera import View
from monitor.volumes.cache import VolumeCache
from monitor.volumes.masks import Mask, Plan, plan_masks
from monitor.volumes.shapes import Colour, Fill, Stroke

_PICTURE_UNIT = 1


class Draper:
    def __init__(self, programs: Programs, cache: VolumeCache) -> None:
        self.cache, self.volumes = cache, VolumeBuffer(programs, cache)
        self._plain, self._replacing = (
            programs.context.vertex_array(programs.get("screen", fragment), []) for fragment in ("plain", "replace")
        )
        self._replacing.program["underlay"].value = _PICTURE_UNIT
        self._planned: tuple[object, Plan] | None = None

    def plan(self, view: View, depth: Depth) -> Plan:
        """The same object for as long as the masks would be the same."""
        state = view, depth, self.cache.edition, self.cache.hidden_layers
        if self._planned is None or self._planned[0] != state:
            self._planned = state, plan_masks(self.cache, view, depth)
        return self._planned[1]

    def drape(self, plan: Plan, underlay: Sheet, sheet: Sheet, scale: float = 1.0) -> None:
        """Makes `sheet` the underlay with the masks on it. `scale` multiplies widths in pixels."""
        self.volumes.upload()
        underlay.whole.copy_colour(sheet.whole)
        for mask in plan.masks:
            raw.scissor(mask.rectangle)
            if isinstance(mask.style, Fill):
                self._fill(plan, mask, mask.style, underlay, sheet)
            else:
                self._stroke(plan, mask, mask.style, sheet, scale)
        raw.scissor(None)

    def _fill(self, plan: Plan, mask: Mask, style: Fill, underlay: Sheet, sheet: Sheet) -> None:
        sheet.whole.use()
        for number, members in enumerate(mask.rounds):
            if number:
                raw.for_folding()
                self._cover(self._plain, style.colour)
            raw.for_marking(beside_flag=len(mask.rounds) > 1)
            self.volumes.draw(plan.rows[members], plan.pixel_m[members], False, "plain")
        raw.for_painting()
        underlay.colour.use(_PICTURE_UNIT)
        self._cover(self._replacing if style.replaces else self._plain, style.colour)

    def _stroke(self, plan: Plan, mask: Mask, style: Stroke, sheet: Sheet, scale: float) -> None:
        sheet.colour_only.use()
        sheet.depth_stencil.use(_PICTURE_UNIT)
        raw.for_stroke_marking()
        [members] = mask.rounds
        self.volumes.draw(
            plan.rows[members],
            plan.pixel_m[members],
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
