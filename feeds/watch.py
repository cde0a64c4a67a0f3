"""One loop keeps a feed connected, fills its gaps and notices its silence."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from feeds.delivery import Commit, Health, Judge
from feeds.errors import QuakeshadeError
from feeds.formats.options import ReadOptions
from feeds.products import ProductService
from feeds.transports.failure import Backoff, Unavailable, explain
from feeds.transports.link import BY_CONTENT, STEADY_S, Link, Transport
from feeds.transports.polling import Polling
from feeds.transports.tasks import run_together


@dataclass(frozen=True, slots=True)
class Feed:
    """A feed is a transport and the settings by which it is watched, under a name that holds no credentials."""

    name: str
    transport: Transport
    archive: Polling | None = None
    """The archive has what the transport missed. It is asked at each connection, and then at its own interval."""
    silence_s: float | None = None
    """The feed is down after this long without a message. With None it is enough that the far end answers."""
    second_connection: Callable[[Link], Coroutine[Any, Any, None]] | None = None
    """It runs beside the transport, through all of its connections, and brings reports that a broker holds back."""
    products: ProductService | None = None
    """It has the ShakeMaps and felt reports of this feed's earthquakes."""
    options: ReadOptions = BY_CONTENT
    """These say how its messages are read."""
    redial_s: float | None = None
    """A server that does not let us in is tried at least this often. None suits a public one, which many call."""


async def watch(
    feed: Feed,
    judge: Judge,
    commit: Commit,
    on_health: Callable[[Health], None],
    now: Callable[[], float],
    last_received: float | None,
    beside: Callable[[Link], Coroutine[Any, Any, None]] | None = None,
) -> None:
    """Run a feed, and any work `beside` it, until cancelled. `last_received` is when the store last heard from it."""
    # Name look-ups and MQTT connections block a thread each. A few dead hosts would use up the default pool.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(256, "feed"))
    link = Link(feed.name, judge, commit, on_health, now, last_received, feed.options)
    await run_together(_keep_connected(feed, link), *(run(link) for run in (feed.second_connection, beside) if run))


async def _keep_connected(feed: Feed, link: Link) -> None:
    backoff = Backoff(max(10, feed.transport.interval_s) if isinstance(feed.transport, Polling) else 10)
    ticks = asyncio.get_running_loop().time
    while True:
        started = ticks()
        try:
            await link.wait_for_room()
            await run_together(feed.transport.run(link), _fill_gaps(feed.archive, link), _watch_silence(feed, link))
        except Exception as error:
            if (was_reached := link.reached.is_set()) and ticks() - started > STEADY_S:
                backoff.reset()
            link.lose(explain(error))
            is_away = isinstance(error, Unavailable) and not was_reached
            await asyncio.sleep(backoff.after(error, feed.redial_s if is_away else None))


async def _fill_gaps(archive: Polling | None, link: Link) -> None:
    """Poll the archive, with retries of its own, so that its failure does not cost us the live stream."""
    if archive is None:
        return
    await link.reached.wait()
    backoff = Backoff(archive.interval_s)
    while True:
        try:
            await archive.poll(link)
        except Exception as error:
            link.set_caveat("backfill", f"no backfill: {explain(error)}")
            await asyncio.sleep(backoff.after(error))
        else:
            link.set_caveat("backfill", "")
            backoff.reset()
            await asyncio.sleep(archive.interval_s)


async def _watch_silence(feed: Feed, link: Link) -> None:
    if (silence_s := feed.silence_s) is None:
        return
    await link.reached.wait()
    while (wait_s := silence_s - link.quiet_s) > 0:
        await asyncio.sleep(wait_s)
    link.fall_silent()
    raise QuakeshadeError(f"silent for more than {silence_s:g} s; check the sender, or raise silence_s")
