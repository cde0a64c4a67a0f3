"""Observations and live stations, as small symbols. They are uploaded once, and painted with the discs."""

from dataclasses import dataclass
from typing import Protocol

import moderngl

from monitor.arrays import Array
from monitor.render import raw
from monitor.render.canvas import Picture
from monitor.render.programs import Programs
from monitor.render.renderer import Marks
from monitor.scene.observations import SYMBOL
from monitor.terrain.ellipsoid import STEPS_PER_METRE, to_geodetic


class Symbols(Protocol):
    """Observations and stations both have rows of SYMBOL, which never change."""

    @property
    def symbols(self) -> Array: ...


class ObservationPainter:
    """An ObservationPainter draws a point for each observation."""

    def __init__(self, programs: Programs) -> None:
        self._programs, self._buffer = programs, programs.context.buffer(reserve=SYMBOL.itemsize)
        self._heights = programs.context.buffer(reserve=4)
        self._array: moderngl.VertexArray | None = None
        self._uploaded: Symbols | None = None

    def paint(self, plotted: Symbols, scale: float, picture: Picture) -> None:
        if self._array is None:
            content = [(self._buffer, "3i 3f 1f 2i", *(SYMBOL.names or ())), (self._heights, "1f", "height_m")]
            self._array = self._programs.context.vertex_array(self._programs.get("observation", "observation"), content)
        if plotted is not self._uploaded:
            heights_m = to_geodetic(plotted.symbols["steps"] / STEPS_PER_METRE)[2].astype("f4")
            for buffer, values in ((self._buffer, plotted.symbols), (self._heights, heights_m)):
                buffer.orphan(values.nbytes)
                buffer.write(values.tobytes())
            self._uploaded = plotted
        self._array.program["scale"].value = scale
        picture.colour_only.use()
        raw.for_discs()
        self._array.render(moderngl.POINTS, len(plotted.symbols))

    def release(self) -> None:
        if self._array:
            self._array.release()
        self._buffer.release()
        self._heights.release()


@dataclass(frozen=True, slots=True)
class ObservationMarks:
    """These marks paint the observations over any others."""

    painter: ObservationPainter
    plotted: Symbols
    scale: float
    under: Marks | None

    def __call__(self, picture: Picture) -> None:
        if self.under:
            self.under(picture)
        self.painter.paint(self.plotted, self.scale, picture)
