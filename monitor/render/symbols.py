"""Epicentres as discs. Every version of every event is uploaded once, and the clock only sets uniforms.

The discs are kept in a see-through texture of their own. A change under them costs one blend, a new event only
its own disc, and one that is revised or grows older only the discs round it.
"""

import functools
from collections.abc import Iterator
from typing import Any

import moderngl
import numpy as np

from monitor.arrays import Array
from monitor.render import raw
from monitor.render.canvas import Picture
from monitor.render.programs import Programs
from monitor.render.renderer import Marks
from monitor.scene.palette import Palette
from monitor.scene.symbols import AGE_LIMITS_S, diameter_px, least_diameter_px
from monitor.seismology.fixed_depth import FIXED_DEPTHS_KM
from monitor.situation.history import History
from monitor.situation.snapshot import Situation
from monitor.terrain.camera import Viewport
from monitor.terrain.ellipsoid import to_ecef, to_steps
from monitor.terrain.relief import Relief
from monitor.volumes.visibility import Region

_SYMBOL = np.dtype(
    [
        ("steps", "i4", 3),
        ("superseded_by", "i4"),
        ("origin_time", "f4", 2),
        ("diameter_px", "f4"),
        ("depth", "f4", 2),
    ]
)
_SUPERSEDED_AT = 12
_TEXTURE_UNIT = 1
_VEIL = (0.01, 0.015, 0.025, 0.5)
_NO_DEPTH_KM = -1e6
_DISCS_A_PATCH, _MOST_PATCHES = 200, 64
"""Each patch is a clear and a draw of its own, so with many of them the whole texture is painted afresh."""
_AGEING_S = 10
"""Ages advance in these steps, so that the picture of the discs can be kept in between."""


def _split(seconds: Array) -> Array:
    coarse = seconds.astype(np.float32)
    return np.stack([coarse, seconds - coarse], axis=-1)


def _aged(origins: Array, then: float, now: float, oldest_s: float) -> Array:
    """Tell which discs may have changed colour, or come or gone, in between. The slack is for the shader's float32."""
    aged = np.zeros(len(origins), bool)
    for limit_s in (*AGE_LIMITS_S, oldest_s):
        slack_s = 0.1 + 1e-6 * limit_s
        aged |= (origins > min(then, now) - limit_s - slack_s) & (origins < max(then, now) - limit_s + slack_s)
    return aged


class SymbolPainter:
    """A SymbolPainter draws a disc for each event, and repaints only those that change."""

    def __init__(self, programs: Programs, relief: Relief) -> None:
        self._context, self._program, self._relief = programs.context, programs.get("symbol", "symbol"), relief
        self._programs, self._epoch = programs, programs.epoch
        self._history: History | None = None
        self._uploaded = self._superseded = 0
        self._listed: Array | None = None
        self._marks: functools.partial[None] | None = None
        self._sheet = raw.Framebuffer(self._context.texture((1, 1), 4))
        self._painted: tuple[Viewport, dict[str, Any], int] | None = None
        self._discs: tuple[Viewport | None, Array] = None, np.zeros((3, 0), np.float32)
        """These are their centres in a view, from its bottom left, and their diameters. Only patching needs them."""
        self._compositor = programs.context.vertex_array(programs.get("screen", "composite"), [])
        self._compositor.program["picture"].value = _TEXTURE_UNIT
        self._rows = self._context.buffer(reserve=4)
        self._allocate(1024)

    def _allocate(self, count: int) -> None:
        self._buffer = self._context.buffer(reserve=count * _SYMBOL.itemsize)
        self._flags, self._listed = self._context.buffer(reserve=count), None
        content = [(self._buffer, "3i 1i 2f 1f 2f", *(_SYMBOL.names or ())), (self._flags, "1f1", "listed")]
        self._array = self._context.vertex_array(self._program, content)
        self._chosen = self._context.vertex_array(self._program, content, self._rows)

    def _upload(self, history: History) -> None:
        if history is not self._history:
            self._history, self._uploaded, self._superseded = history, 0, 0
            self._discs = None, self._discs[1]
        if len(history) == self._uploaded:
            return
        if len(history) * _SYMBOL.itemsize > self._buffer.size:
            old = self._buffer, self._array, self._chosen, self._flags
            self._allocate(2 * len(history))
            self._context.copy_buffer(self._buffer, old[0])
            for resource in old:
                resource.release()
        new = slice(self._uploaded, len(history))
        longitude, latitude = np.nan_to_num([history["longitude"][new], history["latitude"][new]])
        symbols = np.empty(len(longitude), _SYMBOL)
        ground_m, depth_km = self._relief.height_at(longitude, latitude), history["depth_km"][new]
        symbols["steps"] = to_steps(to_ecef(longitude, latitude, ground_m))
        symbols["depth"] = np.nan_to_num(np.c_[depth_km, ground_m], nan=_NO_DEPTH_KM)
        symbols["superseded_by"] = history["superseded_by"][new]
        symbols["origin_time"] = _split(history["origin_time"][new])
        symbols["diameter_px"] = diameter_px(history["magnitude"][new]) * history["real"][new]
        self._buffer.write(symbols.tobytes(), self._uploaded * _SYMBOL.itemsize)
        for row in history.superseded[self._superseded :]:
            if row < self._uploaded:
                self._buffer.write(history["superseded_by"][row : row + 1], row * _SYMBOL.itemsize + _SUPERSEDED_AT)
        self._uploaded, self._superseded = len(history), len(history.superseded)

    def _mark(self, listed: Array) -> None:
        if listed is not self._listed:
            flags = np.zeros(self._flags.size, np.uint8)
            flags[listed] = 255
            self._flags.write(flags)
            self._listed = listed

    def marks(
        self,
        view: Viewport,
        situation: Situation,
        palette: Palette,
        scale: float,
        listed: Array | None,
        depth_limits_km: tuple[float, float, float] | None,
        keep: bool = True,
    ) -> Marks:
        """Return what paints the discs, dimming rows not `listed`. Depth limits show hypocentres under a veil.

        A view that will not be seen again has no picture of the discs to `keep`.
        """
        uniforms = {
            "now": tuple(_split(np.array(situation.now // _AGEING_S * _AGEING_S)).tolist()),
            "oldest_s": min(situation.oldest_s, 1e30),
            "scale": scale,
            "least_px": least_diameter_px(len(situation.rows)),
            "filtered": listed is not None,
            "underground": bool(depth_limits_km),
            "fixed_km": FIXED_DEPTHS_KM,
            "limits": depth_limits_km or AGE_LIMITS_S,
            "colours": palette.depths if depth_limits_km else palette.ages,
        }
        if situation.history is not self._history or (listed is not None and listed is not self._listed):
            self._marks = self._painted = None
        self._upload(situation.history)
        if listed is not None:
            self._mark(listed)
        if not (keep or depth_limits_km):
            return functools.partial(self._paint_directly, situation.known, uniforms)
        if not (self._marks and self._marks.args == (view, situation.known, uniforms)):
            self._marks = functools.partial(self._paint, view, situation.known, uniforms)
        return self._marks

    def _paint_directly(self, known: int, uniforms: dict[str, Any], picture: Picture) -> None:
        self._begin(picture.colour_only, known, uniforms)
        raw.scissor(None)
        self._array.render(moderngl.POINTS, known)
        raw.flush()

    def _begin(self, target: raw.Framebuffer, known: int, uniforms: dict[str, Any]) -> None:
        for name, value in (uniforms | {"known": known}).items():
            self._program[name].value = value
        target.use()
        raw.for_discs()

    def _paint(self, view: Viewport, known: int, uniforms: dict[str, Any], picture: Picture) -> None:
        if self._sheet.size != view.size:
            self._sheet.release()
            self._sheet = raw.Framebuffer(self._context.texture(view.size, 4))
        if self._epoch != self._programs.epoch:
            self._epoch, self._painted = self._programs.epoch, None
        first, changed = self._already_painted(view, known, uniforms)
        self._painted = view, uniforms, known
        self._begin(self._sheet, known, uniforms)
        if not first:
            raw.clear_to_transparent(None)
        for region, rows in self._patches(view, first, changed, uniforms):
            raw.clear_to_transparent(region)
            self._rows.orphan(4 * len(rows))
            self._rows.write(rows.astype(np.uint32))
            self._chosen.render(moderngl.POINTS, len(rows))
        raw.scissor(None)
        self._array.render(moderngl.POINTS, known - first, first)
        picture.colour_only.use()
        raw.for_compositing()
        self._sheet.colour.use(_TEXTURE_UNIT)
        self._compositor.program["veil"].value = _VEIL if uniforms["underground"] else (0, 0, 0, 0)
        self._compositor.render(moderngl.TRIANGLES, 3)

    def _already_painted(self, view: Viewport, known: int, uniforms: dict[str, Any]) -> tuple[int, Array]:
        """Return how many rows are already painted, and the few of them that have gone or aged since."""
        history, afresh = self._history, (0, np.zeros(0, np.intp))
        if not (history and self._painted):
            return afresh
        painted_view, painted, before = self._painted
        if painted_view != view or before > known or painted | {"now": uniforms["now"]} != uniforms:
            return afresh
        superseded_by = history["superseded_by"][:before]
        changed = superseded_by < known
        if painted["now"] != uniforms["now"]:
            then, now = sum(painted["now"]), sum(uniforms["now"])
            changed |= _aged(history["origin_time"][:before], then, now, painted["oldest_s"])
        rows = np.flatnonzero(changed & (superseded_by >= before) & history["real"][:before])
        most = 0 if uniforms["underground"] else min(4 + before // _DISCS_A_PATCH, _MOST_PATCHES)
        return afresh if len(rows) > most else (before, rows)

    def _patches(
        self, view: Viewport, first: int, changed: Array, uniforms: dict[str, Any]
    ) -> Iterator[tuple[Region, Array]]:
        """Yield the region to repaint round each changed disc, and the rows before `first` that may show there."""
        if not (len(changed) and self._history):
            return
        history, (seen_from, discs) = self._history, self._discs
        discs = discs if seen_from == view else discs[:, :0]
        new = slice(discs.shape[1], first)
        longitude, latitude = np.nan_to_num([history["longitude"][new], history["latitude"][new]])
        x, y = view.project(to_ecef(longitude, latitude, self._relief.height_at(longitude, latitude)))[0].T
        discs = np.hstack([discs, [x, view.size[1] - y, diameter_px(history["magnitude"][new])]], dtype=np.float32)
        self._discs, (x, y, diameter) = (view, discs), discs[:, :first]
        reach = uniforms["scale"] * np.maximum(diameter, uniforms["least_px"]) / 2 + 2
        left, bottom, right, top = x - reach, y - reach, x + reach, y + reach
        for row in changed.tolist():
            edges = np.clip([left[row], bottom[row], right[row] + 1, top[row] + 1], 0, view.size * 2)
            if not (at := Region(*edges.astype(int).tolist())).empty:
                yield at, np.flatnonzero((left < at.right) & (right > at.left) & (bottom < at.top) & (top > at.bottom))

    def release(self) -> None:
        self._sheet.release()
        for resource in (self._array, self._chosen, self._rows, self._buffer, self._flags, self._compositor):
            resource.release()
