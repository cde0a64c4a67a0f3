"""The scene's captions, and the numerals on the stations' badges."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from monitor.scene.ground import Caption, CaptionKind
from monitor.scene.stations import Badges
from monitor.ui.labels.layer import Kind, LabelLayer, NamedGround
from monitor.ui.labels.placer import Occupancy
from monitor.ui.labels.sprites import Lettering
from monitor.ui.map_view import MapView
from monitor.ui.theme import ink_on

_MOST_NUMERALS = 150
_MOST_TRIED = 40
"""So many captions of one kind are tried, of those in view."""
_SPACING, _SPACING_ON_A_WALL = 26, 70
_NAMED_ONCE = CaptionKind.TSUNAMI, CaptionKind.FAULT, CaptionKind.BELT, CaptionKind.REGION, CaptionKind.WATER


def place_captions(
    layer: LabelLayer, map_view: MapView, kind: Kind, captions: Sequence[Caption], avoid: Occupancy | None = None
) -> None:
    """Place captions by kind, and within a kind in the order given. Names on the base map keep apart."""
    captions = sorted((one for one in captions if len(one.spots_ecef)), key=lambda one: one.kind)
    if not captions:
        return
    pixels, seen = map_view.project(np.concatenate([one.spots_ecef for one in captions]))
    points = np.where(seen[:, None], map_view.to_points(pixels), np.nan)
    starts = np.cumsum([0, *(len(one.spots_ecef) for one in captions)])
    in_view = np.logical_or.reduceat(seen, starts[:-1]).tolist()
    alike, tried, named = Counter[object](), Counter[CaptionKind](), set[object]()
    for one, start, is_in_view in zip(captions, starts.tolist(), in_view, strict=False):
        alike[name := (one.kind, one.text)] += 1
        if not is_in_view or name in named or tried[one.kind] >= _MOST_TRIED:
            continue
        tried[one.kind] += 1
        spacing = (_SPACING, _SPACING_ON_A_WALL)[layer.styles.wall] * (one.kind >= CaptionKind.LAYER)
        centres, sprite = points[start : start + len(one.spots_ecef)].tolist(), layer.styles.caption(one)
        if not layer.put(kind, subject := (*name, alike[name]), sprite, centres, spacing=spacing, avoid=avoid):
            continue
        if one.kind in _NAMED_ONCE:
            named.add(name)
        if one.kind >= CaptionKind.LAYER:
            spot = layer.placer.spots[kind, subject]
            layer.anchors[kind, subject] = NamedGround(one.spots_ecef[spot], centres[spot])


def place_station_numerals(layer: LabelLayer, map_view: MapView, badges: Badges) -> None:
    """Write the class on each lit badge that no stronger one covers, so that colour is not the only way to tell it."""
    readings, scale = badges.readings, badges.readings.scale
    pixels, seen = map_view.project(badges.positions_ecef)
    points, lit = map_view.to_points(pixels), np.flatnonzero(seen & readings.felt)
    lit = lit[np.argsort(readings.intensities[lit], kind="stable")][::-1][:_MOST_NUMERALS]
    crowding = np.linalg.norm(points[lit, None] - points[lit], axis=-1) < 1.5 * badges.radii[lit]
    lit = lit[~np.tril(crowding, -1).any(axis=1)]
    for number, rank in zip(lit.tolist(), scale.ranks(readings.intensities[lit]).tolist(), strict=True):
        step, size = scale.classes[rank], min(9.5, round(0.9 * badges.radii[number]))
        numeral = Lettering(step.label, size, ink_on(map_view.palette.intensity(scale, step)), face="Bold")
        layer.put("station", readings.summary.names[number], numeral, [points[number].tolist()])
