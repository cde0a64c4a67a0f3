"""Getting an OpenGL 3.3 core context: in a window, which may be hidden, or on Linux through EGL with no display."""

import contextlib
import os
import re
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import moderngl
import pyglet

from feeds.errors import QuakeshadeError
from monitor import GET_OPENGL
from monitor.operating_system import has_display

pyglet.options.debug_gl = False
# On Windows pyglet can ask for a core context only through one that exists already.
pyglet.options.shadow_window = sys.platform == "win32"
_USUAL_DPI = 96


class OpenGLUnavailable(QuakeshadeError):
    """This machine can make no OpenGL 3.3 context."""


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except QuakeshadeError:
        raise
    # Each platform's loader fails in its own way, some of them while being imported.
    except Exception as error:
        if type(error).__name__ == "NoSuchDisplayException":
            raise QuakeshadeError(f"cannot open the display {os.environ['DISPLAY']}; check DISPLAY") from error
        cause = str(error) or type(error).__name__
        raise OpenGLUnavailable(f"OpenGL 3.3 is not available ({cause}); {GET_OPENGL}") from error


@contextlib.contextmanager
def opening_display() -> Iterator[None]:
    """Explain what goes wrong while the window system is first asked about its monitors, or for a window."""
    if not has_display():
        raise QuakeshadeError("there is no display to open a window on; set DISPLAY, or use `quakeshade render`")
    pyglet.options.headless = False
    with _explained():
        if sys.platform == "linux":
            from pyglet.display import xlib

            xlib.XlibScreen.get_dpi = _x11_dpi
        yield


def _x11_dpi(screen: Any) -> int:
    """Read Xft.dpi. pyglet's own reading fails on one such as 144.0, and then no window can be opened."""
    from pyglet.libs.x11 import xlib

    resources = xlib.XResourceManagerString(screen.display._display) or b""
    found = re.search(rb"^Xft\.dpi:\s*(\d+(?:\.\d*)?)\s*$", resources, re.MULTILINE)
    return (round(float(found[1])) if found else 0) or _USUAL_DPI


def open_context(size: tuple[int, int] | None = None, **window_options: Any) -> tuple[Any, moderngl.Context]:
    """Open a pyglet window and its context, hidden if no size is given. A process can use only one of the two ways."""
    pyglet.options.headless = size is None and sys.platform == "linux"
    warnings.filterwarnings("ignore", "No device available for EGL")
    with opening_display() if size else _explained():
        # macOS has only forward-compatible core contexts, so every system is held to its rules.
        version = {"major_version": 3, "minor_version": 3, "forward_compatible": True}
        config = pyglet.gl.Config(**version, double_buffer=True, depth_size=0)
        window = pyglet.window.Window(*size or (16, 16), config=config, visible=bool(size), **window_options)
        moderngl.init_context()
    return window, moderngl.get_context()
