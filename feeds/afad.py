"""Türkiye's AFAD lists the earthquakes between two times, in UTC."""

from collections.abc import AsyncIterator
from dataclasses import replace
from urllib.parse import urlencode

from feeds.delivery import Delivery
from feeds.formats import times
from feeds.transports.endpoint import Endpoint
from feeds.transports.event_service import DAY_S, LONGEST_GAP_S
from feeds.transports.polling import Document

_PAGE_S = 5 * DAY_S


class AfadService:
    """This asks for the last day, and for any gap before it. It sends no `orderby` or `limit`, which can fail."""

    def __init__(self, endpoint: Endpoint, catalog: str) -> None:
        self._endpoint, self._catalog = endpoint, catalog

    async def pages(self, feed: str, since: float | None, now: float) -> AsyncIterator[Delivery]:
        start = max(min(now if since is None else since, now) - DAY_S, now - LONGEST_GAP_S)
        # The end lies well ahead, so that neither a slow clock nor the server's zone can hide the newest earthquake.
        while start < now + DAY_S:
            end = min(start + _PAGE_S, now + DAY_S)
            query = urlencode({"start": times.iso(start)[:19], "end": times.iso(end)[:19]})
            async for page in Document(replace(self._endpoint, query=query), self._catalog).pages(feed, since, now):
                yield page
            start = end
