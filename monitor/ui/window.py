"""The pyglet window: input goes in, and a frame is drawn only when it would differ from the last."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import astuple
from typing import Any

import pyglet
from imgui_bundle import imgui

from monitor.heap import trim_heap
from monitor.language import _
from monitor.ui.acknowledging import Seen
from monitor.ui.display import Display
from monitor.ui.keyboard import Keyboard
from monitor.ui.monitors import mend_size, size_to_reopen
from monitor.ui.panels.top_bar import caption
from monitor.ui.pointer import Pointer
from monitor.ui.preferences import save_preferences
from monitor.ui.widgets import Point
from monitor.ui.x11_drops import X11Drops

log = logging.getLogger(__name__)

_QUICKEST_UNTOUCHED_S, _STARTING_FRAME_S = 1 / 31, 1.0
_FRAMES_AFTER_INPUT = 4
"""The panels take a few frames to act on a click."""
_SAVE_S, _MEASURE_S = 5.0, 1.0
_REPAINT_S, _LATEST_REPAINT_S = 60.0, 180.0
"""The map is painted from nothing this often, in case the driver has erased it. A countdown may put that off."""
_TRIM_S, _LATEST_TRIM_S = 20.0, 120.0
"""Free memory is given back this often. That can take 20 ms, so a countdown may put it off."""
_ASLEEP_S = 3.0
"""If the time of day moves this much farther than the ticks, which stop in a suspend, the machine has slept."""
_NAMES = {"ESCAPE": "Esc", "RETURN": "Enter", "NUM_ENTER": "Enter", "PAGEUP": "PageUp", "PAGEDOWN": "PageDown"}
_REPEATING = {"MOTION_LEFT": "Left", "MOTION_RIGHT": "Right", "MOTION_UP": "Up", "MOTION_DOWN": "Down"}
_REPEATING |= {"MOTION_BACKSPACE": "Backspace", "MOTION_DELETE": "Delete"}
_REPEATING |= {"MOTION_PREVIOUS_PAGE": "PageUp", "MOTION_NEXT_PAGE": "PageDown"}
"""These come as motions, again and again while the key is held."""


class Window:
    """The window passes input to its display, and asks it for a frame whenever one is due. It owns both."""

    def __init__(self, window: Any, display: Display, screen: Any) -> None:
        self._window, self.display, self._console, self._screen = window, display, display.console, screen
        self.wants_to_close = False
        self._pointer = Pointer(display.console, display.state, display.map)
        self._keyboard = Keyboard(display)
        self._flipped: tuple[Seen, str] | None = None
        """This holds what the newest frame shows, and its caption, until the keys pressed before it are taken in."""
        self._seen_at_press: Seen | None = None
        self._frames_owed = _FRAMES_AFTER_INPUT
        self._drawn: object = None
        self._drawn_at = self._saved_at = self._measured_at = -math.inf
        self._trimmed_at = self._console.ticks()
        self._repainted_at, self._clock_gap_s = self._console.ticks(), time.time() - self._console.ticks()
        self._saved = display.preferences.model_copy(deep=True)
        self._closed, self._is_cold, self._was_complete = False, True, False
        imgui.get_platform_io().platform_get_clipboard_text_fn = lambda _context: window.get_clipboard_text()
        imgui.get_platform_io().platform_set_clipboard_text_fn = lambda _context, text: window.set_clipboard_text(text)
        mend_size(window)
        window.push_handlers(self)
        if hasattr(window, "_xdnd_atoms"):
            X11Drops(window)

    @property
    def size(self) -> tuple[int, int]:
        """Give the picture's size in pixels, which on a HiDPI screen may be more than the window's."""
        width, height = self._window.get_framebuffer_size()
        return max(width, 1), max(height, 1)  # Windows lets a window be dragged shut.

    def owe_frames(self, count: int = _FRAMES_AFTER_INPUT) -> None:
        self._frames_owed = max(self._frames_owed, count)

    def tick(self) -> bool:
        """Draw a frame if one is due, and return whether one was."""
        display, console = self.display, self._console
        if self._flipped:
            (self._keyboard.seen, title), self._flipped = self._flipped, None
            if title != self._window.caption:
                self._window.set_caption(title)
        if self._keyboard.waiting:
            self.owe_frames()
        if bool(display.preferences.fullscreen) != self._window.fullscreen:
            self._window.set_fullscreen(not self._window.fullscreen, self._screen)
            self._repaint()
        self._repaint_if_due(ticks := console.ticks())
        state = console.look, self.size
        running = console.mode != "replay" or (console.playback and not console.playback.clock.paused)
        if behind := self.is_starting():
            stirring = ticks - self._drawn_at >= _STARTING_FRAME_S
        else:
            behind = display.map.moving or display.tasks.stale or display.actions.evidence.has_news
            stirring = bool(state != self._drawn or behind or (running and display.map.scene.has_fronts))
        if due := bool(self._frames_owed or (stirring and ticks - self._drawn_at >= _QUICKEST_UNTOUCHED_S)):
            is_first = self._drawn is None
            self._frames_owed, self._drawn, self._drawn_at = max(self._frames_owed - 1, 0), state, ticks
            self._draw()
            if is_first:
                log.debug("the first frame is up")
        elif self._is_cold and console.loaded and not behind and (console.watching or self._was_complete):
            self._make_current()
            self._is_cold = display.warm_up()
        if ticks - self._saved_at > _SAVE_S:
            self._remember()
        if ticks - self._trimmed_at > (_LATEST_TRIM_S if self._has_countdown else _TRIM_S):
            self._trimmed_at = ticks
            trim_heap()
        return due

    def is_starting(self) -> bool:
        """Tell whether frames would only show how far the first picture has come, and so delay it."""
        console, map_view, terrain = self._console, self.display.map, self.display.map.terrain
        urgent = console.situation.cards or console.situation.unacknowledged or console.stall
        if self._was_complete or urgent or map_view.navigation.flying or not terrain.refining:
            return False
        if not terrain.working:
            terrain.select(map_view.view)
        return terrain.refining

    def show_cards(self) -> bool:
        """Put the cards up over the map of the last frame, and return whether there was one.

        It does not count as seen, since keys that were pressed before it have yet to be taken in.
        """
        if self._drawn is None:
            return False
        self._make_current()
        self.display.draw(self.size, new_map=False)
        self._window.flip()
        self.owe_frames(2)
        return True

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            try:
                self._make_current()
                self._remember()
                self.display.close()
            finally:
                self._window.close()

    def _make_current(self) -> None:
        """Make OpenGL and ImGui work on this window. Another may have had them since its last frame or event."""
        if pyglet.gl.current_context is not self._window.context:
            self._window.switch_to()
        self.display.make_current()

    def _repaint_if_due(self, ticks: float) -> None:
        if ticks - self._measured_at >= _MEASURE_S:
            self._measured_at = ticks
            if mend_size(self._window):
                self.on_expose()
        before_s, self._clock_gap_s = self._clock_gap_s, time.time() - ticks
        overdue = ticks - self._repainted_at > (_LATEST_REPAINT_S if self._has_countdown else _REPAINT_S)
        if overdue or abs(self._clock_gap_s - before_s) > _ASLEEP_S:
            self._repaint()

    @property
    def _has_countdown(self) -> bool:
        return any(card.incoming for card in self._console.situation.cards)

    def _repaint(self) -> None:
        """Trust no picture that the renderer has kept, since a suspend or a change of mode may have erased it."""
        self._repainted_at, self._measured_at = self._console.ticks(), -math.inf
        self.display.map.renderer.forget()
        self.owe_frames(1)

    def _draw(self) -> None:
        self._make_current()
        self._keyboard.deal()
        display, console, exports = self.display, self._console, self.display.actions.exports
        display.draw(self.size, keep=(keep := exports.wants_frames))
        if keep:
            self._act(exports.offer, display.screen.read(), display.failures)
        self._window.flip()
        if not self._was_complete and display.complete:
            self._was_complete = True
            log.debug("the picture is complete")
        title = " · ".join([caption(console.situation, display.status), *[_("Wall")] * display.wall])
        self._flipped = self._keyboard.seen.after_frame(console), title

    def _remember(self) -> None:
        preferences, self._saved_at = self.display.preferences, self._console.ticks()
        if self._console.watching:
            preferences.view = astuple(self.display.map.navigation.camera)[:5]
        if not self._window.fullscreen:
            preferences.size = size_to_reopen(self._window)
        if preferences != self._saved:
            self._saved = preferences.model_copy(deep=True)
            save_preferences(preferences, self.display.wall)

    def _point(self, x: int, y: int) -> Point:
        """Convert the mouse's place to points, and tell the panels of it."""
        self._make_current()
        ratio = self.size[0] / self._window.width / self.display.map.scale
        self.display.map.pointer = point = (x + 0.5) * ratio, (self._window.height - y - 0.5) * ratio
        imgui.get_io().add_mouse_pos_event(*point)
        self._frames_owed = _FRAMES_AFTER_INPUT
        return point

    def _on_map(self, point: Point) -> bool:
        dialog, cover = self.display.state.dialog, self.display.map.cover
        covered = (dialog and dialog.box.holds(point)) or (cover and cover.holds(point))
        return self.display.map.box.holds(point) and not covered

    def _act(self, action: Callable[..., object], *arguments: object) -> None:
        self._make_current()
        self._frames_owed = _FRAMES_AFTER_INPUT
        self.display.attempt("controls", action, *arguments)

    def on_mouse_motion(self, x: int, y: int, _dx: int, _dy: int) -> None:
        self._point(x, y)

    def on_mouse_leave(self, _x: int, _y: int) -> None:
        self.display.map.pointer = None

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        point, left = self._point(x, y), button == pyglet.window.mouse.LEFT
        imgui.get_io().add_mouse_button_event(0 if left else 1, True)
        if self._on_map(point):
            held = modifiers & (pyglet.window.key.MOD_SHIFT | pyglet.window.key.MOD_CTRL)
            self._act(self._pointer.press, point, not left or bool(held))

    def on_mouse_drag(self, x: int, y: int, *_rest: int) -> None:
        self._act(self._pointer.drag, self._point(x, y))

    def on_mouse_release(self, x: int, y: int, button: int, _modifiers: int) -> None:
        self._point(x, y)
        imgui.get_io().add_mouse_button_event(0 if button == pyglet.window.mouse.LEFT else 1, False)
        self._act(self._pointer.release)

    def on_mouse_scroll(self, x: int, y: int, _sideways: float, notches: float) -> None:
        if self._on_map(point := self._point(x, y)):
            self._act(self._pointer.scroll, point, notches)
        else:
            imgui.get_io().add_mouse_wheel_event(0, notches)

    def on_file_drop(self, _x: int, _y: int, paths: list[str]) -> None:
        self._act(self.display.actions.evidence.drop, paths)

    def on_text(self, text: str) -> None:
        for letter in filter(str.isprintable, text):
            self._keyboard.press(letter, self._seen_at_press)

    def on_text_motion(self, motion: int, held: str = "") -> None:
        name = _REPEATING.get(pyglet.window.key.motion_string(motion))
        if name and (name in ("Backspace", "Delete") or held + name not in self._keyboard.waiting):
            self._keyboard.press(held + name)

    def on_text_motion_select(self, motion: int) -> None:
        self.on_text_motion(motion, "Shift+")

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        key, self._seen_at_press = pyglet.window.key, self._keyboard.seen
        name = key.symbol_string(symbol).lstrip("_")
        name = _NAMES.get(name, name.capitalize())
        held = {"Ctrl": key.MOD_CTRL, "Alt": key.MOD_ALT, "Shift": key.MOD_SHIFT}
        chord = [word for word, bit in held.items() if modifiers & bit]
        # A plain character comes again as text, in the keyboard's own layout.
        is_character = symbol < 256 and chord in ([], ["Shift"])
        if not is_character and name not in _REPEATING.values() and not key.LSHIFT <= symbol <= key.RWINDOWS:
            self._keyboard.press("+".join([*chord, name]))
        return pyglet.event.EVENT_HANDLED

    def on_key_release(self, symbol: int, _modifiers: int) -> None:
        if symbol == pyglet.window.key.A:
            self._seen_at_press = None

    def on_deactivate(self) -> None:
        self._seen_at_press = None

    def on_expose(self, *_details: object) -> None:
        self._repaint()
        self.owe_frames()

    on_show = on_resize = on_scale = on_context_state_lost = on_expose

    def on_close(self) -> bool:
        self.wants_to_close = True
        return pyglet.event.EVENT_HANDLED
