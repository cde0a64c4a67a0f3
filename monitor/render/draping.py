"""Drapes a cache's shapes over whatever ground is in the depth buffer (Schneider and Klein, J. WSCG 15, 2007).

Each style is marked, then painted once. A fill is marked in the stencil, by counting the faces of its prisms
that lie behind the ground. A stroke is marked in alpha, which can hold the part of a pixel that it covers.
A cache's shaded fills are painted together, by `bands.py`.
"""

import functools
from typing import cast

from monitor.render import bands, raw
from monitor.render.canvas import Canvas, Picture
from monitor.render.covers import CoverPainter
from monitor.render.programs import Programs
from monitor.render.volumes import VolumeBuffer
from monitor.volumes.cache import VolumeCache
from monitor.volumes.masks import Mask, plan_masks
from monitor.volumes.shapes import Fill, Stroke, Style
from monitor.volumes.visibility import Region, Visibility

_DEPTH_UNIT = 1
_PX_A_SEGMENT, _FEW_SEGMENTS = 500, 256
"""Painting a stroke through its own curtains costs about as much for each segment as covering this many pixels."""


def _is_shaded(style: Style) -> bool:
    return isinstance(style, Fill) and style.shaded


def _grown(region: Region, by_px: int, size: tuple[int, int]) -> Region:
    left, bottom, right, top = region
    return Region(left - by_px, bottom - by_px, right + by_px, top + by_px).within(Region(0, 0, *size))


class Draper:
    """A Draper paints the shapes of one cache on the ground."""

    def __init__(self, programs: Programs, cache: VolumeCache) -> None:
        self.cache, self.visibility = cache, Visibility(cache)
        self.volumes = VolumeBuffer(programs, self.visibility)
        self._covers = CoverPainter(programs)
        self._bands = bands.BandPainter(programs)

    @property
    def has_shaded(self) -> bool:
        return any(map(_is_shaded, self.cache.styles.values()))

    def drape(
        self,
        region: Region,
        canvas: Canvas,
        underlay: Picture,
        picture: Picture,
        scale: float = 1.0,
        blurred: bool = False,
    ) -> Region:
        """Redraw at least this region of `picture` as the underlay plus the visible masks, and return what was redrawn.

        `scale` multiplies pixel widths. The underlay may be the picture itself, unless there are shaded fills.
        The strokes of a `blurred` frame take a fraction of the time, and are not exact.
        """
        lowest = min((style.order for style in self.cache.styles.values() if _is_shaded(style)), default=())
        if lowest:
            region = _grown(region, bands.reach_px(scale), picture.whole.size)
        masks = plan_masks(self.visibility, region)
        self.volumes.upload()
        surface = [mask.region for mask in masks if _is_shaded(mask.style)]
        plain = [mask for mask in masks if not _is_shaded(mask.style)]
        under = sum(mask.style.order < lowest for mask in plain)
        if surface:
            fills = self._number(shaded := functools.reduce(Region.joined, surface), canvas, scale)
        if picture is not underlay:
            underlay.whole.copy_colour(picture.whole, region=region)
        for mask in plain[:under]:
            self._paint(mask, canvas, picture, scale, blurred)
        if surface:
            self._bands.paint(fills, shaded, canvas, underlay, picture, scale)
        for mask in plain[under:]:
            self._paint(mask, canvas, picture, scale, blurred)
        raw.scissor(None)
        return region

    def _paint(self, mask: Mask, canvas: Canvas, picture: Picture, scale: float, blurred: bool) -> None:
        if isinstance(style := mask.style, Stroke):
            canvas.use_depth(_DEPTH_UNIT)
            self._stroke(mask, style, picture, scale, "blurred_stroke" if blurred else "stroke")
        elif style.hatch_px[1]:
            hatch_px, slope = tuple(scale * length for length in style.hatch_px), -1.0 if style.hatch_falls else 1.0
            self._fill(mask, picture, "hatch", colour=style.colour, hatch_px=hatch_px, slope=slope)
        else:
            self._fill(mask, picture, "plain", colour=style.colour)
        raw.flush()

    def _number(self, region: Region, canvas: Canvas, scale: float) -> list[Fill]:
        """Number the shaded fills in a region and a little beyond, as an edge depends on its neighbours. List them."""
        around = _grown(region, bands.reach_px(scale), canvas.size)
        masks = [mask for mask in plan_masks(self.visibility, around) if _is_shaded(mask.style)]
        fills = [cast(Fill, mask.style) for mask in masks]
        canvas.numbers.whole.use()
        raw.for_compositing()
        raw.clear_to_transparent(around)
        for mask, number in zip(masks, bands.numbered(fills), strict=True):
            self._fill(mask, canvas.numbers, "plain", colour=number)
            raw.flush()
        return fills

    def _fill(self, mask: Mask, picture: Picture, fragment: str, **uniforms: object) -> None:
        picture.whole.use()
        raw.scissor(mask.region)
        for number, rows in enumerate(mask.rounds):
            if number:
                raw.for_folding()
                self._covers.paint("plain", mask, self.visibility)
            beyond = self.visibility.beyond_near[rows]
            for some, in_front in (rows[beyond], True), (rows[~beyond], False):
                if len(some):
                    raw.for_marking(len(mask.rounds) > 1, in_front)
                    self.volumes.draw(some, False, "plain", bottom_caps=not in_front)
        raw.for_painting()
        self._covers.paint(fragment, mask, self.visibility, **uniforms)

    def _stroke(self, mask: Mask, style: Stroke, picture: Picture, scale: float, fragment: str) -> None:
        picture.colour_only.use()
        raw.scissor(mask.region)
        lighten = sum(style.casing[:3]) > sum(style.colour[:3])
        raw.for_stroke_marking(lighten)
        [rows] = mask.rounds
        self.volumes.draw(
            rows,
            True,
            fragment,
            width_px=scale * style.width_px,
            dash_px=tuple(scale * length for length in style.dash_px),
            colour=style.colour,
            casing=style.casing,
            casing_px=scale * style.casing_px,
            uncased=float(not lighten),
            depth=_DEPTH_UNIT,
        )
        raw.for_stroke_painting()
        if self.volumes.segments(rows) <= max(mask.region.area / _PX_A_SEGMENT, _FEW_SEGMENTS):
            self.volumes.draw(rows, True, "plain", width_px=scale * style.width_px, colour=(*style.colour[:3], 1.0))
        else:
            self._covers.paint("plain", mask, self.visibility, colour=(*style.colour[:3], 1.0))

    def release(self) -> None:
        for resource in (self.volumes, self._covers, self._bands):
            resource.release()
