"""The asyncio side of `serve` and of a live display."""

import asyncio
import gc
import logging
import os
import threading
import zlib
from collections.abc import Callable, Coroutine, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from feeds.delivery import FRESH_S
from feeds.errors import QuakeshadeError
from feeds.transports import broker
from feeds.watch import Feed, watch
from monitor.alarms.timeliness import DAY_S, STALE_S
from monitor.clock import Clock
from monitor.config import Config
from monitor.config.feed import FeedSection
from monitor.heap import collect_garbage, trim_heap
from monitor.ingest.alarm_logger import AlarmLogger
from monitor.ingest.alarm_service import AlarmService
from monitor.ingest.follower import Follower
from monitor.ingest.hub import Hub
from monitor.ingest.intake import Intake
from monitor.ingest.messages import Command, Send, Update, Watch
from monitor.ingest.metrics import Metrics, serve_metrics
from monitor.ingest.products import Products
from monitor.ingest.recorder import Recorder, tidy
from monitor.ingest.waveforms.live_stations import LiveStations
from monitor.ingest.web.link import WebLink
from monitor.ingest.writer import Writer
from monitor.operating_system import console_kept_moving, on_stop_signal
from monitor.pacing import share_interpreter
from monitor.shaking.site_conditions import site_conditions
from monitor.store.event import Change
from monitor.store.live import LiveEvents
from monitor.store.log import Log
from monitor.store.tail import Tail
from monitor.watchdog import Watchdog

logger = logging.getLogger(__name__)

Work = Coroutine[Any, Any, None]

_TRIM_EVERY_S = 20.0
_CACHE_KIB = 2 << 10
"""A watch seldom needs a page of the store twice, so a large cache would only fill up during the night."""
_AMPLE_CORES = 4


def serve(
    config: Config, clock: Clock, address: tuple[str, int] | None = None, config_file: Path | None = None
) -> None:
    """Record the feeds, raise alarms and, as a hub, publish both, until SIGTERM or Ctrl-C."""
    for problem in site_conditions(config).unread:
        logger.warning("%s", problem)
    metrics = Metrics()
    listeners: list[Callable[[Update], None]] = [AlarmLogger().on_update, metrics.on_update]

    def send(updates: Iterable[Update]) -> None:
        for update in updates:
            for listener in listeners:
                listener(update)

    with ExitStack() as stack:
        stack.enter_context(console_kept_moving())
        if address:
            stack.enter_context(serve_metrics(metrics, *address))
        hub = None
        if config.hub.publish is not None:
            log = stack.enter_context(open_watch_store(config.store.path, create=True))
            hub = Hub(config.hub, log, clock, send)
            listeners.append(hub.on_update)
        history_s = 3600 * config.display.history_hours if config.web.listen else STALE_S
        work = _open_watch(stack, Watch(config, history_s, config_file), clock, send, hub=hub)
        _run_until_stopped(asyncio.Event(), *work, _pulse(Watchdog().beat, metrics.beat), *([hub.run()] if hub else []))


def keep_watch(job: Watch, clock: Clock, send: Send, commands: Connection) -> None:
    """Record the feeds, and send the events and alarms as they change, until told to stop. A pulse sends nothing."""
    with ExitStack() as stack:
        stopped = asyncio.Event()
        work = _open_watch(stack, job, clock, send, partial(_take_commands, commands, stopped.set))
        _run_until_stopped(stopped, *work, _pulse(lambda: send([])))


def open_watch_store(path: Path, *, create: bool) -> Log:
    """Open the store with a small page cache, which a watch keeps for as long as it lasts."""
    return Log(path, create=create, cache_kib=_CACHE_KIB)


def _open_watch(
    stack: ExitStack,
    job: Watch,
    clock: Clock,
    send: Send,
    commands: Callable[[AlarmService], Work] | None = None,
    hub: Hub | None = None,
) -> list[Work]:
    """Wire a watch together, and return its parts to be run."""
    store = job.config.store
    web = stack.enter_context(closing(WebLink(job.config, clock))) if job.config.web.listen else None
    send = web.beside(send) if web else send
    log, reader = (stack.enter_context(open_watch_store(store.path, create=first)) for first in (True, False))
    feeds, writer, tail = open_feeds(job.config.feed, log.client_id), Writer(log), Tail(reader)
    events = LiveEvents(store.authority)
    products, stations = Products(feeds, events, clock), LiveStations(job.config, feeds, hub, clock, send)
    alarms = AlarmService(
        job.config, feeds, hub, events, writer, clock, products.listening(stations.send), job.config_file
    )
    intake = Intake(events, clock, alarms.judge, hub.put if hub else lambda entry: None, alarms.judge_tsunamis)
    is_crowded = bool(commands and feeds) and (os.cpu_count() or 1) < _AMPLE_CORES
    follower = Follower(tail, events, intake, clock, max(job.history_s, DAY_S), spares_frames=is_crowded)

    def load(records: set[str]) -> list[Change]:
        """Load these records. Either part of CATALOG:ID may hold colons."""
        event_ids = (name[at + 1 :] for name in records for at, letter in enumerate(name) if letter == ":")
        return intake.read_at_once(tail.urgent(event_ids, clock.now() - 3 * FRESH_S))

    alarms.resume(job.history_s, load)
    work = stations.work(alarms, intake.take, Recorder(writer, clock), has_display=commands is not None)
    work += [alarms.run(lambda: follower.trouble), intake.run(), follower.run(alarms.caught_up)]
    for feed in (feed for feed in feeds if feed.name not in stations.feeds):
        recorder, mark = Recorder(writer, clock), log.last_received(feed.name)
        beside = products.beside(feed, alarms.apply_command)
        work += [recorder.run(), watch(feed, intake.take, recorder.commit, alarms.on_health, clock.now, mark, beside)]
    if web:
        work.append(web.run(partial(alarms.set_failure, "web", priority="high")))
    if commands:
        work.append(commands(alarms))
    else:
        logger.info("recording %s in %s", ", ".join(feed.name for feed in feeds), store.path)
    return [*work, tidy(writer, clock, store.keep_messages_days * DAY_S)]


def open_feeds(sections: Sequence[FeedSection], store_id: str) -> list[Feed]:
    """Open each feed once. Its MQTT client id comes from the store and its name, so other feeds can come and go."""
    feeds: dict[str, Feed] = {}
    for section in dict.fromkeys(sections):
        name = section.open(store_id).name
        if name in feeds:
            raise QuakeshadeError(f"{name}: two feeds have this name; drop one, or give it a name of its own")
        feeds[name] = section.open(f"{store_id}{zlib.crc32(name.encode()):08x}")
    return list(feeds.values())


async def _take_commands(commands: Connection, stop: Callable[[], None], alarms: AlarmService) -> None:
    """Apply the display's commands, and stop when it sends None or has gone. Windows cannot select on a pipe."""
    loop, arrived = asyncio.get_running_loop(), asyncio.Queue[Command | None]()

    def read() -> None:
        with suppress(RuntimeError):  # The loop has been closed.
            try:
                with suppress(EOFError, OSError):
                    while command := commands.recv():
                        loop.call_soon_threadsafe(arrived.put_nowait, command)
            finally:
                loop.call_soon_threadsafe(arrived.put_nowait, None)

    threading.Thread(target=read, name="commands", daemon=True).start()
    async with asyncio.TaskGroup() as group:
        while command := await arrived.get():
            group.create_task(alarms.apply_command(command))
        stop()


async def _collect_cycles() -> None:
    """Search for cycles among old objects at our own pace. Left to itself, Python does so just when events pour in."""
    gc.freeze()
    gc.set_threshold(*gc.get_threshold()[:2], 2**30)
    while True:
        await asyncio.sleep(collect_garbage())


async def _trim_heap() -> None:
    """Give back what large messages have left free between the blocks that are in use."""
    while True:
        await asyncio.sleep(_TRIM_EVERY_S)
        trim_heap()


async def _pulse(*signs_of_life: Callable[[], None]) -> None:
    while True:
        for sign in signs_of_life:
            sign()
        await asyncio.sleep(1)


def _run_until_stopped(stopped: asyncio.Event, *jobs: Work) -> None:
    share_interpreter()
    with ExitStack() as stack, broker.runner() as runner:
        loop = runner.get_loop()

        async def run() -> None:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(job) for job in (*jobs, _collect_cycles(), _trim_heap())]
                await stopped.wait()
                for task in tasks:
                    task.cancel()

        # A signal may not wake the loop, as on Windows, but the pulse does so each second.
        stack.enter_context(on_stop_signal(lambda: loop.is_closed() or loop.call_soon_threadsafe(stopped.set)))
        try:
            runner.run(run())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
