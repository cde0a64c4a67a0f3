"""An MQTT subscription that acknowledges a message only once it is stored."""

import asyncio
import math
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import itemgetter
from time import monotonic
from urllib.parse import unquote

import aiomqtt
from pydantic import ValidationError

from feeds.delivery import Delivery
from feeds.errors import QuakeshadeError
from feeds.hub import FRESH_S, LARGEST_BYTES, place_of, read_stamp, read_status
from feeds.report import Rejected
from feeds.transports.broker import Connection, Publication, connect
from feeds.transports.endpoint import Access, Endpoint, read_endpoint, shown
from feeds.transports.hubs import LOOK_EVERY_S, Hubs
from feeds.transports.link import Link, Message, read

_GATHER_S, _FEW = 0.025, 20
"""A commit costs as much as many messages, so after one of only a few the next are left to gather. No more than a
broker's usual limit of unacknowledged messages count as few, or a backlog would be slowed."""


def read_broker(url: str, access: Access) -> Endpoint:
    if not url.strip().lower().startswith(("mqtt://", "mqtts://")):
        raise QuakeshadeError(f"{shown(url)}: not a broker; give mqtt://host:port/topic or mqtts://host:port/topic")
    return read_endpoint(url, access)


def read_topic(endpoint: Endpoint, kind: type[aiomqtt.Wildcard]) -> str:
    """A Topic is the URL's path. A Wildcard also takes in all below it."""
    if endpoint.query:
        raise QuakeshadeError(f"{endpoint.name}: an MQTT URL takes no query; write a ? in a topic as %3F")
    topic = unquote(endpoint.path.removeprefix("/"))
    if kind is aiomqtt.Wildcard and not topic.endswith("#"):
        topic = f"{topic.removesuffix('/')}/#" if topic else "#"
    try:
        return kind(topic).value
    except ValueError:
        raise QuakeshadeError(f"{endpoint.name}: not a valid topic; write it as in mqtt://host/quakes") from None


@dataclass(slots=True)
class Subscription:
    endpoint: Endpoint
    topic: str
    client_id: str | None
    """With None the broker keeps no session."""
    catalog: str
    hubs: Hubs = field(default_factory=Hubs)
    _returning: bool = False

    async def run(self, link: Link) -> None:
        async with connect(self.endpoint, self.client_id) as broker:
            broker.listen(self.topic)
            try:
                while True:
                    taken, began = await self._take(broker, link), monotonic()
                    if taken:
                        await self._store(taken, link)
                        broker.acknowledge(taken)
                    if taken or (taken is not None and broker.subscribed):
                        link.alive()
                    if taken and len(taken) < _FEW:
                        await asyncio.sleep(began + _GATHER_S - monotonic())
            finally:
                self._returning |= broker.subscribed
                self.hubs.lose(link)

    async def _take(self, broker: Connection, link: Link) -> list[Publication] | None:
        """None if the broker has said nothing for a while."""
        taken, began = None, monotonic()
        with suppress(TimeoutError):
            async with asyncio.timeout(LOOK_EVERY_S):
                taken = await broker.take()
        self.hubs.wait(min(monotonic() - began, LOOK_EVERY_S), link)
        return taken

    async def _store(self, taken: list[Publication], link: Link) -> None:
        deliveries: list[Delivery] = []
        for kind, run in groupby(taken, _kind):
            if kind == "hubs":
                deliveries += [self._hear(one, link) for one in run]
            elif kind in ("", "reports"):
                publications = list(run)
                messages = [Message(one.payload, backfill=one.retained) for one in publications]
                with link.busy():
                    found = await read(link.feed, self.catalog, messages)
                deliveries += self._restamp(publications, found, link.now()) if kind else found
        if deliveries:
            await link.deliver(deliveries)

    def _hear(self, one: Publication, link: Link) -> Delivery:
        place = place_of(one.topic)
        assert place
        try:
            if one.payload:
                self.hubs.hear(place, read_status(one.payload), one.retained, link)
            else:
                self.hubs.retire(place, link)
        except ValueError as error:
            reason = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
            return Delivery(link.feed, one.payload, (), (Rejected(f"not a hub's status: {reason}"),), unreadable=True)
        return Delivery(link.feed, b"", backfill=one.retained)

    def _restamp(self, publications: list[Publication], found: list[Delivery], now: float) -> list[Delivery]:
        """Tell a hub's news from its past, and put what was retained back in the order in which the hub had it.

        Only what has waited at the broker is judged by our clock, so no skew silences a report that comes at once.
        """
        stamped = []
        for one, delivery in zip(publications, found, strict=True):
            with suppress(ValueError):
                stamp = read_stamp(one.payload)
                stale = (one.retained or one.queued) and abs(now - stamp.received) > FRESH_S
                past = stamp.backfill or stale or (one.retained and not self._returning)
                delivery = replace(delivery, backfill=past, received=stamp.received if past else None)
            stamped.append((one.retained, delivery))
        ordered: list[Delivery] = []
        for retained, run in groupby(stamped, itemgetter(0)):
            ordered += sorted((one for _, one in run), key=lambda one: (one.received or math.inf) if retained else 0)
        return ordered


def _kind(one: Publication) -> str:
    """Which of a hub's topics this came on, if any. Consoles may write to `actions`, so nothing there is a report."""
    place = place_of(one.topic)
    if not place or (place.kind in ("reports", "hubs") and len(one.payload) > LARGEST_BYTES):
        return ""
    return place.kind
