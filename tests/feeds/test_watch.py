import asyncio
import contextlib
import itertools
import logging
import math
import socket
import threading

import pytest

from feeds.transports import http, link, websocket
from feeds.transports.failure import Backoff, Unavailable, plain
from tests.support.mosquitto import free_port
from tests.support.stores import publish
from tests.support.watching import message, until


async def test_health_tells_heartbeat_report_latency_and_rejects(socket_server, watching):
    clock = [1000.0]
    server = await socket_server()
    watcher = watching(server.url, now=lambda: clock[0])
    await watcher.becomes("up")
    clock[0] = 1010.0
    await server.send(message(1, origin_time=1001.0, updated_time=1007.0))
    await until(lambda: watcher.health.last_heartbeat == 1010)
    clock[0] = 1020.0
    await server.send(b"{broken")
    await until(lambda: watcher.health.last_heartbeat == 1020)
    health = watcher.health
    assert (health.since, health.last_report, health.latency_s, health.rejects) == (1000, 1010, 3, 1)


async def test_silence_reconnects_and_only_a_message_ends_it(socket_server, watching):
    server = await socket_server()
    watcher = watching(server.url, silence_s=0.2)
    await until(lambda: len(server.sockets) == 3)
    assert watcher.states == ["connecting", "up", "down"]
    assert watcher.health.fault.startswith("silent for more than 0.2 s")
    server.greet = lambda socket: socket.send(message(1))
    await until(lambda: len(watcher.states) > 3)
    await watcher.stored()
    assert watcher.ids == ["1"]


async def test_silence_adds_up_across_connections(socket_server, watching, monkeypatch):
    async def hang_up(socket):
        await asyncio.sleep(0.3)
        await socket.close()

    monkeypatch.setattr(link, "STEADY_S", 0)
    monkeypatch.setattr(Backoff, "after", lambda *_: 0)
    watcher = watching((await socket_server(greet=hang_up)).url, silence_s=2)
    await until(lambda: any(one.fault.startswith("silent") for one in watcher.healths))


@pytest.mark.parametrize("proof", ["a report", "lasting"])
async def test_a_server_that_keeps_hanging_up_leaves_the_feed_down(socket_server, watching, monkeypatch, proof):
    monkeypatch.setattr(link, "STEADY_S", math.inf)
    monkeypatch.setattr(Backoff, "after", lambda *_: 0)
    server = await socket_server(greet=lambda socket: socket.close())
    watcher = watching(server.url)
    await until(lambda: len(server.sockets) > 6)
    server.greet = lambda socket: socket.send("{broken")
    await until(lambda: watcher.health.rejects)
    assert watcher.states == ["connecting", *["up", "down"] * 3]
    if proof == "lasting":
        monkeypatch.setattr(link, "STEADY_S", 0)
    await server.send(message(1) if proof == "a report" else '{"type": "heartbeat"}')
    await watcher.becomes("up")


async def test_every_good_poll_brings_a_feed_up(web_server, watching, monkeypatch):
    monkeypatch.setattr(Backoff, "after", lambda *_: 0)
    server = web_server(lambda request: (503, b"") if len(server.requests) % 2 else (200, message(1)))
    watcher = watching(server.url, interval_s=0.01)
    await until(lambda: watcher.states.count("up") > 5)


async def test_a_message_that_a_parser_trips_over_does_not_block_the_queue(mosquitto, watching, monkeypatch):
    parse = link.parse
    monkeypatch.setattr(link, "parse", lambda payload, *rest: parse(payload, *rest) if payload != b"odd" else 1 / 0)
    watcher = watching(mosquitto.url("quakes"))
    await watcher.becomes("up")
    await asyncio.to_thread(publish, mosquitto, [b"odd", message(1)])
    await watcher.has(1)
    assert [one.reason for one in watcher.deliveries[0].rejects] == ["unexpected ZeroDivisionError"]


async def test_a_slow_store_is_not_the_senders_silence(socket_server, watching, monkeypatch):
    monkeypatch.setattr(link, "UNSTORED_MESSAGES", 0)
    server = await socket_server(greet=lambda socket: socket.send(message(1)))
    watcher = watching(server.url, silence_s=0.5)
    watcher.ready.clear()
    await until(lambda: watcher.offered)
    states = watcher.states
    await asyncio.sleep(1.2)
    assert watcher.states == states and watcher.offered == 1


async def test_a_slow_store_does_not_hide_the_senders_silence(socket_server, watching):
    server = await socket_server(greet=lambda socket: socket.send(message(1)))
    watcher = watching(server.url, silence_s=0.2)
    watcher.ready.clear()
    await until(lambda: any(one.fault.startswith("silent") for one in watcher.healths))


@pytest.mark.parametrize("limit", ["UNSTORED_MESSAGES", "UNSTORED_BYTES"])
async def test_a_feed_that_holds_too_much_for_the_store_is_down_and_loses_nothing(
    socket_server, watching, monkeypatch, limit
):
    monkeypatch.setattr(link, limit, 3 * (len(message(1)) if limit == "UNSTORED_BYTES" else 1))
    monkeypatch.setattr(link, "STEADY_S", 0.05)
    server = await socket_server()
    watcher = watching(server.url)
    await watcher.becomes("up")
    watcher.ready.clear()
    for number in range(1, 5):
        assert watcher.health.state == "up"
        await server.send(message(number))
        await until(lambda count=number: len(watcher.judged) == count)
    await server.send(message(5))
    await watcher.becomes("down")
    assert (watcher.judged_ids, "the store takes nothing" in watcher.health.fault) == (list("1234"), True)
    watcher.ready.set()
    await watcher.has(5)
    await watcher.becomes("up")
    assert (watcher.ids, watcher.judged_ids, len(server.sockets)) == (list("12345"), list("12345"), 1)


HEARTBEAT = '{"type": "heartbeat"}'


@pytest.mark.parametrize("ending", ["a report", "time"])
async def test_a_run_of_rejects_takes_a_feed_down_whatever_heartbeats_come(
    socket_server, watching, monkeypatch, ending
):
    server = await socket_server()
    watcher = watching(server.url)
    await watcher.becomes("up")
    await server.send(*["{broken"] * 4, message(1), *["{broken", HEARTBEAT] * 4)
    await until(lambda: len(watcher.deliveries) == 13)
    assert watcher.states == ["connecting", "up"]
    for count, frame in enumerate(["{broken", HEARTBEAT], 14):
        await server.send(frame)
        await until(lambda count=count: len(watcher.deliveries) == count)
    assert watcher.states == ["connecting", "up", "down"]
    assert watcher.health.fault.startswith("its messages cannot be read: ")
    if ending == "time":
        monkeypatch.setattr(link, "REJECTING_S", 0)
    await server.send(message(2) if ending == "a report" else HEARTBEAT)
    await watcher.becomes("up")


async def test_health_tells_of_each_unreadable_warning(socket_server, watching):
    clock = [1000.0]
    server = await socket_server()
    watcher = watching(server.url, now=lambda: clock[0])
    await watcher.becomes("up")
    cut, drill = message(1, warning=True)[:-1], message(2, warning=True, test=True)[:-1]
    for count, (frame, told) in enumerate([("{broken", None), (cut, 1002), (drill, 1002), (cut, 1004)], 1):
        clock[0] += 1
        await server.send(frame)
        await until(lambda count=count: watcher.health.rejects == count)
        assert (watcher.health.unread_warning, bool(watcher.health.unread_reason)) == (told, bool(told))


@pytest.mark.parametrize("ending", ["a cut", "a half-open socket"])
async def test_a_feed_is_down_since_its_last_sign_of_life(socket_server, watching, monkeypatch, ending):
    monkeypatch.setattr(websocket, "PING_S", 1)
    clock = [1000.0]
    server = await socket_server()
    watcher = watching(server.url, now=lambda: clock[0])
    await watcher.becomes("up")
    clock[0] = 1010.0
    await server.send(message(1))
    await until(lambda: watcher.health.last_heartbeat == 1010)
    clock[0] = 1040.0
    if ending == "a cut":
        server.cut()
    else:
        server.sockets[-1].transport.pause_reading()
    await until(lambda: "down" in watcher.states)
    assert next(one.since for one in watcher.healths if one.state == "down") == 1010


async def test_a_silent_feed_is_down_since_its_last_message_though_the_server_answers(web_server, watching):
    ticks = itertools.count(1000.0)
    server = web_server(lambda request: (200, message(min(len(server.requests), 3))))
    watcher = watching(server.url, now=lambda: next(ticks), interval_s=0.01, silence_s=2)
    await watcher.becomes("down")
    assert not watcher.judged[-1].backfill
    assert watcher.health.since == watcher.health.last_report < watcher.health.last_heartbeat


async def test_a_silent_feed_that_brought_only_backfill_is_down_since_it_came_up(web_server, watching):
    ticks = itertools.count(1000.0)
    server = web_server(lambda request: (200, message(1)))
    watcher = watching(server.url, now=lambda: next(ticks), interval_s=0.01, silence_s=1)
    await watcher.becomes("down")
    came_up = next(one.since for one in watcher.healths if one.state == "up")
    assert watcher.health.since == came_up < watcher.health.last_heartbeat


async def test_an_unreachable_feed_is_one_line_however_often_it_is_tried(watching, caplog):
    caplog.set_level(logging.INFO)
    port = free_port()
    watchers = [watching(f"{scheme}://127.0.0.1:{port}/a") for scheme in ("mqtt", "http", "ws", "fdsn+http")]
    await asyncio.gather(*(watcher.becomes("down") for watcher in watchers))
    await asyncio.sleep(0.7)
    assert sorted(caplog.messages) == sorted(
        f"{watcher.feed.name}: connection refused; check the address and that the server is running (retrying)"
        for watcher in watchers
    )


async def test_feeds_that_hang_or_parse_for_ever_do_not_delay_another(socket_server, watching, monkeypatch):
    parsing, finish = threading.Event(), threading.Event()
    parse = link.parse

    def slow_parse(payload, catalog, options):
        if payload == b"slow":
            parsing.set()
            finish.wait()
        return parse(payload, catalog, options)

    monkeypatch.setattr(link, "parse", slow_parse)
    slow = await socket_server(greet=lambda socket: socket.send("slow"))
    good = await socket_server(greet=lambda socket: socket.send(message(1)))
    with socket.create_server(("127.0.0.1", 0)) as mute:
        try:
            for scheme in ("mqtt", "http", "ws"):
                watching(f"{scheme}://127.0.0.1:{mute.getsockname()[1]}/a")
            for _ in range(40):
                watching(slow.url)
            await until(lambda: len(slow.sockets) == 40 and parsing.is_set())
            await watching(good.url).has(1)
        finally:
            finish.set()


async def test_a_bug_of_our_own_does_not_end_the_feed(socket_server, watching, monkeypatch):
    server = await socket_server(greet=lambda socket: socket.send(message(1)))
    with monkeypatch.context() as patch:
        patch.setattr(link.Link, "_count", lambda *_: 1 / 0)
        watcher = watching(server.url)
        await watcher.becomes("down")
    assert watcher.health.fault == "unexpected ZeroDivisionError"
    await until(lambda: watcher.health.last_report)


async def test_stops_when_cancelled_even_if_a_library_swallows_that(web_server, watching, monkeypatch):
    asked = asyncio.Event()

    async def stubborn(*_):
        asked.set()
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        return http.Reply(304, {}, b"")

    monkeypatch.setattr(http, "get", stubborn)
    watcher = watching(web_server(None).url)
    await asked.wait()
    await watcher.stop()
    assert asyncio.all_tasks() == {asyncio.current_task()}


def test_backoff_doubles_to_its_limit_and_obeys_the_server():
    backoff = Backoff(10)
    for longest_s in (0.5, 1, 2, 4, 8, 10, 10):
        assert 0.75 * longest_s <= backoff.after(OSError()) <= longest_s
    assert backoff.after(Unavailable("busy", retry_after_s=90)) == 90


def test_a_servers_words_cannot_drive_a_terminal():
    assert plain("Error\r\n\x1b[2J 地震\u202e") == "Error [2J 地震"
