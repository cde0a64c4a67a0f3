"""A STOMP subscription brings an observatory's warnings from its broker, and acknowledges each once it is stored.

There are two signs of life. The broker's heart-beats show that the connection holds, and the `hb` messages of
SeisComP's sceewlog show that the warning system behind it runs. When only the second stop, the feed is down but stays
subscribed, since a topic keeps nothing for a subscriber that is reconnecting.
"""

import asyncio
import math
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from time import monotonic
from urllib.parse import unquote

from feeds.delivery import BACKLOG_S, FRESH_S, is_old
from feeds.errors import QuakeshadeError
from feeds.formats.xml_text import root_name
from feeds.transports.endpoint import Endpoint
from feeds.transports.failure import Unavailable, unreachable
from feeds.transports.link import Link, Message, read
from feeds.transports.stomp_frames import Frame, FrameReader, encode

CONNECT_S = 10.0
BEAT_S = 2.0
"""We send a heart-beat this often, and ask the broker for the same."""
PROMISED_BEAT_S = 15.0
"""The broker may drop us after this long without a heart-beat. It is generous, so that a busy moment loses nothing."""
MISSED_BEATS = 3
SENDER_SILENCE_S = 15.0
"""Three of sceewlog's heartbeats have been missed after this long."""
_READ_BYTES = 1 << 18
_UNACKNOWLEDGED = "32766"
"""ActiveMQ is asked to send this many messages ahead of our acknowledgements, so that a slow store delays none."""


def read_destinations(endpoint: Endpoint) -> tuple[str, ...]:
    """Return the destinations in a URL's path, and check that the credentials fit in a frame."""
    if endpoint.query:
        raise QuakeshadeError(f"{endpoint.name}: a STOMP URL takes no query; write a ? in a name as %3F")
    if re.search(r"[\r\n\0]", f"{endpoint.username}{endpoint.password}"):
        raise QuakeshadeError(f"{endpoint.name}: STOMP cannot carry a line break in a user name or password")
    destinations = tuple(dict.fromkeys(map(unquote, endpoint.path.split(","))))
    if not all(re.fullmatch(r"/[^/]+/.+", name) and name.isprintable() for name in destinations):
        raise QuakeshadeError(f"{endpoint.name}: name the destination as in stomp://host:port/topic/NAME")
    return destinations


@dataclass(slots=True)
class Stomp:
    """This transport subscribes to a broker's topics or queues."""

    endpoint: Endpoint
    destinations: tuple[str, ...]
    catalog: str
    acknowledges: bool = True
    """A trial connection acknowledges nothing, so that a queue keeps its messages for the watch."""
    silence_s: float | None = None
    """The feed is down after this long without a message. Unless given, the sender's first heartbeat sets it."""

    async def run(self, link: Link) -> None:
        try:
            async with asyncio.timeout(CONNECT_S):
                address = self.endpoint.host, self.endpoint.port
                stream, writer = await asyncio.open_connection(*address, ssl=self.endpoint.tls, limit=_READ_BYTES)
            try:
                await self._converse(stream, writer, link)
            finally:
                writer.transport.abort()
        except OSError as error:
            raise unreachable(error) from None

    async def _converse(self, stream: asyncio.StreamReader, writer: asyncio.StreamWriter, link: Link) -> None:
        reader = FrameReader()
        beat_s = await self._log_in(stream, writer, reader)
        link.set_caveat("broker", "" if beat_s else "the broker gives no heart-beats, so a dead line may go unnoticed")
        for number, destination in enumerate(self.destinations):
            settings = {"ack": "client-individual", "activemq.prefetchSize": _UNACKNOWLEDGED, "receipt": str(number)}
            writer.write(encode("SUBSCRIBE", {"id": str(number), "destination": destination} | settings))
        beating = asyncio.create_task(_beat(writer))
        try:
            await self._listen(stream, writer, reader, link, MISSED_BEATS * beat_s or math.inf)
        finally:
            beating.cancel()

    async def _log_in(self, stream: asyncio.StreamReader, writer: asyncio.StreamWriter, reader: FrameReader) -> float:
        """Return the seconds between the broker's heart-beats, or 0 if it gives none."""
        beats = f"{PROMISED_BEAT_S * 1000:.0f},{BEAT_S * 1000:.0f}"
        headers = {"accept-version": "1.1,1.2", "host": self.endpoint.host, "heart-beat": beats}
        if self.endpoint.username is not None:
            headers |= {"login": self.endpoint.username, "passcode": self.endpoint.password or ""}
        writer.write(encode("CONNECT", headers))
        async with asyncio.timeout(CONNECT_S):
            while not (answer := next(reader.read(await _receive(stream)), None)):
                pass
        if answer.command != "CONNECTED":
            raise self._refusal(answer)
        offer = re.match(r"\s*([0-9]{1,9})\s*,", answer.headers.get("heart-beat", ""))
        return max(int(offer[1]) / 1000, BEAT_S) if offer and int(offer[1]) else 0.0

    async def _listen(
        self, stream: asyncio.StreamReader, writer: asyncio.StreamWriter, reader: FrameReader, link: Link, dead_s: float
    ) -> None:
        backlog_ends = monotonic() + BACKLOG_S if link.unanswered_s > FRESH_S else -math.inf
        piece, unanswered_s = b"", 0.0
        while True:
            frames: list[Frame] = []
            try:
                for frame in reader.read(piece):
                    if frame.command == "ERROR":
                        raise self._refusal(frame)
                    frames.append(frame)
            finally:  # What came before a failure still counts.
                if messages := [frame for frame in frames if frame.command == "MESSAGE"]:
                    stored = await self._deliver(messages, link, waited=monotonic() < backlog_ends)
                    if self.acknowledges:
                        stored.add_done_callback(partial(_acknowledge, writer, [one.headers for one in messages]))
            if piece or messages or (unanswered_s and dead_s == math.inf):
                link.alive()
            if link.reached.is_set():
                self._watch_sender(link)
            # Only time spent waiting counts against the broker, so that our own delays are not blamed on it.
            try:
                async with asyncio.timeout(BEAT_S / 2):
                    piece, unanswered_s = await _receive(stream), 0.0
            except TimeoutError:
                piece, unanswered_s = b"", unanswered_s + BEAT_S / 2
            if unanswered_s >= dead_s:
                raise Unavailable("the broker stopped answering; check it and the network")

    async def _deliver(self, messages: list[Frame], link: Link, waited: bool) -> asyncio.Future[None]:
        with link.busy():
            bodies = [Message(one.body, too_large=one.too_large) for one in messages]
            found = await read(link.feed, self.catalog, bodies, link.options)
        deliveries = []
        for message, one in zip(messages, found, strict=True):
            delivery = replace(one, arrived=link.now())
            queued = waited and not message.headers.get("destination", "").startswith("/topic/")
            deliveries.append(replace(delivery, backfill=queued and is_old(delivery)))
            if self.silence_s is None and root_name(message.body[:1024].decode("utf-8-sig", "replace")) == "hb":
                self.silence_s = SENDER_SILENCE_S
                link.set_caveat("sender", "")
        return await link.deliver(deliveries)

    def _watch_sender(self, link: Link) -> None:
        if link.quiet_s <= (self.silence_s or SENDER_SILENCE_S):
            return
        if self.silence_s is None:
            link.set_caveat("sender", "no heartbeat has come from the sender; check it and the topic, or set silence_s")
        else:
            link.fall_silent()
            link.lose(f"the broker answers, but the sender is silent for more than {self.silence_s:g} s; check it")

    def _refusal(self, frame: Frame) -> QuakeshadeError:
        """Give the broker's reason, without the credentials that it may quote."""
        reason = frame.headers.get("message") or "it gave no reason"
        for secret in filter(None, (self.endpoint.password, self.endpoint.username)):
            reason = reason.replace(secret, "…")
        return QuakeshadeError(f"the broker refused us ({reason[:200]}); check the login and the destination")


async def _receive(stream: asyncio.StreamReader) -> bytes:
    if piece := await stream.read(_READ_BYTES):
        return piece
    raise Unavailable("the connection was closed; check the broker, and whether its port needs stomps://")


async def _beat(writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):  # Reading reports it.
        while True:
            await asyncio.sleep(BEAT_S)
            writer.write(b"\n")
            await writer.drain()


def _acknowledge(writer: asyncio.StreamWriter, messages: list[dict[str, str]], stored: asyncio.Future[None]) -> None:
    """Version 1.2 names a message by its `ack` header, and 1.1 by its identifier and subscription."""
    if stored.cancelled() or stored.exception() or writer.is_closing():
        return
    names = (
        {"id": one["ack"]} if "ack" in one else {key: one.get(key, "") for key in ("message-id", "subscription")}
        for one in messages
    )
    writer.write(b"".join(encode("ACK", name) for name in names))
