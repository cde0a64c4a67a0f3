import contextlib
import hashlib
import os
import tempfile
import threading
from collections import OrderedDict
from pathlib import Path


def tile_path(folder: Path, url: str) -> Path:
    """Name a tile's file by a digest, since an address may hold an access token."""
    return folder / f"{hashlib.sha256(url.encode()).hexdigest()[:32]}.tile"


class TileCache:
    """A TileCache keeps tiles in a folder within a size limit. The least recently used go first."""

    def __init__(self, folder: Path, limit_bytes: int) -> None:
        self.folder, self.limit_bytes = folder, limit_bytes
        self.stored = self.evicted_in_use = 0
        """`evicted_in_use` counts files pushed out that had been used since the cache was opened."""
        self._lock = threading.Lock()
        found = sorted(((stat := path.stat()).st_mtime, path.name, stat.st_size) for path in folder.glob("*.tile"))
        self._sizes = OrderedDict((name, size) for _, name, size in found)
        self._unused = set(self._sizes)
        self.size_bytes = sum(self._sizes.values())

    def _path(self, url: str) -> Path:
        return tile_path(self.folder, url)

    def get(self, url: str) -> bytes | None:
        path = self._path(url)
        try:
            payload = path.read_bytes()
        except FileNotFoundError:
            return None
        self._note_use(path.name, len(payload))
        with contextlib.suppress(OSError):  # A cache carried in on read-only media still serves.
            os.utime(path)
        return payload

    def put(self, url: str, payload: bytes) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            partial = Path(scratch, "partial")
            partial.write_bytes(payload)
            partial.replace(self._path(url))
        self._note_use(self._path(url).name, len(payload))
        with self._lock:
            self.stored += 1
            while self.size_bytes > self.limit_bytes:
                name, size = self._sizes.popitem(last=False)
                with contextlib.suppress(FileNotFoundError, PermissionError):  # Windows keeps one that is being read.
                    (self.folder / name).unlink()
                self.size_bytes -= size
                self.evicted_in_use += name not in self._unused

    def _note_use(self, name: str, size: int) -> None:
        with self._lock:
            self.size_bytes += size - self._sizes.pop(name, 0)
            self._sizes[name] = size
            self._unused.discard(name)
