"""What the alarms sound like, and which of them is heard. Each tone has a pitch and a rhythm of its own."""

import threading
from functools import cache

import numpy as np

from monitor.alarms.records import AlarmChange

RATE = 22050
"""Samples a second, each of two bytes."""
TONES = {
    # Hertz and seconds, with 0 Hz for a rest. In rising order of urgency.
    "low": [(660, 0.4), (0, 2.6)],
    "cancellation": [(784, 0.25), (587, 0.25), (392, 0.5), (0, 2.0)],
    "outage": [(262, 0.6), (0, 0.2), (262, 0.6), (0, 1.6)],
    "high": [(880, 0.15), (0, 0.1)] * 3 + [(0, 1.25)],
    "critical": [(1047, 0.125), (1397, 0.125)] * 4 + [(0, 0.25)],
}
_FADE_S = 0.01


@cache
def samples(tone: str) -> bytes:
    notes = []
    for hertz, seconds in TONES[tone]:
        time = np.arange(round(seconds * RATE)) / RATE
        # The overtone carries on a small loudspeaker.
        wave = 0.6 * np.sin(2 * np.pi * hertz * time) + 0.2 * np.sin(6 * np.pi * hertz * time)
        notes.append(wave * np.minimum(1, np.minimum(time, seconds - time) / _FADE_S))
    return (np.concatenate(notes) * 32767).astype(np.int16).tobytes()


class Ringer:
    """Each alarm is heard once as it sounds. Then the most urgent repeats until it is acknowledged or clears."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._ringing: dict[str, str] = {}
        self._unheard: set[str] = set()
        self._tone, self._rest, self._repeating = "", b"", False

    def __bool__(self) -> bool:
        return bool(self._ringing)

    def hear(self, change: AlarmChange) -> None:
        alarm = change.alarm
        with self._lock:
            if change.sounds:
                tone = "outage" if alarm.kind != "event" else "cancellation" if alarm.withdrawn else alarm.priority
                self._ringing[alarm.id] = tone
                self._unheard.add(tone)
                if self._repeating or (self._tone and _urgency(tone) > _urgency(self._tone)):
                    self._rest = b""
            elif not alarm.unacknowledged or change.what == "cancelled":
                self._ringing.pop(alarm.id, None)
            self._unheard.intersection_update(self._ringing.values())
            if self._tone not in self._ringing.values():
                self._rest = b""

    def read(self, count: int) -> bytes:
        """The next samples, and silence where there are none."""
        with self._lock:
            if not self._rest and self._ringing:
                self._tone = max(self._unheard or self._ringing.values(), key=_urgency)
                self._rest, self._repeating = samples(self._tone), not self._unheard
                self._unheard.discard(self._tone)
            part, self._rest = self._rest[: 2 * count], self._rest[2 * count :]
        return part.ljust(2 * count, b"\0")


def _urgency(tone: str) -> int:
    return list(TONES).index(tone)
