"""A process that the ingest process starts and talks to, from its event loop and without ever waiting.

They talk over sockets. On Windows the selector loop, which MQTT needs, has neither pipes nor subprocesses, and a
thread that waits on standard input hangs the loading of NumPy and SciPy. Standard input only tells the child which
sockets are its own. Nor can `multiprocessing` serve: a display's ingest process is one of its daemons, which may not
use it for children of their own.
"""

import asyncio
import os
import pickle
import signal
import socket
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from typing import NamedTuple

from feeds.errors import QuakeshadeError
from monitor.operating_system import OWN_GROUP, STOP_SIGNALS, kill_group

_LAST_WAIT_S, _POLL_S = 2.0, 0.005


class ChildProcess(NamedTuple):
    """A ChildProcess is a running child, with a stream to it and a stream from it."""

    process: "subprocess.Popen[bytes]"
    writer: asyncio.StreamWriter
    reader: asyncio.StreamReader

    async def ended(self) -> QuakeshadeError:
        """Say how a child ended whose stream has closed."""
        return QuakeshadeError(f"it ended with status {await _status(self.process)}")


@asynccontextmanager
async def start_child(module: str, *shared: socket.socket) -> AsyncIterator[ChildProcess]:
    """Run a module, which calls `inherited_sockets`, until this is left. Then it is killed with what it has started."""
    async with AsyncExitStack() as stack:
        with ExitStack() as far_ends:
            near, far = [], []
            for _ in range(2):
                ours, theirs = socket.socketpair()
                near.append(stack.enter_context(ours))
                far.append(far_ends.enter_context(theirs))
            process = _start(module, [*far, *shared])
        stack.push_async_callback(_end, process)
        streams = []
        for one in near:
            streams.append(await asyncio.open_connection(sock=one))
            stack.callback(streams[-1][1].transport.abort)
        yield ChildProcess(process, writer=streams[0][1], reader=streams[1][0])


def inherited_sockets() -> list[socket.socket]:
    """In a child, return the socket from its parent, the socket to its parent, and then those that were shared.

    From now on the child ignores signals to stop. If a whole service is stopped, dying first would be an alarm.
    """
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    given = pickle.load(sys.stdin.buffer)
    if sys.platform == "win32":
        sockets = [socket.fromshare(one) for one in given]
        sockets[1].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # A pair is a TCP connection there.
    else:
        sockets = [socket.socket(fileno=one) for one in given]
    for one in sockets:
        one.setblocking(True)
    return sockets


def _start(module: str, sockets: list[socket.socket]) -> "subprocess.Popen[bytes]":
    python, descriptors = sys.executable, [one.fileno() for one in sockets]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    if sys.platform == "win32":
        # A virtual environment's python.exe only starts the real one, whose id we need. multiprocessing does the same.
        python, descriptors = getattr(sys, "_base_executable", python), []
        if python != sys.executable:
            environment["__PYVENV_LAUNCHER__"] = sys.executable
    process = subprocess.Popen(
        [python, "-P", "-m", module],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        pass_fds=descriptors,
        env=environment,
        **OWN_GROUP,
    )
    assert process.stdin
    with suppress(OSError), process.stdin:  # Without this the child ends, and its stream says so.
        if sys.platform == "win32":
            process.stdin.write(pickle.dumps([one.share(process.pid) for one in sockets]))
        else:
            process.stdin.write(pickle.dumps(descriptors))
    return process


async def _end(process: "subprocess.Popen[bytes]") -> None:
    kill_group(process)
    await _status(process)


async def _status(process: "subprocess.Popen[bytes]") -> int | None:
    """Wait a little for the end. One that is stuck on a disk must not keep its successor from starting."""
    with suppress(TimeoutError):
        async with asyncio.timeout(_LAST_WAIT_S):
            while process.poll() is None:
                await asyncio.sleep(_POLL_S)
    return process.returncode
