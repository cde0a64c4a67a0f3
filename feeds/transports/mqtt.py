"""An MQTT subscription that acknowledges a message only once it is stored."""

from dataclasses import dataclass
from urllib.parse import unquote

import aiomqtt

from feeds.errors import QuakeshadeError
from feeds.transports.broker import connect
from feeds.transports.endpoint import Endpoint
from feeds.transports.link import Link, Message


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


@dataclass(frozen=True, slots=True)
class Subscription:
    endpoint: Endpoint
    topic: str
    client_id: str
    catalog: str

    async def run(self, link: Link) -> None:
        async with connect(self.endpoint, self.client_id) as broker:
            broker.listen(self.topic)
            while True:
                if taken := await broker.take():
                    messages = (Message(message.payload, backfill=message.retained) for message in taken)
                    await link.receive(self.catalog, messages)
                    broker.acknowledge(taken)
                if taken or broker.subscribed:
                    link.alive()
