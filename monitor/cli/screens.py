"""Wiring a console to a window, or to pictures."""

import contextlib
import functools
import logging
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import click
import numpy as np

from feeds.errors import QuakeshadeError
from monitor.cli.view_options import Pacing, Viewing
from monitor.clock import WallClock
from monitor.config.display import DisplaySection
from monitor.drill.scenario import Scenario
from monitor.ingest.messages import Job, Replay, Watch
from monitor.ingest.process import IngestProcess
from monitor.language import Phrase, _
from monitor.render.context import open_context, opening_display
from monitor.situation.live_traces import LiveRecordings
from monitor.situation.traces import Recordings
from monitor.store.selection import Box
from monitor.terrain.camera import Camera, Viewport
from monitor.ui.actions.exports import save_picture
from monitor.ui.console import Console
from monitor.ui.display import Display
from monitor.ui.framing import view_of
from monitor.ui.monitors import screen_of, size_for_dpi
from monitor.ui.navigation import framing
from monitor.ui.preferences import Preferences, load_preferences
from monitor.ui.window import Window
from monitor.ui.window_loop import WindowLoop

log = logging.getLogger(__name__)

USUAL_SIZE = (1280, 720)
_SHOTS_S = {"warning": 25, "first-hour": 3600}
"""The pictures are taken this long after the largest event."""
_FRESH_S = 300
_EPICENTRES_S = 0.2
"""A replay's first frame waits so long to learn where to look, or else the whole globe would be built for it."""


def aim(display: Display, viewing: Viewing, size: tuple[int, int]) -> None:
    """Aim at what --camera says, or else at the events, the home region, the layers or the elevation files."""
    console, map_view = display.console, display.map
    home, last_view = console.config.display.home, display.preferences.view
    timeline = console.timeline
    map_view.show_volumes = viewing.show_volumes
    map_view.view = Viewport(map_view.view.camera, display.layout.place_map(size))
    if viewing.camera:
        display.actions.camera.given, display.follower.in_replays = Camera(*viewing.camera), False
        map_view.navigation.jump(Camera(*viewing.camera))
    elif console.watching and display.wall:
        map_view.navigation.jump(display.actions.camera.home())
    elif console.watching and last_view and (not home or Box(*home).contains(*last_view[:2])):
        map_view.navigation.jump(Camera(*last_view))
    elif console.watching or home or console.epicentres or len(timeline.history) or timeline.stations.span:
        map_view.navigation.jump(display.actions.camera.overview())
    else:
        map_view.scene.layers.update(wait=True)
        points = map_view.scene.layers.own_points()
        points = points if len(points) else map_view.terrain.relief.file_corners()
        map_view.navigation.jump(framing(points, map_view.view.size, least_km=0.1))


def aim_at_fresh_shock(display: Display, size: tuple[int, int]) -> None:
    """Frame the largest event so far, and any other warnings, if its fronts are still near, as a window would.

    After that a wall still frames whatever its band is about.
    """
    situation = display.console.advance(None)
    display.layout.place_map(size)
    largest = max(
        (one for one in situation.events if one.is_real), key=lambda one: one.report.magnitude or 0, default=None
    )
    if largest and situation.now - (largest.report.origin_time or 0) < _FRESH_S:
        cards = [largest, *(one for one in situation.running if one.open_alarm and one is not largest)]
    else:
        cards = [one for one in situation.running or situation.recent if one.is_real and display.wall]
    if found := view_of(cards, display.map.free_part, display.console.sites):
        display.map.navigation.jump(found[0])


def _recordings(job: Job) -> Recordings | None:
    if isinstance(job, Watch):
        return LiveRecordings(job.config)
    return Recordings(job.waveforms, job.inventory) if job.waveforms else None


def _preferences(settings: DisplaySection, wall: bool, beside_desk: bool) -> Preferences:
    """Load what was chosen last time. What is asked for now comes before it."""
    preferences = load_preferences(wall)
    if settings.fullscreen or preferences.fullscreen is None:
        preferences.fullscreen = settings.fullscreen or beside_desk
    if click.get_current_context().params.get("language"):
        preferences.language = settings.language
    return preferences


def _open(console: Console, preferences: Preferences, size: tuple[int, int] | None, monitor: int, wall: bool) -> Window:
    """Open a window on a monitor. One of two never waits for its monitor's refresh, which would hold up the other."""
    with opening_display():
        screen = screen_of(monitor)
    alone = console.config.display.wall_monitor is None
    size = size or preferences.size or size_for_dpi(USUAL_SIZE, screen)
    window, context = open_context(size, caption="Quakeshade", resizable=True, file_drops=True, vsync=alone)
    with contextlib.ExitStack() as undo:
        undo.callback(window.close)
        if monitor > 1 or not alone:
            window.set_location(screen.x, screen.y)
        if preferences.fullscreen:
            window.set_fullscreen(True, screen)
        opened = Window(window, Display(context, console, preferences, True, wall=wall), screen)
        undo.pop_all()
    return opened


def run_windows(job: Job, ingest: IngestProcess, viewing: Viewing, pacing: Pacing, drill: Scenario | None) -> None:
    """Open the windows of a job whose ingest process has begun, and run them to the end."""
    settings = job.config.display
    wall_alone = settings.wall and not settings.wall_monitor
    preferences = _preferences(settings, wall_alone, False)
    with contextlib.ExitStack() as stack:
        clock = WallClock() if isinstance(job, Watch) else None
        console = Console(job.config, ingest, clock, time.monotonic, _recordings(job))
        windows, failures = list[Window](), dict[str, str]()
        if settings.wall_monitor:
            # The wall opens first, so that the desk has the keyboard. The watch must start even if it cannot.
            second, chosen = console.for_another_window(), _preferences(settings, True, True)
            chosen.language = preferences.language
            try:
                windows.append(
                    stack.enter_context(contextlib.closing(_open(second, chosen, None, settings.wall_monitor, True)))
                )
            except QuakeshadeError as error:
                second.close()
                log.error("the wall could not be opened: %s", error)
                failures["other window"] = Phrase("The wall could not be opened: {}", str(error))
        if click.get_current_context().params.get("operator"):
            for one in (console, *(window.display.console for window in windows)):
                one.operator_since = one.real_now
        first = _open(console, preferences, viewing.size, settings.monitor, wall_alone)
        windows.insert(0, stack.enter_context(contextlib.closing(first)))
        first.display.failures |= {part: _(words) for part, words in failures.items()}

        @functools.cache  # Once is enough, and a second aim would have the map built again.
        def aim_all() -> None:
            for window in windows:
                aim(window.display, viewing, window.size)
                map_view = window.display.map
                map_view.view = Viewport(map_view.navigation.advance(), map_view.view.size)
                map_view.terrain.recall(map_view.view)

        def begin() -> None:
            leader = windows[0].display.console
            if not leader.watching:
                leader.begin_replay(pacing.speed, pacing.start, pacing.end)
                aim_all()
            if drill:
                leader.begin_drill(drill)

        if console.watching or viewing.camera:
            aim_all()
        else:
            ingest.wait(_EPICENTRES_S)
        WindowLoop(windows, begin, aim_all).run()


@contextlib.contextmanager
def offscreen(job: Replay, with_events: bool, ticks: Callable[[], float], map_only: bool) -> Iterator[Display]:
    """Open a display with no window, which has been given all of the job's updates."""
    console = Console(job.config, None, None, ticks, _recordings(job))
    if with_events:
        from monitor.ingest.history import history

        console.add_updates(history(job))
    console.loaded = True
    window, context = open_context()
    with (
        contextlib.closing(window),
        contextlib.closing(Display(context, console, Preferences(), False, map_only)) as display,
    ):
        yield display


def save_replay(job: Replay, viewing: Viewing, pacing: Pacing, folder: Path) -> None:
    """Save the job as a few pictures in the folder."""
    with offscreen(job, True, lambda: 0.0, map_only=False) as display:
        console, size = display.console, viewing.size or USUAL_SIZE
        playback, history = console.begin_replay(pacing.speed or 1, pacing.start, pacing.end), console.timeline.history
        played = (history["time"] >= playback.start) & (history["time"] <= playback.end)
        moments = {"end": playback.end}
        if len(history):
            largest = np.nan_to_num(np.where(played, history["magnitude"], np.nan), nan=-9).argmax()
            moments = {name: history["origin_time"][largest] + after_s for name, after_s in _SHOTS_S.items()} | moments
        folder.mkdir(parents=True, exist_ok=True)
        log.info("there is no display, so the replay goes to pictures in %s", folder.resolve())
        for number, (name, moment) in enumerate(moments.items(), 1):
            playback.seek(moment)
            aim(display, viewing, size)
            if name == "warning" and not viewing.camera:
                aim_at_fresh_shock(display, size)
            save_picture(display.still(size), path := folder / f"{number}-{name}.png")
            click.echo(path)
