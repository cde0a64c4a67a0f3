import asyncio
import contextlib
import logging
import signal
import subprocess

import aiomqtt
import pytest
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from feeds.transports import broker
from feeds.transports.broker import connect
from feeds.transports.endpoint import Access, read_endpoint
from feeds.transports.failure import Backoff
from tests.promise.parts.lines import CountingLine, Line, OlderBrokerLine
from tests.promise.parts.senders import Topic
from tests.support.mosquitto import free_port
from tests.support.subscribing import has_second_connection, send, texts
from tests.support.watching import message, until


async def test_takes_the_topic_and_all_below_it(mosquitto, watching):
    watcher = watching(mosquitto.url("quakes"))
    await watcher.becomes("up")
    for number, topic in enumerate(["weather", "quakes", "quakes/a/b"]):
        await send(mosquitto, [message(number)], topic)
    await watcher.has(2)
    assert watcher.ids == texts(1, 2)
    assert [report.catalog for report in watcher.reports] == ["made-up", "made-up"]


@pytest.mark.parametrize("qos", [0, 1, 2])
async def test_the_payload_is_exact_whatever_the_topic_and_properties(mosquitto, watching, qos):
    watcher = watching(mosquitto.url("quakes"))
    await watcher.becomes("up")
    lengths = [0, 100, 200, 20000]
    async with aiomqtt.Client("127.0.0.1", mosquitto.port, protocol=aiomqtt.ProtocolVersion.V5, timeout=60) as client:
        for length in lengths:
            properties = Properties(PacketTypes.PUBLISH)
            properties.UserProperty = ("source", "x" * length)
            await client.publish(f"quakes/{'地' * length}", message(length), qos, properties=properties)
    await watcher.has(len(lengths))
    assert [delivery.payload for delivery in watcher.deliveries] == [message(length) for length in lengths]


async def test_a_retained_message_is_backfill(mosquitto, watching):
    await send(mosquitto, [message(1)], retain=True)
    watcher = watching(mosquitto.url("quakes"))
    await watcher.has(1)
    await send(mosquitto, [message(2)], retain=True)
    await watcher.has(2)
    assert [delivery.backfill for delivery in watcher.deliveries] == [True, False]


async def test_exactly_what_was_not_committed_comes_again(mosquitto, watching):
    first = watching(mosquitto.url("quakes"))
    await first.becomes("up")
    await send(mosquitto, [message(1), message(2)])
    await first.has(2)
    first.ready.clear()
    offered = first.offered
    await send(mosquitto, [message(3), message(4)])
    await until(lambda: first.offered > offered)
    await first.stop()
    await send(mosquitto, [message(5)])

    second = watching(mosquitto.url("quakes"))
    await second.has(3)
    assert second.ids == texts(3, 4, 5)


async def test_outlives_a_broker_restart_with_one_line_each_way(mosquitto, watching, caplog):
    caplog.set_level(logging.INFO)
    watcher = watching(mosquitto.url("quakes"))
    await watcher.becomes("up")
    mosquitto.stop()
    await until(lambda: "refused" in watcher.health.fault)
    mosquitto.start()
    await send(mosquitto, [message(1)])
    await watcher.has(1)
    await watcher.becomes("up")
    assert watcher.states == ["connecting", "up", "down", "up"]
    assert [record.levelname for record in caplog.records] == ["INFO", "WARNING", "INFO"]


async def test_a_burst_beyond_the_brokers_queue_waits_for_a_slow_store(mosquitto, watching):
    mosquitto.restart(max_queued_messages=100)
    watcher = watching(mosquitto.url("quakes"))
    await watcher.becomes("up")
    watcher.ready.clear()
    await send(mosquitto, map(message, range(1500)))
    watcher.ready.set()
    await watcher.has(1500)
    assert watcher.ids == texts(*range(1500))


async def test_a_bad_message_is_recorded_and_acknowledged(mosquitto, watching):
    first = watching(mosquitto.url("quakes"))
    await first.becomes("up")
    await send(mosquitto, [b"{broken", b"", message(1)])
    await first.has(1)
    await first.stop()
    assert [(d.payload, len(d.rejects)) for d in first.deliveries[:2]] == [(b"{broken", 1), (b"", 0)]
    assert first.health.rejects == 1

    second = watching(mosquitto.url("quakes"))
    await send(mosquitto, [message(2)])
    await second.has(1)
    assert len(second.deliveries) == 1


@pytest.mark.parametrize("line", [Line, OlderBrokerLine])
async def test_an_oversized_message_is_refused_once_without_being_held(mosquitto, watching, monkeypatch, line):
    monkeypatch.setattr(broker, "MAX_MESSAGE_BYTES", 12 << 20)
    sender = Topic(mosquitto)
    with line(mosquitto.port) as way:
        watcher = watching(f"mqtt://127.0.0.1:{way.port}/quakes", second_connection=line is OlderBrokerLine)
        await (has_second_connection(watcher) if line is OlderBrokerLine else watcher.becomes("up"))
        sender.send(message(1), message(2, warning=True).rjust((12 << 20) + 1), message(3))
        held = []
        handle = broker._ReadingClient._handle_publish
        monkeypatch.setattr(
            broker._ReadingClient, "_handle_publish", lambda it: held.append(len(it._in_packet["packet"])) or handle(it)
        )
        await watcher.has(2)
        await watcher.stop()
    assert 1 << 17 < max(held) < 3 << 20
    assert (watcher.ids, watcher.judged_ids, watcher.health.rejects) == (texts(1, 3), texts(1, 3), 1)
    assert "larger than the limit" in watcher.health.unread_reason
    assert watcher.states == ["connecting", "up"]


async def test_a_message_as_large_as_the_limit_is_read_whole(mosquitto, watching, monkeypatch):
    monkeypatch.setattr(broker, "MAX_MESSAGE_BYTES", 3 << 20)
    watcher = watching(mosquitto.url("quakes"))
    await watcher.becomes("up")
    await send(mosquitto, [payload := message(1).ljust(3 << 20)])
    await watcher.has(1)
    assert watcher.deliveries[0].payload == payload


async def test_a_quiet_topic_is_healthy_but_a_frozen_broker_is_not(mosquitto, watching, monkeypatch):
    monkeypatch.setattr(broker, "KEEPALIVE_S", 2)
    watcher = watching(mosquitto.url("quakes"))
    await watcher.becomes("up")
    heartbeat = watcher.health.last_heartbeat
    await until(lambda: watcher.health.last_heartbeat > heartbeat + 1)
    assert watcher.health.state == "up"
    mosquitto.send_signal(signal.SIGSTOP)
    try:
        await watcher.becomes("down")
    finally:
        mosquitto.send_signal(signal.SIGCONT)
    await watcher.becomes("up")


async def test_a_retained_message_does_not_end_a_silence(mosquitto, watching):
    await send(mosquitto, [message(1)], retain=True)
    watcher = watching(mosquitto.url("quakes"), silence_s=0.3)
    await watcher.has(3)
    assert watcher.states == ["connecting", "up", "down"]
    await send(mosquitto, [message(2)])
    await until(lambda: len(watcher.states) > 3)
    assert watcher.states[3] == "up"


async def test_speaks_3_1_1_to_a_broker_that_refuses_5(mosquitto, watching):
    levels = []

    async def pipe(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def older_broker(reader, writer):
        hello = await reader.read(65536)
        levels.append(hello[8])
        if hello[8] == 5:
            writer.write(b"\x20\x02\x00\x01" if len(levels) == 1 else b"")
            writer.close()
            return
        upstream_reader, upstream = await asyncio.open_connection("127.0.0.1", mosquitto.port)
        upstream.write(hello)
        await asyncio.gather(pipe(reader, upstream), pipe(upstream_reader, writer), return_exceptions=True)

    async with await asyncio.start_server(older_broker, "127.0.0.1", 0) as server:
        url = f"mqtt://127.0.0.1:{server.sockets[0].getsockname()[1]}/quakes"
        first = watching(url, second_connection=False)
        await first.becomes("up")
        await first.stop()
        await send(mosquitto, [message(1)])
        second = watching(url, second_connection=False)
        await second.has(1)
        await second.stop()
    assert levels == [5, 4, 5, 4]
    assert "down" not in first.states + second.states


@pytest.fixture
def guarded(mosquitto, tmp_path):
    subprocess.run(["mosquitto_passwd", "-c", "-b", tmp_path / "accounts", "operator7", "s3cret/@"], check=True)
    mosquitto.restart(allow_anonymous="false", password_file=tmp_path / "accounts")
    return mosquitto


@pytest.mark.parametrize("place", ["environment", "variable", "file", "url"])
async def test_credentials_let_us_in_and_show_nowhere(guarded, watching, place, monkeypatch, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    url, settings = guarded.url("quakes"), {}
    if place == "environment":
        monkeypatch.setenv("QUAKESHADE_MQTT_USERNAME", "operator7")
        monkeypatch.setenv("QUAKESHADE_MQTT_PASSWORD", "s3cret/@")
    elif place == "variable":
        monkeypatch.setenv("THIS_BROKER", "s3cret/@")
        settings = {"username": "operator7", "password_env": "THIS_BROKER"}
    elif place == "file":
        (tmp_path / "password").write_text("s3cret/@\n")
        settings = {"username": "operator7", "password_file": tmp_path / "password"}
    else:
        url = url.replace("//", "//operator7:s3cret%2F%40@")
    watcher = watching(url, **settings)
    await watcher.becomes("up")
    await send(guarded, [b"{broken", message(1)], username="operator7", password="s3cret/@")
    await watcher.has(1)
    shown = repr((watcher.feed, watcher.healths, watcher.deliveries)) + caplog.text
    assert "s3cret" not in shown and "operator7" not in shown


async def test_a_wrong_password_is_named_as_the_cause(guarded, watching):
    watcher = watching(guarded.url("quakes").replace("//", "//operator7:wr0ng@"))
    await watcher.becomes("down")
    assert watcher.health.fault == "the broker refused us (Not authorized); check the user name and password"


async def test_tls_needs_the_right_authority(mosquitto, watching, certificate):
    mosquitto.restart(certfile=certificate.file, keyfile=certificate.file)
    trusting = watching(mosquitto.url("quakes", "mqtts"), ca_file=certificate.ca_file)
    doubting = watching(mosquitto.url("quakes", "mqtts"), client_id="doubting")
    plain = watching(mosquitto.url("quakes"), client_id="plain")
    await asyncio.gather(trusting.becomes("up"), doubting.becomes("down"), plain.becomes("down"))
    payloads = [message(number, place="x" * 100 * number) for number in range(50)]
    await send(mosquitto, payloads, tls_params=aiomqtt.TLSParameters(ca_certs=str(certificate.ca_file)))
    await trusting.has(50)
    assert "certificate is not trusted" in doubting.health.fault
    assert "mqtts://" in plain.health.fault


async def test_a_socket_that_closes_just_after_a_write_is_not_watched(mosquitto):
    errors = []
    asyncio.get_running_loop().set_exception_handler(lambda _, context: errors.append(context))
    async with connect(read_endpoint(mosquitto.url("quakes"), Access())) as broker:
        broker.subscribe("quakes")
        broker.close()
        await asyncio.sleep(0.01)
    assert errors == []


@pytest.mark.parametrize("answer", [b"HTTP/1.1 400 Bad Request\r\n" * 9, b"\x20\x03\x00\x07\x00", b"\x30\x00"])
async def test_a_server_that_is_no_broker_is_named_as_the_cause(watching, caplog, answer):
    async def reply(reader, writer):
        writer.write(answer)
        with contextlib.suppress(ConnectionResetError):
            await reader.read()
        writer.close()

    async with await asyncio.start_server(reply, "127.0.0.1", 0) as server:
        watcher = watching(f"mqtt://127.0.0.1:{server.sockets[0].getsockname()[1]}/quakes")
        await watcher.becomes("down")
        await watcher.stop()
    assert "broker" in watcher.health.fault
    assert [record.levelname for record in caplog.records] == ["WARNING"]


async def test_a_backlog_is_taken_in_batches(mosquitto, watching):
    first = watching(mosquitto.url("quakes"))
    await first.becomes("up")
    await first.stop()
    await send(mosquitto, map(message, range(1500)))
    second = watching(mosquitto.url("quakes"))
    await second.has(1500)
    assert second.ids == second.judged_ids == texts(*range(1500))
    assert len(second.batches) < 100


@pytest.mark.parametrize(("scheme", "longest_s"), [("mqtt", 1), ("stomp", 1), ("ws", 10)])
async def test_a_broker_that_is_away_is_tried_every_second(watching, monkeypatch, scheme, longest_s):
    waits_s, after = [], Backoff.after
    monkeypatch.setattr(Backoff, "after", lambda *arguments: waits_s.append(after(*arguments)) or 0.001)
    watching(f"{scheme}://127.0.0.1:{free_port()}/topic/quakes")
    await until(lambda: len(waits_s) > 8)
    assert 0.75 * longest_s <= max(waits_s) <= longest_s


async def test_a_hubs_retained_reports_that_are_stored_are_not_read_again_after_a_lost_connection(mosquitto, watching):
    async def retain(name, number):
        await send(mosquitto, [message(number)], f"quakes/v1/reports/{name}", qos=0, retain=True)

    for number in range(3):
        await retain(number, number)
    watcher = watching(mosquitto.url("quakes"))
    await watcher.has(3)
    watcher.ready.clear()
    await retain("unstored", 3)
    await until(lambda: len(watcher.judged_ids) == 4)
    mosquitto.stop()
    await watcher.becomes("down")
    mosquitto.start()
    await until(lambda: watcher.judged_ids.count("3") == 2)
    watcher.ready.set()
    await retain(0, 4)
    await until(lambda: "4" in watcher.ids)
    assert sorted(watcher.ids) == texts(0, 1, 2, 3, 3, 4)


@pytest.mark.parametrize(("allowed", "most"), [(3, 3), (100, broker.UNCONFIRMED)])
async def test_concurrent_senders_together_keep_to_the_brokers_receive_maximum(mosquitto, watching, allowed, most):
    mosquitto.restart(max_inflight_messages=allowed)
    watcher = watching(mosquitto.url("quakes"))
    await watcher.becomes("up")
    with CountingLine(mosquitto.port) as line:
        async with connect(read_endpoint(f"mqtt://127.0.0.1:{line.port}/quakes", Access())) as sender:
            await asyncio.gather(
                sender.send("quakes", [message(number) for number in range(40)]),
                sender.keep([("quakes", message(number)) for number in range(40, 80)], for_s=60),
            )
    await watcher.has(80)
    assert 1 < line.most_in_flight <= most
    assert [number for number in map(int, watcher.ids) if number < 40] == list(range(40))
