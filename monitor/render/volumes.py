import itertools

import moderngl
import numpy as np

from monitor.arrays import Array
from monitor.render import raw
from monitor.render.programs import Programs
from monitor.volumes.batch import UNIT_BYTES, Kind
from monitor.volumes.curtain import MOST_SEGMENTS
from monitor.volumes.ellipse import SPOKES, TEMPLATES, choose_templates
from monitor.volumes.visibility import Visibility

_VOLUMES_UNIT = 0
"""This is the default unit, since moderngl cannot set a buffer sampler."""
_INSTANCES = 256
"""The shader has addresses for this many ellipses."""


class VolumeBuffer:
    """A VolumeBuffer holds a cache's volumes on the GPU, and draws chosen pieces of them."""

    def __init__(self, programs: Programs, visibility: Visibility) -> None:
        self.cache, self._visibility = visibility.cache, visibility
        self._programs, self._context = programs, programs.context
        self._buffer, self._texture = self._context.buffer(reserve=1 << 16), raw.BufferTexture()
        rectangles = (4 * np.arange(MOST_SEGMENTS)[:, None] + (0, 1, 2, 2, 1, 3)).ravel()
        templates = [rectangles, *(template.indices() for template in TEMPLATES)]
        self._template_starts = list(itertools.accumulate(map(len, templates)))
        self._templates = self._context.buffer(np.concatenate(templates).astype(np.uint32))
        self._arrays: dict[tuple[str, str], moderngl.VertexArray] = {}
        self._numbers: moderngl.Buffer | None = None

    def upload(self) -> None:
        """Write only what was built since the last call."""
        uploads = self.cache.take_uploads()
        needed = max((address * UNIT_BYTES + words.nbytes for address, words in uploads), default=0)
        if needed > self._buffer.size:
            larger = self._context.buffer(reserve=needed * 5 // 4 // UNIT_BYTES * UNIT_BYTES)
            self._context.copy_buffer(larger, self._buffer)
            self._release_buffer()
            self._buffer = larger
        for address, words in uploads:
            self._buffer.write(np.ascontiguousarray(words), address * UNIT_BYTES)
        self._texture.use(_VOLUMES_UNIT, self._buffer)

    def _array(self, vertex: str, fragment: str, uniforms: dict[str, object]) -> moderngl.VertexArray:
        program = self._programs.get(vertex, fragment)
        if (vertex, fragment) not in self._arrays:
            indices = self._buffer if vertex == "prism" else self._templates
            self._arrays[vertex, fragment] = self._context.vertex_array(program, self._attributes(vertex), indices)
        for name, value in uniforms.items():
            if uniform := program.get(name, None):
                uniform.value = value
        return self._arrays[vertex, fragment]

    def _attributes(self, vertex: str) -> list[tuple[object, ...]]:
        if vertex == "prism":
            return [(self._buffer, "3i 2i2", "steps", "height_margin_m")]
        if vertex != "line_curtain":
            return []
        # Every driver adds the base vertex when it fetches an attribute, so a curtain reads its number from one.
        self._numbers = self._numbers or self._context.buffer(
            np.arange(4 * self._buffer.size // UNIT_BYTES, dtype="i4")
        )
        return [(self._numbers, "1i", "number")]

    def draw(self, rows: Array, outlines: bool, fragment: str, bottom_caps: bool = True, **uniforms: object) -> None:
        """Draw these rows of the table as prisms, with or without bottom caps, or with `outlines` as curtains."""
        is_ellipse = self.cache["kind"][rows] == Kind.ELLIPSE
        if is_ellipse.any():
            self._draw_ellipses(rows[is_ellipse], outlines, fragment, bottom_caps, uniforms)
        if len(rows := rows[~is_ellipse]):
            counts, address = self.cache["count"][rows], self.cache["address"][rows]
            if outlines:
                raw.draw_many(self._array("line_curtain", fragment, uniforms), counts, np.zeros(len(rows)), 4 * address)
            else:
                counts = counts if bottom_caps else counts - self.cache["bottom_cap"][rows]
                offsets = (address + self.cache["index_offset"][rows]) * UNIT_BYTES
                raw.draw_many(self._array("prism", fragment, uniforms), counts, offsets, 2 * address)

    def segments(self, rows: Array) -> int:
        """Return at most how many curtains these rows have."""
        counts = self.cache["count"][rows]
        return int(np.where(self.cache["kind"][rows] == Kind.ELLIPSE, counts * SPOKES, counts // 6).sum())

    def _draw_ellipses(
        self, rows: Array, outlines: bool, fragment: str, bottom_caps: bool, uniforms: dict[str, object]
    ) -> None:
        array = self._array("ellipse_curtain" if outlines else "ellipse_prism", fragment, uniforms)
        bowed = self.cache["round"][rows] & outlines
        chosen = choose_templates(self.cache["radius_m"][rows], self._visibility.sizes_m[0, rows], bowed)
        for index in set(chosen.tolist()):
            alike = rows[chosen == index]
            if outlines:
                array.program["spokes"].value = TEMPLATES[index].spokes
                first, count = 0, 6 * TEMPLATES[index].spokes * int(self.cache["count"][alike].max())
            else:
                array.program["spacing"].value = TEMPLATES[index].spacing
                first = self._template_starts[index]
                count = self._template_starts[index + 1] - first - (0 if bottom_caps else TEMPLATES[index].bottom_cap)
            for start in range(0, len(alike), _INSTANCES):
                some, addresses = alike[start : start + _INSTANCES], np.zeros(_INSTANCES, np.int32)
                addresses[: len(some)] = self.cache["address"][some]
                array.program["addresses"].write(addresses)
                array.render(moderngl.TRIANGLES, count, first, len(some))

    def _release_buffer(self) -> None:
        for resource in filter(None, (*self._arrays.values(), self._buffer, self._numbers)):
            resource.release()
        self._arrays, self._numbers = {}, None

    def release(self) -> None:
        self._release_buffer()
        self._templates.release()
        self._texture.release()
