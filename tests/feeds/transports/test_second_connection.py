import asyncio
import threading
from types import SimpleNamespace

import pytest

from feeds.transports import broker, link, second_connection
from feeds.transports.failure import Backoff
from tests.promise.parts.lines import OlderBrokerLine
from tests.support.subscribing import has_second_connection, send, texts
from tests.support.watching import message, until


@pytest.mark.parametrize("size", [1 << 17, 6 << 20])
async def test_a_warning_overtakes_a_large_message_which_still_counts_once(mosquitto, watching, monkeypatch, size):
    let_go, read = threading.Event(), link._read

    def slow_read(feed, catalog, one, options):
        assert len(one.payload) < size or let_go.wait(60)
        return read(feed, catalog, one, options)

    monkeypatch.setattr(link, "_read", slow_read)
    watcher = watching(mosquitto.url("quakes"))
    await has_second_connection(watcher)
    try:
        await send(mosquitto, [message(1).ljust(size), message(2, warning=True)])
        await until(lambda: watcher.judged_ids, 30)
    finally:
        let_go.set()
    await watcher.has(2)
    await until(lambda: "1" in watcher.judged_ids)
    assert (watcher.judged_ids, watcher.ids) == (texts(2, 1), texts(1, 2))


async def test_the_second_connection_brings_what_the_broker_holds_back_and_each_message_counts_once(
    mosquitto, watching
):
    mosquitto.restart(max_inflight_messages=2)
    with OlderBrokerLine(mosquitto.port) as line:
        watcher = watching(f"mqtt://127.0.0.1:{line.port}/quakes")
        await has_second_connection(watcher)
        watcher.ready.clear()
        numbers = [*range(10), 3, 3, 10]
        await send(mosquitto, [b"{broken", *map(message, numbers)])
        await until(lambda: len(watcher.judged_ids) == len(numbers))
        assert watcher.offered <= 2
        watcher.ready.set()
        await watcher.has(len(numbers))
        await watcher.stop()
    assert (watcher.ids, watcher.health.rejects) == (texts(*numbers), 1)
    # Either connection may be the first with the first two messages, so they are judged in no fixed order.
    assert sorted((one.payload, one.arrived) for one in watcher.deliveries) == sorted(
        (one.payload, one.arrived) for one in watcher.judged
    )


async def test_a_retained_message_is_judged_once_though_3_1_1_sends_it_on_both_connections(mosquitto, watching):
    await send(mosquitto, [message(1)], retain=True)
    with OlderBrokerLine(mosquitto.port) as line:
        watcher = watching(f"mqtt://127.0.0.1:{line.port}/quakes")
        await has_second_connection(watcher)
        await watcher.has(1)
        await send(mosquitto, [message(2)])
        await watcher.has(2)
        await watcher.stop()
    assert watcher.ids == watcher.judged_ids == texts(1, 2)


async def test_the_second_connection_subscribes_first_so_that_no_warning_is_behind_what_is_retained(
    mosquitto, watching, monkeypatch
):
    monkeypatch.setattr(second_connection, "SUBSCRIBED_S", 60)
    monkeypatch.setattr(second_connection, "Backoff", lambda longest_s: SimpleNamespace(after=lambda _: 600, reset=int))
    second_was_open, subscribe = [], broker.Connection.subscribe

    def noting(connection, topic):
        second_was_open.append(watcher.feed.transport.second.is_open)
        subscribe(connection, topic)

    monkeypatch.setattr(broker.Connection, "subscribe", noting)
    await has_second_connection(watcher := watching(mosquitto.url("quakes")))
    mosquitto.stop()
    await watcher.becomes("down")
    mosquitto.start()
    await watcher.becomes("up")
    assert second_was_open == [True, True]


async def test_what_the_broker_has_queued_does_not_wait_for_the_second_connection(mosquitto, watching, monkeypatch):
    await (first := watching(mosquitto.url("quakes"))).becomes("up")
    await first.stop()
    await send(mosquitto, [message(1, warning=True)])
    monkeypatch.setattr(second_connection.SecondConnection, "open_first", lambda _: asyncio.Event().wait())
    await (second := watching(mosquitto.url("quakes"))).has(1)
    assert second.judged_ids == texts(1)


async def test_a_message_between_the_two_subscriptions_of_a_new_session_is_stored(mosquitto, watching, monkeypatch):
    subscribing, subscribe = [], broker.Connection.subscribe
    monkeypatch.setattr(broker.Connection, "subscribe", lambda *arguments: subscribing.append(arguments))
    watcher = watching(mosquitto.url("quakes"))
    await until(lambda: subscribing and watcher.feed.transport.second.is_open)
    await send(mosquitto, [message(1)])
    await watcher.has(1)
    subscribe(*subscribing[0])
    await watcher.becomes("up")
    await send(mosquitto, [message(2)])
    await watcher.has(2)
    assert watcher.ids == watcher.judged_ids == texts(1, 2)


@pytest.mark.parametrize(("settings", "count"), [({}, 2), ({"second_connection": False}, 1), ({"client_id": None}, 1)])
async def test_only_a_feed_with_a_session_has_a_second_connection_and_it_can_be_turned_off(
    mosquitto, watching, settings, count
):
    watcher = watching(mosquitto.url("quakes"), **settings)
    await (has_second_connection(watcher) if count == 2 else watcher.becomes("up"))
    await send(mosquitto, [message(1)])
    await watcher.has(1)
    assert (mosquitto.folder / "mosquitto.log").read_text().count("New client connected") == count + 1


async def test_a_broker_that_refuses_the_second_connection_leaves_the_feed_up(mosquitto, watching, caplog):
    mosquitto.restart(allow_zero_length_clientid="false")
    watcher = watching(mosquitto.url("quakes"))
    await until(lambda: "no second connection" in caplog.text)
    await send(mosquitto, [message(1)], identifier="sender")
    await watcher.has(1)
    assert (watcher.states, watcher.judged_ids) == (["connecting", "up"], ["1"])


async def test_the_second_connection_is_given_up_if_the_broker_drops_the_first_for_it(
    mosquitto, watching, caplog, monkeypatch
):
    monkeypatch.setattr(Backoff, "after", lambda *_: 0.2)
    mosquitto.restart(use_username_as_clientid="true")
    watcher = watching(mosquitto.url("quakes"), username="console")
    await until(lambda: "set second_connection = false" in caplog.text)
    await send(mosquitto, [message(1)], username="sender", retain=True)
    await watcher.has(1)
