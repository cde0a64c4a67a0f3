from pathlib import Path

import click

from monitor import data
from monitor.cli.options import config_options
from monitor.cli.view_options import Pacing, Viewing, pace_options, view_options, window_options
from monitor.config import Config
from monitor.ingest.messages import Replay

_MODELS = {"kahramanmaras": None, "wenchuan": "china-tibet", "tohoku": "jma", "world": None}


@click.command("demo")
@click.argument("name", type=click.Choice(list(_MODELS), False), default="kahramanmaras")
@config_options
@view_options
@window_options
@pace_options
def command(name: str, config: Config, viewing: Viewing, pacing: Pacing) -> None:
    """Replay a real sequence that ships with Quakeshade. With no display, write pictures of it."""
    from monitor.cli.launch import replay

    if "model" not in config.shaking.model_fields_set:
        config = config.overriding("shaking", model=_MODELS[name])
    paths = data.path(f"demo_{name}.csv"), data.path(f"demo_{name}_mainshocks.jsonl")
    files = tuple(filter(Path.exists, paths))
    replay(Replay(config, files), viewing, pacing, config.display.output or Path("quakeshade-demo"))
