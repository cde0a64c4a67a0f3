"""Keeps a long-running process's memory small, and the search for its garbage short."""

import ctypes
import gc
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

_HEAP_OPTIONS = {-8: 1, -3: 4 << 20, -1: 16 << 20}
"""These are glibc's M_ARENA_MAX, M_MMAP_THRESHOLD and M_TRIM_THRESHOLD."""
_COLLECTING_SHARE, _SOONEST_S, _LATEST_S = 1 / 5000, 60.0, 3600.0
"""Searches for cycles take this share of the time, but are at least a minute and at most an hour apart."""


@contextmanager
def loading() -> Iterator[None]:
    """Import inside this. Modules leave little garbage, and searching them for it would add a tenth to the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_enabled:
            gc.enable()


def collect_garbage() -> float:
    """Free what only cycles hold, such as lost connections, and say how many seconds to wait before doing so again.

    Everything else waits meanwhile, so the longer a search takes, the less often there is one.
    """
    began = time.thread_time()
    gc.collect()
    return min(max((time.thread_time() - began) / _COLLECTING_SHARE, _SOONEST_S), _LATEST_S)


def share_heap() -> None:
    """Have all threads allocate from one heap, and large arrays outside it. Call it before any thread is started.

    glibc would give each thread a heap of its own, and keep in each the most that the thread ever needed.
    """
    if sys.platform == "linux" and (set_option := getattr(ctypes.CDLL(None), "mallopt", None)):
        for option in _HEAP_OPTIONS.items():
            set_option(*option)


def trim_heap() -> None:
    """Give the system back the heap's free pages. glibc keeps all that lie below the highest block in use."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(ctypes.c_size_t(0))
