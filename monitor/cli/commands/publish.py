import logging
import math
from pathlib import Path

import click

from feeds.formats.options import ReadOptions
from feeds.transports.endpoint import Access
from monitor.cli.options import FILE, read_options
from monitor.config import Config, read_config

log = logging.getLogger(__name__)


def _speed(text: str) -> float:
    try:
        speed = math.inf if text.strip().lower() == "max" else float(text)
    except ValueError:
        speed = math.nan
    if not speed > 0:
        raise ValueError(f"{text!r} is neither a number above 0 nor max")
    return speed


@click.command("publish")
@click.argument("files", type=FILE, nargs=-1, required=True, metavar="FILE...")
@click.option("--to", "url", required=True, metavar="URL", help="The broker and topic: mqtt[s]://host:port/topic.")
@click.option("--speed", type=_speed, default="1", metavar="N|max", help="Times as fast as life. The default is 1.")
@click.option("--password-file", type=FILE, metavar="FILE", help="Holds the password of the user in the URL.")
@click.option("--ca-file", type=FILE, metavar="FILE", help="The authority that signed the broker's certificate.")
@click.option(
    "--config",
    type=lambda path: read_config(Path(path)),
    metavar="FILE",
    help="Has the [[format]] that --read-as names.",
)
@read_options
def command(
    files: tuple[Path, ...],
    url: str,
    speed: float,
    password_file: Path | None,
    ca_file: Path | None,
    config: Config | None,
    options: ReadOptions,
) -> None:
    """Play catalogues into an MQTT broker, one message a report."""

    from feeds.files import read_catalogs
    from feeds.publish import Publisher
    from feeds.schedule import schedule
    from feeds.transports import broker

    publisher = Publisher(url, Access(password_file=password_file, ca_file=ca_file))
    timed = schedule(read_catalogs(files, options))
    with broker.runner() as runner:
        runner.run(publisher.play(timed, speed))
    log.info("%s: published %d report%s", publisher.name, len(timed), "" if len(timed) == 1 else "s")
