"""Starting a job for a window. Its ingest process goes first, and works while the display's libraries load."""

import threading
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click
from platformdirs import user_cache_path

from feeds.errors import QuakeshadeError
from monitor.cli.view_options import Pacing, Viewing
from monitor.heap import loading
from monitor.ingest.messages import Job, Replay
from monitor.ingest.process import IngestProcess
from monitor.operating_system import has_display

if TYPE_CHECKING:
    from monitor.drill.scenario import Scenario


def open_window(job: Job, viewing: Viewing, pacing: Pacing, drill: "Scenario | None" = None) -> None:
    """Open the desk or the wall, or with `wall_monitor` both, and run them to the end."""
    settings = job.config.display
    if settings.wall_monitor == settings.monitor:
        raise QuakeshadeError(f"the wall and the desk are both on monitor {settings.monitor}; see --monitor and --wall")
    with IngestProcess(job, click.get_current_context().obj) as ingest, ExitStack() as stack:
        with loading():
            from monitor.terrain import build_cache, shipped

            stack.enter_context(build_cache.keeping_builds(user_cache_path("quakeshade") / "built"))
            # It is read on another core while the window's libraries load.
            threading.Thread(target=shipped.unpack, name="relief").start()
            from monitor.cli.screens import run_windows

        run_windows(job, ingest, viewing, pacing, drill)


def replay(job: Replay, viewing: Viewing, pacing: Pacing, folder: Path) -> None:
    """Play the job in a window, or with no display save it as a few pictures in the folder."""
    for path in job.files:
        path.stat()
    if has_display():
        return open_window(job, viewing, pacing)
    from monitor.cli.screens import save_replay

    save_replay(job, viewing, pacing, folder)
