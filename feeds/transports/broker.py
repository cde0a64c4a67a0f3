"""This module connects to an MQTT broker, for a durable subscriber or a publisher that must know of a refusal.

It runs paho's client on asyncio through paho's callbacks for an external event loop. aiomqtt 2's client cannot serve:
it acknowledges a message on arrival, reads without limit, and takes a refused publication for a delivered one.
"""

import asyncio
import contextlib
import math
import socket
from collections.abc import AsyncIterator, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from paho.mqtt.client import Client, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties, VariableByteIntegers
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from feeds.errors import QuakeshadeError
from feeds.formats import MAX_MESSAGE_BYTES
from feeds.formats.warning_markers import END_BYTES
from feeds.transports.endpoint import Endpoint
from feeds.transports.failure import Unavailable, unreachable
from feeds.transports.link import BATCH_MESSAGES

KEEPALIVE_S = 5
HANDSHAKE_S = 5
SESSION_S = 30 * 86400
IN_FLIGHT = 65535
"""A broker drops what overflows its queue, but messages in flight do not count towards that."""
HEADER_BYTES = 1 << 20
"""This is the room for a message's topic and properties. What they take beyond it counts towards the size limit."""
UNCONFIRMED = 20
"""We have at most this many publications in flight, unless the broker asks for fewer."""
UNSUPPORTED_VERSION = 132
_TURN_BYTES = 1 << 20
"""After reading so much, `take` gives the loop back, so that a warning does not wait for a huge message."""
_LOST = "the connection to the broker was lost; check the broker and the network"


class Publication(NamedTuple):
    """A publication is one message as the broker delivered it."""

    topic: str
    payload: bytes
    retained: bool
    queued: bool
    """The broker kept it for our session while we were away."""
    packet_id: int | None
    """This is None at QoS 0, which is never acknowledged."""
    too_large: bool
    """The payload passed the size limit, and only its two ends are here."""

    @property
    def digest(self) -> int:
        """Give a number that every copy of this message shares."""
        return hash((self.topic, self.payload))


class _ReadingClient(Client):
    """This overrides the two private methods for which paho has no public counterpart. A test pins each."""

    inbox: list[Publication]
    bytes_read, drained, subscribed = 0, False, False

    def _sock_recv(self, bufsize: int) -> bytes:
        """Drop the middle of a payload that is too large as it arrives. paho would hold one of any size."""
        if len(self._in_packet["packet"]) > 2 * HEADER_BYTES:
            self._cut(self._header()[1])
        self.drained = True  # It stays so if the read raises.
        data = super()._sock_recv(min(bufsize, 1 << 18))
        self.bytes_read, self.drained = self.bytes_read + len(data), False
        return data

    def _handle_publish(self) -> MQTTErrorCode:
        """Step over a message's properties. paho's decoding of them makes a backlog cost a quarter more."""
        packet, retained = self._in_packet["packet"], bool(self._in_packet["command"] & 1)
        topic = packet[2 : 2 + int.from_bytes(packet[:2])].decode(errors="replace")
        packet_id, start = self._header()
        too_large = self._cut(start)
        del packet[:start]  # A slice would copy a large payload twice, while a warning waits behind it.
        self.inbox.append(Publication(topic, bytes(packet), retained, not self.subscribed, packet_id, too_large))
        return MQTTErrorCode.MQTT_ERR_SUCCESS

    def _header(self) -> tuple[int | None, int]:
        """Give the packet id of the message that is being read, and where its payload starts."""
        packet = self._in_packet["packet"]
        at, packet_id = 2 + int.from_bytes(packet[:2]), None
        if self._in_packet["command"] & 0b110:
            at, packet_id = at + 2, int.from_bytes(packet[at : at + 2])
        if self.protocol == MQTTv5:
            at += sum(VariableByteIntegers.decode(packet[at : at + 4]))
        return packet_id, at

    def _cut(self, start: int) -> bool:
        """Tell by its stated length whether the payload is too large, and if so keep only its ends."""
        start = min(start, HEADER_BYTES)
        if too_large := bool(self._in_packet["remaining_length"] - start > MAX_MESSAGE_BYTES):
            self._in_packet["packet"][start + END_BYTES : -END_BYTES] = b"\0"  # Joined, they might be valid JSON.
        return too_large


class Connection:
    """A connection subscribes and publishes until it is lost. `connect` makes one."""

    def __init__(self, session: str | None, version: MQTTProtocolVersion) -> None:
        clean = None if version == MQTTv5 else session is None
        self._client = client = _ReadingClient(
            CallbackAPIVersion.VERSION2, session, clean, protocol=version, reconnect_on_failure=False, manual_ack=True
        )
        client.on_connect, client.on_subscribe = self._on_connect, self._on_subscribe
        client.on_publish, client.inbox = self._on_publish, []
        self._loop, self._session = asyncio.get_running_loop(), session
        self._refusal = ""
        self._unconfirmed: dict[int, asyncio.Future[QuakeshadeError | None]] = {}
        """By packet id, each publication waits here for its error, or for None if the broker accepts it."""
        self._window = asyncio.Semaphore(UNCONFIRMED)
        self._progress, self._closed = asyncio.Event(), asyncio.Event()
        self._accepted = self.subscribed = False
        self.resumed = False
        """The broker has kept our session, and with it our subscription."""

    async def open(self, endpoint: Endpoint, largest_bytes: int | None = None) -> bool:
        """Connect, and tell whether a broker that knows this version of MQTT has answered. A refusal raises."""
        client, settings = self._client, dict[str, Any]()
        client.connect_timeout, client.username, client.password = HANDSHAKE_S, endpoint.username, endpoint.password
        if endpoint.tls:
            client.tls_set_context(endpoint.tls)
        if client.protocol == MQTTv5:
            properties = Properties(PacketTypes.CONNECT)
            properties.SessionExpiryInterval, properties.ReceiveMaximum = SESSION_S if self._session else 0, IN_FLIGHT
            if largest_bytes:
                properties.MaximumPacketSize = largest_bytes + HEADER_BYTES
            settings = {"clean_start": self._session is None, "properties": properties}
        dial = partial(client.connect, endpoint.host, endpoint.port, KEEPALIVE_S, **settings)
        try:
            await asyncio.shield(attempt := self._loop.run_in_executor(None, dial))
        except OSError as error:
            raise unreachable(error) from None
        except asyncio.CancelledError:  # The thread cannot be stopped, so its socket is closed when it ends.
            attempt.add_done_callback(lambda _: attempt.exception() or client.disconnect())
            raise
        if sock := client.socket():
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # type: ignore[attr-defined]
            client.on_socket_register_write = lambda *_: self._loop.add_writer(sock.fileno(), client.loop_write)
            client.on_socket_unregister_write = lambda *_: self._loop.remove_writer(sock)  # type: ignore[assignment]
            client.on_socket_close = self._on_socket_close
            self._loop.add_reader(sock, self._read)
            self._keep_alive()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(HANDSHAKE_S):
                    await self._progress.wait()
        if self._refusal:
            raise QuakeshadeError(self._refusal)
        return self._accepted

    def close(self) -> None:
        """Send what is queued and a goodbye, if the socket takes them at once, and let go of it."""
        if self._client.on_socket_close:  # Until then the socket belongs to the thread that opens it.
            self._client.disconnect()
            self._client.loop_write()
            if sock := self._client.socket():
                with contextlib.suppress(OSError):
                    sock.shutdown(socket.SHUT_RDWR)  # type: ignore[attr-defined]
                self._client.loop_write()  # This fails, so paho closes the socket.

    def hold_back(self) -> None:
        """From now on let only `take` read the socket, so that the broker has to wait for us."""
        self._loop.remove_reader(self._socket())

    def listen(self, topic: str, durable: bool = True) -> None:
        """Subscribe, and hold the broker back.

        Unless it is `durable`, nothing has to be acknowledged and what is retained may be left out.
        """
        self.hold_back()
        if not durable and self._client.protocol == MQTTv5:
            options = SubscribeOptions(qos=0, retainHandling=SubscribeOptions.RETAIN_DO_NOT_SEND)
            self._client.subscribe(topic, options=options)
        else:
            self._client.subscribe(topic, qos=int(durable))

    async def take(self) -> list[Publication]:
        """Wait for messages and return them. There are none if the broker only answered, as to a keep-alive."""
        sock = self._socket()
        if self._client.drained and not self._client.inbox:
            self._progress.clear()
            self._loop.add_reader(sock.fileno(), self._progress.set)  # Given a socket, asyncio formats its repr.
            try:
                await self._progress.wait()
            finally:
                if self._client.socket():
                    self._loop.remove_reader(sock)
        self._read(_TURN_BYTES)
        messages, self._client.inbox = self._client.inbox, []
        if not messages:
            await asyncio.sleep(0)
            self._socket()
        return messages

    def subscribe(self, topic: str) -> None:
        """Subscribe. Unless the broker is held back, what comes is read at once, and waits for `received`."""
        self._socket()
        self._client.subscribe(topic, qos=1)

    def received(self) -> list[Publication]:
        """Return and acknowledge the messages that have come since the last call."""
        self._socket()
        messages, self._client.inbox = self._client.inbox, []
        self.acknowledge(one.packet_id for one in messages)
        return messages

    def acknowledge(self, packet_ids: Iterable[int | None]) -> None:
        for packet_id in packet_ids:
            if packet_id is not None and self._client.socket():
                self._client.ack(packet_id, qos=1)

    async def lost(self) -> None:
        """Wait for the connection to end, and raise that."""
        await self._closed.wait()
        raise Unavailable(_LOST)

    async def send(self, topic: str, payloads: Sequence[bytes]) -> None:
        """Return once the broker has accepted all of these, which it gets in order."""
        await self._publish([(topic, payload) for payload in payloads], qos=1)

    async def keep(self, messages: Iterable[tuple[str, bytes]], for_s: float) -> None:
        """Send these for the broker to retain for so long. Under MQTT 3.1.1 it retains them for ever."""
        properties = None
        if self._client.protocol == MQTTv5:
            properties = Properties(PacketTypes.PUBLISH)
            properties.MessageExpiryInterval = max(1, math.ceil(for_s))
        await self._publish(messages, qos=1, retain=True, properties=properties)

    async def beat(self, topic: str, payload: bytes) -> None:
        """Send a heartbeat. It is retained, but at QoS 0, so that it piles up for nobody who is away."""
        await self._publish([(topic, payload)], qos=0, retain=True)

    async def _publish(self, messages: Iterable[tuple[str, bytes]], **settings: Any) -> None:
        self._socket()
        answers = []
        for topic, payload in messages:
            await self._window.acquire()
            answers.append(self._loop.create_future())
            if not self._client.socket():
                self._window.release()
                answers[-1].set_result(Unavailable(_LOST))
                break
            self._unconfirmed[self._client.publish(topic, payload, **settings).mid] = answers[-1]
        for answer in answers:
            if error := await asyncio.shield(answer):
                raise error

    def _socket(self) -> Any:
        """Return the socket, or raise if the broker has refused us or the connection is lost."""
        if self._refusal or not (sock := self._client.socket()):
            raise QuakeshadeError(self._refusal) if self._refusal else Unavailable(_LOST)
        return sock

    def _read(self, most_bytes: int = MAX_MESSAGE_BYTES) -> None:
        """Read until the socket has no more, a batch is full, or so many bytes have come."""
        client = self._client
        client.bytes_read = 0
        try:
            while not (client.loop_read() or client.drained):
                if len(client.inbox) >= BATCH_MESSAGES or client.bytes_read >= most_bytes:
                    break
        except Exception:  # paho would trip over the same packet at every later read.
            self.close()

    def _keep_alive(self) -> None:
        if not self._client.loop_misc():
            self._loop.call_later(1, self._keep_alive)

    def _on_connect(self, client: Client, userdata: Any, flags: Any, code: ReasonCode, properties: Any) -> None:
        self._window = asyncio.Semaphore(min(getattr(properties, "ReceiveMaximum", UNCONFIRMED), UNCONFIRMED))
        self._accepted, self.resumed = not code.is_failure, flags.session_present
        if code.is_failure and code != UNSUPPORTED_VERSION:
            self._refusal = f"the broker refused us ({code}); check the user name and password"
        self._progress.set()

    def _on_subscribe(self, client: Client, userdata: Any, mid: int, codes: list[ReasonCode], properties: Any) -> None:
        self.subscribed = self._client.subscribed = not codes[0].is_failure
        if not self.subscribed:
            self._refusal = f"the broker refused the subscription ({codes[0]}); check its access list"

    def _on_publish(self, client: Client, userdata: Any, mid: int, code: ReasonCode, properties: Any) -> None:
        if answer := self._unconfirmed.pop(mid, None):
            refusal = f"the broker refused a message ({code}); check its access list and limits"
            answer.set_result(QuakeshadeError(refusal) if code.is_failure else None)
            self._window.release()

    def _on_socket_close(self, client: Client, userdata: Any, sock: Any) -> None:
        self._loop.remove_reader(sock)
        self._progress.set()
        self._closed.set()
        while self._unconfirmed:
            self._unconfirmed.popitem()[1].set_result(Unavailable(_LOST))
            self._window.release()


@contextlib.asynccontextmanager
async def connect(
    endpoint: Endpoint, session: str | None = None, largest_bytes: int | None = None
) -> AsyncIterator[Connection]:
    """Speak MQTT 5, or 3.1.1 to a broker that will not. With a `session` id it keeps our messages while we are away.

    Under MQTT 5 the broker leaves out, and never tells us of, a message that is much above `largest_bytes`.
    """
    for version in (MQTTv5, MQTTv311):
        with contextlib.closing(Connection(session, version)) as connection:
            if await connection.open(endpoint, largest_bytes):
                yield connection
                return
    raise Unavailable("no MQTT broker answered; check the port, and whether it needs mqtts://")


def runner() -> asyncio.Runner:
    """Make a runner with a selector loop, which these connections need and which is not the default everywhere."""
    return asyncio.Runner(loop_factory=asyncio.SelectorEventLoop)
