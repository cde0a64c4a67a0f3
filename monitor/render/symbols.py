"""Epicentres as discs. Every version of every event is uploaded once, and the clock only sets uniforms."""

import moderngl
import numpy as np

from monitor.render import raw
from monitor.render.programs import Programs
from monitor.scene.history import History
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
        content = [(self._buffer, "3i 1i 2f 1f", *_SYMBOL.names or ())]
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

    def draw(self, history: History, now: float, oldest_s: float, colours: Array, scale: float) -> None:
        """Into the sheet in use. `colours` has one RGB row for each class of age."""
        self._upload(history)
        if known := history.known(now):
            uniforms = {"known": known, "now": tuple(_split(np.array(now))), "oldest_s": oldest_s, "scale": scale}
            for name, value in (uniforms | {"age_limits_s": AGE_LIMITS_S, "age_colours": colours}).items():
                self._program[name].value = value
            raw.for_overlay()
            self._array.render(moderngl.POINTS, known)

    def release(self) -> None:
        self._array.release()
        self._buffer.release()
