"""The page's addresses, and what each answers."""

import asyncio
import logging
import socket
import sys
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib import resources

from aiohttp import web

from feeds.errors import QuakeshadeError
from monitor.clock import WallClock
from monitor.config import Config
from monitor.language import LANGUAGES, translate
from monitor.web.access import COOKIE, SESSION_S, Gate, is_local
from monitor.web.board import Board
from monitor.web.colours import class_styles
from monitor.web.downloads import Downloads
from monitor.web.sheet import HEIGHT, WIDTH
from monitor.web.templating import render_page
from monitor.web.viewer import Viewer

logger = logging.getLogger(__name__)

MOST_STREAMS = 4000
STALLED_S = 15.0
"""A client that takes nothing for so long is dropped."""
_CHUNK, _SEND_BUFFER = 2**15, 2**16
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
    " form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_REPORT_POLICY = (
    "default-src 'none'; img-src data:; font-src data:; style-src 'unsafe-inline';"
    " form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_FILES = {"page.css": "text/css", "page.js": "text/javascript", "icon.svg": "image/svg+xml"}
_HTML = "text/html; charset=utf-8"

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


async def start_server(
    listening: socket.socket, config: Config, password: str | None, board: Board, viewer: Viewer
) -> None:
    """Begin to answer on a socket. Nothing that a request does can change the watch."""
    routes = _Routes(config, password, board, Downloads(board, viewer))
    application = web.Application(middlewares=[routes.guard], client_max_size=4096)
    application.on_response_prepare.append(_add_headers)
    application.add_routes(
        [
            web.get("/", routes.page),
            web.post("/", routes.sign_in),
            web.get("/stream", routes.stream, allow_head=False),
            web.get("/time", routes.time),
            web.get("/report", routes.report, allow_head=False),
            web.get("/api/v1/situation", routes.situation),
            *(web.get(f"/{name}", routes.file) for name in _FILES),
        ]
    )
    runner = web.AppRunner(application, access_log=None, handler_cancellation=True, keepalive_timeout=30)
    await runner.setup()
    # Connections inherit this. It bounds what the kernel holds for one that has stalled.
    listening.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER)
    if sys.platform == "win32":
        accepting = listening, runner.server, asyncio.get_running_loop()
        threading.Thread(target=_accept, args=accepting, name="accept", daemon=True).start()
    else:
        await web.SockSite(runner, listening, backlog=1024).start()


def _accept(listening: socket.socket, server: web.Server, loop: asyncio.AbstractEventLoop) -> None:
    """Hand each connection to the loop, which on Windows must not have the listening socket itself.

    It would tie that to its completion port for good, and no successor of this process could use it.
    """
    while True:
        try:
            connection = listening.accept()[0]
        except OSError:
            time.sleep(0.1)
        else:
            asyncio.run_coroutine_threadsafe(loop.connect_accepted_socket(server, connection), loop)


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers["Server"] = "Quakeshade"
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)


class _Routes:
    def __init__(self, config: Config, password: str | None, board: Board, downloads: Downloads) -> None:
        self._config, self._board, self._downloads = config, board, downloads
        self._gate = None if password is None else Gate(password)
        self._streams = 0
        self._files = {name: (resources.files(__package__) / "static" / name).read_bytes() for name in _FILES}
        self._files["page.css"] += class_styles(config.display.palette).encode()

    @web.middleware
    async def guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if not self._gate:
            if not is_local(request):
                raise web.HTTPForbidden(text="Without a password this page is only for its own machine; see [web].\n")
            return await handler(request)
        try:
            is_open = request.path[1:] in _FILES or (request.path, request.method) == ("/", "POST")
            if is_open or self._gate.admits(request):
                return await handler(request)
        except web.HTTPTooManyRequests as refusal:
            return self._ask_for_password(request, refusal.status, refused=True)
        return self._ask_for_password(request, 401, refused=False)

    def _ask_for_password(self, request: web.Request, status: int, refused: bool) -> web.Response:
        # A browser answers a Basic challenge with a dialog, which the page's own requests must not bring up.
        scheme = "Bearer" if request.path in ("/", "/stream", "/time") else "Basic"
        headers = {"WWW-Authenticate": f'{scheme} realm="Quakeshade"'}
        if request.path != "/":
            return web.Response(status=status, headers=headers, text="This needs the page's password.\n")
        page = render_page("sign_in.html", self._language(request), refused=refused, must_wait=status == 429)
        return web.Response(status=status, headers=headers, text=page, content_type="text/html")

    async def sign_in(self, request: web.Request) -> web.StreamResponse:
        response = web.Response(status=303, headers={"Location": f"./?lang={self._language(request)}"})
        if self._gate:
            if not self._gate.accepts(request, str((await request.post()).get("password", ""))):
                return self._ask_for_password(request, 401, refused=True)
            is_tls = request.headers.get("X-Forwarded-Proto") == "https"
            cookie = self._gate.new_cookie()
            response.set_cookie(COOKIE, cookie, max_age=SESSION_S, httponly=True, samesite="Lax", secure=is_tls)
        return response

    def _language(self, request: web.Request) -> str:
        """Choose the language that the address asks for, or else the browser's first, or else the room's."""
        accepted = (one.strip()[:2].lower() for one in request.headers.get("Accept-Language", "").split(","))
        wanted = [request.query.get("lang", ""), *accepted]
        return next((one for one in wanted if one in LANGUAGES), self._config.display.language)

    async def page(self, request: web.Request) -> web.StreamResponse:
        zone = self._config.display.timezone or "UTC"
        page = render_page("page.html", self._language(request), zone=zone, width=WIDTH, height=HEIGHT)
        return web.Response(text=page, content_type="text/html")

    async def file(self, request: web.Request) -> web.StreamResponse:
        name = request.path[1:]
        return web.Response(body=self._files[name], content_type=_FILES[name], charset="utf-8")

    async def time(self, request: web.Request) -> web.StreamResponse:
        return web.json_response({"now": WallClock().now()})

    async def stream(self, request: web.Request) -> web.StreamResponse:
        if self._streams >= MOST_STREAMS:
            raise web.HTTPServiceUnavailable(text="Too many are watching.\n")
        language, sent = self._language(request), dict[str, bytes]()
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"})
        self._streams += 1
        try:
            await response.prepare(request)
            while True:
                changed = self._board.changed
                if not await _send(request, response, self._board.news(language, sent)):
                    return response
                await changed.wait()
        finally:
            self._streams -= 1

    async def situation(self, request: web.Request) -> web.StreamResponse:
        headers = {"Content-Type": "application/json", "Quakeshade-Watch": self._watch_state("en")}
        return await _download(request, headers, await self._downloads.document.get())

    async def report(self, request: web.Request) -> web.StreamResponse:
        self._watch_state(language := self._language(request))
        try:
            page = await self._downloads.reports[language].get()
        except (QuakeshadeError, TimeoutError) as error:
            logger.error("the report could not be written: %r", error)
            text = translate("The report could not be written. Try again in a minute.", language)
            raise web.HTTPServiceUnavailable(text=text) from None
        return await _download(request, {"Content-Type": _HTML, "Content-Security-Policy": _REPORT_POLICY}, page)

    def _watch_state(self, language: str) -> str:
        """Give the watch's state, or refuse if what we have may be out of date, which would pass for quiet."""
        edition = self._board.edition
        if not edition or self._board.is_stale or edition.watch == "starting":
            text = translate("The watch is starting, or does not answer.", language)
            raise web.HTTPServiceUnavailable(text=text, headers={"Retry-After": "2"})
        return edition.watch


async def _download(request: web.Request, headers: dict[str, str], body: bytes) -> web.StreamResponse:
    response = web.StreamResponse(headers=headers)
    response.content_length = len(body)
    await response.prepare(request)
    if request.method != "HEAD":
        await _send(request, response, body)
    return response


async def _send(request: web.Request, response: web.StreamResponse, body: bytes) -> bool:
    """Write a little at a time, so that a slow client holds little memory. Tell whether it is still there."""
    with suppress(TimeoutError, ConnectionError):
        for start in range(0, len(body), _CHUNK):
            async with asyncio.timeout(STALLED_S):
                await response.write(memoryview(body)[start : start + _CHUNK])
        return True
    if request.transport:
        request.transport.abort()
    return False
