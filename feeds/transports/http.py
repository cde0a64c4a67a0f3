"""An HTTP GET here is bounded in size and time, however the server behaves."""

import asyncio
import contextlib
import functools
import logging
import ssl
import zlib
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import NamedTuple

import httpx

from feeds.errors import QuakeshadeError
from feeds.formats import MAX_MESSAGE_BYTES, TOO_LARGE
from feeds.transports.endpoint import Endpoint
from feeds.transports.failure import Unavailable, unreachable

POLL_PATIENCE_S = 60.0
LONGEST_RETRY_AFTER_S = 3600.0
REDIRECTS = 5

# It would log each URL whole, and a query can hold a key.
logging.getLogger("httpx").setLevel(logging.WARNING)

_system_tls = functools.cache(ssl.create_default_context)


class TooLarge(QuakeshadeError):
    """The reply is too large, for our limit or for the server's."""


class Reply(NamedTuple):
    """A reply is a server's whole answer, with its body inflated."""

    status: int
    headers: httpx.Headers
    body: bytes

    def conditions(self) -> dict[str, str]:
        """Return the headers that ask for this document again only if it has changed."""
        pairs = ("If-None-Match", "ETag"), ("If-Modified-Since", "Last-Modified")
        return {ask: value for ask, told in pairs if (value := self.headers.get(told)) and value.isascii()}

    def failure(self, detail: str = "check the URL and the credentials") -> QuakeshadeError:
        answer = f"the server answered {self.status} {httpx.codes.get_reason_phrase(self.status)}"
        if self.status in (408, 429) or (self.status >= 500 and self.status != 501):
            return Unavailable(f"{answer}; it is busy or failing", min(self._retry_after_s(), LONGEST_RETRY_AFTER_S))
        return QuakeshadeError(f"{answer}; {detail}")

    def _retry_after_s(self) -> float:
        asked = self.headers.get("Retry-After", "")
        with contextlib.suppress(ValueError, TypeError):
            if asked.isdecimal():
                return float(asked)
            return (parsedate_to_datetime(asked) - parsedate_to_datetime(self.headers.get("Date"))).total_seconds()
        return 0.0


async def get(endpoint: Endpoint, headers: Mapping[str, str], patience_s: float) -> Reply:
    """Fetch a URL. Redirects are followed on the same host only, so nothing is contacted that the user did not name."""
    headers = {**endpoint.headers, "Accept-Encoding": "gzip", **headers}
    try:
        # A plain URL needs TLS only if it is redirected, and then the system's authorities apply.
        client = httpx.AsyncClient(verify=endpoint.tls or _system_tls(), timeout=httpx.Timeout(None, connect=10))
        async with asyncio.timeout(patience_s), client:
            request = client.build_request("GET", endpoint.url, headers=headers)
            for _ in range(REDIRECTS):
                async with contextlib.aclosing(await client.send(request, stream=True)) as response:
                    if (moved := response.next_request) is None:
                        return Reply(response.status_code, response.headers, await _body(response))
                if moved.url.host != request.url.host or (request.url.scheme, moved.url.scheme) == ("https", "http"):
                    raise QuakeshadeError(f"it has moved to {moved.url.scheme}://{moved.url.host}; use that address")
                request = moved
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
        raise unreachable(error) from None
    raise QuakeshadeError("the server redirects in a circle; check the URL")


async def _body(response: httpx.Response) -> bytes:
    """Read the body within the size limit. httpx would inflate each chunk whole, and a small one can hold much."""
    compressed = response.headers.get("Content-Encoding", "").lower() in ("gzip", "x-gzip", "deflate")
    inflater = zlib.decompressobj(32 + zlib.MAX_WBITS)
    body = bytearray()
    try:
        async for chunk in response.aiter_raw():
            body += inflater.decompress(chunk, MAX_MESSAGE_BYTES + 1 - len(body)) if compressed else chunk
            if max(len(body), response.num_bytes_downloaded) > MAX_MESSAGE_BYTES:
                raise TooLarge(f"{TOO_LARGE}; ask the server for less")
        if compressed and response.num_bytes_downloaded and (not inflater.eof or inflater.unused_data):
            raise zlib.error
    except zlib.error:
        raise Unavailable("the server's compressed reply is damaged") from None
    return bytes(body)
