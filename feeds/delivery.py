"""What a feed hands to whoever stores it, and how the feed is doing."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from feeds.report import Rejected, Report


@dataclass(frozen=True, slots=True)
class Delivery:
    """One message as it arrived, and what was read from it. A heartbeat has neither reports nor rejects."""

    feed: str
    payload: bytes
    reports: tuple[Report, ...] = ()
    rejects: tuple[Rejected, ...] = ()
    backfill: bool = False
    """Retained, or fetched to fill a gap: true, but not news."""
    unreadable: bool = False
    """The message as a whole could not be read. Its one reject says why."""
    received: float | None = None
    """When a hub first had it, if it comes to us as backfill."""


Commit = Callable[[Sequence[Delivery]], Awaitable[None]]
"""Returns once the deliveries are on disk, so a feed acknowledges only after it. Raises QuakeshadeError if not."""


@dataclass(frozen=True, slots=True)
class Health:
    feed: str
    """The feed's name, free of credentials."""
    state: Literal["connecting", "up", "down"]
    since: float
    fault: str = ""
    last_heartbeat: float | None = None
    last_report: float | None = None
    latency_s: float | None = None
    rejects: int = 0
    covered: bool = False
    """It is down only because the hub or broker that brings it is, and their alarm says it all."""
