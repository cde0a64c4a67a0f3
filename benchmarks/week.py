"""A busy week on the injected clock, through the ingest code, a real store and a display that draws.

    python -m benchmarks.week [--days 7]

A watch remembers an earthquake for eight days, so nine days are played before those that are measured. The network,
the waveform process and ingest's threads are stood in for, and what polls for work does so every few minutes.
The status is 1 if a warning did not sound once, if the display failed, or if anything kept growing.
"""

import argparse
import asyncio
import gc
import json
import os
import random
import sys
import tempfile
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import httpx

from benchmarks import week_days
from benchmarks.growth import BLOCKS, GL_OBJECTS, Figures, gl_objects, growth, held_by
from feeds.formats.native import encode
from feeds.report import Report
from feeds.transports.link import Link, Message
from feeds.watch import Feed
from monitor.config.feed import FeedSection
from monitor.heap import share_heap
from monitor.ingest import service
from monitor.ingest.alarm_service import AlarmService
from monitor.ingest.messages import Command, Update, Watch
from monitor.ingest.pickling import pack, unpack
from monitor.render.context import open_context
from monitor.seismology.catalog import DAY_S
from monitor.store.log import Log
from tests.nights.loop import VirtualLoop
from tests.support.room import Room
from tests.support.stores import T0

FILLING_DAYS = 9
SIZE = 640, 400
_SLOWER_S = {
    "monitor.ingest.alarm_service.TICK_S": 120,
    "monitor.ingest.follower.LOOK_EVERY_S": 300,
    "monitor.ingest.logbook_keeper.LOOK_EVERY_S": 300,
    "monitor.ingest.waveforms.live_stations.SWEEP_EVERY_S": 1800,
    "monitor.ingest.waveforms.peaks.REVISE_EVERY_S": 120,
    "monitor.alarms.outputs.notifications.notifier.LOOK_S": 300,
}
"""These look for work every few seconds or less, and would take hours of CPU time to find none."""


class Loop(VirtualLoop):
    """It stands in for ingest's threads alone. The display's are real."""

    def run_in_executor(self, pool: Executor, work: Callable[..., Any], *arguments: Any) -> asyncio.Future:
        return asyncio.wrap_future(self.submit(pool, partial(work, *arguments)), loop=self)


class Outside:
    """This is all that lies round the ingest code: a feed, the stations, a webhook, and the pipe to the display."""

    silent_s = 0.0

    def __init__(self, loop: Loop) -> None:
        self._loop, self.now = loop, loop.now
        self._pipe, self._commands = deque[bytes](), asyncio.Queue[Command]()
        self._connected = loop.create_future()
        self.sounds = Counter[str]()
        """This counts how often each alarm has sounded in each step and at each priority."""

    @property
    def seconds(self) -> float:
        return self._loop.time()

    def in_place_of_supervisor(self, *parts: Any) -> "Outside":
        *_, self.on_summary, _send = parts
        return self

    async def run(self, link: Link | None = None) -> None:
        """Be the feed's transport, or with no link the supervisor of the waveform process."""
        if link:
            link.alive()
            self._connected.set_result(link)
        await asyncio.Event().wait()

    async def bring_commands(self, alarms: AlarmService) -> None:
        while True:
            await alarms.apply_command(await self._commands.get())

    async def add_report(self, *reports: Report) -> None:
        (link := await self._connected).alive()
        await link.receive("agency", [Message(encode(one)) for one in reports])

    def answer(self, request: httpx.Request) -> httpx.Response:
        if (step := json.loads(request.content)).get("sounds"):
            self.sounds[f"{step['alarm']['id']} {step['what']} as {step['alarm']['priority']}"] += 1
        return httpx.Response(204)

    def to_display(self, updates: Iterable[Update]) -> None:
        self._pipe.append(pack(list(updates)))

    def poll(self, _most: int) -> list[Update]:
        return [update for _ in range(len(self._pipe)) for update in unpack(self._pipe.popleft())]

    def send(self, command: Command) -> None:
        self._commands.put_nowait(command)


async def play(room: Room, outside: Outside, days: int, samples: list[Figures], failures: list[str]) -> None:
    for day in range(FILLING_DAYS + days):
        happenings, due = week_days.day(day, T0 + day * DAY_S, room.config.shaking)
        for moment, what in happenings:
            await asyncio.sleep(moment - outside.now())
            if isinstance(what, Report):
                await outside.add_report(what)
            elif callable(what):
                outside.on_summary(what())
                room.console.poll()
            else:
                room.console.poll()
                room.display.draw(SIZE, wait=True)
                failures += room.display.failures.values()
                room.press(*what, frames=bool(what))
        failures += [f"{name} sounded {outside.sounds[name]} times" for name in due if outside.sounds[name] != 1]
        failures += [f"{name} sounded" for name in outside.sounds if not name.startswith("event:")]
        outside.sounds.clear()
        del happenings
        gc.collect()
        figures = held_by(os.getpid()) | {GL_OBJECTS: gl_objects(), BLOCKS: sys.getallocatedblocks()}
        print(f"day {day + 1:2}", *(f"{name} {value:.0f};" for name, value in figures.items()), file=sys.stderr)
        samples += [figures] * (day + 1 >= FILLING_DAYS)


def week(days: int, folder: Path, stack: ExitStack) -> list[str]:
    loop = stack.enter_context(closing(Loop(T0, 0.002, random.Random(1))))
    outside, open_feed, open_client = Outside(loop), FeedSection.open, httpx.AsyncClient.__init__

    def feed(section: FeedSection, *arguments: Any) -> Feed:
        return Feed("agency", outside) if section.source == "agency" else open_feed(section, *arguments)

    def client(self: httpx.AsyncClient, **keys: Any) -> None:
        open_client(self, **keys | {"transport": httpx.MockTransport(outside.answer), "trust_env": False})

    for stand_in in (
        patch.object(FeedSection, "open", feed),
        patch.object(httpx.AsyncClient, "__init__", client),
        patch("monitor.ingest.waveforms.live_stations.Supervisor", outside.in_place_of_supervisor),
        *(patch(name, seconds) for name, seconds in _SLOWER_S.items()),
    ):
        stack.enter_context(stand_in)
    window, context = open_context()
    stack.callback(window.close)
    room = Room(
        context,
        SIZE,
        outside,
        store={"path": folder / "store.sqlite"},
        sites={"places": week_days.SITES},
        feed=[{"source": "agency"}, {"source": "seedlink://127.0.0.1:1"}],
        alarms={"sound": False, "output": [{"url": "http://127.0.0.1:1/hook"}]},
    )
    stack.callback(room.display.close)
    samples, failures = list[Figures](), list[str]()
    job = Watch(room.config, room.console.oldest_s)
    jobs = service._open_watch(stack, job, loop, outside.to_display, outside.bring_commands)

    async def run() -> None:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job) for job in jobs]
            await play(room, outside, days, samples, failures)
            for task in tasks:
                task.cancel()

    loop.run_until_complete(run())
    with Log(room.config.store.path) as log:
        kinds = log.database.all(
            "SELECT coalesce(details ->> 'what', details ->> 'kind', kind), count(*) FROM actions GROUP BY 1"
        )
        print(f"{log.last_seq:,} reports;", ", ".join(f"{kind}: {count:,}" for kind, count in kinds))
    failures += [f"nothing was logged as {kind}" for kind in week_days.LOGGED - dict(kinds).keys()]
    return [*dict.fromkeys(failures), *growth(samples)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--days", type=int, default=7, help="how many days to measure")
    share_heap()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        failures = week(parser.parse_args().days, Path(folder), stack)
    print(f"It took {time.process_time():.0f} s of CPU time.")
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
