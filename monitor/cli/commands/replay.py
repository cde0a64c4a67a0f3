from pathlib import Path

import click

from monitor.cli.options import catalog_options, config_options, waveform_options
from monitor.cli.view_options import Pacing, Viewing, pace_options, view_options, window_options
from monitor.ingest.messages import Replay


@click.command("replay")
@config_options
@view_options
@window_options
@pace_options
@catalog_options
@waveform_options
def command(job: Replay, viewing: Viewing, pacing: Pacing) -> None:
    """Replay catalogues and miniSEED, or with none the store. With no display, write pictures of it."""
    from monitor.cli.launch import replay

    replay(job, viewing, pacing, job.config.display.output or Path("quakeshade-replay"))
