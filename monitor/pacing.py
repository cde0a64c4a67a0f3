"""Makes slow threads give way to frames and to warnings, with which they share the interpreter."""

import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Request = TypeVar("Request")
Result = TypeVar("Result")

_SWITCH_S = 0.0003
_LOOK_S, _GIVE_WAY_S = 0.001, 0.008
_LONGEST_PAUSE_S, _RUN_FOR_PAUSE = 0.04, 0.5
"""Work that has paused for a frame then runs for this share of the pause, so it has a third of the time at least."""
_UNWATCHED_S = 2.0


class _Frames:
    """This tells the threads that give way whether the main thread is drawing a frame."""

    drawing, last_ended, ended = False, -math.inf, threading.Event()


@contextmanager
def right_of_way() -> Iterator[None]:
    """Draw a frame inside this, and the work that runs `between_frames` pauses until it is done."""
    _Frames.ended.clear()
    _Frames.drawing = True
    try:
        yield
    finally:
        _Frames.drawing, _Frames.last_ended = False, time.perf_counter()
        _Frames.ended.set()


def between_frames(work: Callable[[], Result], hurry: threading.Event | None = None) -> Result:
    """Do long work on this thread, and pause it while a frame is drawn, unless it has been told to `hurry`.

    A frame lets go of the interpreter at every GL call, so beside one busy thread it takes several times as long. The
    thread's profile hook gives the work a place to pause at every call. A pause has a limit, since the frame may be
    waiting for a lock that the work holds. The hook slows the work, so a process that draws no frames does without.
    """
    runs_until = -math.inf

    def look(_frame: object, _event: object, _argument: object) -> None:
        nonlocal runs_until
        if _Frames.drawing and (began := time.perf_counter()) > runs_until and not (hurry and hurry.is_set()):
            _Frames.ended.wait(_LONGEST_PAUSE_S)
            runs_until = (now := time.perf_counter()) + _RUN_FOR_PAUSE * min(now - began, _LONGEST_PAUSE_S)

    if _Frames.drawing or time.perf_counter() - _Frames.last_ended < _UNWATCHED_S:
        sys.setprofile(look)
    try:
        return work()
    finally:
        sys.setprofile(None)


def share_interpreter() -> None:
    """Make threads take short turns. Each GL or system call lets go of the interpreter, and waits a turn to go on."""
    sys.setswitchinterval(_SWITCH_S)


def run_at_low_priority(work: Callable[[Request], Result], request: Request) -> Result:
    """Do long work on this thread, and rest from it whenever the process's other threads are busy.

    Judging a warning lets go of the interpreter hundreds of times, so even short turns would make it five times slower.
    The thread's profile hook gives the work a place to rest at every call, in libraries too.
    """
    looked, others_s = time.perf_counter(), _others_cpu_s()

    def look(*_event: object) -> None:
        nonlocal looked, others_s
        if time.perf_counter() - looked > _LOOK_S:
            if _others_cpu_s() - others_s > _LOOK_S / 10:
                time.sleep(_GIVE_WAY_S)
            looked, others_s = time.perf_counter(), _others_cpu_s()

    sys.setprofile(look)
    try:
        return work(request)
    finally:
        sys.setprofile(None)


def _others_cpu_s() -> float:
    return time.process_time() - time.thread_time()
