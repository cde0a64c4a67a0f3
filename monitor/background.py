"""Work that a frame must not wait for: the answer to the latest request, worked out on a thread."""

import math
import threading
from collections.abc import Callable
from concurrent import futures
from functools import partial
from typing import Generic, TypeVar

from monitor.pacing import between_frames, share_interpreter

Request = TypeVar("Request")
Result = TypeVar("Result")

RETRY_S = 2.0
_REST_FOR_WORK, _LONGEST_REST_S = 5, 3.0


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
