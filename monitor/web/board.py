"""The latest edition of the page, which every client's stream is brought up to."""

import asyncio
import json
import math
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from monitor.clock import WallClock
from monitor.config import Config
from monitor.config.sites import Site
from monitor.situation.snapshot import Situation

STALE_S = 4.0
"""The page is not live once the watch has given nothing newer for so long."""


class Edition(NamedTuple):
    """An Edition is one situation, with the parts of the page that show it, by language and then by name."""

    situation: Situation
    parts: Mapping[str, Mapping[str, str]]
    watch: str
    """This says in one word how the watch is doing."""
    complete_at: float
    """It holds all that the ingest process knew at this monotonic time."""
    config: Config
    sites: Sequence[Site]
    """The situation was made with these two, which a reload replaces."""


class Board:
    """A Board holds each part as a server-sent event, which is encoded once for all the clients."""

    def __init__(self) -> None:
        self.edition: Edition | None = None
        self.changed = asyncio.Event()
        """It is set at the next change or beat, and then replaced."""
        self._events: dict[str, dict[str, bytes]] = {}

    @property
    def is_stale(self) -> bool:
        """Tell whether the ingest process hangs, or the page has fallen behind it."""
        return time.monotonic() - (self.edition.complete_at if self.edition else -math.inf) > STALE_S

    def put(self, edition: Edition) -> None:
        before, self.edition = self.edition.parts if self.edition else {}, edition
        for language, parts in edition.parts.items():
            for name, html in parts.items():
                if html != before.get(language, {}).get(name):
                    self._events.setdefault(language, {})[name] = _event("part", {"name": name, "html": html})
        if edition.parts != before:
            self.beat()

    def beat(self) -> None:
        self.changed.set()
        self.changed = asyncio.Event()

    def news(self, language: str, sent: dict[str, bytes]) -> bytes:
        """Return the parts that a client lacks, and note them in `sent`. A beat with the hub's time follows them."""
        lacking = {name: one for name, one in self._events.get(language, {}).items() if sent.get(name) is not one}
        sent |= lacking
        return b"".join([*lacking.values(), _event("beat", {"now": WallClock().now(), "stale": self.is_stale})])


def _event(kind: str, fields: Mapping[str, object]) -> bytes:
    return f"event: {kind}\ndata: {json.dumps(fields, ensure_ascii=False)}\n\n".encode(errors="replace")
