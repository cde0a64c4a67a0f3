"""Sites as badges with names. Where they crowd, the worst keep their badges and the rest become small marks."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from monitor.arrays import Array
from monitor.config.sites import Site
from monitor.scene.palette import Palette
from monitor.situation.site_figures import SiteFigures, number_of
from monitor.situation.snapshot import SiteShaking
from monitor.ui import words
from monitor.ui.labels.layer import LabelLayer
from monitor.ui.labels.placer import BESIDE, Box, Occupancy, around, nearest_point
from monitor.ui.labels.site_types import glyph
from monitor.ui.labels.sprites import BadgePair, SiteBadge
from monitor.ui.labels.styles import LabelStyles
from monitor.ui.map_view import MapView
from monitor.ui.theme import BLACK, WHITE, ink_on
from monitor.ui.widgets import Point, Rect, Shade

_HEIGHT, _PINNED_HEIGHT, _CALM_HEIGHT, _PLAIN_HEIGHT, _MARK_HEIGHT = 21, 25, 18, 11, 7
_MOST_BADGES, _MOST_MARKS = 32, 500
_MOST_MOVED = 24
"""With more sites in view than this, leader lines would be a tangle, so only pinned badges are moved."""
_MOST_NAMED_IN_A_HURRY = 6
"""Once sites are shaken, a wall or a crowded map names so many beside the pinned ones."""
_CALM = (0.8, 0.83, 0.87), (0.33, 0.36, 0.41)
UNKNOWN = 0.36, 0.39, 0.45
_SECOND_SHARE, _APART = 0.72, 7
_CHECKED = BESIDE + 32
"""Even on a leader line, a name keeps off other badges at so many of its nearest spots."""

_Badges = dict[tuple[int, bool], SiteBadge | BadgePair]


class _InView(NamedTuple):
    number: int
    point: Point
    is_pinned: bool


class SiteBadges:
    """This places one layout's sites in two turns, since the epicentres' tags come between."""

    def __init__(
        self,
        layer: LabelLayer,
        map_view: MapView,
        figures: SiteFigures,
        positions_ecef: Array,
        wanted: Array,
        opened: Site | None,
        before: "SiteBadges | None",
    ) -> None:
        """Only the `wanted` sites are shown. The badges of the layout `before` are used again where they still hold."""
        self._layer, self._figures, self._palette = layer, figures, map_view.palette
        self._badges: _Badges = before._badges_that_hold(figures, self._palette) if before else {}
        pixels, seen = map_view.project(positions_ecef)
        points, seen = map_view.to_points(pixels), seen & wanted
        leading = dict.fromkeys([*figures.leading, number_of(opened, figures.sites)])
        pinned = [number for number in leading if number is not None and seen[number]]
        seen[pinned] = False
        others = figures.worst_first[seen[figures.worst_first]]
        self._is_crowded = len(others) > _MOST_MOVED
        if self._is_crowded:
            point_m = map_view.view.camera.range_m / map_view.view.focal_px * map_view.scale
            others = _thinned(others, positions_ecef, _MARK_HEIGHT * layer.styles.small * point_m)
        urgent = [number for number in figures.urgent if seen[number]]
        numbers = [*pinned, *urgent, *(number for number in others.tolist() if number not in urgent)]
        views = [
            _InView(number, (x, y), place < len(pinned))
            for place, (number, (x, y)) in enumerate(zip(numbers, points[numbers].tolist(), strict=True))
        ]
        self._pinned, self._others = views[: len(pinned)], views[len(pinned) :]
        self._boxes: dict[_InView, Rect] = {}
        self._badged = Occupancy()
        self.homes = Occupancy(layer.box_at(one.point, self._badge(one)) for one in views[:_MOST_BADGES])
        """The badges would like to stand here, so other labels should go elsewhere if they can."""

    def place_pinned_badges(self) -> None:
        for one in self._pinned:
            self._place_badge(one, rings=8)

    def place_the_rest(self) -> None:
        """Place the pinned sites' names, and then the others' badges, names and marks."""
        self._place_names(self._pinned, insist=True)
        urgent = [one for one in self._others[: len(self._figures.urgent)] if one.number in self._figures.urgent]
        for one in urgent:
            self._place_badge(one, rings=4)
        self._place_names(urgent, insist=True)
        rest = self._others[len(urgent) :]
        for one in rest[: 4 * _MOST_BADGES]:
            if len(self._boxes) < _MOST_BADGES:
                self._place_badge(one, rings=None if self._is_crowded else 3)
        is_brief = self._figures.leading and (self._is_crowded or self._layer.styles.wall)
        badged = (one for one in rest if one in self._boxes)
        self._place_names(list(islice(badged, _MOST_NAMED_IN_A_HURRY - len(urgent) if is_brief else None)))
        moved = {label.subject for label in self._layer.labels if label.kind == "badge" and label.leader}
        for one in (self._pinned + self._others)[::-1]:
            if one not in self._boxes or one.number in moved:
                badge = self._badge(one)
                colour = badge.worst.colour if isinstance(badge, BadgePair) else badge.colour
                size = _MARK_HEIGHT * self._layer.styles.small
                self._layer.mark(one.number, one.point, _mark(size, colour))

    def _place_badge(self, one: _InView, rings: int | None) -> None:
        badge, layer, (x, y) = self._badge(one), self._layer, one.point
        aside = [] if rings is None else around((x - 3, y - 3, 6, 6), layer.size(badge), rings)
        if box := layer.put("badge", one.number, badge, [one.point, *aside], good=1, leader=one.point):
            self._boxes[one] = box
            self._badged.add(box)

    def _place_names(self, views: Sequence[_InView], insist: bool = False) -> None:
        """Place names beside their badges. With `insist` each goes further if it must, and later badges keep off it."""
        layer = self._layer
        for one in views:
            if not (box := self._boxes.get(one)):
                continue
            sprite = layer.styles.site_name(words.site_name(self._figures.sites[one.number]), one.is_pinned)
            rings = 8 if one.is_pinned else 4 if insist else 0 if self._is_crowded else 2
            centres, avoid = around(box, layer.size(sprite), rings), self.homes if insist else None
            suits = functools.partial(self._is_unmistakable, box, insist)
            put = layer.put("site", one.number, sprite, centres, BESIDE, avoid=avoid, leader=box.middle, suits=suits)
            if put and insist:
                layer.placer.reserve(_grown(put, _APART - 2, 2))

    def _is_unmistakable(self, own: Rect, insist: bool, spot: int, box: Box) -> bool:
        """Tell whether a name at this spot could not be taken for another badge's. The first two are at the sides."""
        if spot >= BESIDE:
            return spot >= _CHECKED or not self._badged.meets(box, _APART)
        if insist and spot >= 4:  # At a corner, a badge that is placed later could come nearer to it than its own.
            return False
        name, at_side = Rect(*box), spot < 2
        reach = _grown(own, name.width + 2 * _APART, name.height + name.width / 2)
        near = [other for other in self._boxes.values() if other is not own and other.meets(reach)]
        if any(map(_grown(name, _APART, 3 if at_side else _APART).meets, near)):
            return False
        mine, *others = (math.dist(name.middle, nearest_point(other, name.middle)) for other in (own, *near))
        return at_side or min(others, default=math.inf) >= mine + _APART

    def _badge(self, one: _InView) -> SiteBadge | BadgePair:
        if (key := (one.number, one.is_pinned)) not in self._badges:
            self._badges[key] = badge_for(self._figures, one.number, self._palette, self._layer.styles, one.is_pinned)
        return self._badges[key]

    def _badges_that_hold(self, figures: SiteFigures, palette: Palette) -> _Badges:
        if palette != self._palette or figures.sites is not self._figures.sites:
            return {}
        changed = figures.changed_since(self._figures)
        return {key: badge for key, badge in self._badges.items() if key[0] not in changed}


def badge_for(
    figures: SiteFigures, number: int, palette: Palette, styles: LabelStyles, is_pinned: bool
) -> SiteBadge | BadgePair:
    """Make a site's badge: its class, or a question mark where that is not estimated, or else a neutral one.

    Weaker shaking that follows damage is a second badge, but not on a wall, from where it would read as a downgrade.
    """
    symbol, shaking = glyph(figures.sites[number].type), figures.shaking(number)
    if not (shaking or figures.unknown[number]):
        height = (_CALM_HEIGHT if symbol else _PLAIN_HEIGHT) * styles.small
        return SiteBadge(height, _CALM[styles.light], WHITE if styles.light else BLACK, symbol)
    height = _PINNED_HEIGHT * styles.large if is_pinned else _HEIGHT * styles.small
    badge = _graded(shaking, palette, height, symbol, bool(figures.coming[number]))
    if figures.had_worse[number] and (figure := figures.statuses[number].worst):
        worst = _graded(figure.shaking, palette, height, symbol, False)
        if worst.numeral != badge.numeral:
            return worst if styles.wall else BadgePair(worst, replace(badge, height=_SECOND_SHARE * height, glyph=""))
    return badge


def _grown(box: Rect, across: float, down: float) -> Rect:
    return Rect(box.x - across, box.y - down, box.width + 2 * across, box.height + 2 * down)


@functools.lru_cache(128)
def _mark(size: float, colour: Shade) -> SiteBadge:
    return SiteBadge(size, colour, colour)


def _graded(shaking: SiteShaking | None, palette: Palette, height: float, symbol: str, is_coming: bool) -> SiteBadge:
    if shaking and (scale := shaking.scale) and (step := shaking.intensity_class):
        colour = palette.intensity(scale, step)
        return SiteBadge(height, colour, ink_on(colour), symbol, step.label, is_coming)
    return SiteBadge(height, UNKNOWN, WHITE, symbol, "?", is_coming)


def _thinned(numbers: Array, positions_ecef: Array, least_m: float) -> Array:
    """Keep the first site of each patch, with patches as small as the number of marks allows.

    The patches are fixed to the ground, in a few sizes, so the same sites are kept while the camera moves.
    """
    step = math.ceil(2 * math.log2(least_m))
    while True:
        patches = np.floor(positions_ecef[numbers] / 2 ** (step / 2)).astype(np.int64) @ (1, 1 << 20, 1 << 40)
        numbers, step = numbers[np.sort(np.unique(patches, return_index=True)[1])], step + 1
        if len(numbers) <= _MOST_MARKS:
            return numbers
