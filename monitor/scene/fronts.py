"""P and S fronts: the only shapes that move with the clock."""

from itertools import islice

import numpy as np

from monitor.scene.ground import Caption, CaptionKind, spots_round
from monitor.scene.overlay import Drawing, Switch
from monitor.scene.palette import Palette
from monitor.situation.snapshot import AssessedEvent, Situation, Wave
from monitor.terrain.relief import Relief
from monitor.volumes.shapes import Shape

_LINES: dict[Wave, tuple[float, tuple[float, float], float]] = {"P": (1.5, (8, 6), 0.7), "S": (3.5, (0, 0), 0.85)}
"""Each front has a width, dashes, and the opacity of its casing."""
_MOST_EVENTS = 5
_SMALLEST = 4.5
"""Smaller events get fronts only while they have a card."""


def _is_running(one: AssessedEvent, now: float) -> bool:
    """Tell whether S has yet to reach a site that will feel it, or to leave the ground where it is felt."""
    running_s = np.interp(one.report.magnitude or 6, (4, 6, 7, 9), (45, 120, 240, 480))
    return bool(one.incoming or now - (one.report.origin_time or 0) < running_s)


def draw_fronts(situation: Situation, palette: Palette, relief: Relief) -> Drawing:
    """Draw the fronts of the first events in the situation's order whose waves are still running."""
    real = (one for one in situation.events if one.is_real)
    large = (one for one in real if one in situation.cards or (one.report.magnitude or 0) >= _SMALLEST)
    drawing, names = Drawing(), []
    for one in islice((one for one in large if _is_running(one, situation.now)), _MOST_EVENTS):
        for rank, (wave, line) in enumerate(_LINES.items()):
            if reached := one.impact.front(wave, situation.now):
                drawing.shapes[one.event.key, wave] = Shape(reached, palette.line((Switch.FRONTS, rank), *line))
                names.append(f"{one.tag}·{wave}" if one.tag else wave)
    outlines = [shape.footprint for shape in drawing.shapes.values()]
    for name, spots in zip(names, spots_round(outlines, 315, relief) if outlines else (), strict=True):
        drawing.captions.append((Switch.FRONTS, Caption(name, (1.0, 1.0, 1.0), spots, CaptionKind.FRONT)))
    return drawing
