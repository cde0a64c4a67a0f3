"""An MQTT subscription acknowledges a message only once it is stored, and still receives the next one.

A message is judged on whichever of two connections brings it first, and stored from the durable one.
"""

import asyncio
import math
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from operator import itemgetter
from time import monotonic
from urllib.parse import unquote

import aiomqtt
from pydantic import ValidationError

from feeds.delivery import BACKLOG_S, FRESH_S, Delivery, is_old
from feeds.errors import QuakeshadeError
from feeds.hub import LARGEST_BYTES, parse_topic, read_stamp, read_status
from feeds.report import Rejected
from feeds.transports.broker import Connection, Publication, connect
from feeds.transports.endpoint import Access, Endpoint, read_endpoint, shown
from feeds.transports.hubs import LOOK_EVERY_S, Hubs
from feeds.transports.link import UNSTORED_MESSAGES, Link, Message, read
from feeds.transports.second_connection import SecondConnection
from feeds.transports.tasks import run_together

MARK_EVERY_S = 60.0
"""The store is told this often that a quiet broker still answers, so that the next start knows what it has missed."""
ACTIONS_FIRST_S = 0.4
"""A hub's retained reports wait this long, so that an alarm that was acknowledged elsewhere does not sound here."""


def read_broker(url: str, access: Access) -> Endpoint:
    if not url.strip().lower().startswith(("mqtt://", "mqtts://")):
        raise QuakeshadeError(f"{shown(url)}: not a broker; give mqtt://host:port/topic or mqtts://host:port/topic")
    return read_endpoint(url, access)


def read_topic(endpoint: Endpoint, kind: type[aiomqtt.Wildcard]) -> str:
    """Return the URL's path as a checked topic. As a Wildcard, it also takes in all below it."""
    if endpoint.query:
        raise QuakeshadeError(f"{endpoint.name}: an MQTT URL takes no query; write a ? in a topic as %3F")
    topic = unquote(endpoint.path.removeprefix("/"))
    if kind is aiomqtt.Wildcard and not topic.endswith("#"):
        topic = f"{topic.removesuffix('/')}/#" if topic else "#"
    try:
        return kind(topic).value
    except ValueError:
        raise QuakeshadeError(f"{endpoint.name}: not a valid topic; write it as in mqtt://host/quakes") from None


class _Stored:
    """This remembers the hubs' reports that have been stored, which a broker sends again at every subscription."""

    def __init__(self) -> None:
        self._digests: OrderedDict[int, None] = OrderedDict()

    def add(self, digests: list[int]) -> None:
        self._digests.update(dict.fromkeys(digests))
        while len(self._digests) > UNSTORED_MESSAGES:
            self._digests.popitem(last=False)

    def without(self, taken: list[Publication]) -> list[Publication]:
        """Leave out the retained ones among them."""
        return [one for one in taken if not (one.retained and one.digest in self._digests)]


@dataclass(slots=True)
class Subscription:
    """A subscription is the transport of an MQTT feed. Without a `client_id` the broker keeps no session for it."""

    endpoint: Endpoint
    topic: str
    client_id: str | None
    catalog: str
    hubs: Hubs = field(default_factory=Hubs)
    second: SecondConnection = field(init=False)
    _stored: _Stored = field(default_factory=_Stored)
    _durable: Connection | None = None
    _caught_up: bool = False

    def __post_init__(self) -> None:
        self.second = SecondConnection(self.endpoint, self.topic)

    async def run(self, link: Link) -> None:
        async with connect(self.endpoint, self.client_id) as broker:
            broker.hold_back()
            self._durable = broker
            try:
                await run_together(self._subscribe(broker), self._receive(broker, link))
            finally:
                self._durable = None
                self.second.lose_durable()
                self.hubs.lose(link)

    async def _subscribe(self, broker: Connection) -> None:
        """Subscribe after the second connection. What the broker has queued for the session is read meanwhile."""
        await self.second.open_first()
        with suppress(QuakeshadeError):  # The reader tells of a lost connection, once it has taken all that came.
            broker.subscribe(self.topic)

    async def _receive(self, broker: Connection, link: Link) -> None:
        long_away, backlog_ends, marked = link.unanswered_s > FRESH_S, -math.inf, monotonic()
        while True:
            taken = await self._take(broker, link)
            if taken and any(one.queued for one in taken):
                backlog_ends = monotonic() + BACKLOG_S
            if taken:
                waited = long_away and monotonic() < backlog_ends
                new = self._stored.without(taken)
                stored = await link.store(await self._announce(new, link, waited))
                # Only numbers wait for the store, since a broker sends all that it retains at each subscription.
                digests = [one.digest for one in new if _kind(one) == "reports"]
                stored.add_done_callback(partial(self._acknowledge, broker, [one.packet_id for one in taken], digests))
            elif taken is None:
                backlog_ends = -math.inf
            elif monotonic() - marked > MARK_EVERY_S:
                marked = monotonic()
                await link.store([Delivery(link.feed, b"", arrived=link.now())])
            if taken or (taken is not None and broker.subscribed):
                link.alive()

    def _acknowledge(
        self, broker: Connection, packet_ids: list[int | None], digests: list[int], stored: asyncio.Future[None]
    ) -> None:
        if not stored.cancelled() and not stored.exception():
            broker.acknowledge(packet_ids)
            self._stored.add(digests)

    async def run_second_connection(self, link: Link) -> None:
        await self.second.run(link, partial(self._announce_first, link))

    async def _announce_first(self, link: Link, timed: list[tuple[Publication, float]]) -> None:
        """Have the second connection's messages judged, and store those that a new session is too late for.

        One of those may come on the durable connection after all, and the store then passes over it as any repeat.
        """
        has_no_copy = self._durable and not (self._durable.resumed or self._durable.subscribed)
        deliveries = await link.announce(await self._read(timed, link, waited=False))
        if has_no_copy:
            await link.store(deliveries)

    async def _take(self, broker: Connection, link: Link) -> list[Publication] | None:
        """Return what has arrived, or None if the broker has said nothing for a while."""
        taken, began = None, monotonic()
        with suppress(TimeoutError):
            async with asyncio.timeout(LOOK_EVERY_S):
                taken = await broker.take()
        self.hubs.count_silence(min(monotonic() - began, LOOK_EVERY_S), link)
        return taken

    async def _announce(self, taken: list[Publication], link: Link, waited: bool) -> list[Delivery]:
        """Have those judged that the second connection has not brought, and return all for the store."""
        kept = (parse_topic(one.topic) for one in taken if (one.retained or one.queued) and _kind(one) == "reports")
        if not self._caught_up and (topic := next(kept, None)):
            self._caught_up = True
            self.hubs.note_root(topic)
            await asyncio.sleep(ACTIONS_FIRST_S)
        now, deliveries = link.now(), []
        timed = [(one, self.second.judged_at(one, None if waited else now)) for one in taken]
        for judged, run in groupby(timed, lambda pair: pair[1] is not None):
            if judged:
                deliveries += await self._read([(one, time or now) for one, time in run], link, False, judged=True)
            else:
                deliveries += await link.announce(await self._read([(one, now) for one, _ in run], link, waited))
        return deliveries

    async def _read(
        self, timed: list[tuple[Publication, float]], link: Link, waited: bool, judged: bool = False
    ) -> list[Delivery]:
        deliveries: list[Delivery] = []
        for kind, run in groupby(timed, lambda pair: _kind(pair[0])):
            publications, times = map(list, zip(*run, strict=True))
            if kind == "hubs":
                found = [self._read_status(one, link, judged) for one in publications]
            elif kind in ("", "reports"):
                messages = [Message(one.payload, one.retained, one.too_large) for one in publications]
                with link.busy():
                    found = await read(link.feed, self.catalog, messages, link.options)
            else:
                continue
            found = [replace(one, arrived=time) for one, time in zip(found, times, strict=True)]
            if kind == "reports":
                found = _restamped(publications, found, waited)
            elif waited:
                found = [replace(one, backfill=True) if is_old(one) else one for one in found]
            deliveries += found
        return deliveries

    def _read_status(self, one: Publication, link: Link, judged: bool) -> Delivery:
        topic = parse_topic(one.topic)
        assert topic
        try:
            status = read_status(one.payload) if one.payload else None
            if status and not judged:
                self.hubs.apply_status(topic, status, one.retained, link)
            elif not judged:
                self.hubs.retire(topic, link)
        except ValueError as error:
            reason = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
            return Delivery(link.feed, one.payload, (), (Rejected(f"not a hub's status: {reason}"),), unreadable=True)
        return Delivery(link.feed, b"", backfill=one.retained)


def _restamped(publications: list[Publication], found: list[Delivery], waited: bool) -> list[Delivery]:
    """Tell a hub's live reports from its backfill, and put what was retained back in the order in which it came.

    Only what has waited at the broker is judged by our clock, so no skew makes backfill of what comes at once.
    """
    stamped = []
    for one, delivery in zip(publications, found, strict=True):
        order = math.inf
        with suppress(ValueError):
            stamp = read_stamp(one.payload)
            stale = (one.retained or waited) and abs((delivery.arrived or 0) - stamp.received) > FRESH_S
            past, order = stamp.backfill or stale, stamp.received
            delivery = replace(delivery, backfill=past, received=stamp.received if past or one.retained else None)
        stamped.append((one.retained, order, delivery))
    ordered: list[Delivery] = []
    for retained, run in groupby(stamped, itemgetter(0)):
        ordered += map(itemgetter(2), sorted(run, key=itemgetter(1) if retained else itemgetter(0)))
    return ordered


def _kind(one: Publication) -> str:
    """Name the kind of a hub's topic that this came on, if any. Consoles write to `actions`, so no report is there."""
    topic = parse_topic(one.topic)
    kind = "" if not topic else "reports" if topic.kind == "tsunami" else topic.kind
    return "" if kind in ("reports", "hubs") and (one.too_large or len(one.payload) > LARGEST_BYTES) else kind
