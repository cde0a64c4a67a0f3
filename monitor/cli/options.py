"""Options that several commands share. Each decorator turns its flags into one argument."""

import functools
import getpass
import math
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from feeds.errors import QuakeshadeError
from feeds.formats import values
from feeds.formats.options import ReadOptions
from monitor.config import Config, read_config
from monitor.config.feed import FeedSection
from monitor.config.format import format_named
from monitor.config.sites import Site
from monitor.config.store import Bounds, checked_bounds
from monitor.ingest.messages import Replay
from monitor.store.selection import Box, Circle, Selection

Command = Callable[..., Any]
FILE = click.Path(path_type=Path)
_RANGES = (("start", "end"), ("min_magnitude", "max_magnitude"), ("min_depth", "max_depth"))
debug_option = click.option("--debug", is_flag=True, expose_value=False, help="Show tracebacks.")
operator_option = click.option(
    "--operator", metavar="NAME", default=getpass.getuser, help="Who does this; by default your login."
)


def format_option(*others: str, **settings: Any) -> Callable[[Command], Command]:
    """Pass `format_`: a table, or one of the other formats."""
    return click.option(
        "--format", "format_", type=click.Choice(["table", *others], False), default="table", **settings
    )


def moment(text: str) -> float:
    """Parse an ISO 8601 time to POSIX seconds. It is UTC unless it says otherwise."""
    try:
        parsed = datetime.fromisoformat(text.strip().upper())
        return parsed.replace(tzinfo=parsed.tzinfo or UTC).astimezone(UTC).timestamp()
    except (ValueError, OverflowError):
        raise ValueError(f"{text!r} is not a time such as 2023-02-06T01:17:34") from None


def position(text: str) -> Site:
    if text.count(",") != 1:
        raise ValueError(f"{text!r} is not LON,LAT, such as 37.02,37.22")
    first, second = text.split(",")
    try:
        longitude, latitude = values.longitude(first), values.latitude(second)
    except ValueError as error:
        raise ValueError(f"{error}; give the longitude, then the latitude") from None
    return Site.at(longitude, latitude)


site_option = click.option(
    "--site",
    type=position,
    multiple=True,
    metavar="LON,LAT",
    help="Repeatable. Default: the configuration's sites, or else the nearby towns.",
)


def _placeholder(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise ValueError(f"{text!r} is not COLUMN=VALUE, such as depth=-1")
    return column.strip(), value.strip()


def _encoding(name: str) -> str:
    try:
        b"a".decode(name, "replace")
    except (LookupError, UnicodeError):
        raise ValueError(f"{name!r} is not an encoding such as cp949 or cp1250") from None
    return name


def numbers(text: str) -> list[float]:
    """Parse numbers separated by commas. Return none at all if one is not a finite number."""
    try:
        found = [float(part) for part in text.split(",")]
    except ValueError:
        return []
    return found if all(map(math.isfinite, found)) else []


def between(low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if len(found := numbers(text)) != 1:
            raise ValueError(f"{text!r} is not a number; give one such as 6.5, with no unit")
        if not low <= found[0] <= high:
            raise ValueError(f"{text} is not between {low:g} and {high:g}")
        return found[0]

    return number


def box_or_circle(text: str) -> Box | Circle:
    match numbers(text):
        case [west, south, east, north]:
            return Box(*checked_bounds((west, south, east, north)))
        case [longitude, latitude, radius_km] if abs(longitude) <= 360 and abs(latitude) <= 90 and radius_km > 0:
            return Circle(longitude, latitude, radius_km)
    raise ValueError(f"{text!r} is not WEST,SOUTH,EAST,NORTH or LON,LAT,RADIUS_KM")


def _bounds(text: str) -> Bounds:
    match numbers(text):
        case [west, south, east, north]:
            return checked_bounds((west, south, east, north))
    raise ValueError(f"{text!r} is not WEST,SOUTH,EAST,NORTH")


def check_output(path: Path, *suffixes: str) -> None:
    """Check an output's name and folder, so that a mistake is found before the work and not after it."""
    if suffixes and path.suffix.lower() not in suffixes:
        raise click.UsageError(f"{path}: the output's name must end in {' or '.join(suffixes)}")
    if not path.parent.is_dir():
        raise QuakeshadeError(f"{path}: there is no folder {path.parent}; make it, or choose another")


def config_options(command: Command) -> Command:
    """Pass `config`: the file's settings, with --store applied."""

    @click.option("--config", type=FILE, metavar="FILE", help="The TOML configuration.")
    @click.option("--store", type=FILE, metavar="PATH", help="The event store.")
    @functools.wraps(command)
    def wrapper(config: Path | None, store: Path | None, **rest: Any) -> Any:
        settings = read_config(config) if config else Config()
        return command(config=settings.overriding("store", path=store), **rest)

    return wrapper


def config_file() -> Path | None:
    """Give the file that the running command's --config names."""
    path: Path | None = click.get_current_context().params.get("config")
    return path and path.absolute()


def feed_options(command: Command) -> Command:
    """Add each --feed, and the stations of those that are SeedLink, to `config`. This goes below `config_options`."""

    @click.option("--feed", multiple=True, metavar="FEED", help="A preset or a URL. Repeatable.")
    @click.option(
        "--inventory", multiple=True, metavar="FILE", help="For SeedLink: StationXML, or a station service. Repeatable."
    )
    @click.option("--station-region", type=_bounds, metavar="W,S,E,N", help="Take only the stations in this box.")
    @functools.wraps(command)
    def wrapper(
        config: Config, feed: tuple[str, ...], inventory: tuple[str, ...], station_region: Bounds | None, **rest: Any
    ) -> Any:
        config = config.overriding("stations", inventory=config.stations.inventory + inventory, region=station_region)
        feeds = config.feed + tuple(FeedSection(source=source) for source in feed)
        if not feeds:
            raise click.UsageError("no feed: give --feed FEED, or a [[feed]] table in the configuration")
        if inventory or station_region:
            from feeds.transports.seedlink import SeedLink

            if not any(isinstance(one.open(client_id=None).transport, SeedLink) for one in feeds):
                raise click.UsageError("stations come only by SeedLink; add --feed seedlink://HOST:PORT")
        return command(config=config.model_copy(update={"feed": feeds}), **rest)

    return wrapper


def tile_options(command: Command) -> Command:
    """Apply the tile servers' flags to `config`. This goes below `config_options`."""

    @click.option("--tiles", metavar="URL", help="Terrain tiles: an address with {z}, {x} and {y}, or `aws`.")
    @click.option("--tile-encoding", type=click.Choice(["terrarium", "terrain-rgb"], False), help="Of --tiles.")
    @click.option("--imagery", metavar="URL", help="Picture tiles: an address with {z}, {x} and {y}.")
    @functools.wraps(command)
    def wrapper(config: Config, tiles: str | None, tile_encoding: str | None, imagery: str | None, **rest: Any) -> Any:
        config = config.overriding("terrain", tiles=tiles, tile_encoding=tile_encoding, imagery=imagery)
        return command(config=config, **rest)

    return wrapper


def terrain_options(command: Command) -> Command:
    """Apply the terrain's flags to `config`. This goes below `config_options`."""

    @click.option("--dem", type=FILE, multiple=True, metavar="FILE", help="An elevation grid. Repeatable.")
    @tile_options
    @click.option(
        "--exaggeration",
        type=between(0.1, 100),
        metavar="X",
        help="Of heights, from 0.1 to 100. By default it follows the zoom.",
    )
    @click.option("--sea", type=click.Choice(["surface", "floor"], False), help="Which of the sea's to draw.")
    @functools.wraps(command)
    def wrapper(config: Config, dem: tuple[Path, ...], exaggeration: float | None, sea: str | None, **rest: Any) -> Any:
        config = config.overriding("terrain", dem=config.terrain.dem + dem, exaggeration=exaggeration, sea=sea)
        return command(config=config, **rest)

    return wrapper


def read_options(command: Command) -> Command:
    """Pass `options`: how to read catalogues that leave things unsaid. This goes below `config_options`."""

    @click.option("--timezone", metavar="ZONE", help="The zone of times that state none: Asia/Shanghai, +08:00.")
    @click.option(
        "--columns", metavar="A,B,...", default="", help="A headerless table's columns, or HEADER=NAME to rename."
    )
    @click.option(
        "--unknown", type=_placeholder, multiple=True, metavar="COLUMN=VALUE", help="A placeholder for unknown."
    )
    @click.option("--encoding", type=_encoding, metavar="NAME", help="Of text that is not Unicode: cp949, cp1250.")
    @click.option("--read-as", metavar="NAME", help="A [[format]] of the configuration, or a plug-in's format.")
    @click.option("--explain", is_flag=True, help="Show how each file was read: its format, columns, zone and rows.")
    @functools.wraps(command)
    def wrapper(
        timezone: str | None,
        columns: str,
        unknown: tuple[tuple[str, str], ...],
        encoding: str | None,
        read_as: str | None,
        explain: bool,
        **rest: Any,
    ) -> Any:
        try:
            format_ = format_named(read_as, rest["config"].format if rest.get("config") else ()) if read_as else None
        except ValueError as error:
            raise click.UsageError(f"--read-as: {error}") from None
        names = tuple(name.strip() for name in columns.split(",")) if columns else ()
        return command(options=ReadOptions(timezone, names, unknown, format_, explain, encoding), **rest)

    return wrapper


def catalog_options(command: Command) -> Command:
    """Pass `job`: the files, how to read them, and `config`. This goes below all that changes `config`."""

    @click.argument("files", type=FILE, nargs=-1, metavar="[FILE]...")
    @read_options
    @functools.wraps(command)
    def wrapper(config: Config, files: tuple[Path, ...], options: ReadOptions, **rest: Any) -> Any:
        return command(job=Replay(config, files, options), **rest)

    return wrapper


def waveform_options(command: Command) -> Command:
    """Let `job` have miniSEED among its files. This goes below `catalog_options`."""

    @click.option("--inventory", type=FILE, multiple=True, metavar="FILE", help="StationXML for miniSEED. Repeatable.")
    @functools.wraps(command)
    def wrapper(job: Replay, inventory: tuple[Path, ...], **rest: Any) -> Any:
        if listed := inventory or tuple(Path(one) for one in job.config.stations.inventory if "://" not in one):
            from feeds.waveforms import is_miniseed

            for path in (*job.files, *inventory):
                path.stat()
            job = replace(job, waveforms=tuple(filter(is_miniseed, job.files)), inventory=listed)
            if inventory and not job.waveforms:
                raise click.UsageError("--inventory is for miniSEED, and no file is that; add one, or leave it out")
        return command(job=job, **rest)

    return wrapper


def selection_options(command: Command) -> Command:
    """Pass `selection`: the events that the flags choose."""
    any_number = between(-math.inf, math.inf)

    @click.option("--start", type=moment, metavar="T", help="The earliest origin time; UTC unless it says otherwise.")
    @click.option("--end", type=moment, metavar="T", help="The latest origin time.")
    @click.option("--min-magnitude", type=any_number, metavar="M", help="The least magnitude.")
    @click.option("--max-magnitude", type=any_number, metavar="M", help="The greatest magnitude.")
    @click.option("--min-depth", type=any_number, metavar="KM", help="The least depth.")
    @click.option("--max-depth", type=any_number, metavar="KM", help="The greatest depth.")
    @click.option("--region", type=box_or_circle, metavar="W,S,E,N", help="A box, or a circle as LON,LAT,RADIUS_KM.")
    @functools.wraps(command)
    def wrapper(region: Box | Circle | None, **rest: Any) -> Any:
        for low, high in _RANGES:
            if None not in (rest[low], rest[high]) and rest[low] > rest[high]:
                raise click.UsageError(f"--{low} is beyond --{high}; swap them".replace("_", "-"))
        bounds = {name: rest.pop(name) for pair in _RANGES for name in pair}
        return command(selection=Selection(region=region, **bounds), **rest)

    return wrapper


observations_option = click.option(
    "--observations", type=FILE, metavar="FILE", help="A table of observed shaking, or a ShakeMap station list or grid."
)
