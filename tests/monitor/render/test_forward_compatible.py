import ctypes

import pyglet


def test_the_context_is_of_the_only_kind_that_macos_has(gl):
    flags, profile = ctypes.c_int(), ctypes.c_int()
    pyglet.gl.glGetIntegerv(pyglet.gl.GL_CONTEXT_FLAGS, ctypes.byref(flags))
    pyglet.gl.glGetIntegerv(pyglet.gl.GL_CONTEXT_PROFILE_MASK, ctypes.byref(profile))
    assert flags.value & pyglet.gl.GL_CONTEXT_FLAG_FORWARD_COMPATIBLE_BIT
    assert profile.value == pyglet.gl.GL_CONTEXT_CORE_PROFILE_BIT
