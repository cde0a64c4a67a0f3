"""The sets of shapes that follow the events. Their numbers are the first of a style's order, and can be hidden."""

import enum
from collections.abc import Callable, Hashable
from concurrent import futures
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from monitor.scene.ground import Caption
from monitor.seismology.scales import Scale
from monitor.terrain.bounds import HeightBounds
from monitor.volumes.cache import VolumeCache
from monitor.volumes.occluder import Edit, OccluderBuilder
from monitor.volumes.shapes import Shape

Wish = TypeVar("Wish")


class Switch(enum.IntEnum):
    """Above any number that a layer from a file can have."""

    ZONES = 1000
    RUPTURES = 1010
    NO_WARNING = 1020
    FRONTS = 1030
    EPICENTRES = 1040
    TOWNS = 1050
    ACTIVITY = 1060
    SEQUENCES = 1070
    STRIPS = 1080


@dataclass(slots=True)
class Drawing:
    shapes: dict[Hashable, Shape] = field(default_factory=dict)
    captions: list[tuple[Switch, Caption]] = field(default_factory=list)
    models: set[tuple[Scale, str]] = field(default_factory=set)
    """Behind its zones. An agency's own contours have no model's name."""


class Overlay(Generic[Wish]):
    """Keeps a cache showing the drawing of the latest wish. Drawing and building happen on a thread."""

    def __init__(self, draw: Callable[[Wish], Drawing], bounds: HeightBounds, cache: VolumeCache) -> None:
        self.drawing = Drawing()
        self._draw, self._builder, self._cache = draw, OccluderBuilder(bounds), cache
        self._worker = futures.ThreadPoolExecutor(1, "overlay")
        self._wish: Wish | None = None
        self._work: futures.Future[tuple[Drawing, Edit]] | None = None

    @property
    def busy(self) -> bool:
        return self._work is not None

    def show(self, wish: Wish, wait: bool) -> None:
        """Without `wait`, a change shows a frame or two later, so that it never holds up an alarm's card."""
        self._collect(wait)
        if self._work is None and wish != self._wish:
            self._wish, self._work = wish, self._worker.submit(self._build, wish)
            if wait:
                self._collect(wait)

    def _build(self, wish: Wish) -> tuple[Drawing, Edit]:
        drawing = self._draw(wish)
        gone: dict[Hashable, Shape | None] = dict.fromkeys(self.drawing.shapes)
        return drawing, self._builder.update(gone | drawing.shapes)

    def _collect(self, wait: bool) -> None:
        if self._work and (wait or self._work.done()):
            work, self._work = self._work, None
            self.drawing, edit = work.result()
            self._cache.apply(edit)

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)
