"""Changes published to a broker."""

from collections.abc import Sequence

import aiomqtt

from feeds.errors import QuakeshadeError
from feeds.hub import versioned
from feeds.transports.broker import connect
from feeds.transports.endpoint import Endpoint
from feeds.transports.failure import Unavailable
from feeds.transports.mqtt import Subscription, read_topic
from feeds.watch import Feed
from monitor.alarms.outputs.outbox import Notify, Outbox
from monitor.alarms.records import AlarmChange
from monitor.alarms.wire import encode


class Mqtt(Outbox):
    def __init__(self, endpoint: Endpoint, notify: Notify) -> None:
        super().__init__(endpoint.name, notify)
        self._endpoint = endpoint
        self._root = versioned(read_topic(endpoint, aiomqtt.Topic))
        self._refusal = ""

    def refuse_echo(self, feeds: Sequence[Feed]) -> None:
        for feed in feeds:
            source = feed.transport
            same = isinstance(source, Subscription) and source.endpoint.authority == self._endpoint.authority
            if same and aiomqtt.Topic(f"{self._root}/alarms/event").matches(source.topic):  # type: ignore[attr-defined]
                raise QuakeshadeError(
                    f"{self.name}: the feed {feed.name} would hear what is sent here; use another topic"
                )

    async def _deliver(self) -> None:
        async with connect(self._endpoint) as broker:
            while True:
                if change := await self._next():
                    leaf = f"alarms/{change.alarm.kind}" if isinstance(change, AlarmChange) else "shelves"
                    try:
                        await broker.send(f"{self._root}/{leaf}", [encode(change)])
                        self._refusal = ""
                    except Unavailable:
                        raise
                    except QuakeshadeError as refusal:
                        self._refusal = str(refusal)
                    self._sent(self._refusal)
                    if self._refusal:
                        return  # A connection that has been refused takes nothing more.
                else:
                    await broker.send(self._root, [])  # Fails if the connection has gone.
                    self._trouble(self._refusal)
