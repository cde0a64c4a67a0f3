"""A frame: terrain, then the masks of each cache in turn.

The last cache's masks are redrawn every frame, and all of them whenever the camera moves. The terrain, and the
picture after each earlier cache, are kept while it is still, and mended only where an edit shows.
"""

from collections import deque
from collections.abc import Callable, Hashable

import moderngl

from monitor.arrays import Array
from monitor.render import debug, raw
from monitor.render.canvas import Canvas, Picture
from monitor.render.draping import Draper
from monitor.render.programs import Programs
from monitor.render.terrain import TerrainPainter
from monitor.terrain.quadtree import TileSelection
from monitor.terrain.shading import DARK
from monitor.volumes.cache import VolumeCache
from monitor.volumes.visibility import NOWHERE, Region

Marks = Callable[[Picture], None]
"""Marks paint over a picture. Equal marks paint the same."""
_FRESH_FRAMES = 20
"""The debug view picks out a volume for this long after it was built."""


class Renderer:
    """A Renderer draws the map: the terrain, the shapes draped on it, and the marks."""

    def __init__(self, context: moderngl.Context, *caches: VolumeCache) -> None:
        self.programs = Programs(context)
        self.canvas = Canvas(context, (1, 1))
        self.tones = DARK
        """The next frame's terrain and sky are drawn in these."""
        self._terrain = TerrainPainter(self.programs)
        self._drapers = [Draper(self.programs, cache) for cache in caches]
        self._selection: TileSelection | None = None
        self._marks: Marks | None = None
        self._finished = False
        """This tells whether the last frame was finished. After an error, nothing that was kept can be trusted."""
        self._has_ground = False
        self._passed_over: set[int] = set()
        """These caches were empty, so their pictures have not been kept up."""
        self._editions = deque([[0] * len(caches)], maxlen=_FRESH_FRAMES)

    def draw(
        self,
        selection: TileSelection,
        scale: float = 1.0,
        show_volumes: bool = False,
        marks: Marks | None = None,
        rough: bool = False,
    ) -> None:
        """Draw a frame into `canvas.frame`, and leave that in use. Marks go under the last cache.

        What is redrawn in a `rough` frame stays rough for as long as the selection stays the same.
        """
        view, depth = selection.view, selection.depth
        whole, stale = Region(0, 0, *view.size), NOWHERE
        shaded = any(draper.has_shaded for draper in self._drapers)
        kept = selection is self._selection and self._finished and self.tones == self.canvas.tones
        if not kept or (shaded and not self._has_ground):
            moved = self._selection is not None and self._selection.view.camera != view.camera
            self.draw_terrain(selection, with_ground=shaded or not moved)
            stale = whole
        else:
            self._begin(selection)
        self._finished, last = False, len(self._drapers) - 1
        edited = [draper.visibility.update(view, depth, scale) for draper in self._drapers]
        underlay = self.canvas.terrain
        for index, (draper, region) in enumerate(zip(self._drapers, edited, strict=True)):
            if index < last and not len(draper.cache):
                stale = stale.joined(region)
                self._passed_over.add(index)
                continue
            if index in self._passed_over:
                self._passed_over.remove(index)
                stale = whole
            if index == last and marks:
                if marks != self._marks or not stale.empty:
                    underlay.whole.copy_colour(self.canvas.marked.whole)
                    marks(self.canvas.marked)
                underlay = self.canvas.marked
            stale = whole if index == last else stale.joined(region)
            if not stale.empty:
                draper.rough = rough
                stale = draper.drape(stale, underlay, self.canvas.pictures[index + 1], scale, self.canvas)
            underlay = self.canvas.pictures[index + 1]
        self._marks, self._finished = marks, True
        self.canvas.frame.colour_only.use()
        if show_volumes:
            debug.draw_boxes(self.programs, selection)
            for draper, edition in zip(self._drapers, self._editions[0], strict=True):
                debug.draw_volumes(draper, whole, edition)
        self._editions.append([draper.cache.edition for draper in self._drapers])

    def draw_terrain(self, selection: TileSelection, with_ground: bool = False) -> None:
        """Start a frame with the terrain, which is all that `positions` needs. Shaded fills need the `ground` too."""
        self._selection, self._finished, self._has_ground = selection, False, with_ground
        self._begin(selection)
        if selection.view.size != self.canvas.size:
            self.canvas.release()
            self.canvas = Canvas(self.programs.context, selection.view.size, len(self._drapers))
        self.canvas.terrain.whole.clear(self.tones.sky)
        if with_ground:
            self.canvas.terrain_and_ground.use()
        self.canvas.tones = self.tones
        self._terrain.draw(selection, self.tones)
        raw.flush()

    def _begin(self, selection: TileSelection) -> None:
        raw.reset()
        self.programs.set_view(selection.view, selection.depth)

    def forget(self) -> None:
        """Make the next frame trust no kept picture, since a suspend or a change of mode may have erased them."""
        self._finished = False
        self.programs.epoch += 1

    def shapes_drawn(self, cache: VolumeCache) -> list[Hashable]:
        """Return the keys of the cache's shapes that were in the last frame."""
        [visibility] = (draper.visibility for draper in self._drapers if draper.cache is cache)
        return cache.keys_at(visibility.rows_in(Region(0, 0, *self.canvas.size)))

    def positions(self, pixel: tuple[int, int] | None = None) -> Array:
        """Return the ground of the last frame, as Canvas.positions does."""
        assert self._selection, "nothing has been drawn"
        return self.canvas.positions(self._selection.view, self._selection.depth.near_m, pixel)

    def release(self) -> None:
        for draper in self._drapers:
            draper.release()
        for resource in (self._terrain, self.canvas, self.programs):
            resource.release()
