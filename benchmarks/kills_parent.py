"""This is imported once, by the process from which each hub is forked. It opens no store, socket or thread."""

import importlib
import os
import sys
from pathlib import Path

from monitor import cli
from monitor.language import translate

_SLOW_TO_IMPORT = (
    *("monitor.ingest.service", "monitor.cli.commands.serve", "feeds.sources", "tests.promise.parts.rig"),
    *("scipy.interpolate", "scipy.spatial", "httpcore", "anyio._backends._asyncio"),
)
for name in _SLOW_TO_IMPORT:
    importlib.import_module(name)
translate("Acknowledge", "zh")


def serve(config: Path, log: Path) -> None:
    os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), 2)
    sys.exit(cli.main(["serve", "--config", str(config)]))
