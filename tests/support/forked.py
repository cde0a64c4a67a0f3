"""Real processes that are forked from one which has loaded the libraries, since loading is most of what they cost.

A test of how a process starts, or of what it loads, uses `QUAKESHADE` or `IngestProcess` itself.
"""

import multiprocessing
import os
import signal
import sys
import tempfile
from multiprocessing.context import ForkServerContext, ForkServerProcess
from pathlib import Path
from unittest.mock import patch

from monitor.cli import main
from monitor.ingest.process import IngestProcess
from tests.support.stores import Finished

multiprocessing.set_forkserver_preload(["tests.support._preloaded"])


class _Process(ForkServerProcess):
    """It has its test's environment, and not that of the test which happened to start the server."""

    def __init__(self, env=None, **keywords):
        super().__init__(**keywords)
        self._environment = dict(env or os.environ)

    def run(self):
        os.environ.clear()
        os.environ.update(self._environment)
        super().run()


class _Context(ForkServerContext):
    Process = _Process


class ForkedIngest(IngestProcess):
    def __init__(self, job):
        with patch.object(multiprocessing, "get_context", lambda _method: _Context()):
            super().__init__(job)


def _run(arguments, output, log):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for path, stream in (output, sys.stdout), (log, sys.stderr):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT), stream.fileno())
    sys.exit(main(arguments))


class ForkedCommand:
    """A running command that adds its errors to the file `log`, and is worked like a `subprocess.Popen`."""

    def __init__(self, arguments, log, env=None, output=os.devnull):
        log.touch()
        self._process = _Process(env, target=_run, args=(list(map(str, arguments)), output, log), daemon=True)
        self._process.start()
        self.pid, self.kill, self.terminate = self._process.pid, self._process.kill, self._process.terminate

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        assert self.poll() is not None, "gave up waiting for the command to end"
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self.wait()


def run_forked(*arguments):
    """Runs a command to its end, for a test that has no `cli` or needs another process."""
    with tempfile.TemporaryDirectory() as folder:
        output, errors = Path(folder, "output"), Path(folder, "errors")
        with ForkedCommand(arguments, errors, output=output) as command:
            return Finished(command.wait(300), output.read_text("utf-8"), errors.read_text("utf-8"))
