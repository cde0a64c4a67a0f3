"""The only module that calls OpenGL directly: stencil, framebuffers and multi-draws, which moderngl lacks.

The context is shared with the window and the panels, so nothing is left to an earlier frame. A frame starts with
`reset`, which sets the state that no pass varies, and each `for_` function sets the rest for its pass.
"""

import ctypes
import functools
from typing import Any

import moderngl
import numpy as np
import pyglet

from monitor.arrays import Array
from monitor.volumes.visibility import Region


class _Names:
    """This looks a name up in `pyglet.gl` at its first use, by when pyglet knows whether there is a display."""

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := getattr(pyglet.gl, name))
        return found


gl = _Names()

_FLAG, _COUNT_BITS, _ALL_BITS = 0x80, 0x7F, 0xFF
_TEXTURE_UNITS, _CLIP_PLANES = 8, 8
_NEVER_ENABLED = (
    "GL_COLOR_LOGIC_OP",
    "GL_DEPTH_CLAMP",
    "GL_DITHER",
    "GL_FRAMEBUFFER_SRGB",
    "GL_LINE_SMOOTH",
    "GL_POLYGON_OFFSET_FILL",
    "GL_POLYGON_OFFSET_LINE",
    "GL_POLYGON_SMOOTH",
    "GL_PRIMITIVE_RESTART",
    "GL_RASTERIZER_DISCARD",
    "GL_SAMPLE_ALPHA_TO_COVERAGE",
    "GL_SCISSOR_TEST",
)
_PIXEL_STORE = {"ALIGNMENT": 4, "ROW_LENGTH": 0, "SKIP_PIXELS": 0, "SKIP_ROWS": 0, "SWAP_BYTES": 0}


def reset() -> None:
    """Set the state that every pass relies on and none changes, whatever another library has left."""
    for name in _NEVER_ENABLED:
        gl.glDisable(getattr(gl, name))
    for plane in range(_CLIP_PLANES):
        gl.glDisable(gl.GL_CLIP_DISTANCE0 + plane)
    for unit in range(_TEXTURE_UNITS):
        gl.glBindSampler(unit, 0)
    gl.glFrontFace(gl.GL_CCW)
    gl.glCullFace(gl.GL_BACK)
    gl.glDepthRange(0, 1)
    gl.glClearDepth(1)
    gl.glClearStencil(0)
    gl.glLineWidth(1)
    gl.glProvokingVertex(gl.GL_LAST_VERTEX_CONVENTION)
    gl.glPointParameteri(gl.GL_POINT_SPRITE_COORD_ORIGIN, gl.GL_UPPER_LEFT)
    _plain_rows("PACK")
    _plain_rows("UNPACK")


def _plain_rows(direction: str) -> None:
    """Make pixels leave (PACK) or reach (UNPACK) the GPU as whole rows in this process's own memory."""
    gl.glBindBuffer(getattr(gl, f"GL_PIXEL_{direction}_BUFFER"), 0)
    for name, value in _PIXEL_STORE.items():
        gl.glPixelStorei(getattr(gl, f"GL_{direction}_{name}"), value)


def _generate(function: Any) -> int:
    name = gl.GLuint()
    function(1, ctypes.byref(name))
    return name.value


class DepthStencil:
    """A DepthStencil is a texture of 24 bits of depth and 8 of stencil."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.name = _generate(gl.glGenTextures)
        self.use(0)
        gl.glTexImage2D(
            gl.GL_TEXTURE_2D, 0, gl.GL_DEPTH24_STENCIL8, *size, 0, gl.GL_DEPTH_STENCIL, gl.GL_UNSIGNED_INT_24_8, None
        )
        for which in (gl.GL_TEXTURE_MIN_FILTER, gl.GL_TEXTURE_MAG_FILTER):
            gl.glTexParameteri(gl.GL_TEXTURE_2D, which, gl.GL_NEAREST)

    def use(self, unit: int) -> None:
        gl.glActiveTexture(gl.GL_TEXTURE0 + unit)
        gl.glBindTexture(gl.GL_TEXTURE_2D, self.name)

    def release(self) -> None:
        gl.glDeleteTextures(1, gl.GLuint(self.name))


class Framebuffer:
    """A Framebuffer draws into a colour texture, with or without depth and stencil. It releases the colour too."""

    def __init__(
        self,
        colour: moderngl.Texture,
        depth_stencil: DepthStencil | None = None,
        second: moderngl.Texture | None = None,
    ) -> None:
        self.colour, self.size, self._name = colour, colour.size, _generate(gl.glGenFramebuffers)
        self.use()
        attach = functools.partial(gl.glFramebufferTexture2D, gl.GL_FRAMEBUFFER)
        attach(gl.GL_COLOR_ATTACHMENT0, gl.GL_TEXTURE_2D, colour.glo, 0)
        if depth_stencil:
            attach(gl.GL_DEPTH_STENCIL_ATTACHMENT, gl.GL_TEXTURE_2D, depth_stencil.name, 0)
        if second:
            attach(gl.GL_COLOR_ATTACHMENT1, gl.GL_TEXTURE_2D, second.glo, 0)
            gl.glDrawBuffers(2, (gl.GLenum * 2)(gl.GL_COLOR_ATTACHMENT0, gl.GL_COLOR_ATTACHMENT1))

    def use(self) -> None:
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._name)
        gl.glViewport(0, 0, *self.size)

    def clear(self, colour: tuple[float, float, float]) -> None:
        self.use()
        scissor(None)
        _state(write_depth=True)
        gl.glClearColor(*colour, 1)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT | gl.GL_STENCIL_BUFFER_BIT)

    def copy_colour(
        self, target: "Framebuffer | None", region: Region | None = None, onto: Region | None = None
    ) -> None:
        """Copy a region to the target, or else the window, and leave that in use. It is stretched `onto` another."""
        scissor(None)
        _state()
        source = region or Region(0, 0, *self.size)
        name = target._name if target else 0
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self._name)
        gl.glBindFramebuffer(gl.GL_DRAW_FRAMEBUFFER, name)
        gl.glBlitFramebuffer(*source, *onto or source, gl.GL_COLOR_BUFFER_BIT, gl.GL_NEAREST)
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, name)

    def copy_depth(self, target: "Framebuffer") -> None:
        scissor(None)
        _state(write_depth=True)
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self._name)
        gl.glBindFramebuffer(gl.GL_DRAW_FRAMEBUFFER, target._name)
        whole = Region(0, 0, *self.size)
        gl.glBlitFramebuffer(*whole, *whole, gl.GL_DEPTH_BUFFER_BIT | gl.GL_STENCIL_BUFFER_BIT, gl.GL_NEAREST)

    def _read(self, rectangle: tuple[int, int, int, int], layout: int, kind: int) -> Array:
        words = np.empty((rectangle[3], rectangle[2]), np.uint32)
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self._name)
        _plain_rows("PACK")
        gl.glReadPixels(*rectangle, layout, kind, words.ctypes.data)
        return words[::-1]

    def read_colour(self) -> Array:
        """Return RGB, top row first."""
        return self._read(Region(0, 0, *self.size), gl.GL_RGBA, gl.GL_UNSIGNED_BYTE)[..., None].view(np.uint8)[..., :3]

    def read_depth_stencil(self, rectangle: tuple[int, int, int, int]) -> tuple[Array, Array]:
        """Return depth and stencil, top row first."""
        words = self._read(rectangle, gl.GL_DEPTH_STENCIL, gl.GL_UNSIGNED_INT_24_8)
        return (words >> 8) / 0xFFFFFF, words & _ALL_BITS

    def release(self) -> None:
        gl.glDeleteFramebuffers(1, gl.GLuint(self._name))
        self.colour.release()


class BufferTexture:
    """A BufferTexture lets a shader read a buffer as rows of four integers."""

    def __init__(self) -> None:
        self._name = _generate(gl.glGenTextures)

    def use(self, unit: int, buffer: moderngl.Buffer) -> None:
        gl.glActiveTexture(gl.GL_TEXTURE0 + unit)
        gl.glBindTexture(gl.GL_TEXTURE_BUFFER, self._name)
        gl.glTexBuffer(gl.GL_TEXTURE_BUFFER, gl.GL_RGBA32I, buffer.glo)

    def release(self) -> None:
        gl.glDeleteTextures(1, gl.GLuint(self._name))


def draw_many(array: moderngl.VertexArray, counts: Array, byte_offsets: Array, base_vertices: Array) -> None:
    """Draw many ranges of the array's 32-bit indices in one call.

    The shader must not read `gl_VertexID`, to which macOS's AMD driver does not add the base vertex.
    """
    counts, base_vertices = counts.astype(np.int32), base_vertices.astype(np.int32)
    byte_offsets = byte_offsets.astype(np.uintp)
    gl.glUseProgram(array.program.glo)
    gl.glBindVertexArray(array.glo)
    gl.glMultiDrawElementsBaseVertex(
        gl.GL_TRIANGLES,
        counts.ctypes.data_as(ctypes.POINTER(gl.GLsizei)),
        gl.GL_UNSIGNED_INT,
        byte_offsets.ctypes.data_as(ctypes.POINTER(gl.GLvoid)),
        len(counts),
        base_vertices.ctypes.data_as(ctypes.POINTER(gl.GLint)),
    )


def _switch(capability: int, on: object) -> None:
    (gl.glEnable if on else gl.glDisable)(capability)


def scissor(region: Region | None) -> None:
    _switch(gl.GL_SCISSOR_TEST, region)
    if region:
        gl.glScissor(region.left, region.bottom, region.right - region.left, region.top - region.bottom)


def flush() -> None:
    """Let a software driver's threads fill pixels while this one prepares the next triangles."""
    gl.glFlush()


def _state(
    *,
    test_depth: bool = False,
    write_depth: bool = False,
    stencil: bool = False,
    colour: bool = True,
    cull: bool = False,
    blend: tuple[int, int] | None = None,
    wire: bool = False,
) -> None:
    _switch(gl.GL_DEPTH_TEST, test_depth)
    _switch(gl.GL_STENCIL_TEST, stencil)
    _switch(gl.GL_CULL_FACE, cull)
    _switch(gl.GL_BLEND, blend)
    gl.glDepthFunc(gl.GL_LEQUAL)
    gl.glDepthMask(write_depth)
    gl.glStencilMask(_ALL_BITS)
    gl.glColorMask(colour, colour, colour, colour)
    gl.glPolygonMode(gl.GL_FRONT_AND_BACK, gl.GL_LINE if wire else gl.GL_FILL)
    if blend:
        # Alpha is a stroke's scratch space, and must be 1 between strokes.
        gl.glBlendEquation(gl.GL_FUNC_ADD)
        gl.glBlendFuncSeparate(*blend, gl.GL_ONE, gl.GL_ONE)


def for_terrain() -> None:
    _state(test_depth=True, write_depth=True, cull=True)


def for_discs() -> None:
    """Prepare to draw points on a see-through picture, whose colours come out multiplied by their opacity."""
    _state(blend=(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA))
    gl.glBlendFuncSeparate(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA, gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA)
    gl.glEnable(gl.GL_PROGRAM_POINT_SIZE)


def clear_to_transparent(region: Region | None) -> None:
    """Make that part of the picture, or all of it, see-through, and keep what is drawn next within it."""
    scissor(region)
    gl.glClearColor(0, 0, 0, 0)
    gl.glClear(gl.GL_COLOR_BUFFER_BIT)


def for_copying() -> None:
    _state()


def for_compositing() -> None:
    _state(blend=(gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA))


def for_overlay(wire: bool = False) -> None:
    _state(blend=(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA), wire=wire)


def for_marking(beside_flag: bool, in_front: bool = False) -> None:
    """Count the volumes round the ground by their faces behind it, or by those in front. The count is the same."""
    _state(test_depth=True, stencil=True, colour=False)
    gl.glStencilMask(_COUNT_BITS if beside_flag else _ALL_BITS)
    gl.glStencilFunc(gl.GL_ALWAYS, 0, _ALL_BITS)
    if in_front:
        gl.glStencilOpSeparate(gl.GL_FRONT, gl.GL_KEEP, gl.GL_KEEP, gl.GL_INCR_WRAP)
        gl.glStencilOpSeparate(gl.GL_BACK, gl.GL_KEEP, gl.GL_KEEP, gl.GL_DECR_WRAP)
    else:
        gl.glStencilOpSeparate(gl.GL_BACK, gl.GL_KEEP, gl.GL_INCR_WRAP, gl.GL_KEEP)
        gl.glStencilOpSeparate(gl.GL_FRONT, gl.GL_KEEP, gl.GL_DECR_WRAP, gl.GL_KEEP)


def for_folding() -> None:
    """Turn any count into the flag, leaving the count free for another round."""
    _state(stencil=True, colour=False)
    gl.glStencilFunc(gl.GL_NOTEQUAL, _FLAG, _COUNT_BITS)
    gl.glStencilOp(gl.GL_KEEP, gl.GL_KEEP, gl.GL_REPLACE)


def for_painting() -> None:
    """Blend once wherever the stencil is not zero, and zero it."""
    _state(stencil=True, blend=(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA))
    gl.glStencilFunc(gl.GL_NOTEQUAL, 0, _ALL_BITS)
    gl.glStencilOp(gl.GL_KEEP, gl.GL_KEEP, gl.GL_ZERO)


def for_stroke_marking(lighten: bool) -> None:
    """Leave in alpha how much of the picture shows through the segment that covers most of it.

    The colour becomes the darkest, or the lightest, of the picture's and the segments', so a casing is laid once.
    """
    _state(blend=(gl.GL_ZERO, gl.GL_ONE))
    gl.glBlendEquationSeparate(gl.GL_MAX if lighten else gl.GL_MIN, gl.GL_MIN)


def for_stroke_painting() -> None:
    """Blend once by what marking left in alpha, and set alpha back."""
    _state(blend=(gl.GL_ONE_MINUS_DST_ALPHA, gl.GL_DST_ALPHA))
