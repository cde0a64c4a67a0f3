"""The asyncio side of `serve` and of a live display."""

import asyncio
import logging
import signal
from collections.abc import Callable, Coroutine, Iterable
from contextlib import ExitStack
from multiprocessing.connection import Connection
from typing import Any

from monitor.alarms.timeliness import STALE_S
from monitor.clock import Clock
from monitor.config import Config
from monitor.ingest.desk import Desk
from monitor.ingest.follower import follow
from monitor.ingest.hub import Hub
from monitor.ingest.jobs import Send, Update, Watch
from monitor.ingest.metrics import Vitals, offered
from monitor.ingest.narrator import Narrator
from monitor.ingest.recorder import Recorder
from monitor.store.log import Log
from monitor.store.view import View
from monitor.watchdog import Watchdog

logger = logging.getLogger(__name__)

Work = Coroutine[Any, Any, None]


def serve(config: Config, clock: Clock, metrics: tuple[str, int] | None = None) -> None:
    """Record the feeds, raise alarms and, as a hub, publish both, until SIGTERM or Ctrl-C."""
    vitals = Vitals()
    listeners: list[Send] = [Narrator().hear, vitals.hear]

    def send(updates: Iterable[Update]) -> None:
        updates = list(updates)
        for listener in listeners:
            listener(updates)

    with ExitStack() as stack:
        if metrics:
            stack.enter_context(offered(vitals, *metrics))
        hub = None
        if config.hub.publish is not None:
            hub = Hub(config.hub, stack.enter_context(Log(config.store.path, create=True)), clock, send)
            listeners.append(hub.hear)
        work = _open_watch(stack, Watch(config, history_s=STALE_S), clock, send, hub=hub)
        _run_until_stopped(*work, _pulse(Watchdog().beat, vitals.turn), *([hub.run()] if hub else []))


def keep_watch(job: Watch, clock: Clock, send: Send, commands: Connection) -> None:
    """Record the feeds, and send the events and alarms as they change, until SIGTERM. A pulse sends nothing."""
    with ExitStack() as stack:
        _run_until_stopped(*_open_watch(stack, job, clock, send, commands), _pulse(lambda: send([])))


def _open_watch(
    stack: ExitStack, job: Watch, clock: Clock, send: Send, commands: Connection | None = None, hub: Hub | None = None
) -> list[Work]:
    store = job.config.store
    log, reader, journal = (stack.enter_context(Log(store.path, create=first)) for first in (True, False, False))
    desk = Desk(job.config, journal, clock, send)
    recorder = Recorder(job.config, log, clock, desk.hear)
    desk.open(recorder.feeds, job.history_s, hub)
    if not commands:
        logger.info("recording %s in %s", ", ".join(feed.name for feed in recorder.feeds), store.path)
    following = follow(View(reader, store.authority), clock.now(), job.history_s, recorder.committed, desk.hear)
    return [recorder.run(), following, desk.run(commands)]


async def _pulse(*signs_of_life: Callable[[], None]) -> None:
    while True:
        for sign in signs_of_life:
            sign()
        await asyncio.sleep(1)


def _run_until_stopped(*jobs: Work) -> None:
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
