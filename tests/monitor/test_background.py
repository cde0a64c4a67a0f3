import itertools
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from monitor import pacing
from monitor.background import RETRY_S, BackgroundTask
from monitor.heap import collect_garbage, trim_heap
from monitor.pacing import between_frames, right_of_way, run_at_low_priority
from tests.support.command import wait_until
from tests.support.memory import resident_mb


class Bench:
    """A task that doubles numbers while its gate is open, on a clock that the test turns."""

    def __init__(self, rest_s):
        self.now, self.calls, self.broken, self.gate = 0, [], False, threading.Event()
        self.gate.set()
        self.task = BackgroundTask(self.work, lambda: self.now, rest_s)

    def work(self, number):
        self.calls.append(number)
        self.gate.wait()
        return 2 * number / (not self.broken)

    def settle(self, number):
        self.task.update(number)
        wait_until(lambda: self.task.due, "the work")
        self.task.update(number)


@pytest.fixture
def bench(request):
    yield (bench := Bench(getattr(request, "param", 0)))
    bench.gate.set()
    bench.task.close()


def test_only_the_latest_request_is_taken_up_and_the_wait_shows(bench):
    bench.gate.clear()
    for bench.now in (1, 2, 3, 4):
        bench.task.update(bench.now)
    assert (bench.task.result, bench.task.stale, bench.task.stale_s) == (None, True, 3)
    bench.gate.set()
    results = []
    bench.task.update(4, results.append, wait=True)
    assert (bench.calls, results, bench.task.answered, bench.task.stale) == ([1, 4], [2, 8], 4, False)


def test_a_failure_shows_and_the_same_request_is_tried_again_after_a_pause(bench):
    bench.settle(1)
    bench.broken = True
    bench.settle(2)
    assert isinstance(bench.task.error, ZeroDivisionError)
    assert (bench.task.result, bench.task.stale, bench.task.due) == (2, True, False)
    bench.task.update(2, urgent=True)
    bench.broken, bench.now = False, RETRY_S
    assert (bench.calls, bench.task.due) == ([1, 2], True)
    bench.settle(2)
    assert (bench.task.result, bench.task.error, bench.task.stale) == (4, None, False)


@pytest.mark.parametrize("bench", [1], indirect=True)
def test_it_rests_unless_the_request_is_urgent_and_one_that_is_taken_back_is_not_awaited(bench):
    bench.settle(1)
    bench.task.update(2)
    assert (bench.task.stale, bench.task.due) == (True, False)
    bench.task.update(1)
    assert not bench.task.stale
    bench.task.update(3, urgent=True)
    wait_until(lambda: bench.calls == [1, 3], "the urgent request")


def test_no_stream_of_news_puts_it_off_for_longer_than_the_delay(bench):
    for tenth in range(3):
        bench.now = tenth / 10
        bench.task.update(tenth + 1, delay_s=0.3)
    assert bench.calls == []
    bench.now = 0.31
    bench.task.update(9, delay_s=0.3)
    wait_until(lambda: bench.calls == [9], "its turn")


@pytest.mark.parametrize("others_share", [0, 1])
def test_work_that_gives_way_rests_only_while_other_threads_are_busy(monkeypatch, others_share):
    rests, ticks, used = [], itertools.count(), itertools.count(step=others_share)
    clocks = {"perf_counter": ticks.__next__, "process_time": used.__next__, "thread_time": int}
    monkeypatch.setattr(pacing, "time", SimpleNamespace(sleep=rests.append, **clocks))
    assert run_at_low_priority(lambda numbers: sum(abs(one) for one in numbers), [-1, 2]) == 3
    assert bool(rests) == bool(others_share)
    with pytest.raises(ValueError, match="three"):
        run_at_low_priority(int, "three")
    assert sys.getprofile() is None


def test_quick_work_is_collected_in_the_frame_that_began_it_and_slow_work_is_not_awaited(bench):
    bench.task.update(1, patience_s=60)
    assert (bench.task.result, bench.task.stale) == (2, False)
    bench.gate.clear()
    bench.task.update(2, patience_s=0.001)
    assert (bench.task.result, bench.task.stale) == (2, True)


@pytest.fixture
def pauses(monkeypatch):
    """Lists the pauses that threads begin. None ends before the frame does."""
    begun, real = [], pacing._Frames.ended.wait
    monkeypatch.setattr(pacing._Frames.ended, "wait", lambda _limit_s: begun.append(1) or real())
    return begun


@pytest.mark.parametrize("bench", [1], indirect=True)
def test_slow_work_pauses_for_a_frame_and_goes_on_after_it(bench, pauses):
    with right_of_way():
        bench.task.update(1)
        wait_until(lambda: pauses, "the pause")
        assert bench.calls == []
    wait_until(lambda: bench.task.due, "the work")
    assert bench.calls == [1]


@pytest.mark.parametrize("bench", [1], indirect=True)
def test_urgent_work_does_not_pause_and_nor_does_the_work_that_is_ahead_of_it(bench, pauses):
    with right_of_way():
        pass
    bench.gate.clear()
    bench.task.update(1)
    wait_until(lambda: bench.calls, "the first request")
    bench.task.update(2, urgent=True)
    with right_of_way():
        bench.gate.set()
        wait_until(lambda: bench.task.update(2, urgent=True) or bench.task.result == 4, "both requests")
    assert not pauses


def test_a_frame_that_waits_for_paused_work_gets_it():
    with right_of_way(), ThreadPoolExecutor(1) as thread:
        assert thread.submit(between_frames, lambda: sum(abs(one) for one in [-1, 2])).result(60) == 3


def test_freed_memory_below_a_block_in_use_goes_back_to_the_system():
    blocks = [b"x" * size for size in [50_000] * 2000]
    blocks = blocks[::20]
    before = resident_mb()
    trim_heap()
    assert resident_mb() < before - 50


@pytest.mark.parametrize(("took_s", "wait_s"), [(0.001, 60), (0.1, 500), (2, 3600)])
def test_cycles_are_freed_and_a_long_search_for_them_is_a_rare_one(took_s, wait_s, monkeypatch):
    monkeypatch.setattr("monitor.heap.time", SimpleNamespace(thread_time=iter([0, took_s]).__next__))
    cycle = threading.Event()
    cycle.itself, left = cycle, weakref.ref(cycle)
    del cycle
    assert (collect_garbage(), left()) == (pytest.approx(wait_s), None)
