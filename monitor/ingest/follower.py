"""Turns what any process appends to the log into changes."""

import asyncio
import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from operator import attrgetter

from monitor.ingest.jobs import CaughtUp, Send
from monitor.store.event import Change
from monitor.store.view import View

LOOK_EVERY_S = 0.25
"""For the writes of other processes. Our own are seen at once."""


async def follow(view: View, now: float, history_s: float, committed: asyncio.Event, send: Send) -> None:
    """Send the recent events, then every change, until cancelled."""
    loop = asyncio.get_running_loop()
    with ThreadPoolExecutor(1, "events") as reader:
        recent = view.since(now - history_s)
        known: list[Change] = []
        while events := await loop.run_in_executor(reader, next, recent, None):
            known += [Change(min(event.first_received, now), event.key, event, backfill=True) for event in events]
        send([*sorted(known, key=attrgetter("time")), CaughtUp()])
        latest = max((change.time for change in known), default=-math.inf)
        del known
        while True:
            committed.clear()
            while (changes := await loop.run_in_executor(reader, view.advance)) is not None:
                # Writers read the clock before they take their turns, and the clock can be set back.
                send([replace(change, time=(latest := max(latest, change.time))) for change in changes])
            with suppress(TimeoutError):
                async with asyncio.timeout(LOOK_EVERY_S):
                    await committed.wait()
