"""The pictures that a frame passes through, all sharing the terrain's depth and one stencil."""

import moderngl
import numpy as np

from monitor.arrays import Array
from monitor.render import raw
from monitor.terrain.camera import Viewport
from monitor.terrain.ellipsoid import to_geodetic
from monitor.terrain.shading import DARK, Tones


class Picture:
    """A Picture is a colour texture to draw into, which shares the canvas's depth and stencil."""

    def __init__(self, context: moderngl.Context, size: tuple[int, int], depth_stencil: raw.DepthStencil) -> None:
        self.colour = context.texture(size, 4)
        self.whole = raw.Framebuffer(self.colour, depth_stencil)
        self.colour_only = raw.Framebuffer(self.colour)
        """This is for passes that need neither depth nor stencil."""

    def release(self) -> None:
        self.whole.release()
        self.colour_only.release()


class Canvas:
    """A Canvas holds a frame's `pictures`: the terrain, then the picture after each cache's masks."""

    def __init__(self, context: moderngl.Context, size: tuple[int, int], caches: int = 1) -> None:
        self.size, self._depth_stencil = size, raw.DepthStencil(size)
        self.pictures = [Picture(context, size, self._depth_stencil) for _ in range(1 + caches)]
        self.marked = Picture(context, size, self._depth_stencil)
        """This is the last picture but one, with the epicentres on it."""
        self.terrain, self.frame = self.pictures[0], self.pictures[-1]
        self.tones = DARK
        """The terrain was drawn in these."""
        self.ground, self.numbers = (Picture(context, size, self._depth_stencil) for _ in range(2))
        """Shaded fills read the hillshade and the share of land from the first, and mark the second."""
        self.terrain_and_ground = raw.Framebuffer(self.terrain.colour, self._depth_stencil, self.ground.colour)
        self._depth_copy = raw.DepthStencil(size)
        # A framebuffer here needs a colour texture. This one's is borrowed, and never written through it.
        self._copying, self._is_copied = raw.Framebuffer(self.numbers.colour, self._depth_copy), False

    def begin(self, tones: Tones) -> None:
        """Clear the terrain's picture and the depth, and leave them in use."""
        self.tones, self._is_copied = tones, False
        self.terrain.whole.clear(tones.sky)

    def use_depth(self, unit: int) -> None:
        """Let a shader read the depth, from a copy. Reading the original would wait for each fill's stencil."""
        if not self._is_copied:
            self._is_copied = True
            self.terrain.whole.copy_depth(self._copying)
        self._depth_copy.use(unit)

    def positions(self, view: Viewport, near_m: float, pixel: tuple[int, int] | None = None) -> Array:
        """Return longitude, latitude and drawn height at the centre of every pixel, or of one. The sky is NaN."""
        left, top, width, height = (*pixel, 1, 1) if pixel else (0, 0, *self.size)
        depth, _ = self.terrain.whole.read_depth_stencil((left, self.size[1] - top - height, width, height))
        ahead_m = near_m / np.where(depth < 1, 1 - depth, np.nan)
        x, y = np.meshgrid(left + 0.5 + np.arange(width), top + 0.5 + np.arange(height))
        return np.stack(to_geodetic(view.unproject(x, y, ahead_m)), axis=-1)

    def release(self) -> None:
        for picture in (*self.pictures, self.marked, self.ground, self.numbers):
            picture.release()
        for resource in (self.terrain_and_ground, self._copying, self._depth_stencil, self._depth_copy):
            resource.release()
