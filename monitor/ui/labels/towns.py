"""Towns' names, thinned by the room between them, so that zooming in brings out smaller ones."""

import functools
import re
from collections.abc import Collection
from pathlib import Path

import numpy as np

from monitor.arrays import Array
from monitor.language import current_language
from monitor.seismology.gazetteer import own_places
from monitor.seismology.towns import towns
from monitor.ui import words
from monitor.ui.labels.layer import LabelLayer, NamedGround
from monitor.ui.labels.sprites import SiteBadge
from monitor.ui.map_view import MapView

_PATCH, _CANDIDATES, _DOT = 60, 160, 4.5
_SPACING, _SPACING_ON_A_WALL = 44, 90
_HEAD_START = 3
"""A town that is named gives way only to one that is this many times higher in the list."""
_REACH, _LEAST_REACH_M = 2.5, 30e3
"""Towns are named up to this many times the camera's range from the middle of the view, and a little more."""
_QUALIFIER = re.compile(r" [(/].*")


class TownLabels:
    """This chooses the towns to name. The user's places come first, and so count as the largest."""

    def __init__(self, places: Path | None) -> None:
        self._own = own_places(places)
        self._positions_ecef: Array = np.zeros((0, 3))
        self._squares: Array = np.zeros(0)
        self._seen_from: object = None
        self._candidates: list[tuple[int, float, float]] = []
        self._named: list[int] = []
        self._name = functools.lru_cache(2048)(self._look_up)

    def place(self, layer: LabelLayer, map_view: MapView, left_out: Collection[str]) -> None:
        """Name the towns that there is room for, but not those whose names are on the map already."""
        styles, language, named = layer.styles, current_language(), []
        dot, spacing = (
            SiteBadge(_DOT * styles.small, styles.grey, styles.grey),
            (_SPACING, _SPACING_ON_A_WALL)[styles.wall],
        )
        layer.placer.start_spacing()
        for number, x, y in self._in_view(map_view):
            spot = layer.box_at((x, y), dot)
            if not layer.placer.is_free(spot) or (name := self._name(number, language)) in left_out:
                continue
            sprite = styles.town(name)
            reach = (layer.size(sprite)[0] + spot.width) / 2
            room = 1 if number < len(self._own) else spacing
            if layer.put("town", number, sprite, [(x + reach, y), (x - reach, y)], spacing=room):
                layer.placer.reserve(layer.mark(("town", number), (x, y), dot))
                layer.anchors["town", number] = NamedGround(self._positions_ecef[number], (x, y))
                named.append(number)
        self._named = named

    def forget(self) -> None:
        """Give the towns that are named now no head start."""
        self._named, self._seen_from = [], None

    def _look_up(self, number: int, _language: str) -> str:
        if number < len(self._own):
            return words.town_name(self._own[number])
        return _QUALIFIER.sub("", words.town_name(towns()[number - len(self._own)]))

    def _in_view(self, map_view: MapView) -> list[tuple[int, float, float]]:
        """Return those named last time, and the largest of each patch, so that thinly settled land gets names too."""
        own, world = self._own, towns()
        if not len(self._positions_ecef):
            places = np.r_[own.longitudes, world.longitudes], np.r_[own.latitudes, world.latitudes]
            self._positions_ecef = map_view.locate(*places)
            self._squares = (self._positions_ecef**2).sum(axis=1)
        if self._seen_from != (view := (map_view.view, map_view.box)):
            near = _near(self._positions_ecef, self._squares, map_view)
            pixels, seen = map_view.project(self._positions_ecef[near])
            near, pixels = near[seen], pixels[seen]
            patches = (pixels // (_PATCH * map_view.scale)) @ (1, 4096)
            was_named = np.isin(near, self._named)
            largest = np.sort(np.unique(patches, return_index=True)[1])[:_CANDIDATES]
            chosen = np.union1d(largest, np.flatnonzero(was_named))
            ranks = near[chosen] - len(own)
            chosen = chosen[np.argsort(ranks / np.where(was_named[chosen] & (ranks > 0), _HEAD_START, 1))]
            points = map_view.to_points(pixels[chosen]).T.tolist()
            self._seen_from, self._candidates = view, list(zip(near[chosen].tolist(), *points, strict=True))
        return self._candidates


def _near(positions_ecef: Array, squares: Array, map_view: MapView) -> Array:
    """Number the towns round the middle of the view. That spares projecting the world's, and clears the horizon."""
    camera = map_view.view.camera
    middle = map_view.locate(np.array([camera.longitude]), np.array([camera.latitude]))[0]
    reach_m = _REACH * camera.range_m + _LEAST_REACH_M
    return np.flatnonzero(squares - 2 * (positions_ecef @ middle) + middle @ middle < reach_m**2)
