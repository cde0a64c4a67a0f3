"""Keeping the screen lit and the machine awake, although nobody touches them for hours."""

import logging
import math
import threading
from typing import Any, Self

log = logging.getLogger(__name__)

_EVERY_S, _RELEASE_S = 1.0, 2.0


class KeepAwake:
    """This asks the desktop through wakepy. It also restarts the idle timer of an X server, which may be bare."""

    def __init__(self, display: Any) -> None:
        self._x_display = getattr(display, "_display", None)  # Of pyglet's displays, only that of X11 has one.
        self._reset_at = -math.inf
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._ask_desktop, name="awake", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_error: object) -> None:
        self._done.set()
        self._thread.join(_RELEASE_S)

    def beat(self, ticks: float) -> None:
        """Restart the X server's timer for its screen saver and display sleep. This waits for no answer."""
        if self._x_display and ticks - self._reset_at >= _EVERY_S:
            from pyglet.libs.x11 import xlib

            self._reset_at = ticks
            xlib.XResetScreenSaver(self._x_display)
            xlib.XFlush(self._x_display)

    def _ask_desktop(self) -> None:
        """Hold the request until the end. It is on a thread, since a desktop may be slow to answer."""
        try:
            from wakepy import keep

            with keep.presenting(on_fail="pass") as request:
                if request.active:
                    self._done.wait()
                    return
        except Exception:  # Each platform fails in its own way, and none of them may stop the watch.
            log.debug("the desktop could not be asked to stay awake", exc_info=True)
        if self._x_display:
            log.info("the X server will not blank the screen, but no desktop agreed to hold off its locker or suspend")
        else:
            log.warning("the screen cannot be kept from blanking; turn off the screen saver and display sleep")
