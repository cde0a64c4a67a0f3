"""The asyncio side of `serve` and of a live display."""

import asyncio
import logging
import signal
from collections.abc import Coroutine, Iterable
from multiprocessing.connection import Connection
from typing import Any

from monitor.alarms.records import AlarmChange
from monitor.alarms.timeliness import STALE_S
from monitor.clock import Clock
from monitor.config import Config
from monitor.ingest.desk import Desk
from monitor.ingest.follower import follow
from monitor.ingest.jobs import Send, Update, Watch
from monitor.ingest.recorder import Recorder
from monitor.store.log import Log
from monitor.store.view import View

logger = logging.getLogger(__name__)


def serve(config: Config, clock: Clock) -> None:
    """Record the feeds and raise alarms until SIGTERM or Ctrl-C."""
    keep_watch(Watch(config, history_s=STALE_S), clock, _report)


def keep_watch(job: Watch, clock: Clock, send: Send, commands: Connection | None = None) -> None:
    """Record the feeds, and send the events and alarms as they change, until SIGTERM."""
    store = job.config.store
    with Log(store.path, create=True) as log, Log(store.path) as reader, Log(store.path) as journal:
        desk = Desk(job.config, journal, clock, send)
        recorder = Recorder(job.config, log, clock, desk.hear)
        desk.open(recorder.feeds, job.history_s)
        if not commands:
            logger.info("recording %s in %s", ", ".join(feed.name for feed in recorder.feeds), store.path)
        following = follow(View(reader, store.authority), clock.now(), job.history_s, recorder.committed, desk.hear)
        _run_until_stopped(recorder.run(), following, desk.run(commands))


def _report(updates: Iterable[Update]) -> None:
    """With no display, the alarms are told on standard error."""
    for update in updates:
        if isinstance(update, AlarmChange) and update.sounds:
            logger.warning("ALARM %s, %s: %s", update.what, update.alarm.priority, update.alarm.text)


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
