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
from monitor.render.carry import CarryPainter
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
_BLURRED_LENIENCY = 2.0
"""A blurred frame's outlines may stray so many times further, which is still less than one of its pixels."""
_LARGE_SHARE = 0.25
"""An edit that spans less of the picture than this is mended about as quickly as it could be carried over."""


class Renderer:
    """A Renderer draws the map: the terrain, the shapes draped on it, and the marks."""

    def __init__(self, context: moderngl.Context, *caches: VolumeCache) -> None:
        self.programs = Programs(context)
        self.canvas = Canvas(context, (1, 1))
        self.tones = DARK
        """The next frame's terrain and sky are drawn in these."""
        self.unfinished = False
        """The last frame was hurried, and has left some of its draping to the next."""
        self._terrain, self._carry = TerrainPainter(self.programs), CarryPainter(self.programs)
        self._drapers = [Draper(self.programs, cache) for cache in caches]
        self._selection: TileSelection | None = None
        self._marks: Marks | None = None
        self._pictures_hold = False
        """The kept pictures are those of the last frame. They are not after an error, or after a blurred frame."""
        self._has_ground = False
        self._passed_over: set[Draper] = set()
        """These caches were empty or carried over, so their pictures have not been kept up."""
        self._editions = deque([[0] * len(caches)], maxlen=_FRESH_FRAMES)

    def draw(
        self,
        selection: TileSelection,
        scale: float = 1.0,
        show_volumes: bool = False,
        marks: Marks | None = None,
        blurred: bool = False,
        hurried: bool = False,
    ) -> None:
        """Draw a frame into `canvas.frame`, and leave that in use. Marks go under the last cache.

        What is redrawn in a `blurred` frame has rough strokes for as long as the selection stays the same. When shaded
        fills change in a `hurried` frame, what lies above them is only carried over, and is drawn in the next.
        """
        view, depth = selection.view, selection.depth
        whole, shaded = Region(0, 0, *view.size), any(draper.has_shaded for draper in self._drapers)
        kept = selection is self._selection and self._pictures_hold and self.tones == self.canvas.tones
        if afresh := not kept or (shaded and not self._has_ground):
            moved = self._selection is not None and self._selection.view.camera != view.camera
            self.draw_terrain(selection, with_ground=shaded or not moved)
        else:
            self._begin(selection)
        self._pictures_hold = False
        leniency = _BLURRED_LENIENCY if afresh and blurred else 1.0
        edited = [draper.visibility.update(view, depth, scale, leniency) for draper in self._drapers]
        if afresh and blurred:
            self._drape_in_place(scale, marks)
        elif hurried and not afresh and self._is_worth_carrying(edited):
            self._carry_over(edited[-3], scale)
        else:
            self._mend([whole] * len(edited) if afresh else edited, scale, marks, blurred)
        self._pictures_hold = not (afresh and blurred)
        self.canvas.frame.colour_only.use()
        if show_volumes:
            debug.draw_boxes(self.programs, selection)
            for draper, edition in zip(self._drapers, self._editions[0], strict=True):
                debug.draw_volumes(draper, whole, edition)
        self._editions.append([draper.cache.edition for draper in self._drapers])

    def _mend(self, edited: list[Region], scale: float, marks: Marks | None, blurred: bool) -> None:
        """Bring each cache's picture up to date where it, or one under it, was edited, and then make the frame."""
        canvas, (*lower, top) = self.canvas, self._drapers
        whole, underlay, stale = Region(0, 0, *canvas.size), canvas.terrain, NOWHERE
        for draper, region, picture in zip(lower, edited, canvas.pictures[1:], strict=False):
            stale = stale.joined(region)
            if not len(draper.cache):
                self._passed_over.add(draper)
                continue
            if draper in self._passed_over:
                self._passed_over.remove(draper)
                stale = whole
            if not stale.empty:
                stale = draper.drape(stale, canvas, underlay, picture, scale, blurred)
            underlay = picture
        if marks:
            if marks != self._marks or not stale.empty:
                underlay.whole.copy_colour(canvas.marked.whole)
                marks(canvas.marked)
            underlay = canvas.marked
        self._marks, self.unfinished = marks, False
        top.drape(whole, canvas, underlay, canvas.frame, scale, blurred)

    def _drape_in_place(self, scale: float, marks: Marks | None) -> None:
        """Drape a blurred frame, of which nothing is kept. Each copy would wait for all that was drawn before it."""
        canvas, (*lower, top) = self.canvas, self._drapers
        whole, underlay = Region(0, 0, *canvas.size), canvas.terrain
        for place, draper in enumerate(lower, 1):
            if len(draper.cache):
                picture = canvas.pictures[place] if any(one.has_shaded for one in lower[place:]) else canvas.frame
                draper.drape(whole, canvas, underlay, picture, scale, blurred=True)
                underlay = picture
        if marks:
            marks(underlay)
        self.unfinished = False
        top.drape(whole, canvas, underlay, canvas.frame, scale, blurred=True)

    def _is_worth_carrying(self, edited: list[Region]) -> bool:
        """Tell whether the lowest edit is a large one of shaded fills, two caches from the top, under a kept one."""
        if len(edited) < 3 or not self._drapers[-3].has_shaded or self._drapers[-2] in self._passed_over:
            return False
        *below, surface, _above, _top = edited
        is_large = not surface.empty and surface.area > _LARGE_SHARE * Region(0, 0, *self.canvas.size).area
        return is_large and all(region.empty for region in below)

    def _carry_over(self, region: Region, scale: float) -> None:
        """Drape the shaded fills, and leave the cache above them and the marks to the next frame."""
        canvas, (*below, surface, above, top) = self.canvas, self._drapers
        whole, (*pictures, after, draped, frame) = Region(0, 0, *canvas.size), canvas.pictures
        drawn, spare = (canvas.marked, draped) if self._marks else (draped, canvas.marked)
        before = underlay = pictures[max((place for place, one in enumerate(below, 1) if len(one.cache)), default=0)]
        if surface in self._passed_over:
            region = whole
        else:
            after.whole.copy_colour((before := spare).whole)
        surface.drape(region, canvas, underlay, after, scale)
        self._carry.paint(frame, drawn=drawn, before=before, after=after)
        top.drape(whole, canvas, frame, frame, scale)
        self._passed_over = self._passed_over - {surface} | {above}
        self._marks, self.unfinished = None, True

    def draw_terrain(self, selection: TileSelection, with_ground: bool = False) -> None:
        """Start a frame with the terrain, which is all that `positions` needs. Shaded fills need the `ground` too."""
        self._selection, self._pictures_hold, self._has_ground = selection, False, with_ground
        self._begin(selection)
        if selection.view.size != self.canvas.size:
            self.canvas.release()
            self.canvas = Canvas(self.programs.context, selection.view.size, len(self._drapers))
        self.canvas.begin(self.tones)
        if with_ground:
            self.canvas.terrain_and_ground.use()
        self._terrain.draw(selection, self.tones)
        raw.flush()

    def _begin(self, selection: TileSelection) -> None:
        raw.reset()
        self.programs.set_view(selection.view, selection.depth)

    def forget(self) -> None:
        """Make the next frame trust no kept picture, since a suspend or a change of mode may have erased them."""
        self._pictures_hold = False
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
        for resource in (self._terrain, self._carry, self.canvas, self.programs):
            resource.release()
