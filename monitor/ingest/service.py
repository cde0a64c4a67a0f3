"""The asyncio side of `serve` and of a live display."""

import asyncio
import logging
import signal
from collections.abc import Coroutine
from typing import Any

from monitor.clock import Clock
from monitor.config import Config
from monitor.ingest.follower import follow
from monitor.ingest.jobs import Send, Watch
from monitor.ingest.recorder import Recorder
from monitor.store.log import Log
from monitor.store.view import View

logger = logging.getLogger(__name__)


def serve(config: Config, clock: Clock) -> None:
    """Record the feeds until SIGTERM or Ctrl-C."""
    with Log(config.store.path, create=True) as log:
        recorder = Recorder(config, log, clock, lambda _: None)
        logger.info("recording %s in %s", ", ".join(feed.name for feed in recorder.feeds), config.store.path)
        _run_until_stopped(recorder.run())


def keep_watch(job: Watch, clock: Clock, send: Send) -> None:
    """Record the feeds, and send the events as they change, until SIGTERM."""
    store = job.config.store
    with Log(store.path, create=True) as log, Log(store.path) as reader:
        recorder = Recorder(job.config, log, clock, send)
        view = View(reader, store.authority)
        _run_until_stopped(recorder.run(), follow(view, clock.now(), job.history_s, recorder.committed, send))


def _run_until_stopped(*jobs: Coroutine[Any, Any, None]) -> None:
    # aiomqtt needs a selector loop, which is not the default everywhere.
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        loop, stopped = runner.get_loop(), asyncio.Event()

        async def run() -> None:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(job) for job in jobs]
                await stopped.wait()
                for task in tasks:
                    task.cancel()

        signals = [number for number in (signal.SIGTERM, signal.SIGINT) if signal.getsignal(number) != signal.SIG_IGN]
        for number in signals:
            loop.add_signal_handler(number, stopped.set)
        try:
            runner.run(run())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
