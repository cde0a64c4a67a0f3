"""The whole screen, a frame at a time: the map in the middle and the panels round it.

A failure in one part is shown and logged, and the rest keeps running.
"""

import logging
from collections.abc import Callable
from contextlib import nullcontext

import moderngl
from imgui_bundle import imgui, implot

from feeds.errors import QuakeshadeError
from monitor.arrays import Array
from monitor.language import _, current_language, set_language
from monitor.pacing import right_of_way
from monitor.render.screen import Screen
from monitor.scene.overlay import Switch
from monitor.ui import keys, theme
from monitor.ui.actions import Actions
from monitor.ui.actions.sketching import sketch_shapes
from monitor.ui.commands import Commands
from monitor.ui.console import Console
from monitor.ui.dialogs import ShelfDialog
from monitor.ui.field_report import FieldReportDialog
from monitor.ui.following import Follower
from monitor.ui.incident_dialogs import IncidentDialog
from monitor.ui.layout import PanelLayout
from monitor.ui.listing import Listing
from monitor.ui.map_view import MapView
from monitor.ui.panel_painter import PanelPainter
from monitor.ui.panel_tasks import PanelTasks
from monitor.ui.preferences import Preferences
from monitor.ui.state import DisplayState
from monitor.ui.wall.layout import WallLayout
from monitor.ui.warm_up import warm_up
from monitor.volumes.visibility import Region

log = logging.getLogger(__name__)

_LEAST_FRAME_S = 1e-4
_FASTEST_FRONTS = 300
"""At higher speeds a front would only flicker."""


class Display:
    """The display owns the screen's parts and draws them.

    The layout is the wall's or the desk's, as `wall` or else the configuration says. With `map_only` the desk's is
    the map alone, under a title.
    """

    def __init__(
        self,
        gl: moderngl.Context,
        console: Console,
        preferences: Preferences,
        in_window: bool,
        map_only: bool = False,
        wall: bool | None = None,
    ) -> None:
        set_language(preferences.language or console.config.display.language)
        self.console, self.preferences, self.status = console, preferences, console.status()
        self.map = MapView(gl, console.config, preferences, console.ticks)
        self.state, self.listing, self.tasks = DisplayState(), Listing(), PanelTasks(console.ticks)
        parts = console, self.state, self.map, self.listing, preferences
        self.actions = Actions(*parts, keys.ACTIONS)
        self.wall = console.config.display.wall if wall is None else wall
        self.layout = (
            WallLayout(*parts, self.tasks, self.attempt)
            if self.wall
            else PanelLayout(*parts, self.tasks, self.attempt, map_only)
        )
        self.follower = Follower(console, self.map, self.actions.camera.home if self.wall else None, in_window)
        self.failures: dict[str, str] = {}
        """This says what went wrong with each part that is failing, by the part's name."""
        self.screen, self._painter = Screen(gl, in_window), PanelPainter()
        self._interface = imgui.create_context(), implot.create_context()
        self.make_current()
        io = imgui.get_io()
        io.set_ini_filename("")
        io.config_error_recovery_enable_assert = io.config_error_recovery_enable_tooltip = False
        io.config_input_text_cursor_blink = False
        theme.apply()
        imgui.backends.opengl3_init("#version 330 core")
        self._last_frame = console.ticks()
        self._timeline = console.timeline
        self._warming = warm_up(console, self.map)

    def warm_up(self) -> bool:
        """Use a moment with no frame due to get ready for the first warning. Tell whether more is left."""
        return next(self._warming, False) is None

    @property
    def complete(self) -> bool:
        """Tell whether the last frame lacked nothing: events, terrain, layers, labels or a panel's figures."""
        begun = self.console.loaded and bool(self.console.watching or self.console.playback)
        rough = self.map.terrain.refining or not self.map.exact
        return begun and self.map.scene.complete and not (rough or self.tasks.stale)

    def make_current(self) -> None:
        """Make ImGui and ImPlot work on this display, since each of a process's displays has its own contexts."""
        imgui.set_current_context(self._interface[0])
        implot.set_current_context(self._interface[1])

    def draw(self, size: tuple[int, int], wait: bool = False, keep: bool = False, new_map: bool = True) -> None:
        """Draw a frame, with `wait` only once the terrain and shapes have settled. One to `keep` is never hurried.

        Without a `new_map` the last frame's is used again, so that a card is up sooner.
        """
        with nullcontext() if wait else right_of_way():
            self._draw(size, wait, keep, new_map)

    def _draw(self, size: tuple[int, int], wait: bool, keep: bool, new_map: bool) -> None:
        self.make_current()
        if self.preferences.language and self.preferences.language != current_language():
            set_language(self.preferences.language)
        theme.use(self.map.palette.light)
        self.advance(wait)
        self.attempt("filter", self._filter)
        map_size = self.layout.place_map(size)
        if new_map:
            # A flight begins after the frame of its warning, which is quicker with a still camera.
            if wait:
                self.attempt("camera", self.follower.advance)
            self.attempt("map", self._draw_map, map_size, wait, not (wait or keep))
            if not wait:
                self.attempt("camera", self.follower.advance)
        for part in ("zones", "shaking map", "belts", "b-value map", "landslides", "observations", "coverage"):
            self._note(part, self.map.scene.failures.get(part))
        self.tasks.begin_frame(wait, self.map.scene.delay_s)
        left, top = round(self.map.box.x * self.map.scale), size[1] - round(self.map.box.y * self.map.scale)
        onto = Region(left, top - self.map.view.size[1], left + self.map.view.size[0], top)
        # Panels take their sizes from the frame before, so a picture that stands alone needs rehearsing.
        for _pass in range(3 if wait else 1):
            self._draw_panels(size)
        self.screen.place(self.map.renderer.canvas.frame, size, onto)
        self._painter.paint(self.map.box, (size, self.map.scale, self.map.renderer.programs.epoch))
        self.screen.show()

    def refresh(self) -> None:
        """Bring the situation and the list up to date without drawing, for a key that follows another."""
        self._assess()
        self.attempt("filter", self._filter)

    def run_fields(self) -> None:
        """Let the list's filters and the dialog act on their keys, which is far quicker than a frame."""
        imgui.get_io().delta_time = _LEAST_FRAME_S
        imgui.new_frame()
        self._apply(self.layout.draw_fields())
        imgui.end_frame()

    def still(self, size: tuple[int, int]) -> Array:
        """Return a finished picture. Nobody is watching it being made, so a failure in it is raised."""
        self.draw(size, wait=True, keep=True)
        for failure in self.failures.values():
            raise QuakeshadeError(failure)
        return self.screen.read()

    def attempt(self, name: str, part: Callable[..., object], *arguments: object) -> bool:
        """Run one part of the display and return whether it worked. A failure is logged once, and shown."""
        try:
            part(*arguments)
        except Exception as error:
            return self._note(name, error)
        return self._note(name, None)

    def _note(self, name: str, error: BaseException | None) -> bool:
        if error is None:
            self.failures.pop(name, None)
            return True
        if name not in self.failures:
            log.error("the display's %s failed: %r; the rest goes on", name, error)
            log.debug("it failed here", exc_info=error)
        self.failures[name] = _("Fault in {part}: {error}").format(part=name, error=repr(error))
        return False

    def advance(self, wait: bool = False) -> None:
        """Bring the situation up to date, and make way for an alarm that has just sounded."""
        self.make_current()
        state, console = self.state, self.console
        busy = isinstance(state.dialog, FieldReportDialog | IncidentDialog) or self.actions.evidence.drops
        self.actions.replay.end_finished_drill(bool(busy))
        if console.sounded:
            self.actions.incident.make_way()
            state.select(None)
        self.attempt("evidence", self.actions.evidence.collect)
        self._assess(wait)
        if console.sounded:
            console.sounded, state.tool, state.record_section = None, None, False
            state.along_strike = self.map.scene.b_values.wanted = False
            # Nothing may cover the map or swallow the key that acknowledges, but a flood must not defeat shelving.
            if not isinstance(state.dialog, ShelfDialog):
                self.actions.evidence.keep_draft()
                state.dialog = None
                imgui.internal.clear_active_id()

    def _assess(self, wait: bool = False) -> None:
        if self.console.timeline is not self._timeline:
            self._timeline = self.console.timeline
            self.state.select(None)
            self.actions.incident.change_timeline()
        self.console.files = self.map.scene.files
        self.console.advance(self.state.selected_key, wait)
        self.attempt("incident", self.actions.incident.follow)

    def _filter(self) -> None:
        self.listing.refresh(self.console.situation, self.map.scene.belts.survey)
        self.map.listed = self.listing.rows if len(self.listing.rows) < len(self.console.situation.rows) else None

    def _draw_map(self, size: tuple[int, int], wait: bool, may_hurry: bool) -> None:
        console, playback = self.console, self.console.playback
        racing = playback and not playback.clock.paused and playback.clock.speed > _FASTEST_FRONTS
        hidden = self.map.hidden | {Switch.FRONTS} if racing else self.map.hidden
        sketches = self.preferences.region, console.alarm_region.corners, self.state.section
        self.map.scene.sketches = sketch_shapes(*sketches)
        b_values = self.map.scene.b_values
        b_values.update(console.situation, self.listing.rows, self.listing.filters, wait, self.map.scene.delay_s)
        self.map.draw(console.situation, size, hidden | b_values.hidden, wait, may_hurry)

    def _draw_panels(self, size: tuple[int, int]) -> None:
        io, ticks, scale = imgui.get_io(), self.console.ticks(), self.map.scale
        io.delta_time, self._last_frame = max(ticks - self._last_frame, _LEAST_FRAME_S), ticks
        # A hair over, so that rounding never leaves the last pixel out.
        io.display_size = imgui.ImVec2((size[0] + 0.01) / scale, (size[1] + 0.01) / scale)
        io.display_framebuffer_scale = imgui.ImVec2(scale, scale)
        imgui.backends.opengl3_new_frame()
        imgui.new_frame()
        self.status = self.console.status(self.failures.values())
        self._apply(self.layout.draw(self.status, self.actions.view.page_turns))
        imgui.render()

    def _apply(self, commands: Commands) -> None:
        """Let every panel draw before any command is applied, so that all show the same state."""
        for command in list(commands):
            self.attempt("controls", self.actions.apply, command)

    def close(self) -> None:
        self.console.close()
        self.make_current()
        imgui.backends.opengl3_shutdown()
        implot.destroy_context(self._interface[1])
        imgui.destroy_context(self._interface[0])
        self.screen.release()
        self.tasks.close()
        self.map.close()
