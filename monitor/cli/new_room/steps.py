"""These steps take a region to a room that has been checked. Each can be run again, and does only what is left."""

import logging
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import click

from feeds.errors import QuakeshadeError
from feeds.providers import PROVIDERS
from feeds.transports.endpoint import shown
from monitor.cli.commands import doctor, tiles
from monitor.cli.new_room import choices, past
from monitor.cli.new_room.config_text import RoomPlan, config_text, place, remarks
from monitor.cli.new_room.files import RoomFiles, SetupRecord
from monitor.cli.new_room.region import transposed, written
from monitor.cli.new_room.survey import survey, towns_in
from monitor.clock import WallClock
from monitor.config import Config, read_config
from monitor.config.feed import FeedSection
from monitor.config.sites import Site, read_sites
from monitor.config.terrain import TerrainSection
from monitor.report.features import geojson
from monitor.store.selection import Box
from monitor.terrain.sources import tile_servers
from monitor.terrain.tile_server import PRESETS as TILE_PRESETS

log = logging.getLogger(__name__)

_NAMED_SITES = 5


@dataclass(frozen=True, slots=True)
class Request:
    """A Request holds the options of one run."""

    region: Box
    files: RoomFiles
    sites: Path | None = None
    feeds: tuple[str, ...] = ()
    tiles: str | None = None
    catalog: str | None = None
    offline: bool = False


def set_up(asked: Request) -> None:
    """Run every step, going on past one that fails, and end with the command that starts the watch."""
    _check_addresses(asked)
    files, record = asked.files, _earlier_record(asked)
    edited = files.config.exists() and not (record and record.wrote(files.config))
    if edited:
        _check_agrees(asked, read_config(files.config))
    elif record and files.config.exists():
        asked = _with_earlier_options(asked, read_config(files.config), record)
    plan = plan_room(asked)
    if record is None or record.region != asked.region:
        usual = choices.past_catalog(plan.region, plan.survey)
        record = SetupRecord(region=plan.region, catalog=usual, digests=record.digests if record else set())
    if asked.catalog and asked.catalog != record.catalog:
        record.catalog, record.fetched_until = asked.catalog, None
    if edited:
        click.echo(f"{files.config} has been edited, and is kept as it is.")
    else:
        _write_config(plan, record)
    if not files.belts.exists():  # A layer's file must exist, even if the work is cut short.
        files.write(files.belts, geojson([]), record)
    config, failed = read_config(files.config), []

    def attempt(name: str, step: Callable[[], object]) -> None:
        try:
            step()
        except QuakeshadeError as error:
            log.error("%s", error)
            failed.append(name)
        except KeyboardInterrupt:
            raise QuakeshadeError("interrupted; run the same command to go on from here") from None

    if not asked.offline:
        attempt("the terrain", lambda: _fetch_terrain(plan, config))
        attempt("the past catalogue", lambda: _fetch_past(config, files, record))
    attempt("the belts", lambda: click.echo(f"Belts: {past.draw_belts(config.store, files, record)}"))
    click.echo()
    attempt("the checks", lambda: _invoke(doctor.command, path=files.config, offline=asked.offline))
    click.echo(f"\nStart the watch with:\n\n    {_start_command(files.config)}")
    if failed:
        raise QuakeshadeError(f"{' and '.join(failed)} failed; mend that, and run the same command to go on from here")


def plan_room(asked: Request) -> RoomPlan:
    """Read the sites and survey the region, before anything is written or contacted."""
    # `doctor` lists the doubts and the notes.
    sites = read_sites(asked.sites, warn=lambda doubt: None, note=lambda note: None) if asked.sites else ()
    _check_place(asked.region, sites)
    source = asked.tiles or (None if asked.offline else "aws")
    found = survey(asked.region, sites, WallClock().now())
    return RoomPlan(asked.region, found, asked.files, asked.sites, asked.feeds, source)


def _check_addresses(asked: Request) -> None:
    for feed in asked.feeds:
        FeedSection(source=feed).open(client_id=None)
    if server := tile_servers(TerrainSection(tiles=asked.tiles))[0]:
        server.close()
    catalog = (asked.catalog or "").lower()
    if catalog and catalog not in PROVIDERS and not catalog.startswith(("fdsn+http://", "fdsn+https://")):
        raise click.UsageError(f"--catalog takes fdsn+https://host or one of {', '.join(PROVIDERS)}")


def _check_place(region: Box, sites: Sequence[Site]) -> None:
    outside = [site for site in sites if not region.contains(site.longitude, site.latitude)]
    if (other := transposed(region)) and len(outside) == len(sites):
        question = f"longitudes come first, so did you mean --region {written(other)}?"
        if sites and all(other.contains(site.longitude, site.latitude) for site in sites):
            raise click.UsageError(f"none of the sites is in {written(region)}; {question}")
        if not towns_in(region) and towns_in(other):
            log.warning("there is no town in %s; %s", written(region), question)
    if outside:
        names = ", ".join(site.name for site in outside[:_NAMED_SITES]) + ", ..." * (len(outside) > _NAMED_SITES)
        log.warning(
            "sites outside the region, %s of %s: %s. They are watched, but lie beyond its view, terrain and belts",
            *(f"{len(outside):,}", f"{len(sites):,}", names),
        )


def _earlier_record(asked: Request) -> SetupRecord | None:
    """Take up an earlier run's record, if there is one. A file that is not this region's room stops the work."""
    path, record = asked.files.config, asked.files.load()
    if not path.exists():
        return record
    try:
        home = record.region if record else read_config(path).display.home
    except QuakeshadeError:
        home = None
    if home != asked.region:
        whose = f"is the room for {written(Box(*home))}" if home else "was not written by init"
        raise QuakeshadeError(f"{path} exists and {whose}, so it is left alone; choose another -o, or delete it")
    return record


def _with_earlier_options(asked: Request, config: Config, record: SetupRecord) -> Request:
    """Keep what an earlier run was given, so that leaving an option out never takes sites or feeds from a room."""
    feeds = asked.feeds or tuple(feed.source for feed in config.feed if record.own_feeds)
    return replace(
        asked, sites=asked.sites or config.sites.file, feeds=feeds, tiles=asked.tiles or config.terrain.tiles
    )


def _check_agrees(asked: Request, config: Config) -> None:
    """Refuse an option that an edited file lacks, since the user would believe that it had been applied."""
    own_sites = config.sites.file and config.sites.file.resolve()
    for option, differs in (
        ("--sites", asked.sites and asked.sites.resolve() != own_sites),
        ("--feed", set(asked.feeds) - {feed.source for feed in config.feed}),
        ("--tiles", asked.tiles and config.terrain.tiles not in (asked.tiles, TILE_PRESETS.get(asked.tiles.lower()))),
    ):
        if differs:
            raise QuakeshadeError(
                f"{asked.files.config} has been edited, and {option} differs from it; "
                f"make the change in the file and leave {option} out, or delete the file"
            )


def _write_config(plan: RoomPlan, record: SetupRecord) -> None:
    files, record.own_feeds = plan.files, bool(plan.feeds)
    files.write(files.config, config_text(plan), record)
    config = read_config(files.config)
    click.echo(f"Wrote {files.config}, a room for {place(plan.survey)}. Its data goes in {files.folder}.")
    click.echo(f"Feeds: {', '.join(_name(source) for source in plan.sources)}")
    click.echo(f"Model: {config.shaking.model}. Time zone: {config.display.timezone}.")
    for remark in remarks(plan):
        click.secho(remark, fg="yellow")


def _fetch_terrain(plan: RoomPlan, config: Config) -> None:
    if not config.terrain.tiles:
        return click.echo(f"Terrain: {plan.files.config} names no tiles; turn on `tiles` under [terrain] to fetch them")
    zoom = min(config.terrain.tile_max_zoom, choices.tile_zoom(plan.region))
    count = choices.tile_count(plan.region, zoom)
    click.echo(f"Terrain: {count:,} tiles, to zoom {zoom}, from {_name(config.terrain.tiles)}")
    _invoke(tiles.command, region=plan.region, max_zoom=zoom, config=plan.files.config)


def _fetch_past(config: Config, files: RoomFiles, record: SetupRecord) -> None:
    least = past.least_magnitude(record.region)
    click.echo(f"Past catalogue: {past.YEARS} years of M{least:g} and above, from {_name(record.catalog)}")
    added = past.fetch_past(record.catalog, config.store, files, record, WallClock().now)
    log.info("%s: added %s reports", config.store.path, f"{added:,}")


def _invoke(command: click.Command, **options: object) -> None:
    click.get_current_context().invoke(command, **options)


def _name(source: str) -> str:
    return shown(source) if "://" in source else source


def _start_command(config: Path) -> str:
    """Spell the command so that it can be pasted, also where the program is not on the PATH."""
    program = sys.argv[0] if Path(sys.argv[0]).stem == "quakeshade" else "quakeshade"
    if (found := shutil.which("quakeshade")) and Path(found).resolve().parent == Path(program).resolve().parent:
        program = "quakeshade"
    words = [program, "live", "--config", str(config)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
