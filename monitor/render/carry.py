"""Lines and discs are carried over, and not drawn again, when only the picture under them has changed."""

from monitor.render import raw
from monitor.render.canvas import Picture
from monitor.render.programs import Programs

_FIRST_UNIT = 1


class CarryPainter:
    """A CarryPainter shows what was `drawn` over the picture `before` as if it lay over the one `after`."""

    def __init__(self, programs: Programs) -> None:
        self._array = programs.context.vertex_array(programs.get("screen", "carry"), [])

    def paint(self, picture: Picture, *, drawn: Picture, before: Picture, after: Picture) -> None:
        sources = {"drawn": drawn, "before": before, "after": after}
        for unit, (name, source) in enumerate(sources.items(), _FIRST_UNIT):
            source.colour.use(unit)
            self._array.program[name].value = unit
        picture.colour_only.use()
        raw.scissor(None)
        raw.for_copying()
        self._array.render(vertices=3)

    def release(self) -> None:
        self._array.release()
