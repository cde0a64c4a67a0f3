"""Send to a broker, and wait for the feed that subscribes there."""

import aiomqtt

from tests.support.watching import until


async def send(mosquitto, payloads, topic="quakes", qos=1, retain=False, **login):
    async with aiomqtt.Client("127.0.0.1", mosquitto.port, timeout=60, **login) as client:
        for payload in payloads:
            await client.publish(topic, payload, qos, retain)


async def has_second_connection(watcher):
    await watcher.becomes("up")
    await until(lambda: watcher.feed.transport.second.is_open)


def texts(*numbers):
    return [str(number) for number in numbers]
