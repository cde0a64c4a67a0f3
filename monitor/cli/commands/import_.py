import logging
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click

from feeds.errors import QuakeshadeError
from feeds.formats.options import ReadOptions
from feeds.namesakes import told_apart
from feeds.report import Report
from feeds.transports.endpoint import shown
from monitor.cli.options import config_options, read_options, selection_options
from monitor.clock import WallClock
from monitor.config import Config
from monitor.operating_system import lower_priority
from monitor.store.log import Log
from monitor.store.selection import Circle, Selection

logger = logging.getLogger(__name__)

_NICENESS = 10
"""An import gives way to a watch on the same machine."""


@click.command("import")
@click.argument("sources", nargs=-1, required=True, metavar="FILE...")
@click.option("--restore", is_flag=True, help="Bring back values that a later import replaced.")
@selection_options
@config_options
@read_options
def command(
    sources: tuple[str, ...], restore: bool, selection: Selection, options: ReadOptions, config: Config
) -> None:
    """Add catalogues to the store. What it already has is not added again.

    A file that cannot be read is named, the others are imported, and the command then fails.

    In place of a file, give --start and an FDSN service: fdsn+https://host, usgs, emsc, geonet, gfz, ingv or sed.
    """
    services = [source for source in sources if _is_service(source)]
    if services and selection.start is None:
        raise click.UsageError("importing from an FDSN service needs --start")
    lower_priority(_NICENESS)
    failed = []
    with Log(config.store.path, create=True) as log:
        for source in sources:
            if source in services:
                reports = _blaming_source(_download(source, selection))
            else:
                earlier = partial(log.origins, up_to=log.last_seq)
                reports = told_apart(_blaming_source(_read(Path(source), options)), Path(source), earlier)
            if selection != Selection():
                reports = filter(selection.admits_report, reports)
            try:
                read, added, revisions = log.import_(reports, WallClock().now, restore=restore)
            except _SourceFailed as error:
                if len(sources) == 1:
                    raise
                logger.error("%s", error)
                failed.append(_name(source))
                continue
            revising = f", of which {revisions:,} revise earlier ones" if revisions else ""
            logger.info("%s: read %s reports, added %s%s", _name(source), f"{read:,}", f"{added:,}", revising)
    if failed:
        raise QuakeshadeError(f"{len(failed)} of {len(sources)} could not be imported: {', '.join(failed)}")


class _SourceFailed(QuakeshadeError):
    """A file or a service has failed, and not the store, so the next can still be imported."""


def _blaming_source(reports: Iterator[Report]) -> Iterator[Report]:
    try:
        yield from reports
    except QuakeshadeError as error:
        raise _SourceFailed(str(error)) from error


def _is_service(source: str) -> bool:
    if Path(source).exists():
        return False
    from feeds.providers import PROVIDERS

    return "://" in source or source.lower() in PROVIDERS


def _name(source: str) -> str:
    return shown(source) if "://" in source else source


def _read(path: Path, options: ReadOptions) -> Iterator[Report]:
    from feeds.files import read_catalog

    reports, hidden = read_catalog(path, options), not sys.stderr.isatty()
    with click.progressbar(
        reports, label=path.name, hidden=hidden, show_pos=True, file=sys.stderr, update_min_steps=1000
    ) as counted:
        yield from counted


def _download(source: str, selection: Selection) -> Iterator[Report]:
    from feeds.fdsn import fetch

    assert selection.start is not None
    with click.progressbar(length=1000, label=_name(source), hidden=not sys.stderr.isatty(), file=sys.stderr) as bar:
        yield from fetch(
            source,
            selection.start,
            WallClock().now() if selection.end is None else selection.end,
            region=selection.region.box() if isinstance(selection.region, Circle) else selection.region,
            min_magnitude=selection.min_magnitude,
            progress=lambda share: bar.update(round(1000 * share) - bar.pos),
        )
