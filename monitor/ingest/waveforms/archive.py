"""What is kept of the stations on disk, in files that are named for their first minute in UTC.

    recent/20190706T0319.mseed        every record of the last quarter of an hour, by the minute in which it came
    events/20190706T0319.mseed        the minutes round an earthquake, moved here
    summaries/20190706T0300.bin       summaries, for a rewind to before this run

Each folder has a share of the bound, and loses its oldest files first. Every function here may wait for the disk.
"""

import shutil
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from feeds.formats.times import from_count
from monitor.config import Config
from monitor.ingest.waveforms import summary_wire as wire
from monitor.stations.summary import Summary

RECENT_S = 900.0
LEAST_FREE_BYTES = 256 << 20
"""Nothing is added to a disk with less than this free, which is left for the store."""
_SHARES = {"recent": 0.3, "events": 0.4, "summaries": 0.15}
_MINUTE_SHARE, _SUMMARY_FILE_SHARE = 0.1, 0.05
"""One file may hold so much of the bound. That is also the most that can be added between two sweeps."""
_SUMMARY_FILE_S = 600
_NAME, _FRAME = "%Y%m%dT%H%M", struct.Struct("<dI")


class Archive:
    """An Archive is the folder of stations beside a store."""

    def __init__(self, config: Config) -> None:
        self.folder = config.store.path.with_name(f"{config.store.path.stem}-stations")
        self._most_bytes = config.stations.keep_mb * 1e6

    def add_records(self, records: Iterable[bytes], now: float) -> str:
        """Append these, and say what went wrong if anything did."""
        return self._append(self._path("recent", now, ".mseed"), b"".join(records), _MINUTE_SHARE)

    def add_summary(self, summary: Summary, until: float) -> str:
        """Append a summary that stands for all those `until` then, and say what went wrong if anything did."""
        payload, path = wire.encode(summary), self._path("summaries", until - until % _SUMMARY_FILE_S, ".bin")
        return self._append(path, _FRAME.pack(until, len(payload)) + payload, _SUMMARY_FILE_SHARE)

    def summaries(self, since: float) -> Iterator[tuple[Summary, float]]:
        """Yield the summaries, the newest first, each with the time until which it stands. Damage is passed over."""
        for _, path in reversed(self._files("summaries")):
            frames, at = [], 0
            with suppress(OSError, struct.error):
                data = path.read_bytes()
                while True:
                    until, length = _FRAME.unpack_from(data, at)
                    frames.append((until, data[at + _FRAME.size : (at := at + _FRAME.size + length)]))
            for until, payload in reversed(frames):
                with suppress(ValueError):
                    summary = wire.decode(payload)
                    if until < since:
                        return
                    yield summary, until

    def waveform_files(self, start: float, end: float) -> list[Path]:
        """List the files of the records that came between these times."""
        files = sorted(self._files("events") + self._files("recent"))
        return [path for time, path in files if start - 60 < time <= end]

    def sweep(self, now: float, spans: Iterable[tuple[float, float]], history_s: float) -> None:
        """Keep the finished minutes that touch these spans, and delete what is too old or beyond the bound."""
        spans = list(spans)
        for time, path in self._files("recent"):
            with suppress(OSError):
                if time + 65 < now and any(start < time + 60 and time <= end for start, end in spans):
                    (self.folder / "events").mkdir(exist_ok=True)
                    path.replace(self.folder / "events" / path.name)
        oldest = {"recent": now - RECENT_S - 60, "events": 0, "summaries": now - history_s - _SUMMARY_FILE_S}
        for kind, share in _SHARES.items():
            room = share * self._most_bytes
            for time, path in reversed(self._files(kind)):
                with suppress(OSError):
                    if (room := room - path.stat().st_size) < 0 or time < oldest[kind]:
                        path.unlink()

    def _path(self, kind: str, time: float, suffix: str) -> Path:
        return self.folder / kind / f"{from_count(time, in_seconds=True):{_NAME}}{suffix}"

    def _files(self, kind: str) -> list[tuple[float, Path]]:
        """List our own files with their times, the oldest first. Anything else that lies there is left alone."""
        files = []
        with suppress(OSError):
            for path in (self.folder / kind).glob("????????T????" + (".bin" if kind == "summaries" else ".mseed")):
                with suppress(ValueError):
                    files.append((datetime.strptime(path.stem, _NAME).replace(tzinfo=UTC).timestamp(), path))
        return sorted(files)

    def _append(self, path: Path, data: bytes, share: float) -> str:
        if not (data and self._most_bytes):
            return ""
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if shutil.disk_usage(path.parent).free < LEAST_FREE_BYTES:
                return f"{path.parent} is not being written, since its disk is nearly full"
            with path.open("ab") as file:
                if file.tell() + len(data) > share * self._most_bytes:
                    return f"{path.parent} is losing data; raise keep_mb under [stations]"
                file.write(data)
        except OSError as error:
            return f"{path.parent} cannot be written: {error.strerror}"
        return ""
