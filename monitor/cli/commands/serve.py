"""`quakeshade serve`."""

import click

from monitor.cli.options import config_options, feed_options
from monitor.clock import WallClock
from monitor.config import Config


@click.command("serve")
@config_options
@feed_options
def command(config: Config) -> None:
    """Record feeds in the store and raise alarms, with no display, until SIGTERM or Ctrl-C."""
    from monitor.ingest.service import serve

    serve(config, WallClock())
