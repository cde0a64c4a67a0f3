"""The ingest process, as a display sees it.

Threads at each end of the pipe keep it moving: ingest never waits for the display, nor the display for ingest.
"""

import contextlib
import gc
import logging
import logging.handlers
import math
import multiprocessing
import os
import pickle
import threading
import time
from collections import deque
from collections.abc import Iterable
from multiprocessing.connection import Connection, wait
from queue import Empty, SimpleQueue
from typing import Any, Self

from feeds.errors import QuakeshadeError
from feeds.report import Report
from monitor.clock import WallClock
from monitor.heap import loading
from monitor.ingest.messages import CaughtUp, Command, Epicentres, Failure, Job, Refused, Replay, Send, Update, Watch
from monitor.ingest.pickling import pack, unpack
from monitor.ingest.standby import Standby
from monitor.stations.summary import Summary
from monitor.store.database import batches
from monitor.store.event import Change

BATCH = 100
"""So many updates go in a message: few enough for the display to unpack within a frame."""
_BACKLOG_SHARES = 8
_GATHER_S = 0.05
"""Catalogue entries wait so long for others to fill their message. Nearly any other update sends it at once."""
_JUDGING_S = 0.015
"""A new warning waits so long for its alarm, without which it has no card and would cost a frame of its own."""
_LAST_WRITES_S = 1.0
"""A watch whose display has died, or was quit from the menu of macOS, has so long to write what it holds."""
_LOG_RECORD, _UPDATES, _PULSE = b"L", b"U", b"P"
_LOGGERS = ("", "feeds", "monitor")


class IngestProcess:
    """Runs a job in a process of its own for as long as it is entered. That may be one which is standing by."""

    def __init__(self, job: Job, standby: Standby | None = None) -> None:
        self._standby = standby or Standby()
        self._pipe, self._process = self._standby.pipe, self._standby.process
        self._commands: SimpleQueue[Command | None] = SimpleQueue()
        self._job = pickle.dumps((job, {name: logging.getLogger(name).level for name in _LOGGERS}))
        self._listener = threading.Thread(target=self._listen, name="ingest", daemon=True)
        self._sender = threading.Thread(target=self._send_commands, name="commands", daemon=True)
        self._arrived = threading.Condition()
        self._batches: deque[bytes] = deque()
        self._updates: deque[Update] = deque()
        self._has_an_end = isinstance(job, Replay)
        self._ended = False
        self._must_be_asked = False
        """A watch that has begun is asked to stop, and writes what it holds. On Windows `terminate` would kill it."""
        self._last_sign = time.monotonic()

    @property
    def pid(self) -> int | None:
        return self._process.pid

    @property
    def silent_s(self) -> float:
        """Give the time since the last sign of life. A watch gives one every second unless it hangs."""
        return 0 if self._has_an_end else time.monotonic() - self._last_sign

    def __enter__(self) -> Self:
        self._standby.start()
        self._listener.start()
        self._sender.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended = True
        self._commands.put(None)
        if not self._must_be_asked:
            self._process.terminate()
        self._listener.join(10)
        self._process.kill()
        self._listener.join()
        self._sender.join()
        self._pipe.close()

    def send(self, command: Command) -> None:
        """Send a command without waiting. What it changes comes back as updates, or else a Refused does."""
        if self._has_an_end:
            self._deliver(pack([Refused(command, "a replay cannot be changed")]))
        else:
            self._commands.put(command)

    def poll(self, limit: int) -> list[Update]:
        """Return up to `limit` updates, without waiting. A fatal Failure is the last.

        A watch gives a share of its backlog if that is more, since a warning may be waiting at the end of it.
        """
        limit = limit if self._has_an_end else max(limit, BATCH * (len(self._batches) // _BACKLOG_SHARES))
        updates: list[Update] = []
        while len(updates) < limit and not self._ended and (self._updates or self._batches):
            if not self._updates:
                self._updates += unpack(self._batches.popleft())
            updates.append(update := self._updates.popleft())
            self._ended = isinstance(update, Failure) and update.fatal
        return updates

    def wait(self, timeout_s: float) -> bool:
        """Wait until there is something to poll, and tell whether there is."""
        with self._arrived:
            return self._arrived.wait_for(lambda: bool(self._updates or self._batches) and not self._ended, timeout_s)

    def _send_commands(self) -> None:
        with contextlib.suppress(OSError):  # The listener tells of a process that has ended.
            self._pipe.send_bytes(self._job)
        while command := self._commands.get():
            try:
                self._pipe.send(command)
            except OSError:
                self._deliver(pack([Refused(command, "the ingest process has ended; start Quakeshade again")]))
        with contextlib.suppress(OSError):
            self._pipe.send(None)

    def _listen(self) -> None:
        with contextlib.suppress(EOFError, OSError):
            # On Windows the pipe stays open if the process ends before it has taken its end of it.
            wait([self._pipe, self._process.sentinel])
            began = self._pipe.poll()
            while began and (message := self._pipe.recv_bytes()):
                if message.startswith(_LOG_RECORD):
                    record = unpack(message[1:])
                    logging.getLogger(record.name).handle(record)
                    continue
                self._last_sign, self._must_be_asked = time.monotonic(), not self._has_an_end
                if message != _PULSE:
                    self._deliver(message[1:])
        self._process.join()
        if self._process.exitcode or not self._has_an_end:
            death = f"the ingest process ended with status {self._process.exitcode}; start Quakeshade again"
            self._deliver(pack([Failure(death, fatal=True)]))

    def _deliver(self, batch: bytes) -> None:
        with self._arrived:
            self._batches.append(batch)
            self._arrived.notify_all()


def run_job(pipe: Connection) -> None:
    """Be the ingest process. The first message gives the job and the levels of the loggers."""
    try:
        job, levels = pipe.recv()
    except (EOFError, OSError):  # The display has gone.
        return
    outbox: SimpleQueue[Any] = SimpleQueue()
    for name, level in levels.items():
        logging.getLogger(name).setLevel(level)
    logging.getLogger().addHandler(logging.handlers.QueueHandler(outbox))
    sender = threading.Thread(target=_forward, args=(outbox, pipe), daemon=True)
    sender.start()
    threading.Thread(target=_die_with_parent, daemon=True).start()

    def send(updates: Iterable[Update]) -> None:
        batch: object = _PULSE
        for batch in batches(updates, BATCH):
            # Only the latest summary matters, so they must not pile up in front of a report.
            if not (outbox.qsize() > BATCH and _is_live_summary(job, batch)):
                outbox.put(batch)
        if batch is _PULSE:
            outbox.put(batch)

    try:
        _work(job, send, pipe)
    except QuakeshadeError as error:
        send([Failure(str(error), fatal=True)])
    except Exception as error:
        logging.getLogger(__name__).debug("the ingest process failed", exc_info=True)
        send([Failure(f"the ingest process failed: unexpected {type(error).__name__}: {error}", fatal=True)])
    outbox.put(None)
    sender.join()


def _work(job: Job, send: Send, commands: Connection) -> None:
    if isinstance(job, Replay):
        gc.disable()  # Everything that a replay makes is kept until its end.
        from monitor.ingest.history import history

        send(history(job, lambda entries: send([_epicentres(entry.report for entry in entries)])))
        send([CaughtUp()])
    else:
        with loading():
            from monitor.ingest.service import keep_watch

        keep_watch(job, WallClock(), send, commands)


def _epicentres(reports: Iterable[Report]) -> Epicentres:
    real = (one for one in reports if not (one.cancelled or one.test))
    return Epicentres(
        [(one.longitude, one.latitude) for one in real if one.longitude is not None and one.latitude is not None]
    )


def _forward(outbox: SimpleQueue[Any], pipe: Connection) -> None:
    gathered: list[Update] = []
    due = math.inf
    with contextlib.suppress(OSError):
        while True:
            try:
                item = outbox.get(timeout=max(0, due - time.monotonic()) if gathered else None)
            except Empty:
                item = []
            if item is _PULSE or isinstance(item, logging.LogRecord):
                pipe.send_bytes(item if item is _PULSE else _LOG_RECORD + pack(item))
                continue
            patience_s = min(map(_patience_s, item or ()), default=0)
            due = min(due if gathered else math.inf, time.monotonic() + patience_s)
            gathered += item or ()
            if len(gathered) >= BATCH or time.monotonic() >= due:
                pipe.send_bytes(_UPDATES + pack(gathered) if gathered else _PULSE)
                gathered = []
            if item is None:
                return


def _is_live_summary(job: Job, batch: Any) -> bool:
    return isinstance(job, Watch) and all(isinstance(update, Summary) for update in batch)


def _patience_s(update: Update) -> float:
    if not isinstance(update, Change):
        return 0
    if update.event and any(one.warning for one in update.event.solutions):
        return _JUDGING_S * (update.event.first_received == update.time)
    return _GATHER_S


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    time.sleep(_LAST_WRITES_S)
    os._exit(1)
