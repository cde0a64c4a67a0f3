"""HTTP and WebSocket servers on loopback, and a certificate for them."""

import asyncio
import contextlib
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
import trustme
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed


def _request(target, headers):
    parts = urlsplit(target)
    query = {key: ",".join(values) for key, values in parse_qs(parts.query).items()}
    return SimpleNamespace(path=parts.path, query=query, headers=headers)


class WebServer(ThreadingHTTPServer):
    """`answer(request)` gives a status, a body and perhaps headers. A body that is not bytes is a stream of them."""

    def __init__(self, answer, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.answer, self.requests = answer, []
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        request = _request(self.path, self.headers)
        status, body, headers = (*self.server.answer(request), {})[:3]
        request.status = status
        self.server.requests.append(request)
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.writelines([body] if isinstance(body, bytes) else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def web_server():
    """Call it with a WebServer's arguments to start one."""
    with contextlib.ExitStack() as stack:

        def start(answer, tls=None):
            server = stack.enter_context(WebServer(answer, tls))
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start


class SocketServer:
    """Runs `greet(socket)` for each WebSocket at `path`. Plain requests go to `answer`, as in a WebServer."""

    def __init__(self, path, greet, answer):
        self._path, self.greet, self.answer = path, greet, answer
        self.sockets, self.heard, self.requests = [], [], []

    def _route(self, socket, handshake):
        request = _request(handshake.path, handshake.headers)
        self.requests.append(request)
        if request.path == self._path and "Upgrade" in request.headers:
            return None
        status, body, headers = (*self.answer(request), {})[:3]
        response = socket.respond(status, body.decode())
        response.headers.update(headers)
        return response

    async def _serve(self, socket):
        self.sockets.append(socket)
        with contextlib.suppress(ConnectionClosed):
            await self.greet(socket)
            async for text in socket:
                self.heard.append(text)

    async def send(self, *frames):
        for frame in frames:
            await self.sockets[-1].send(frame, text=True)

    def cut(self):
        self.sockets[-1].transport.abort()


@pytest.fixture
async def socket_server():
    async with contextlib.AsyncExitStack() as stack:

        async def start(path="/", greet=lambda socket: asyncio.sleep(0), answer=lambda request: (404, b""), tls=None):
            server = SocketServer(path, greet, answer)
            running = await stack.enter_async_context(
                serve(server._serve, "127.0.0.1", 0, process_request=server._route, ssl=tls, close_timeout=0.1)
            )
            authority = f"127.0.0.1:{running.sockets[0].getsockname()[1]}"
            server.address, server.url = f"http://{authority}", f"{'wss' if tls else 'ws'}://{authority}{path}"
            return server

        yield start


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """For 127.0.0.1, from an authority of our own: `.ca_file`, `.file` with its key, and a server's `.context`."""
    folder, authority = tmp_path_factory.mktemp("tls"), trustme.CA()
    issued, context = authority.issue_cert("127.0.0.1"), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    issued.configure_cert(context)
    authority.cert_pem.write_to_path(folder / "ca.pem")
    issued.private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    return SimpleNamespace(ca_file=folder / "ca.pem", file=folder / "server.pem", context=context)
