"""Finds room for labels. It knows only boxes, so the same rules hold for a star's tag and for a town.

Labels are put in order of priority, and each takes one of its own numbered spots. Three rules keep them steady:

- A label keeps the spot that it had in the layout before, for as long as that is free.
- To take any other spot it needs some clearance as well, so a label on the edge of fitting does not blink.
- A label that had to settle for a poor spot goes back to a better one when that is clear.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

Point = tuple[float, float]
Box = tuple[float, float, float, float]
"""A box is its left, its top, its width and its height."""
CLEARANCE = 2.0
_CELL = 64
_SPACING_TO_ENTER = 1.25
_GAP = CLEARANCE + 0.25
_RINGS = 14, 30, 50, 80, 120, 180, 260, 360
_DIRECTIONS = [(math.cos(math.tau * step / 16), -math.sin(math.tau * step / 16)) for step in range(16)]
BESIDE = 8
"""This many of the spots that `around` gives are beside their box. The others need a leader line."""


class Occupancy:
    """Occupancy holds boxes in a grid, so that asking about one place costs the same however many there are."""

    def __init__(self, boxes: Iterable[Box] = ()) -> None:
        self._cells = defaultdict[tuple[int, int], list[Box]](list)
        for box in boxes:
            self.add(box)

    def add(self, box: Box) -> None:
        x, y, width, height = box
        for column in range(int(x // _CELL), int((x + width) // _CELL) + 1):
            for row in range(int(y // _CELL), int((y + height) // _CELL) + 1):
                self._cells[column, row].append((x, y, x + width, y + height))

    def meets(self, box: Box, margin: float = 0) -> bool:
        """Tell whether anything lies within the margin of the box."""
        x, y, width, height = box
        left, top, right, bottom = x - margin, y - margin, x + width + margin, y + height + margin
        for column in range(int(left // _CELL), int(right // _CELL) + 1):
            for row in range(int(top // _CELL), int(bottom // _CELL) + 1):
                for west, north, east, south in self._cells.get((column, row), ()):
                    if left < east and west < right and top < south and north < bottom:
                        return True
        return False


class Placer:
    """A Placer makes one layout, inside an area and clear of what is taken. It is given the layout before."""

    def __init__(self, area: Box, taken: Iterable[Box], before: "Placer | None" = None) -> None:
        self.spots: dict[Hashable, int] = {}
        """This is the number of the spot that each label has."""
        self._area, self._before = area, before.spots if before else {}
        self._taken, self._spaced = Occupancy(taken), Occupancy()

    def reserve(self, box: Box) -> None:
        """Keep later labels off something that cannot move."""
        self._taken.add(box)

    def start_spacing(self) -> None:
        """Let the spaced labels that follow keep apart only from each other, and not from those so far."""
        self._spaced = Occupancy()

    def is_free(self, box: Box, margin: float = 0) -> bool:
        (x, y, width, height), (left, top, across, down) = box, self._area
        inside = (
            left + margin <= x <= left + across - width - margin and top + margin <= y <= top + down - height - margin
        )
        return inside and not self._taken.meets(box, margin)

    def put(
        self,
        key: Hashable,
        size: Point,
        centres: Sequence[Point],
        good: int | None = None,
        spacing: float = 0,
        avoid: Occupancy | None = None,
        suits: Callable[[int, Box], bool] | None = None,
    ) -> Box | None:
        """Give a label one of its spots, which come best first, or return None. A spot that is NaN is never free.

        Only the first `good` spots are kept when a better one clears. Labels with a `spacing` stay that far from each
        other. Among the good spots, a label that must move prefers one that is clear of what it should `avoid`.
        A spot that is free must also be one that `suits`, which is given its number and its box.
        """
        width, height = size
        for spot, is_own, shuns in self._tries(key, len(centres), len(centres) if good is None else good, avoid):
            x, y = centres[spot]
            box = x - width / 2, y - height / 2, width, height
            if not self.is_free(box, 0 if is_own else CLEARANCE) or (shuns and shuns.meets(box, CLEARANCE)):
                continue
            if suits and not suits(spot, box):
                continue
            if spacing:
                if self._spaced.meets(box, spacing if is_own else spacing * _SPACING_TO_ENTER):
                    continue
                self._spaced.add(box)
            self._taken.add(box)
            self.spots[key] = spot
            return box
        return None

    def _tries(
        self, key: Hashable, count: int, good: int, avoid: Occupancy | None
    ) -> Iterator[tuple[int, bool, Occupancy | None]]:
        own = self._before.get(key, count)
        if own < min(good, count):
            yield own, True, None
        for shuns in (avoid, None) if avoid else (None,):
            yield from ((spot, False, shuns) for spot in range(min(good, count)))
        yield from ((spot, spot == own, None) for spot in range(good, count))


def around(box: Box, size: Point, rings: int = 0) -> list[Point]:
    """List the centres for a label beside a box: right, left, above, below, the corners, and then rings further out."""
    x, y = box[0] + box[2] / 2, box[1] + box[3] / 2
    across, down = (box[2] + size[0]) / 2 + _GAP, (box[3] + size[1]) / 2 + _GAP
    slid = size[0] / 2
    near = (across, 0), (-across, 0), (0, -down), (0, down), (slid, -down), (slid, down), (-slid, -down), (-slid, down)
    centres = [(x + right, y + below) for right, below in near]
    for reach in _RINGS[:rings]:
        centres += [(x + (across + reach) * right, y + (down + reach) * below) for right, below in _DIRECTIONS]
    return centres


def nearest_point(box: Box, to: Point) -> Point:
    """Return the point of a box at which a leader line from elsewhere should end."""
    x, y, width, height = box
    return min(max(to[0], x), x + width), min(max(to[1], y), y + height)
