from pathlib import Path

import click

from monitor.cli.new_room.region import read_region
from monitor.cli.options import FILE, check_output
from monitor.store.selection import Box


@click.command("init")
@click.option("--region", type=read_region, required=True, metavar="W,S,E,N", help="It may cross 180 degrees.")
@click.option("--sites", type=FILE, metavar="FILE", help="The places to watch. By default, the region's chief towns.")
@click.option("--offline", is_flag=True, help="Contact nothing: fetch no terrain or catalogue, and try no feed.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="room.toml",
    metavar="FILE",
    help="The configuration to write. By default, room.toml.",
)
@click.option("--feed", "feeds", multiple=True, metavar="FEED", help="In place of the feeds that fit. Repeatable.")
@click.option("--tiles", metavar="URL", help="Terrarium tiles, with {z}, {x} and {y}. By default, `aws`.")
@click.option("--catalog", metavar="SERVICE", help="For past earthquakes: usgs, emsc and so on, or fdsn+https://host.")
def command(
    region: Box,
    sites: Path | None,
    offline: bool,
    output: Path,
    feeds: tuple[str, ...],
    tiles: str | None,
    catalog: str | None,
) -> None:
    """Set a room up for a region: its configuration, terrain, past earthquakes and belts.

    Run it again to go on after an interruption. A file that you have edited is never replaced.
    """
    check_output(output)
    from monitor.cli.new_room.files import RoomFiles
    from monitor.cli.new_room.steps import Request, set_up

    set_up(Request(region, RoomFiles(output), sites, feeds, tiles, catalog, offline))
