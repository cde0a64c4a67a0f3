import json
import logging
import sys

import click

from feeds.formats.times import from_count
from monitor.cli.options import config_file, config_options, feed_options
from monitor.cli.web_option import web_option
from monitor.clock import WallClock
from monitor.config import Config
from monitor.config.web import Address, parse_address
from monitor.heap import share_heap


class JsonLines(logging.Formatter):
    """JsonLines formats a record as one JSON object. Its `fields`, given as `extra`, become keys of their own."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": from_count(record.created, in_seconds=True).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line)


@click.command("serve")
@click.option("--publish", metavar="URL", help="Be a hub for consoles, below mqtt[s]://host:port/topic.")
@click.option(
    "--metrics", type=parse_address, metavar="[HOST:]PORT", help="Offer /health and /metrics; on loopback by default."
)
@click.option("--log-format", type=click.Choice(["text", "json"], False), help="By default JSON, unless on a terminal.")
@web_option
@config_options
@feed_options
def command(
    config: Config, publish: str | None, metrics: Address | None, web: Address | None, log_format: str | None
) -> None:
    """Record feeds in the store and raise alarms, with no display, until SIGTERM or Ctrl-C."""
    from monitor.ingest.service import serve

    share_heap()
    if log_format == "json" or not (log_format or sys.stderr.isatty()):
        for handler in logging.root.handlers:
            handler.setFormatter(JsonLines())
    serve(config.overriding("hub", publish=publish).overriding("web", listen=web), WallClock(), metrics, config_file())
