"""What a display asks the ingest process to do, and what it gets back."""

import logging
import pickle
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from feeds.delivery import Health
from feeds.formats.options import ReadOptions
from monitor.alarms.records import AlarmChange, AlarmCommand, ShelfChange
from monitor.alarms.region import AlarmRegion
from monitor.config import Config
from monitor.config.alarms import RuleSection
from monitor.config.sites import Site
from monitor.stations.summary import Summary
from monitor.store.attachments import EvidenceCommand
from monitor.store.curation import Curation
from monitor.store.event import Change
from monitor.store.logbook import LogbookEntry, WriteEntry
from monitor.store.tsunami_warnings import TsunamiChange

logger = logging.getLogger(__name__)

STATION_SUBJECTS = frozenset({"waveforms", "inventory", "archive", "summaries"})

Command = AlarmCommand | AlarmRegion | Curation | EvidenceCommand | WriteEntry


@dataclass(frozen=True, slots=True)
class Replay:
    """Asks for the whole history of these files, or with none that of the store, which stays untouched.

    Each change is stamped with the moment at which the replay's clock reveals it.
    """

    config: Config
    files: tuple[Path, ...] = ()
    options: ReadOptions = ReadOptions()  # noqa: RUF009
    waveforms: tuple[Path, ...] = ()
    """These are the files among `files` that are miniSEED, whose stations are in the StationXML of `inventory`."""
    inventory: tuple[Path, ...] = ()


@dataclass(frozen=True, slots=True)
class Watch:
    """Asks for the store's events of the last `history_s` seconds, and then every change while the feeds run.

    The alarms and shelves of earlier runs come first, with none sounding.
    """

    config: Config
    history_s: float
    config_file: Path | None = None
    """The sites and the rules are read again whenever this is saved."""


@dataclass(frozen=True, slots=True)
class Reloaded:
    """These are the sites and the rules in force. They travel packed, so that no alarm or frame waits for them."""

    packed: bytes

    @classmethod
    def of(cls, sites: tuple[Site, ...], rules: tuple[RuleSection, ...]) -> "Reloaded":
        return cls(pickle.dumps((sites, rules)))

    def unpack(self) -> tuple[tuple[Site, ...], tuple[RuleSection, ...]]:
        sites, rules = pickle.loads(self.packed)
        return sites, rules


@dataclass(frozen=True, slots=True)
class Epicentres:
    """A replay's reports lie at these longitudes and latitudes. The map can be built while they are judged."""

    places: list[tuple[float, float]]


@dataclass(frozen=True, slots=True)
class CaughtUp:
    """Everything that was already known has been sent."""


@dataclass(frozen=True, slots=True)
class Failure:
    """Something has failed that the operator must know of. Empty text clears it, and a fatal one ends the job."""

    text: str
    fatal: bool = False


@dataclass(frozen=True, slots=True)
class Refused:
    """A command could not be carried out, and the text says why."""

    command: Command
    text: str


@dataclass(frozen=True, slots=True)
class Notice:
    """A part does not work as it should. Empty text clears it.

    The `subject` is "sound", an output's address, or one of `STATION_SUBJECTS`.
    """

    subject: str
    text: str


@dataclass(frozen=True, slots=True)
class EarlierSummary:
    """A summary from an earlier run stands for all those `until` then. Each is older than the one sent before it."""

    summary: Summary
    until: float


Job = Replay | Watch
Update = (
    Change
    | TsunamiChange
    | Health
    | AlarmChange
    | ShelfChange
    | AlarmRegion
    | Epicentres
    | CaughtUp
    | Failure
    | Refused
    | Notice
    | Summary
    | EarlierSummary
    | LogbookEntry
    | Reloaded
)
Send = Callable[[Iterable[Update]], None]
"""It passes updates on, and never waits for the display."""


def notify(send: Send, subject: str, text: str) -> None:
    logger.log(logging.WARNING if text else logging.INFO, "%s: %s", subject, text or "working again")
    send([Notice(subject, text)])
