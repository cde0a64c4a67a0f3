"""A frame: terrain, then the masks of each cache in turn.

The last cache's masks are redrawn every frame. The terrain, and the picture after each earlier cache, are kept
while they would come out the same, which on a watch is nearly always.
"""

from collections import deque
from collections.abc import Callable, Hashable

import moderngl

from monitor.render import debug
from monitor.render.canvas import Canvas
from monitor.render.draping import Draper
from monitor.render.programs import Programs
from monitor.render.terrain import TerrainPainter
from monitor.terrain.ellipsoid import Array
from monitor.terrain.quadtree import Selection
from monitor.volumes.cache import VolumeCache
from monitor.volumes.masks import Plan, plan_masks

SKY = (6 / 255, 8 / 255, 13 / 255)
Marks = Callable[[], None]
"""Paints into the sheet in use. An equal one would paint the same."""
_FRESH_FRAMES = 20
"""How long the debug view picks out a volume after it was built."""


class Renderer:
    def __init__(self, context: moderngl.Context, *caches: VolumeCache) -> None:
        self.programs = Programs(context)
        self.canvas = Canvas(context, (1, 1))
        self._terrain = TerrainPainter(self.programs)
        self._drapers = [Draper(self.programs, cache) for cache in caches]
        self._selection: Selection | None = None
        self._drawn: list[tuple[Plan, float, Marks | None]] = []
        self._editions = deque([[0] * len(caches)], maxlen=_FRESH_FRAMES)

    def draw(
        self, selection: Selection, scale: float = 1.0, show_volumes: bool = False, marks: Marks | None = None
    ) -> None:
        """Leaves the picture in `canvas.frame`, and that in use. Marks go under the last of several caches."""
        view, depth = selection.view, selection.depth
        if view.size != self.canvas.size:
            self.canvas.release()
            self.canvas = Canvas(self.programs.context, view.size, len(self._drapers))
        self.programs.look(view, depth)
        if selection is not self._selection:
            self.canvas.terrain.whole.clear(SKY)
            self._terrain.draw(selection)
            self._selection, self._drawn = selection, []
        plans = [draper.plan(view, depth) for draper in self._drapers]
        for index, (draper, plan) in enumerate(zip(self._drapers, plans, strict=True)):
            on_top = marks if index == len(plans) - 2 else None
            if self._drawn[index : index + 1] != [(plan, scale, on_top)]:
                draper.drape(plan, self.canvas.sheets[index], self.canvas.sheets[index + 1], scale)
                if on_top:
                    self.canvas.sheets[index + 1].colour_only.use()
                    on_top()
                self._drawn[index:] = [(plan, scale, on_top)]
        self._drawn.pop()
        self.canvas.frame.colour_only.use()
        if show_volumes:
            debug.draw_boxes(self.programs, selection)
            for draper, plan, edition in zip(self._drapers, plans, self._editions[0], strict=True):
                debug.draw_volumes(draper, plan, edition)
        self._editions.append([draper.cache.edition for draper in self._drapers])

    def shapes_drawn(self, cache: VolumeCache) -> list[Hashable]:
        """The keys of those in the last frame."""
        assert self._selection, "nothing has been drawn"
        return cache.keys_at(plan_masks(cache, self._selection.view, self._selection.depth).rows)

    def positions(self, pixel: tuple[int, int] | None = None) -> Array:
        """The ground of the last frame: see Canvas.positions."""
        assert self._selection, "nothing has been drawn"
        return self.canvas.positions(self._selection.view, self._selection.depth.near_m, pixel)

    def release(self) -> None:
        for resource in (*self._drapers, self._terrain, self.canvas, self.programs):
            resource.release()
