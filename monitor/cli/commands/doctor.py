import logging
from collections import Counter
from pathlib import Path

import click

from feeds.errors import QuakeshadeError
from monitor.cli.options import FILE
from monitor.cli.table import plain
from monitor.config import Config, ConfigError, read_config
from monitor.config.feed import FeedSection
from monitor.config.hub import HubSection

_COLOURS = {"ok": "green", "warning": "yellow", "FAILED": "red"}


@click.command("doctor")
@click.option("--config", "path", type=FILE, metavar="FILE", help="The TOML configuration.")
@click.option("--store", type=FILE, metavar="PATH", help="The event store.")
@click.option("--feed", multiple=True, metavar="FEED", help="A preset or a URL to try as well. Repeatable.")
@click.option("--offline", is_flag=True, help="Contact nothing: try no feed, station service or hub.")
def command(path: Path | None, store: Path | None, feed: tuple[str, ...], offline: bool) -> None:
    """Check the configuration and its files, OpenGL, sound, the store and the configured feeds."""
    from monitor.cli.checks import Finding, examine

    logging.getLogger("feeds").setLevel(logging.ERROR)  # The findings say the same.
    verdicts = Counter[str]()

    def show(finding: Finding) -> None:
        verdicts[finding.verdict] += 1
        verdict = click.style(f"{finding.verdict:8}", _COLOURS[finding.verdict])
        click.echo(f"{verdict} {finding.subject:14} {plain(finding.text)}")

    try:
        config, readable = read_config(path) if path else Config(), True
        show(Finding("ok", "configuration", str(path or "none was given, so the defaults hold")))
    except ConfigError as error:
        config, readable = Config(), False
        for problem in error.problems:
            show(Finding("FAILED", "configuration", f"{path}: {problem}"))
    feeds = config.feed + tuple(FeedSection(source=source) for source in feed)
    store = store or (config.store.path if readable else None)
    if offline:
        config = config.model_copy(update={"hub": HubSection()})
    for finding in examine(config, store, feeds if (readable or feed) and not offline else None):
        show(finding)
    if offline:
        show(Finding("warning", "network", "no feed or hub was tried; run doctor without --offline for that"))
    if failed := verdicts["FAILED"]:
        raise QuakeshadeError(f"{failed} of {verdicts.total()} checks failed")
