import gzip
import itertools
import time
import tracemalloc
import zlib

import pytest

from feeds.errors import QuakeshadeError
from feeds.transports import http
from feeds.transports.endpoint import Access, read_endpoint
from feeds.transports.failure import Unavailable

GZIP = {"Content-Encoding": "gzip"}


async def get(url, patience_s=60, **access):
    return await http.get(read_endpoint(url, Access(**access)), {}, patience_s)


@pytest.mark.parametrize(("encoding", "compress"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
async def test_inflates_a_reply(web_server, encoding, compress):
    text = b"".join(b"%d\n" % number for number in range(200_000))
    server = web_server(lambda request: (200, compress(text, 1), {"Content-Encoding": encoding}))
    assert (await get(server.url)).body == text


@pytest.mark.parametrize("body", [gzip.compress(b"x" * 1000)[:-9], b"not gzip"])
async def test_a_damaged_reply_is_not_passed_on(web_server, body):
    with pytest.raises(Unavailable, match="damaged"):
        await get(web_server(lambda request: (200, body, GZIP)).url)


@pytest.mark.parametrize("kind", ["endless", "compressed"])
async def test_the_size_limit_holds_while_reading(web_server, monkeypatch, kind):
    monkeypatch.setattr(http, "MAX_MESSAGE_BYTES", 1 << 20)
    reply = (
        (200, itertools.repeat(bytes(1 << 16))) if kind == "endless" else (200, gzip.compress(bytes(40 << 20)), GZIP)
    )
    await get(web_server(lambda request: (200, b"")).url)
    server = web_server(lambda request: reply)
    tracemalloc.start()
    with pytest.raises(http.TooLarge):
        await get(server.url)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 << 20


async def test_a_reply_that_trickles_is_given_up(web_server):
    server = web_server(lambda request: (200, (time.sleep(0.02) or b" " for _ in itertools.count())))
    with pytest.raises(Unavailable, match="no answer in time"):
        await get(server.url, patience_s=0.3)


async def test_follows_redirects_on_its_own_host_only(web_server):
    moves = {"/old": "/new", "/away": "http://localhost:{}/new", "/circle": "/circle"}

    def answer(request):
        moved = moves.get(request.path)
        return (301, b"", {"Location": moved.format(server.server_port)}) if moved else (200, b"here")

    server = web_server(answer)
    assert (await get(f"{server.url}/old")).body == b"here"
    with pytest.raises(QuakeshadeError, match="moved to http://localhost"):
        await get(f"{server.url}/away")
    assert server.requests[-1].path == "/away"
    with pytest.raises(QuakeshadeError, match="circle"):
        await get(f"{server.url}/circle")


@pytest.mark.parametrize(
    ("asked", "wait_s"), [("7", 7), ("soon", 0), ("999999", 3600), ("Fri, 01 Jan 2300 00:00:00 GMT", 3600)]
)
async def test_reads_retry_after(web_server, asked, wait_s):
    reply = await get(web_server(lambda request: (429, b"", {"Retry-After": asked})).url)
    assert reply.failure().retry_after_s == wait_s


async def test_tls_needs_the_right_authority(web_server, certificate):
    server = web_server(lambda request: (200, b"here"), certificate.context)
    assert (await get(server.url, ca_file=certificate.ca_file)).body == b"here"
    with pytest.raises(QuakeshadeError, match="certificate is not trusted"):
        await get(server.url)
