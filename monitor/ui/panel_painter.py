"""Paints ImGui's triangles only over the map and where they have changed. The rest of the screen is kept."""

import ctypes
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from imgui_bundle import imgui

from monitor.ui.widgets import Rect

_MARGIN = 2
"""Clipping is rounded to pixels, so this many points more are painted."""


class _Painted(NamedTuple):
    vertices: bytes
    indices: bytes
    commands: list[tuple[int, float, float, float, float]]

    @classmethod
    def of(cls, drawing: imgui.ImDrawList) -> "_Painted":
        vertices, indices = drawing.vtx_buffer, drawing.idx_buffer
        return cls(
            ctypes.string_at(vertices.data_address(), len(vertices) * imgui.VERTEX_SIZE),
            ctypes.string_at(indices.data_address(), len(indices) * imgui.INDEX_SIZE),
            [(one.elem_count, (clip := one.clip_rect).x, clip.y, clip.z, clip.w) for one in drawing.cmd_buffer],
        )

    @property
    def corners(self) -> list[list[float]]:
        """Return the top left and the bottom right of what it can touch, or nothing if it is empty."""
        points = np.frombuffer(self.vertices, np.float32).reshape(-1, imgui.VERTEX_SIZE // 4)[:, :2]
        clips = np.array([clip for count, *clip in self.commands if count]).reshape(-1, 4)
        if not len(clips):
            return []
        low, high = clips[:, :2].min(axis=0), clips[:, 2:].max(axis=0)
        x, y = points.T  # Reducing each column by itself is several times quicker.
        return np.clip([(x.min(), y.min()), (x.max(), y.max())], low, high).tolist()


class PanelPainter:
    """A PanelPainter remembers what it last painted on a screen."""

    def __init__(self) -> None:
        self._painted: list[_Painted] = []
        self._state: object = None

    def paint(self, map_box: Rect, state: object) -> None:
        """Paint the frame that ImGui has just ended. If the `state` has changed, nothing on the screen is trusted."""
        data = imgui.get_draw_data()
        before, self._painted = self._painted, [_Painted.of(drawing) for drawing in data.cmd_lists]
        if (map_box, state) == self._state:
            changed = (one for pair in zip_longest(before, self._painted) if pair[0] != pair[1] for one in pair if one)
            corners = [map_box[:2], (map_box.right, map_box.bottom), *(at for one in changed for at in one.corners)]
            left, top = (np.min(corners, axis=0) - _MARGIN).tolist()
            right, bottom = (np.max(corners, axis=0) + _MARGIN).tolist()
            for drawing in data.cmd_lists:
                for index in range(len(drawing.cmd_buffer)):  # Iterating over the commands would copy them.
                    clip = drawing.cmd_buffer[index].clip_rect
                    clip.x, clip.y = max(clip.x, left), max(clip.y, top)
                    clip.z, clip.w = min(clip.z, right), min(clip.w, bottom)
        self._state = map_box, state
        imgui.backends.opengl3_render_draw_data(data)
