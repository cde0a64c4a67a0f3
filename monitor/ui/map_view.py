"""The map: terrain, scene and camera, drawn together."""

import dataclasses
import functools
from collections.abc import Callable, Sequence

import moderngl
import numpy as np

from monitor.arrays import Array
from monitor.config import Config
from monitor.config.sites import Site
from monitor.render.observations import ObservationMarks, ObservationPainter
from monitor.render.renderer import Marks, Renderer
from monitor.render.sprite_sheet import SpriteSheet
from monitor.render.symbols import SymbolPainter
from monitor.scene.observations import Plotted
from monitor.scene.overlay import Switch
from monitor.scene.palette import Palette, palette_for
from monitor.scene.scene import Scene
from monitor.scene.stations import Badges
from monitor.scene.symbols import depth_limits_km
from monitor.situation.history import History
from monitor.situation.snapshot import Situation
from monitor.terrain.camera import Camera, Viewport
from monitor.terrain.ellipsoid import to_ecef, to_geodetic
from monitor.terrain.quadtree import TileSelection
from monitor.terrain.sources import open_terrain
from monitor.ui.framing import FreePart
from monitor.ui.navigation import GLOBE, Navigation
from monitor.ui.preferences import Preferences
from monitor.ui.widgets import Point, Rect

_STATION_SWITCHES: dict[str, int] = {"/stations": Switch.STATIONS, "/coverage": Switch.COVERAGE}
"""These are offered last, and only where there are stations. No layer's file can have their names."""
_USUAL_SWITCHES = {one.name.lower(): int(one) for one in Switch if one not in _STATION_SWITCHES.values()}


class MapView:
    """The map view draws the map, and converts between the ground, its own pixels and the screen's points."""

    def __init__(
        self, gl: moderngl.Context, config: Config, preferences: Preferences, ticks: Callable[[], float]
    ) -> None:
        self._preferences, self._usual = preferences, config.display
        self.box, self.scale = Rect(0, 0, 1, 1), 1.0
        """The box is the map's place on the screen in points, and the scale is the pixels to a point."""
        self.side_width = 0.0
        """The desk's tabs may cover this much of the box's right side, in points."""
        self.cover: Rect | None = None
        """This is what they cover now."""
        self.covered: tuple[float, float, float] = 0, 0, 0
        """The band and the wall's plates cover this much of the box's left, top and bottom, in points."""
        self.pointer: Point | None = None
        self.terrain = open_terrain(config.terrain)
        self.scene = Scene(config, self.terrain.relief, ticks)
        self.in_software = "llvmpipe" in gl.info["GL_RENDERER"]
        self.blurred = False
        """The last frame was drawn with fewer pixels than the view has, because the camera was moving."""
        self._resident_height_m = functools.lru_cache(4)(self._look_up_height_m)
        self.navigation = Navigation(self._ground_height_m, ticks, config.terrain.exaggeration)
        self._set_exaggeration = config.terrain.exaggeration
        self.renderer = Renderer(gl, *self.scene.caches)
        self.show_volumes = self.underground = False
        self.listed: Array | None = None
        """These are the rows that a filter has left, if there is one."""
        self.depth_limits_km: tuple[float, float, float] | None = None
        """These lie between the colours of the hypocentres, if the last frame showed them."""
        self.view = Viewport(GLOBE, (1, 1))
        self.sprites = SpriteSheet(gl)
        self.site_boxes: list[tuple[Rect, Site]] = []
        """The labels last put the sites here, from the bottom up."""
        self._symbols = SymbolPainter(self.renderer.programs, self.terrain.relief)
        self._observations = ObservationPainter(self.renderer.programs)
        self._badges = ObservationPainter(self.renderer.programs)
        self._selection: TileSelection | None = None
        self._drawn: tuple[TileSelection, float, Marks | None] | None = None
        self._drawn_from: Camera | None = None

    def _look_up_height_m(self, longitude: float, latitude: float) -> float:
        return float(self.terrain.relief.height_at(np.array([longitude]), np.array([latitude]))[0])

    def _ground_height_m(self, longitude: float, latitude: float) -> float:
        """Streamed and windowed heights are known only where their tiles have been built."""
        resident = self._resident_height_m(longitude, latitude)
        near = self.navigation.camera.range_m < 100e3 and self._selection is not None
        return max(resident, self.terrain.drawn_height_m(longitude, latitude)) if near else resident

    @property
    def exact(self) -> bool:
        """Tell whether the last frame took no short cut."""
        return not (self.blurred or self.renderer.unfinished)

    @property
    def moving(self) -> bool:
        """Return whether the next frame would differ even with nothing new to show."""
        stirring = self.navigation.flying or self.scene.moving or self.show_volumes or not self.exact
        return stirring or self.terrain.select(self.view) is not self._selection

    @property
    def open_box(self) -> Rect:
        """Return the part of the box that no panel covers."""
        return self.box._replace(width=self.box.width - self.side_width)

    @property
    def free_part(self) -> FreePart:
        """Return the part of the map's picture that the camera should frame things in."""
        (left, top, bottom), box = self.covered, self.box
        size = max(round(box.width * self.scale), 1), max(round(box.height * self.scale), 1)
        edges = left, min(top, box.height / 2), self.open_box.width, box.height - bottom
        return FreePart(size, *(edge * self.scale for edge in edges))

    @property
    def palette(self) -> Palette:
        chosen, usual = self._preferences, self._usual
        return palette_for(chosen.palette or usual.palette, (chosen.theme or usual.theme) == "light")

    def switches(self) -> dict[str, int]:
        """Return the number of everything on the map that can be hidden, by its lasting name."""
        layers = {layer.name: layer.number for layer in self.scene.layers.layers}
        return _USUAL_SWITCHES | layers | (_STATION_SWITCHES if self.scene.stations.badges else {})

    @property
    def hidden(self) -> frozenset[int]:
        switches = self.switches() | _STATION_SWITCHES
        return frozenset(number for name, number in switches.items() if name in self._preferences.hidden)

    @property
    def observations(self) -> Plotted | None:
        """Return the observations that are on the map, if there are any."""
        plotted = self.scene.observations.plotted
        return plotted if plotted and len(plotted.symbols) and Switch.OBSERVATIONS not in self.hidden else None

    @property
    def badges(self) -> Badges | None:
        """Return the stations that are on the map, if there are any."""
        return None if Switch.STATIONS in self.hidden else self.scene.stations.badges

    def draw(
        self, situation: Situation, size: tuple[int, int], hidden: frozenset[int], wait: bool, may_hurry: bool = False
    ) -> None:
        """Draw the map, and with `wait` only once the terrain and every shape are as they should be.

        With no GPU, a frame that `may_hurry` is blurred if the camera has moved since the last, and shows new zones
        without draping the belts over them again. The next frame makes up for either.
        """
        # Underground, a fault keeps its true dip unless the operator has set a factor.
        self.navigation.exaggeration = self._set_exaggeration or (1.0 if self.underground else None)
        self.view = Viewport(self.navigation.advance(), size)
        moved, self._drawn_from = self._drawn_from not in (None, self.view.camera), self.view.camera
        hurried = may_hurry and self.in_software
        self.blurred = hurried and moved
        self._selection = self.terrain.settle(self.view) if wait else self.terrain.select(self.view)
        self.scene.update(situation, self.palette, hidden, self.view, self.scale, wait)
        depths_km = situation.history["depth_km"]
        self.depth_limits_km = depth_limits_km(depths_km[situation.rows]) if self.underground else None
        selection, scale = self._selection, self.scale
        if self.blurred:
            # Where a point has several pixels, more of them can be spared.
            fewer = tuple(max(round(side / max(2, 1.5 * scale)), 1) for side in size)
            selection = dataclasses.replace(selection, view=Viewport(self.view.camera, (fewer[0], fewer[1])))
            scale *= fewer[0] / size[0]
        marks = self._symbols.marks(
            selection.view, situation, self.palette, scale, self.listed, self.depth_limits_km, keep=not self.blurred
        )
        shown = Switch.EPICENTRES not in hidden and (situation.known or self.underground)
        stacked: Marks | None = marks if shown else None
        for painter, plotted in ((self._observations, self.observations), (self._badges, self.badges)):
            stacked = ObservationMarks(painter, plotted, scale, stacked) if plotted else stacked
        self.renderer.tones = self.palette.tones
        self._drawn = selection, scale, stacked
        self.draw_again(hurried=hurried)

    def draw_again(self, marks: Marks | None = None, blurred: bool = False, hurried: bool = False) -> None:
        """Draw the last frame's view with what the scene's caches hold now, and with its own marks or these."""
        if self._drawn:
            selection, scale, own = self._drawn
            self.renderer.draw(selection, scale, self.show_volumes, marks or own, blurred or self.blurred, hurried)

    def positions(self) -> Array:
        """Return the longitude, latitude and true height of the ground at every pixel, with NaN for sky."""
        return self.renderer.positions() / (1, 1, self.view.exaggeration)

    def position_at(self, pixel: tuple[float, float]) -> Array:
        if self._selection is None:
            return np.full(3, np.nan)
        drawn = np.array(self.renderer.canvas.size)
        x, y = np.clip(np.array(pixel) * drawn / self._selection.view.size, 0, drawn - 1).astype(int).tolist()
        return self.renderer.positions((x, y))[0, 0] / (1, 1, self._selection.view.exaggeration)

    def ground_at(self, pixel: tuple[float, float]) -> Array | None:
        """Return the ground's true position, Earth-centred. Input can outrun frames, so this uses the latest camera."""
        if self._selection and (
            self.view.camera != self.navigation.camera or self.renderer.canvas.size != self.view.size
        ):
            self.view = Viewport(self.navigation.camera, self.view.size)
            self._selection = self.terrain.select(self.view)
            self.renderer.draw_terrain(self._selection)
        longitude, latitude, height_m = self.position_at(pixel)
        return None if np.isnan(height_m) else to_ecef(longitude, latitude, height_m)

    def ground_under(self, point: Point) -> tuple[float, float] | None:
        """Return the longitude and the latitude under a point of the screen, or None for sky."""
        ground = self.ground_at(self.to_pixel(point))
        return None if ground is None else (float(to_geodetic(ground)[0]), float(to_geodetic(ground)[1]))

    def to_pixel(self, point: Point) -> Point:
        return (point[0] - self.box.x) * self.scale, (point[1] - self.box.y) * self.scale

    def to_points(self, pixels: Array) -> Array:
        return pixels / self.scale + self.box[:2]

    def on_screen(self, places: Sequence[object] | Array, anywhere: bool = False) -> tuple[Array, Array]:
        """Return the screen's points for pairs of longitude and latitude, and which are seen, as `project` does."""
        pixels, seen = self.project(self.locate(*np.array(places, float).reshape(-1, 2).T), anywhere)
        return self.to_points(pixels), seen

    def corner_points(self, corners: Sequence[object]) -> Array:
        """Return the screen's points for a region's corners, with NaN for those behind the globe."""
        points, seen = self.on_screen(corners, anywhere=True)
        return np.where(seen[:, None], points, np.nan)

    def locate(self, longitudes: Array, latitudes: Array) -> Array:
        return to_ecef(longitudes, latitudes, self.terrain.relief.height_at(longitudes, latitudes))

    def project(self, position_ecef: Array, anywhere: bool = False) -> tuple[Array, Array]:
        """Return pixels, and whether each is on this side of the globe and, unless `anywhere` will do, in view."""
        pixels, ahead_m = self.view.project(position_ecef)
        rise_m = ((position_ecef - self.view.eye) * position_ecef).sum(axis=-1) / np.linalg.norm(position_ecef, axis=-1)
        return pixels, (anywhere | self._frames(pixels)) & (ahead_m > 0) & (rise_m < 9000)

    def project_events(self, history: History, rows: Array) -> tuple[Array, Array]:
        """Project the events' discs, which underground are at the hypocentres."""
        places = history["longitude"][rows], history["latitude"][rows]
        pixels, seen = self.project(self.locate(*np.nan_to_num(places)), anywhere=self.underground)
        if self.underground:
            height_m = -1000 * history["depth_km"][rows]
            pixels, ahead_m = self.view.project(to_ecef(*places, height_m))
            seen &= (ahead_m > 0) & self._frames(pixels)
        return pixels, seen

    def _frames(self, pixels: Array) -> Array:
        return np.all((pixels >= 0) & (pixels < self.view.size), axis=-1)

    def close(self) -> None:
        self.scene.close()
        self.terrain.close()
        self.sprites.release()
        self._symbols.release()
        self._observations.release()
        self._badges.release()
        self.renderer.release()
