"""Options that several commands share. Each decorator folds its flags into one argument."""

import functools
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from feeds.formats.options import ReadOptions
from monitor.config import Config, read_config
from monitor.config.feed import FeedSection

Command = Callable[..., Any]
FILE = click.Path(path_type=Path)


def moment(text: str) -> float:
    """An ISO 8601 time as POSIX seconds; UTC unless it says otherwise."""
    try:
        parsed = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        raise ValueError(f"{text!r} is not a time such as 2023-02-06T01:17:34") from None
    return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()


def _placeholder(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise ValueError(f"{text!r} is not COLUMN=VALUE, such as depth=-1")
    return column.strip(), value.strip()


def _exaggeration(text: str) -> float:
    if not 0.1 <= float(text) <= 100:
        raise ValueError(f"{text} is not between 0.1 and 100")
    return float(text)


def config_options(command: Command) -> Command:
    """Passes `config`: the file's settings, with --store applied."""

    @click.option("--config", type=FILE, metavar="FILE", help="The TOML configuration.")
    @click.option("--store", type=FILE, metavar="PATH", help="The event store.")
    @functools.wraps(command)
    def folded(config: Path | None, store: Path | None, **rest: Any) -> Any:
        settings = read_config(config) if config else Config()
        if store:
            settings = settings.model_copy(update={"store": settings.store.model_copy(update={"path": store})})
        return command(config=settings, **rest)

    return folded


def feed_options(command: Command) -> Command:
    """Adds each --feed to `config`. Goes below `config_options`."""

    @click.option("--feed", multiple=True, metavar="FEED", help="A preset or a URL. Repeatable.")
    @functools.wraps(command)
    def folded(config: Config, feed: tuple[str, ...], **rest: Any) -> Any:
        feeds = config.feed + tuple(FeedSection(source=source) for source in feed)
        if not feeds:
            raise click.UsageError("no feed: give --feed FEED, or a [[feed]] table in the configuration")
        return command(config=config.model_copy(update={"feed": feeds}), **rest)

    return folded


def _with_terrain(config: Config, **flags: object) -> Config:
    given = {name: value for name, value in flags.items() if value}
    return config.model_copy(update={"terrain": config.terrain.model_copy(update=given)})


def tile_options(command: Command) -> Command:
    """Applies the tile servers' flags to `config`. Goes below `config_options`."""

    @click.option("--tiles", metavar="URL", help="Terrain tiles: an address with {z}, {x} and {y}, or `aws`.")
    @click.option("--tile-encoding", type=click.Choice(["terrarium", "terrain-rgb"], False), help="Of --tiles.")
    @click.option("--imagery", metavar="URL", help="Picture tiles: an address with {z}, {x} and {y}.")
    @functools.wraps(command)
    def folded(config: Config, tiles: str | None, tile_encoding: str | None, imagery: str | None, **rest: Any) -> Any:
        return command(config=_with_terrain(config, tiles=tiles, tile_encoding=tile_encoding, imagery=imagery), **rest)

    return folded


def terrain_options(command: Command) -> Command:
    """Applies the terrain's flags to `config`. Goes below `config_options`."""

    @click.option("--dem", type=FILE, multiple=True, metavar="FILE", help="An elevation grid. Repeatable.")
    @tile_options
    @click.option("--exaggeration", type=_exaggeration, metavar="X", help="Of heights, from 0.1 to 100.")
    @click.option("--sea", type=click.Choice(["surface", "floor"], False), help="Which of the sea's to draw.")
    @functools.wraps(command)
    def folded(config: Config, dem: tuple[Path, ...], exaggeration: float | None, sea: str | None, **rest: Any) -> Any:
        files = config.terrain.dem + dem
        return command(config=_with_terrain(config, dem=files, exaggeration=exaggeration, sea=sea), **rest)

    return folded


def read_options(command: Command) -> Command:
    """Passes `options`: how to read catalogues that leave things unsaid."""

    @click.option("--timezone", metavar="ZONE", help="The zone of times that state none: Asia/Shanghai, +08:00.")
    @click.option(
        "--columns", metavar="A,B,...", default="", help="A headerless table's columns, or HEADER=NAME to rename."
    )
    @click.option(
        "--unknown", type=_placeholder, multiple=True, metavar="COLUMN=VALUE", help="A placeholder for unknown."
    )
    @functools.wraps(command)
    def folded(timezone: str | None, columns: str, unknown: tuple[tuple[str, str], ...], **rest: Any) -> Any:
        names = tuple(name.strip() for name in columns.split(",")) if columns else ()
        return command(options=ReadOptions(timezone, names, unknown), **rest)

    return folded
