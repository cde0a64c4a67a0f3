"""What a window builds from the shipped data alone is kept on disk, so that its next start only has to read it.

An entry is named by what was asked for, and by the size and time of every file of the package and the versions of the
libraries that compute, so an upgrade never meets an old one. The cache only saves time: whatever is missing, damaged
or cannot be written is built as if there were none.
"""

import contextlib
import hashlib
import os
import pickle
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import mapbox_earcut
import numpy as np
import shapely

import monitor
from monitor.terrain.tile_cache import TileCache

Built = TypeVar("Built")

LIMIT_BYTES = 200 << 20
_CHECK_BYTES = 4


class _Kept:
    """This holds the cache of the process, while it has one."""

    files: TileCache | None = None
    version = ""


@contextlib.contextmanager
def keeping_builds(folder: Path) -> Iterator[None]:
    """Keep what is built inside this in a folder. It holds pickles, so it is used only if nobody else can write it."""
    with contextlib.suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        found = folder.stat()
        if sys.platform == "win32" or (found.st_uid == os.getuid() and not found.st_mode & 0o022):
            _Kept.version, _Kept.files = _version(), TileCache(folder, LIMIT_BYTES)
    try:
        yield
    finally:
        _Kept.files = None


def recall(name: str | None) -> Any:
    """Return what was kept under this name, or None."""
    if name and (files := _Kept.files):
        with contextlib.suppress(OSError):
            entry = memoryview(files.get(_Kept.version + name) or b"")
            if len(entry) > _CHECK_BYTES and entry[:_CHECK_BYTES] == _check(entry[_CHECK_BYTES:]):
                return pickle.loads(entry[_CHECK_BYTES:])
    return None


def keep(name: str | None, built: Built) -> Built:
    """Keep this, unless it has no name, and return it."""
    if name and (files := _Kept.files):
        packed = pickle.dumps(built, pickle.HIGHEST_PROTOCOL)
        with contextlib.suppress(OSError):
            files.put(_Kept.version + name, _check(packed) + packed)
    return built


def recall_or_build(name: str | None, build: Callable[[], Built]) -> Built:
    return recall(name) or keep(name, build())


def _check(packed: bytes | memoryview) -> bytes:
    return zlib.crc32(packed).to_bytes(_CHECK_BYTES)


def _version() -> str:
    libraries = sys.version, np.__version__, shapely.__version__, shapely.geos_version, mapbox_earcut.__version__
    return hashlib.sha256(repr((libraries, sorted(_stamps(monitor.__path__[0])))).encode()).hexdigest()


def _stamps(folder: str) -> Iterator[tuple[str, int, int]]:
    for entry in os.scandir(folder):
        if not entry.is_dir():
            yield entry.path, entry.stat().st_size, entry.stat().st_mtime_ns
        elif entry.name != "__pycache__":
            yield from _stamps(entry.path)
