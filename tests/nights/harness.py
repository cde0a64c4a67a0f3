"""Plays a night through the service's own wiring and a real store. It touches only what every release has."""

import asyncio
import logging
import random
import sqlite3
import tempfile
import traceback
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

import httpx

from feeds.errors import QuakeshadeError
from monitor.config import Config
from monitor.config.feed import FeedSection
from monitor.config.shaking import ShakingSection
from monitor.ingest import service
from monitor.store import database
from tests.nights.loop import VirtualLoop
from tests.nights.process import Process
from tests.nights.receivers import Receivers
from tests.nights.script import FEED_GRACE_S, FEEDS, OUTPUTS, Life, Night
from tests.nights.senders import Senders
from tests.nights.shaking import BY_MAGNITUDE, SITES

HISTORY_S = 3600.0
STOPPING_S = 30.0
_MEMORY = Path("/dev/shm")


def play(night: Night) -> list[Life]:
    senders, receivers, lives = Senders(night), Receivers(), []
    with ExitStack() as stack:
        path = Path(
            stack.enter_context(tempfile.TemporaryDirectory(dir=_MEMORY if _MEMORY.is_dir() else None)), "store"
        )
        stack.callback(logging.disable, logging.root.manager.disable)
        logging.disable()
        # The product jitters its retries.
        stack.callback(random.setstate, random.getstate())
        random.seed(night.seed)
        config, now = _config(night, path), 0.0
        for run in night.runs:
            with closing(VirtualLoop(max(run.start, now), night.disk_s, random.Random(run.start))) as loop:
                process = Process(night, run, loop)
                with _surroundings(loop, process, senders, receivers):
                    _live(loop, process, config)
                now = loop.now()
            with closing(sqlite3.connect(path)) as store:
                process.life.stored = [tag for (tag,) in store.execute("SELECT place FROM reports")]
            lives.append(process.life)
    return lives


def _config(night: Night, path: Path) -> Config:
    rules = [{"name": name, "priority": name, "magnitude": size, "within_km": km} for name, size, km in BY_MAGNITUDE]
    alarms = {
        "sound": False,
        "feed_grace_s": FEED_GRACE_S,
        "rule": rules if night.rules == "magnitude" else [],
        "output": [{"url": f"http://{host}/hook"} for host in OUTPUTS],
    }
    places = [{"name": name, "longitude": east, "latitude": north} for name, (east, north) in SITES.items()]
    feeds = [{"source": name} for name in FEEDS]
    # The oracle knows the equations, and not the relief.
    shaking = dict.fromkeys({"vs30_from_slope"} & ShakingSection.model_fields.keys(), "off")
    # The default model takes the Cyprus arc for an interface, and the oracle has only the crust's equations.
    shaking["region"] = [{"bounds": [33, 34, 36, 36.3], "model": "allen2012"}]
    return Config.model_validate(
        {"store": {"path": path}, "feed": feeds, "sites": {"places": places}, "alarms": alarms, "shaking": shaking}
    )


def _live(loop: VirtualLoop, process: Process, config: Config) -> None:
    """Start and stop the work as `serve` does."""

    async def run(jobs: list) -> None:
        loop.call_later(process.run.end - loop.now(), process.end)
        async with asyncio.timeout(process.run.end - loop.now() + STOPPING_S), asyncio.TaskGroup() as group:
            tasks = [group.create_task(job) for job in jobs]
            await process.ended.wait()
            for task in tasks:
                task.cancel()

    try:
        with ExitStack() as stack:
            jobs = service._open_watch(stack, service.Watch(config, HISTORY_S), loop, list)
            try:
                loop.run_until_complete(run(jobs))
            finally:
                if left := [task for task in asyncio.all_tasks(loop) if task.cancel()]:
                    loop.run_until_complete(asyncio.wait(left))
                loop.run_until_complete(loop.shutdown_asyncgens())
    except Exception as error:
        if not process.dead:
            process.life.error = "".join(traceback.format_exception(error))
        process.end()


@contextmanager
def _surroundings(loop: VirtualLoop, process: Process, senders: Senders, receivers: Receivers) -> Iterator[None]:
    """Put the night in place of the threads, the network and the disk's health."""
    real_transaction, real_client = database.Database.transaction, httpx.AsyncClient.__init__
    transport = httpx.MockTransport(partial(receivers.answer, process))

    @contextmanager
    def transaction(self: database.Database, *args: object, **keys: object) -> Iterator[None]:
        trouble = process.trouble("store")
        if trouble and trouble.kind == "locked":
            raise getattr(database, "Locked", QuakeshadeError)("database is locked")
        with real_transaction(self, *args, **keys):
            yield
            process.chance("kill in a commit")
            if trouble or process.dead:
                raise QuakeshadeError("database or disk is full")
        process.chance("kill past a commit")

    def client(self: httpx.AsyncClient, **keys: object) -> None:
        real_client(self, **keys | {"transport": transport, "trust_env": False})

    with (
        patch.object(
            ThreadPoolExecutor, "submit", lambda pool, *work, **keys: loop.submit(pool, partial(*work, **keys))
        ),
        patch.object(ThreadPoolExecutor, "shutdown", lambda pool, *_, **__: loop.finish(pool)),
        patch.object(FeedSection, "open", lambda section, *_: senders.open(section.source, process)),
        patch.object(httpx.AsyncClient, "__init__", client),
        patch.object(database.Database, "transaction", transaction),
    ):
        yield
