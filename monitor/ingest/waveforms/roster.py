"""Which channels each SeedLink feed is asked for, from the inventories and the room's choice."""

import asyncio
import hashlib
import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from feeds.errors import QuakeshadeError
from feeds.formats.times import iso
from feeds.inventory import Channel, check_station_xml, parse_inventory, read_inventory
from feeds.station_choice import Choice, fetch_station_xml
from feeds.transports.endpoint import Access, Endpoint, read_endpoint, shown
from feeds.transports.seedlink import SeedLink
from feeds.watch import Feed
from monitor.config.stations import StationsSection
from monitor.ingest.waveforms.summary_wire import MOST_STATIONS

logger = logging.getLogger(__name__)


def seedlinks(feeds: Sequence[Feed]) -> dict[str, SeedLink]:
    """Pick out the feeds that bring waveforms, by name."""
    return {feed.name: feed.transport for feed in feeds if isinstance(feed.transport, SeedLink)}


@dataclass(frozen=True, slots=True)
class Roster:
    """A Roster has the channels of each feed, and says why any inventory could not be read."""

    channels: Mapping[str, frozenset[Channel]]
    problem: str = ""


class Inventories:
    """Inventories reads a room's files and asks its station services. Making one only checks the settings."""

    def __init__(self, section: StationsSection, links: Mapping[str, SeedLink], copies: Path | None) -> None:
        """The last good answer of each service is kept in the folder `copies`, if there is one."""
        self._choice, self._links, self._copies = Choice(section.region, section.select), links, copies
        self._sources = [_source(text) for text in dict.fromkeys(section.inventory)]
        for name, link in links.items():
            if not (self._sources or link.station_service):
                raise QuakeshadeError(f"{name}: SeedLink carries no positions or gains; give --inventory FILE")
            if not (self._sources or section.region or section.select or link.select):
                raise QuakeshadeError(f"{name}: choose its stations with --station-region, or under [stations]")

    async def read(self, now: float, afresh: bool = True) -> Roster:
        """Choose the channels that have not closed. Unless `afresh`, a service's last answer is used if it was kept."""
        problems: list[str] = []
        common = [one for source in self._sources for one in await self._read(source, (), now, afresh, problems)]
        chosen = {}
        for name, link in self._links.items():
            channels = common
            # A preset's own service is not asked if the room has named its inventory.
            if link.station_service and not self._sources:
                channels = await self._read(link.station_service, link.select, now, afresh, problems)
            channels = Choice(select=link.select).of(self._choice.of(channels))
            chosen[name] = frozenset(channel for channel in channels if channel.end > now)
        if (count := len({one.station for channels in chosen.values() for one in channels})) > MOST_STATIONS:
            problem = f"{count:,} stations are over the limit of {MOST_STATIONS:,}; choose a smaller region"
            return Roster(dict.fromkeys(chosen, frozenset()), problem)
        return Roster(chosen, next(iter(problems), ""))

    async def _read(
        self, source: Path | Endpoint, select: Sequence[str], now: float, afresh: bool, problems: list[str]
    ) -> list[Channel]:
        try:
            if isinstance(source, Path):
                return list(await asyncio.to_thread(read_inventory, source))
            choice, channels = Choice(self._choice.region, select or self._choice.select), []
            for query, undated in zip(choice.queries(source, iso(now)[:10]), choice.queries(source, ""), strict=True):
                copy = self._copies and self._copies / f"{hashlib.sha256(undated.url.encode()).hexdigest()[:16]}.xml"
                channels += await _ask(query, copy, afresh, problems)
        except QuakeshadeError as error:
            problems.append(str(error))
            return []
        return channels


async def _ask(query: Endpoint, copy: Path | None, afresh: bool, problems: list[str]) -> list[Channel]:
    """Ask a service. If it fails, its last answer stands, so that an outage there does not blind the room."""
    origin, kept = f"{query.scheme}://{query.authority}", None
    with suppress(OSError, QuakeshadeError):
        kept = await asyncio.to_thread(_parse, copy.read_bytes(), origin) if copy else None
    if kept and not afresh:
        return kept
    try:
        document = await fetch_station_xml(query)
        channels = await asyncio.to_thread(_parse, document, origin)
        if kept and not channels:
            raise QuakeshadeError(f"{origin}: it now lists no station here")
    except QuakeshadeError as error:
        problems.append(f"{error} (its last answer is in use)" if kept else str(error))
        return kept or []
    try:
        if copy:
            copy.parent.mkdir(parents=True, exist_ok=True)
            (part := copy.with_suffix(".part")).write_bytes(document)
            part.replace(copy)
    except OSError as error:
        logger.warning("%s: the inventory could not be kept: %s", copy, error.strerror)
    return channels


def _parse(document: bytes, origin: str) -> list[Channel]:
    return list(parse_inventory(document, origin)) if document else []


def _source(text: str) -> Path | Endpoint:
    if "://" not in text:
        check_station_xml(path := Path(text))
        return path
    url = text[len("fdsn+") :] if text.lower().startswith("fdsn+") else text
    if not url.lower().startswith(("http://", "https://")):
        raise QuakeshadeError(f"{shown(text)}: an inventory is a StationXML file, or a station service at http[s]://")
    return read_endpoint(url, Access())
