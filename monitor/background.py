"""Work that a frame must not wait for: the answer to the latest request, worked out on a thread."""

import ctypes
import gc
import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager
from functools import partial
from typing import Generic, TypeVar

Request = TypeVar("Request")
Result = TypeVar("Result")

RETRY_S = 2.0
_REST_FOR_WORK, _LONGEST_REST_S = 5, 3.0
_SWITCH_S = 0.0003
_LOOK_S, _GIVE_WAY_S = 0.001, 0.008
_HEAP_OPTIONS = {-8: 1, -3: 4 << 20, -1: 16 << 20}
"""These are glibc's M_ARENA_MAX, M_MMAP_THRESHOLD and M_TRIM_THRESHOLD."""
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


class BackgroundTask(Generic[Request, Result]):
    """Answers the latest request on a thread, and tries again after a failure.

    Its owner calls `update` every frame, and must show `error` and `stale_s`, so that an old result never looks
    current. With a `rest_s` it rests for at least that long after each result, and for longer after a slow one.
    With that or `gives_way` it works only between frames, unless a request is urgent.
    """

    def __init__(
        self, work: Callable[[Request], Result], ticks: Callable[[], float], rest_s: float = 0, gives_way: bool = False
    ) -> None:
        share_interpreter()
        self.result: Result | None = None
        self.answered: Request | None = None
        """This is the request that `result` answers."""
        self.error: BaseException | None = None
        """The last try failed with this."""
        self._work, self._ticks, self._rest_s = work, ticks, rest_s
        self._gives_way, self._hurry = gives_way or bool(rest_s), threading.Event()
        self._thread = futures.ThreadPoolExecutor(1, "background")
        self._future: futures.Future[Result] | None = None
        self._asked: Request | None = None
        self._began, self._next_start, self._stale_since = 0.0, -math.inf, math.inf

    @property
    def stale(self) -> bool:
        """Tell whether the result is not that of the latest request."""
        return self._stale_since < math.inf

    @property
    def stale_s(self) -> float:
        """Give the time for which a newer result has been awaited."""
        return max(0, self._ticks() - self._stale_since)

    @property
    def due(self) -> bool:
        """Tell whether `update` has a result to collect or work to begin."""
        return self._future.done() if self._future else self.stale and self._ticks() >= self._next_start

    def update(
        self,
        request: Request,
        on_result: Callable[[Result], object] = lambda result: None,
        wait: bool = False,
        delay_s: float = 0,
        urgent: bool = False,
        patience_s: float = 0,
    ) -> None:
        """Collect what is finished, and begin on this request if it is new.

        With `wait` the result or the error is this request's afterwards. Otherwise the work gives way until it has
        been awaited for `delay_s`, unless it is `urgent`, which also cuts a rest short. Work that begins now is
        waited for during `patience_s`.
        """
        if urgent and self._future and request != self._asked:
            self._hurry.set()
        self._collect(on_result, wait)
        if self._future is None and not self.error and request == self.answered:
            self._stale_since = math.inf
        elif self._future is None:
            self._stale_since = min(self._stale_since, self._ticks())
            fresh = urgent and not (self.error and request == self._asked)
            if wait or fresh or (self._ticks() >= self._next_start and self.stale_s >= delay_s):
                self._begin(request, self._gives_way and not (wait or urgent))
                if wait or (patience_s and self._future and futures.wait([self._future], patience_s).done):
                    self._collect(on_result, wait)

    def _begin(self, request: Request, gives_way: bool) -> None:
        work = partial(self._work, request)
        self._hurry.clear()
        self._asked, self._began = request, self._ticks()
        self._future = self._thread.submit(partial(between_frames, work, self._hurry) if gives_way else work)

    def _collect(self, on_result: Callable[[Result], object], wait: bool) -> None:
        if not self._future or not (wait or self._future.done()):
            return
        future, self._future = self._future, None
        self.error, now = future.exception(), self._ticks()
        earned_s = min(_REST_FOR_WORK * (now - self._began), _LONGEST_REST_S) if self._rest_s else 0
        self._next_start = now + (RETRY_S if self.error else max(self._rest_s, earned_s))
        if not self.error:
            on_result(future.result())
            self.result, self.answered, self._stale_since = future.result(), self._asked, math.inf

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
