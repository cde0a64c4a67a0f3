"""A polled feed asks again and again, and passes on only what has changed."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from dataclasses import replace
from typing import Protocol

from feeds.delivery import FRESH_S, Delivery
from feeds.errors import QuakeshadeError
from feeds.formats.options import ReadOptions
from feeds.report import Rejected, Report
from feeds.transports import http
from feeds.transports.endpoint import Endpoint
from feeds.transports.link import BY_CONTENT, Link, Message, read

INTERVAL_S = 60.0


class PageSource(Protocol):
    """A page source answers each poll with pages of records."""

    def pages(self, feed: str, since: float | None, now: float) -> AsyncIterator[Delivery]:
        """Yield at least what changed after `since`. It is resumed only once the last page has been handed on."""


class Document:
    """A document is one URL, fetched with conditional requests."""

    def __init__(
        self,
        endpoint: Endpoint,
        catalog: str,
        headers: Mapping[str, str] | None = None,
        options: ReadOptions = BY_CONTENT,
    ) -> None:
        self._options = options
        self._endpoint, self._catalog, self._headers = endpoint, catalog, headers or {}
        self._conditions: dict[str, str] = {}

    async def pages(self, feed: str, since: float | None, now: float) -> AsyncIterator[Delivery]:
        reply = await http.get(self._endpoint, {**self._headers, **self._conditions}, http.POLL_PATIENCE_S)
        if reply.status == 304:
            return
        if reply.status not in (200, 204):
            raise reply.failure()
        self._conditions = {}
        [page] = await read(feed, self._catalog, [Message(reply.body)], self._options)
        yield page
        if not page.unreadable:
            self._conditions = reply.conditions()


class Documents:
    """These are several documents of one sender, which may repeat each other's reports."""

    def __init__(self, *documents: Document) -> None:
        self._documents = documents

    async def pages(self, feed: str, since: float | None, now: float) -> AsyncIterator[Delivery]:
        seen: set[Report | Rejected] = set()
        for document in self._documents:
            async for page in document.pages(feed, since, now):
                reports = tuple(report for report in page.reports if report not in seen)
                if not (seen and seen >= {*page.reports, *page.rejects}):
                    yield replace(page, reports=reports)
                seen.update(page.reports, page.rejects)


class Polling:
    """This transport polls a source. With `backfill`, it only fills the gaps of a faster one that runs beside it."""

    def __init__(self, source: PageSource, interval_s: float, backfill: bool = False) -> None:
        self._source, self.interval_s, self._backfill = source, interval_s, backfill
        self._polled: float | None = None
        self._known: set[Report | Rejected] = set()
        self._unread = 0
        """This is the hash of the last page that held nothing but rejects."""

    async def run(self, link: Link) -> None:
        while True:
            await self.poll(link)
            link.alive(in_full=True)
            await asyncio.sleep(self.interval_s)

    async def poll(self, link: Link) -> None:
        now = link.now()
        # What was not there a moment ago is new, whatever the sender's clock says of it.
        late = self._polled is None or now - self._polled > self.interval_s + FRESH_S
        late = late or (self._backfill and link.gap_s > FRESH_S)
        since = link.last_received if self._polled is None else self._polled
        seen: set[Report | Rejected] = set()
        async for page in self._source.pages(link.feed, since, now):
            reports = tuple(report for report in page.reports if report not in self._known)
            rejects = tuple(reject for reject in page.rejects if reject not in self._known)
            if page.rejects and not page.reports and hash(page.payload) != self._unread:
                # Another message can be rejected for the same reason. A failing server's pages are not such.
                self._unread = hash(page.payload)
                rejects = page.rejects if not page.unreadable or page.rejects[0].warning else rejects
            if reports or rejects:
                await link.deliver([replace(page, reports=reports, rejects=rejects, backfill=late)])
            seen.update(page.reports, page.rejects)
            if page.unreadable:
                self._known.update(page.rejects)
                raise QuakeshadeError(f"the reply cannot be read: {page.rejects[-1].reason}")
        # Only the last reply is remembered, so a value that is revised and then restored is passed on again.
        self._polled, self._known = now, seen or self._known
