"""A layout of sprites on the screen, which is made when something changes and drawn in every frame."""

import functools
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Literal, NamedTuple

from monitor.arrays import Array
from monitor.ui.labels.placer import BESIDE, Box, Occupancy, Placer, around, nearest_point
from monitor.ui.labels.sprites import Sprite
from monitor.ui.labels.styles import LabelStyles
from monitor.ui.widgets import Point, Rect

Kind = Literal["star", "tag", "arrow", "section", "badge", "site", "mark", "front", "station", "caption", "town"]
_ALL_RINGS = 8


class Label(NamedTuple):
    """A Label is a sprite in its place."""

    kind: Kind
    subject: Hashable
    """With the kind, this names the label from one layout to the next."""
    box: Rect
    sprite: Sprite
    leader: Point | None = None
    """A line joins the label to this point, from which it had to move away."""


class NamedGround(NamedTuple):
    """A NamedGround is the ground that a label names, and where that was on the screen when the label was placed."""

    position_ecef: Array
    point: Sequence[float]


class LabelLayer:
    """A LabelLayer collects the labels that its placer has found room for."""

    def __init__(
        self, area: Rect, scale: float, styles: LabelStyles, taken: Iterable[Box], before: "LabelLayer | None"
    ) -> None:
        self.area, self.styles = area, styles
        self.placer: Placer = Placer(area, taken, before.placer if before else None)
        self.labels: list[Label] = []
        self.marks: list[Label] = []
        """These small marks take no room, and lie under the labels."""
        self.anchors: dict[tuple[Kind, Hashable], NamedGround] = {}
        """Names on the base map have one each, by which they can slide."""
        self._scale = scale

    def size(self, sprite: Sprite) -> Point:
        return _size(sprite, self._scale)

    def box_at(self, centre: Point, sprite: Sprite) -> Rect:
        width, height = self.size(sprite)
        return Rect(centre[0] - width / 2, centre[1] - height / 2, width, height)

    def mark(self, subject: Hashable, centre: Point, sprite: Sprite) -> Rect:
        self.marks.append(Label("mark", subject, box := self.box_at(centre, sprite), sprite))
        return box

    def put(
        self,
        kind: Kind,
        subject: Hashable,
        sprite: Sprite,
        centres: Sequence[Point],
        good: int | None = None,
        spacing: float = 0,
        avoid: Occupancy | None = None,
        leader: Point | None = None,
        suits: Callable[[int, Box], bool] | None = None,
    ) -> Rect | None:
        """Place a sprite as `Placer.put` does. It gets the leader line only if its spot is not a good one."""
        if not (found := self.placer.put((kind, subject), self.size(sprite), centres, good, spacing, avoid, suits)):
            return None
        is_away = good is not None and self.placer.spots[kind, subject] >= good
        self.labels.append(Label(kind, subject, box := Rect(*found), sprite, leader if is_away else None))
        return box

    def put_beside(
        self, kind: Kind, subject: Hashable, sprite: Sprite, box: Rect, insist: bool, avoid: Occupancy | None = None
    ) -> Rect | None:
        """Place a sprite beside a box. One that must be shown goes as far off as it takes, with a leader line."""
        centres = around(box, self.size(sprite), _ALL_RINGS * insist)
        return self.put(kind, subject, sprite, centres, BESIDE, avoid=avoid, leader=box.middle)


@functools.lru_cache(4096)
def _size(sprite: Sprite, scale: float) -> Point:
    width, height = sprite.pixels(scale)
    return width / scale, height / scale


def leader_line(label: Label) -> tuple[Point, Point] | None:
    return (label.leader, nearest_point(label.box, label.leader)) if label.leader else None
