"""The web process. It reads its job and the watch's updates from the ingest process, and ends when that does."""

import asyncio
import itertools
import logging
import os
import socket
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, BinaryIO

from monitor.heap import share_heap, trim_heap
from monitor.ingest.child import inherited_sockets
from monitor.operating_system import allow_open_files, lower_priority

if TYPE_CHECKING:
    from monitor.ingest.web.link import Batch, WebJob

_NICENESS, _MOST_FILES, _LONGEST_LINE = 5, 16384, 1000
_TRIM_EVERY_S = 10


class _ToIngest(logging.Handler):
    """Passes a message to the ingest process, which logs it, unless it only repeats the one before."""

    def __init__(self, answers: socket.socket) -> None:
        super().__init__()
        self._answers, self._last = answers, ""

    def emit(self, record: logging.LogRecord) -> None:
        if (line := " ".join(record.getMessage().split())[:_LONGEST_LINE]) != self._last:
            self._last = line
            _say(self._answers, line)


def _say(answers: socket.socket, line: str) -> None:
    with suppress(OSError):
        answers.send(line.encode(errors="replace") + b"\n")


def _read(given: BinaryIO) -> Any:
    from monitor.ingest.pickling import unpack
    from monitor.ingest.web.link import LENGTH

    [length] = LENGTH.unpack(given.read(LENGTH.size))
    return unpack(given.read(length))


def _receive(given: BinaryIO, batches: "SimpleQueue[Batch]") -> None:
    try:
        while True:
            batches.put(_read(given))
    except Exception as error:  # If it is that the watch has ended, nobody hears this.
        logging.error("its updates could not be read: %r", error)
    finally:
        os._exit(1)


async def _serve(
    job: "WebJob", batches: "SimpleQueue[Batch]", listening: socket.socket, answers: socket.socket
) -> None:
    from monitor.web.board import Board
    from monitor.web.server import start_server
    from monitor.web.viewer import Viewer

    board, loop = Board(), asyncio.get_running_loop()
    viewer = Viewer(job.config, job.password is not None, lambda edition: loop.call_soon_threadsafe(board.put, edition))
    threading.Thread(target=viewer.run, args=[batches], name="viewer", daemon=True).start()
    await start_server(listening, job.config, job.password, board, viewer)
    turns = 0
    for second in itertools.count():
        # A page that cannot be worked out is as good as dead, so it gives no sign of life.
        if turns != (turns := viewer.turns):
            _say(answers, "")
        board.beat()
        if second % _TRIM_EVERY_S == 0:
            trim_heap()
        await asyncio.sleep(1)


def main() -> None:
    share_heap()
    lower_priority(_NICENESS)
    allow_open_files(_MOST_FILES)
    updates, answers, listening = inherited_sockets()
    answers.setblocking(False)
    logging.basicConfig(level=logging.ERROR, handlers=[_ToIngest(answers)])
    # Otherwise anybody could fill the hub's log with malformed requests.
    logging.getLogger("aiohttp").setLevel(logging.CRITICAL)
    given = updates.makefile("rb")
    job, batches = _read(given), SimpleQueue["Batch"]()
    threading.Thread(target=_receive, args=[given, batches], name="updates", daemon=True).start()
    asyncio.run(_serve(job, batches, listening, answers))


if __name__ == "__main__":
    main()
