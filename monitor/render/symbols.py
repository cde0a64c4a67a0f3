"""Epicentres as discs. Every version of every event is uploaded once, and the clock only sets uniforms."""

from collections.abc import Sequence

import moderngl
import numpy as np

from monitor.render import raw
from monitor.render.programs import Programs
from monitor.scene.history import History
from monitor.scene.palette import Rgb
from monitor.scene.situation import Situation
from monitor.scene.symbols import AGE_LIMITS_S, diameter_px
from monitor.terrain.ellipsoid import Array, to_ecef, to_steps
from monitor.terrain.relief import Relief

_SYMBOL = np.dtype([("steps", "i4", 3), ("superseded_by", "i4"), ("origin_time", "f4", 2), ("diameter_px", "f4")])
_SUPERSEDED_AT = 12


def _split(seconds: Array) -> Array:
    coarse = seconds.astype(np.float32)
    return np.stack([coarse, seconds - coarse], axis=-1)


class SymbolPainter:
    def __init__(self, programs: Programs, relief: Relief) -> None:
        self._context, self._program, self._relief = programs.context, programs.get("symbol", "symbol"), relief
        self._history: History | None = None
        self._uploaded = self._superseded = 0
        self._allocate(1024)

    def _allocate(self, count: int) -> None:
        self._buffer = self._context.buffer(reserve=count * _SYMBOL.itemsize)
        content = [(self._buffer, "3i 1i 2f 1f", *(_SYMBOL.names or ()))]
        self._array = self._context.vertex_array(self._program, content)

    def _upload(self, history: History) -> None:
        if history is not self._history:
            self._history, self._uploaded, self._superseded = history, 0, 0
        if len(history) == self._uploaded:
            return
        if len(history) * _SYMBOL.itemsize > self._buffer.size:
            old_array, old_buffer = self._array, self._buffer
            self._allocate(2 * len(history))
            self._context.copy_buffer(self._buffer, old_buffer)
            old_array.release()
            old_buffer.release()
        new = slice(self._uploaded, len(history))
        longitude, latitude = np.nan_to_num([history["longitude"][new], history["latitude"][new]])
        symbols = np.empty(len(longitude), _SYMBOL)
        symbols["steps"] = to_steps(to_ecef(longitude, latitude, self._relief.height_at(longitude, latitude)))
        symbols["superseded_by"] = history["superseded_by"][new]
        symbols["origin_time"] = _split(history["origin_time"][new])
        symbols["diameter_px"] = diameter_px(history["magnitude"][new]) * history["real"][new]
        self._buffer.write(symbols.tobytes(), self._uploaded * _SYMBOL.itemsize)
        for row in history.superseded[self._superseded :]:
            if row < self._uploaded:
                self._buffer.write(history["superseded_by"][row : row + 1], row * _SYMBOL.itemsize + _SUPERSEDED_AT)
        self._uploaded, self._superseded = len(history), len(history.superseded)

    def draw(self, situation: Situation, colours: Sequence[Rgb], scale: float) -> None:
        """Into the sheet in use, with one colour for each class of age."""
        self._upload(situation.history)
        if situation.known:
            self._program["known"].value, self._program["scale"].value = situation.known, scale
            self._program["now"].value = tuple(_split(np.array(situation.now)))
            self._program["oldest_s"].value = min(situation.oldest_s, 1e30)
            self._program["age_limits_s"].value, self._program["age_colours"].value = AGE_LIMITS_S, colours
            raw.for_overlay()
            self._array.render(moderngl.POINTS, situation.known)

    def release(self) -> None:
        self._array.release()
        self._buffer.release()
