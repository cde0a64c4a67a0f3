"""Plays the tones from a thread of its own. The device is opened afresh for each spell, so it can come and go."""

import ctypes
import threading
from collections.abc import Generator
from contextlib import suppress
from typing import Self

import miniaudio  # type: ignore[import-untyped]

from monitor.alarms.outputs.outbox import Notify
from monitor.alarms.outputs.tones import RATE, Ringer
from monitor.alarms.records import AlarmChange

RETRY_S = 2.0
NO_DEVICE = "no device can play, so alarms make no sound here; connect one, or set sound = false under [alarms]"
_BACKENDS = [miniaudio.Backend[name] for name in ("PULSEAUDIO", "ALSA", "COREAUDIO", "WASAPI")]
_ignore = ctypes.CFUNCTYPE(None)(lambda: None)


def open_device() -> miniaudio.PlaybackDevice:
    # ALSA would print a page of its own about every device that it does not find.
    with suppress(OSError):
        ctypes.CDLL("libasound.so.2").snd_lib_error_set_handler(_ignore)
    return miniaudio.PlaybackDevice(nchannels=1, sample_rate=RATE, buffersize_msec=100, backends=_BACKENDS)


class Speaker:
    def __init__(self, notify: Notify) -> None:
        self._notify, self._trouble = notify, ""
        self._ringer = Ringer()
        self._stirred, self._closed = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="speaker", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._stirred.set()
        self._thread.join(2)

    def hear(self, change: AlarmChange) -> None:
        self._ringer.hear(change)
        if change.sounds:
            self._stirred.set()

    def _run(self) -> None:
        """The first turn has nothing to play, and finds out whether it could."""
        while not self._closed.is_set():
            self._stirred.clear()
            try:
                self._play()
            except miniaudio.MiniaudioError:
                self._say(NO_DEVICE)
            if not self._closed.is_set():
                self._stirred.wait(RETRY_S if self._ringer else None)

    def _play(self) -> None:
        with open_device() as device:
            stream = self._stream()
            next(stream)
            device.start(stream)
            self._say("")
            while self._ringer and device.running and not self._closed.wait(0.1):
                pass

    def _stream(self) -> Generator[bytes, int, None]:
        count = yield b""
        while True:
            count = yield self._ringer.read(count)

    def _say(self, trouble: str) -> None:
        if trouble != self._trouble:
            self._trouble = trouble
            self._notify("sound", trouble)
