"""What a watch's first warning would otherwise have to load, done while the window has nothing to draw.

The tables, libraries and fonts are loaded on a thread. A driver compiles a shader only when it is first drawn with, so
each kind of shape that a warning has is then draped once, in a picture that is never shown.
"""

import gc
import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import product
from typing import NamedTuple

import numpy as np
import shapely

from monitor.arrays import Array
from monitor.config import Config
from monitor.gis.shipped import table
from monitor.pacing import between_frames
from monitor.render.observations import ObservationMarks, ObservationPainter
from monitor.render.screen import Screen
from monitor.render.symbols import SymbolPainter
from monitor.scene.built_in import BUILT_IN
from monitor.scene.observations import SYMBOL
from monitor.scene.overlay import Drawing, Overlay
from monitor.scene.palette import Palette
from monitor.scene.zones import ZoneArtist, Zoned
from monitor.seismology.geodesy import Plane
from monitor.situation.history import History
from monitor.situation.sample import SAMPLE, assess_sample
from monitor.situation.snapshot import Situation
from monitor.store.event import Change, Event
from monitor.terrain.ellipsoid import to_steps
from monitor.terrain.relief import Relief
from monitor.ui.console import Console
from monitor.ui.labels.sprites import SiteBadge, Star
from monitor.ui.labels.styles import LabelStyles
from monitor.ui.map_view import MapView
from monitor.ui.theme import WHITE
from monitor.volumes.shapes import Fill, Shape, Style
from monitor.volumes.visibility import Region

log = logging.getLogger(__name__)

_ORDER = (9999,)
"""No switch hides this layer."""
_SPECK_PX, _WIDE_KM = 3, 9000


class _Sample(NamedTuple):
    symbols: Array


def warm_up(console: Console, map_view: MapView) -> Iterator[None]:
    """Take one short step each time that this is advanced. A failure only leaves the work to the first warning."""
    thread = ThreadPoolExecutor(1, "warm-up")
    loading = thread.submit(between_frames, partial(_load, console.config, map_view.terrain.relief, map_view.palette))
    thread.shutdown(wait=False)
    try:
        yield from _drape_samples(map_view)
        _draw_marks(map_view, console.situation)
        yield
        _stretch_picture(map_view)
        while not loading.done():
            yield
        loading.result()
    except Exception:
        log.debug("the warm-up failed", exc_info=True)
    gc.freeze()  # A search for cycles among all that the libraries hold would take several frames.


def _load(config: Config, relief: Relief, palette: Palette) -> None:
    found = assess_sample(config)
    ZoneArtist(relief).draw(((Zoned(0, found, True, 10, True, None, "", False),), palette, 0))
    for sprite in Star(9, WHITE), SiteBadge(21, WHITE, WHITE, "", "V"), LabelStyles(False, False).tag("M7", WHITE):
        sprite.paint(1)
    import_module("scipy.spatial")  # The belts and the evidence need it.
    for part in (part for key in config.map.shown(config.layer) for part in BUILT_IN[key].parts):
        table(part.table)  # A start whose cells were all kept from the last has read none.


def _drape_samples(map_view: MapView) -> Iterator[None]:
    cache, overlay = map_view.scene.zones, Overlay(map_view.terrain.relief)
    for shape, blurred in product(_samples(map_view), {False, map_view.in_software}):
        if blurred and isinstance(shape.style, Fill):
            continue
        cache.apply(overlay.replace({0: Drawing({"warm-up": shape})}))
        try:
            map_view.draw_again(blurred=blurred, hurried=map_view.in_software)
        finally:
            cache.apply(overlay.replace({}))
            map_view.draw_again()
        yield


def _samples(map_view: MapView) -> Iterator[Shape]:
    """Yield a speck of each kind in the middle of the view, and a clear zone so wide that the camera is inside it."""
    styles: list[Style] = [Palette((), (), light=light).line(_ORDER, 1) for light in (False, True)]
    styles.append(clear := Fill(_ORDER, (0, 0, 0, 0), shaded=True))
    for style, is_ellipse in product(styles, (True, False)):
        camera = map_view.view.camera
        middle, km = (
            Plane(camera.longitude, camera.latitude),
            _SPECK_PX * camera.range_m / map_view.view.focal_px / 1000,
        )
        yield Shape(middle.ellipse(km, km) if is_ellipse else middle.on_globe(shapely.box(0, 0, km, km), km), style)
    yield Shape(middle.ellipse(_WIDE_KM, _WIDE_KM), clear)


def _draw_marks(map_view: MapView, situation: Situation) -> None:
    """Draw one disc and one observation, since on a quiet watch the earthquake's may be the first."""
    programs, observation = map_view.renderer.programs, np.ones(1, SYMBOL)
    painter, observer = SymbolPainter(programs, map_view.terrain.relief), ObservationPainter(programs)
    history, camera = History(), map_view.view.camera
    observation["steps"] = to_steps(map_view.locate(np.array([camera.longitude]), np.array([camera.latitude])))
    history.extend([Change(0, 0, Event(0, SAMPLE, "", (SAMPLE,), 0))])
    sample = replace(situation, history=history, known=1, rows=history.final(), now=1)
    with ExitStack() as undo:
        undo.callback(painter.release)
        undo.callback(observer.release)
        undo.callback(map_view.draw_again)
        disc = painter.marks(map_view.view, sample, map_view.palette, map_view.scale, None, None)
        map_view.draw_again(ObservationMarks(observer, _Sample(observation), map_view.scale, disc))


def _stretch_picture(map_view: MapView) -> None:
    """Copy the map to another size, as the blurred frames of a warning's flight are."""
    screen = Screen(map_view.renderer.programs.context, in_window=False)
    screen.place(map_view.renderer.canvas.frame, (8, 8), Region(0, 0, 8, 8))
    screen.release()
