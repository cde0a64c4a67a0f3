"""Follows the sites file and the configuration while a watch runs. All that is slow happens on a thread."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from feeds.errors import QuakeshadeError
from monitor.alarms.rules import Rules
from monitor.config import Config, read_config
from monitor.config.sites import BROKEN_OFF, Site, SitesSection
from monitor.geofiles.companions import MAX_FILE_BYTES, file_stamp
from monitor.ingest.messages import Reloaded
from monitor.language import Phrase
from monitor.pacing import run_at_low_priority

logger = logging.getLogger(__name__)

LOOK_S = 0.4
"""A file is read once it has stayed as it is for this long."""
SHORTENED_S = 3.0
"""One that has only lost its end may still be being written, and must stay as it is for this long."""

_Stamps = tuple[object, ...]


class Reading(NamedTuple):
    """A Reading is what the files say now."""

    config: Config
    sites: tuple[Site, ...]
    contents: dict[Path, bytes]
    rules: Rules | None
    """It is None if the sites and the rules are as they were."""
    update: Reloaded
    doubts: list[str]


class Reloader:
    """Reads the sites and the rules again when their files are saved. A bad file changes nothing."""

    def __init__(self, config: Config, config_file: Path | None, sites: tuple[Site, ...]) -> None:
        self._config, self._sites = config, sites
        self._config_file = config_file if config_file and config_file.is_file() else None
        """A pipe, such as standard input, can be read only once."""
        self._sites_file = config.sites.file
        """The configuration names this now. It is followed even while it cannot be used."""
        self._contents: dict[Path, bytes] = {}
        self._at_start: Config | None = None

    @property
    def has_files(self) -> bool:
        return bool(self._paths())

    async def run(self, adopt: Callable[[Reading], Awaitable[None]], complain: Callable[[str], None]) -> None:
        """Follow the files until cancelled. `complain` is told why they cannot be used, or else empty text."""
        read: _Stamps | None = None
        seen, looks = read, 0
        while True:
            stamps = await asyncio.to_thread(self._stamps)
            seen, looks = stamps, looks + 1 if stamps == seen else 0
            if stamps != read and (looks or read is None):
                try:
                    reading, trouble = await asyncio.to_thread(run_at_low_priority, self.read, looks * LOOK_S), ""
                except Exception as error:  # Whatever is in a file, the watch goes on.
                    reading, trouble = None, str(error) if isinstance(error, QuakeshadeError) else repr(error)
                if (reading or trouble) and stamps == await asyncio.to_thread(self._stamps):
                    read = stamps
                    complain(trouble and Phrase("The old sites and rules are kept: {}", self._shortened(trouble)))
                    if reading:
                        await adopt(self.accept(reading))
            await asyncio.sleep(LOOK_S)

    def accept(self, reading: Reading) -> Reading:
        """Note that a reading is in force, so that the next is compared with it."""
        self._config, self._sites, self._contents = reading.config, reading.sites, reading.contents
        return reading

    def _paths(self) -> list[Path]:
        return [path for path in (self._config_file, self._sites_file) if path]

    def _shortened(self, trouble: str) -> str:
        """Leave the folders out, since an alarm's text is short and the cause comes last."""
        for path in self._paths():
            trouble = trouble.replace(str(path), path.name)
        return trouble

    def _stamps(self) -> _Stamps:
        return tuple(map(_stamp, self._paths()))

    def read(self, still_s: float) -> Reading | None:
        """Read files that have not changed for so long. Return None if it is too soon to tell that they are whole."""
        config, doubts = self._config, list[str]()
        if self._config_file:
            saved = read_config(self._config_file)
            self._sites_file, self._at_start = saved.sites.file, self._at_start or saved
            config = config.model_copy(update={"sites": saved.sites}).overriding("alarms", rule=saved.alarms.rule)
        contents, file = {path: _content(path) for path in self._paths()}, config.sites.file
        is_saved = bool(file and self._contents and contents[file] != self._contents.get(file))
        sites = config.sites.read(doubts.append, whole=is_saved)
        shortened = [_is_shortened(path, content, self._contents.get(path, b"")) for path, content in contents.items()]
        if any(shortened) and still_s < SHORTENED_S:
            return None
        if self._sites and not sites:
            raise QuakeshadeError("the configuration now lists no sites; put them back, or restart to watch without")
        if self._config_file and self._at_start and (tables := _other_changes(self._at_start, saved)):
            logger.warning("only sites and rules are reloaded; restart for the changes to %s", ", ".join(tables))
        rules = None
        if (sites, config.alarms.rule) != (self._sites, self._config.alarms.rule):
            rules = Rules(config, sites)
            rules.warm_up()
        return Reading(config, sites, contents, rules, Reloaded.of(sites, config.alarms.rule), doubts)


def _stamp(path: Path) -> object:
    """Return what changes with a file, with the files that are part of it, and with its permissions."""
    with suppress(OSError):
        return path.stat().st_ctime_ns, file_stamp(path)
    return None


def _content(path: Path) -> bytes:
    """Read a file, or give nothing if it cannot be read. Its own reader then says why."""
    with suppress(OSError), path.open("rb") as file:
        return file.read() if path.stat().st_size <= MAX_FILE_BYTES and path.is_file() else b""
    return b""


def _is_shortened(path: Path, content: bytes, before: bytes) -> bool:
    """Tell whether a file is only the start of what it was. If it breaks off within a line, it is refused."""
    if len(content) >= len(before) or not before.startswith(content):
        return False
    around = content.rstrip(b"\0")[-1:] + before[len(content) :].lstrip(b"\0")[:1]
    if content and not set(around) & set(b"\r\n"):
        raise QuakeshadeError(f"{path}: {BROKEN_OFF}")
    return True


def _other_changes(old: Config, new: Config) -> list[str]:
    """Name the tables that differ in more than sites and rules."""
    old, new = (one.model_copy(update={"sites": SitesSection()}).overriding("alarms", rule=()) for one in (old, new))
    return [f"[{table}]" for table in Config.model_fields if getattr(old, table) != getattr(new, table)]
