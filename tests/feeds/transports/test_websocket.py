import asyncio

from feeds.transports import websocket
from tests.support.watching import message, until


async def test_frames_sent_just_before_a_close_are_kept_in_order(socket_server, watching):
    server = await socket_server()
    watcher = watching(server.url)
    await watcher.becomes("up")
    watcher.ready.clear()
    await server.send(*map(message, range(300)))
    server.sockets[0].transport.close()
    watcher.ready.set()
    await watcher.has(300)
    await until(lambda: watcher.states == ["connecting", "up", "down", "up"])
    assert watcher.ids == [str(number) for number in range(300)]
    assert len(watcher.batches) < 100


async def test_a_failing_store_shows_and_loses_nothing(socket_server, watching):
    server = await socket_server()
    watcher = watching(server.url)
    await watcher.becomes("up")
    watcher.fault = "the disk is full"
    await server.send(message(1), message(2))
    await watcher.becomes("down")
    assert watcher.health.fault == "the disk is full"
    watcher.fault = None
    await watcher.has(2)
    await watcher.becomes("up")
    assert watcher.ids == ["1", "2"]


async def test_a_stalled_store_holds_the_sender_back(socket_server, watching):
    server = await socket_server()
    watcher = watching(server.url)
    await watcher.becomes("up")
    watcher.ready.clear()
    await server.send(message(0))
    await until(lambda: watcher.offered)
    sending = asyncio.create_task(server.send(*(message(number) + b" " * 2**20 for number in range(1, 60))))
    await asyncio.sleep(0.5)
    assert not sending.done()
    watcher.ready.set()
    await watcher.has(60)
    await sending


async def test_pongs_keep_a_quiet_feed_up_until_they_stop(socket_server, watching, monkeypatch):
    monkeypatch.setattr(websocket, "PING_S", 0.2)
    server = await socket_server()
    watcher = watching(server.url)
    await until(lambda: len({health.last_heartbeat for health in watcher.healths}) > 3)
    assert watcher.health.state == "up"
    server.sockets[-1].transport.pause_reading()
    await watcher.becomes("down")
    assert "stopped answering" in watcher.health.fault


async def test_an_oversized_frame_is_rejected_and_the_feed_goes_on(socket_server, watching, monkeypatch):
    monkeypatch.setattr(websocket, "MAX_MESSAGE_BYTES", 1000)
    server = await socket_server()
    watcher = watching(server.url)
    await watcher.becomes("up")
    await server.send(b" " * 1001)
    await until(lambda: len(server.sockets) == 2)
    await server.send(message(1))
    await watcher.has(1)
    assert "larger than the limit" in watcher.deliveries[0].rejects[0].reason


async def test_tls_and_a_password(socket_server, watching, certificate):
    server = await socket_server(tls=certificate.context)
    doubting = watching(server.url)
    await doubting.becomes("down")
    assert "certificate is not trusted" in doubting.health.fault
    await watching(server.url.replace("//", "//Aladdin:open%20sesame@"), ca_file=certificate.ca_file).becomes("up")
    assert server.requests[0].headers["Authorization"] == "Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ=="


async def test_a_redirect_is_not_followed(socket_server, watching):
    elsewhere = await socket_server()
    server = await socket_server(answer=lambda request: (302, b"", {"Location": elsewhere.url}))
    watcher = watching(server.url + "old")
    await watcher.becomes("down")
    assert "302" in watcher.health.fault and not elsewhere.requests
