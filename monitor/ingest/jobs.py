"""What a display asks the ingest process to do, and what it hears back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from feeds.delivery import Health
from feeds.formats.options import ReadOptions
from monitor.config import Config
from monitor.store.event import Change


@dataclass(frozen=True, slots=True)
class Replay:
    """Send the whole history of these files, or with none that of the store, which stays untouched.

    Each change is stamped with the moment at which the replay's clock reveals it.
    """

    config: Config
    files: tuple[Path, ...] = ()
    options: ReadOptions = ReadOptions()  # noqa: RUF009


@dataclass(frozen=True, slots=True)
class Watch:
    """Send the store's events of the last `history_s` seconds, then every change, while running the feeds."""

    config: Config
    history_s: float


@dataclass(frozen=True, slots=True)
class CaughtUp:
    """Everything that was already known has been sent."""


@dataclass(frozen=True, slots=True)
class Fault:
    """Something the operator must see, such as a full disk. Empty text clears it. A fatal one ends the job."""

    text: str
    fatal: bool = False


Job = Replay | Watch
Update = Change | Health | CaughtUp | Fault
Send = Callable[[Iterable[Update]], None]
"""Never waits for the display."""
