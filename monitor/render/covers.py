"""Covers a marked mask with colour: its whole region at once, or a rectangle for each piece if they are scattered.

Painting clears a pixel's mark, so rectangles may overlap.
"""

import moderngl
import numpy as np

from monitor.render.programs import Programs
from monitor.volumes.masks import Mask
from monitor.volumes.visibility import Visibility

_SMALL_RECTANGLE_COST, _PX_A_RECTANGLE = 2.5, 200
"""On llvmpipe a small rectangle costs as much as covering so many times its pixels, and so many more."""
_CORNERS = np.array([0, 1, 2, 1, 0, 3, 0, 3, 2, 1, 2, 3])
"""These pick the corners of two triangles from a region's left, bottom, right and top."""


class CoverPainter:
    """A CoverPainter runs a fragment shader over all the pixels that a mask can have marked."""

    def __init__(self, programs: Programs) -> None:
        self._programs, self._corners = programs, programs.context.buffer(reserve=4)
        self._arrays: dict[tuple[str, str], moderngl.VertexArray] = {}

    def paint(self, fragment: str, mask: Mask, visibility: Visibility, **uniforms: object) -> None:
        """Paint within the scissor, which must be the mask's region."""
        vertex, count = "screen", 3
        if 1 < sum(map(len, mask.rounds)) < mask.region.area / _PX_A_RECTANGLE:
            edges = visibility.edges.take(np.concatenate(mask.rounds), axis=1)
            if (
                _SMALL_RECTANGLE_COST * (edges[2:] - edges[:2]).prod(axis=0) + _PX_A_RECTANGLE
            ).sum() < mask.region.area:
                corners = np.ascontiguousarray(edges[_CORNERS].T)
                self._corners.orphan(corners.nbytes)
                self._corners.write(corners)
                vertex, count = "rectangle", corners.size // 2
        program = self._programs.get(vertex, fragment)
        if (vertex, fragment) not in self._arrays:
            content = [(self._corners, "2i2", "corner_px")] if vertex == "rectangle" else []
            self._arrays[vertex, fragment] = self._programs.context.vertex_array(program, content)
        for name, value in uniforms.items():
            program[name].value = value
        self._arrays[vertex, fragment].render(moderngl.TRIANGLES, count)

    def release(self) -> None:
        for resource in (*self._arrays.values(), self._corners):
            resource.release()
