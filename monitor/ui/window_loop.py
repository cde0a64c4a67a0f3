"""The event loop of one window, or of a desk and a wall, which keep one watch between them.

The watch goes on while either is open. A window that is closed or keeps failing is let go, and the other says so.
"""

import logging
import signal
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace

import pyglet

from monitor.alarms.outputs.sound_files import read_sounds
from monitor.alarms.outputs.speaker import Speaker
from monitor.alarms.records import Alarm, AlarmChange
from monitor.language import _, current_language
from monitor.operating_system import STOP_SIGNALS, console_kept_moving
from monitor.ui.console import Console
from monitor.ui.keep_awake import KeepAwake
from monitor.ui.window import Window
from monitor.watchdog import Watchdog

log = logging.getLogger(__name__)

_POLL_S = 1 / 60
_WATCHDOG_S = 20.0
"""Once the ingest process has been silent for this long, systemd is no longer told that all is well."""
_MOST_FAILURES = 5
"""A window is given up after so many failures with no frame between them."""
_CLOSED_NOTICE_S = 60.0


def _log_sound(subject: str, trouble: str) -> None:
    log.warning("the window's %s: %s", subject, trouble or "working again")


class WindowLoop:
    """The loop takes in the ingest process's news and gives each window its turn."""

    def __init__(
        self, windows: list[Window], on_loaded: Callable[[], None], on_epicentres: Callable[[], None] | None = None
    ) -> None:
        self._windows, self._failures = windows, dict.fromkeys(windows, 0)
        self._on_epicentres = on_epicentres
        self._on_loaded: Callable[[], None] | None = on_loaded
        self._speaker = Speaker(_log_sound, probes=False, sounds=read_sounds(self._console.config.alarms.sounds))
        self._watchdog = Watchdog()
        self._ringing: Alarm | None = None
        self._awake: KeepAwake | None = None
        self._fatal: Exception | None = None
        self._stopping, self._language = False, current_language()

    @property
    def _console(self) -> Console:
        return self._windows[0].display.console

    def run(self) -> None:
        """Run until the operator quits or closes the last window, or until SIGTERM or Ctrl-C."""
        for stop in STOP_SIGNALS:
            signal.signal(stop, lambda *_caught: setattr(self, "_stopping", True))
        config, unattended = self._console.config, any(window.display.wall for window in self._windows)
        with console_kept_moving(), ExitStack() as stack:
            if config.alarms.sound:
                stack.enter_context(self._speaker)
            if config.display.keep_awake and (self._console.watching or unattended):
                self._awake = stack.enter_context(KeepAwake(pyglet.display.get_display()))
            pyglet.clock.schedule_interval(self._tick_or_end, _POLL_S)
            stack.callback(pyglet.clock.unschedule, self._tick_or_end)
            pyglet.app.run(None)
        if self._fatal:
            raise self._fatal

    def _tick_or_end(self, elapsed_s: float) -> None:
        """Keep a failure for `run` to raise. macOS and Windows may call this through ctypes, which would swallow it."""
        try:
            self._tick(elapsed_s)
        except Exception as error:
            self._fatal = error
            pyglet.app.exit()

    def _tick(self, _elapsed_s: float) -> None:
        quitting = any(window.display.actions.view.wants_to_quit for window in self._windows)
        if self._stopping or quitting or all(window.wants_to_close for window in self._windows):
            return pyglet.app.exit()
        for window in [one for one in self._windows if one.wants_to_close]:
            self._let_go(window, None)
        if self._console.silent_s <= _WATCHDOG_S:
            self._watchdog.beat()
        if self._awake:
            self._awake.beat(self._console.ticks())
        for window in list(self._windows):
            self._take_news()
            self._attempt(window, window.tick)
            self._share_language()

    def _take_news(self) -> None:
        # Until a replay has loaded, its news changes only the count of reports.
        if self._console.poll():
            for window in self._windows:
                window.owe_frames(2 if self._console.watching or self._console.loaded else not window.is_starting())
        if self._console.epicentres and (aim := self._on_epicentres):
            self._on_epicentres = None
            aim()
            for window in self._windows:
                window.owe_frames(2)
        self._ring_for_stall()
        if self._console.loaded and (begin := self._on_loaded):
            self._on_loaded = None
            begin()
        if len(self._windows) > 1:
            # A map can take far longer than a card, so neither window draws its map until both have the card.
            for window in [one for one in self._windows if one.display.console.sounded]:
                self._attempt(window, window.show_cards)

    def _attempt(self, window: Window, work: Callable[[], bool]) -> None:
        """Give a window its turn. Only the last window's failure ends the process, which systemd then restarts."""
        try:
            if window in self._windows and work():
                self._failures[window] = 0
        except Exception as error:
            if len(self._windows) == 1:
                raise
            log.debug("a window failed here", exc_info=error)
            self._failures[window] += 1
            window.owe_frames(2)
            if self._failures[window] >= _MOST_FAILURES:
                self._let_go(window, error)

    def _let_go(self, window: Window, error: Exception | None) -> None:
        self._windows.remove(window)
        name, [other] = "wall" if window.display.wall else "desk", self._windows
        how = f"failed: {error!r}" if error else "was closed"
        log.log(logging.ERROR if error else logging.WARNING, "the %s's window %s; the watch goes on", name, how)
        if window.display.wall:
            words = _("The wall is closed. The watch goes on here.")
        else:
            words = _("The desk is closed. The watch goes on here.")
        if error:
            other.display.failures["other window"] = words
        else:
            other.display.console.say(words, _CLOSED_NOTICE_S)
        other.owe_frames(2)
        try:
            window.close()
        except Exception as refusal:
            log.error("the %s's window could not be closed: %r", name, refusal)

    def _share_language(self) -> None:
        """A process has one language, so the one that was chosen at either window is that of both."""
        chosen = [window.display.preferences.language for window in self._windows]
        if language := next((one for one in chosen if one and one != self._language), None):
            self._language = language
            for window in self._windows:
                window.display.preferences.language = language
                window.owe_frames(2)

    def _ring_for_stall(self) -> None:
        """Sound a stall here, since the alarms' own speaker is in the ingest process, which is what hangs."""
        stall = self._console.stall
        if stall is not self._ringing:
            if self._ringing:
                self._speaker.put(AlarmChange(0, replace(self._ringing, state="cleared"), "cleared"))
            if stall and stall.unacknowledged:
                self._speaker.put(AlarmChange(stall.raised, stall, "raised", sounds=True))
            self._ringing = stall
