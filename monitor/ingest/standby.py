"""The ingest process before it has a job.

Both processes take a third of a second to load what reads a configuration. A window's command starts this one first,
so that they do so side by side. For that, this module imports nothing that is slow.
"""

import contextlib
import multiprocessing
import signal
import threading
from collections.abc import Iterator
from multiprocessing.connection import Connection
from typing import Self

from monitor.heap import loading


class Standby:
    """A Standby is a process that loads its libraries, and then does the job that comes first down its `pipe`."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, self._far_end = context.Pipe()
        self.process = context.Process(target=_stand_by, args=[self._far_end], name="ingest", daemon=True)

    def start(self) -> None:
        """Start the process, unless that has been done."""
        if self.process.pid is None:
            with self._far_end, _interrupts_ignored():
                self.process.start()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


@contextlib.contextmanager
def _interrupts_ignored() -> Iterator[None]:
    """Ignore Ctrl-C for a while. A child inherits that, and so cannot be interrupted even as it starts."""
    with contextlib.ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            undo.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))
        yield


def _stand_by(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with loading():
        from monitor.ingest.process import run_job

    run_job(pipe)
