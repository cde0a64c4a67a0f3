"""Every label on the map, in three layers that are each laid out only when what they rest on changes.

| Layer | Holds, by priority | Changes with |
|---|---|---|
| Upper | Stars, arrows, section ends, pinned badges, tags, the other badges, sites' names | A report, an arrival |
| Fronts | The fronts' letters | Every frame |
| Lower | Stations' numerals, captions by kind, towns | The scene, the stations |

A front's letter hides the lower labels that it passes over, and they keep their spots for when it has gone. In a
hurried frame the base map's names only slide with their ground, for as long as most of them still have room.
"""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from imgui_bundle import imgui

from monitor.arrays import Array
from monitor.config.sites import Site
from monitor.language import current_language
from monitor.scene.ground import Caption, CaptionKind
from monitor.scene.overlay import Switch
from monitor.seismology.section import CrossSection
from monitor.situation.site_figures import SiteFigures, figures_version, site_figures
from monitor.situation.snapshot import Situation
from monitor.ui import theme
from monitor.ui.labels.captions import place_captions, place_station_numerals
from monitor.ui.labels.epicentres import Arrow, Epicentre, arrow_heads, epicentres, place_stars, place_tags
from monitor.ui.labels.layer import Label, LabelLayer, leader_line
from monitor.ui.labels.placer import Occupancy, around
from monitor.ui.labels.site_badges import SiteBadges
from monitor.ui.labels.sliding import slide
from monitor.ui.labels.sprites import Lettering
from monitor.ui.labels.styles import LabelStyles
from monitor.ui.labels.towns import TownLabels
from monitor.ui.map_view import MapView
from monitor.ui.state import DisplayState
from monitor.ui.theme import BLACK, WHITE
from monitor.ui.widgets import Point, Rect, disc, line, ring, triangle

_MOST_SLIDES, _LEAST_SHARE_SLID = 8, 0.8


class MapLabels:
    """This lays the labels out and draws them. With no `sites`, the towns that stand in get badges once shaken."""

    def __init__(self, sites: tuple[Site, ...], places: Path | None, wall: bool = False) -> None:
        self.shown: list[Label] = []
        """These are the labels of the last frame, from the bottom up."""
        self.arrows: list[Arrow] = []
        self.layouts = 0
        """This counts the times that the upper or the lower layer has been laid out."""
        self._has_sites, self._wall, self._towns = bool(sites), wall, TownLabels(places)
        self._layers: dict[str, LabelLayer] = {}
        self._made_for: dict[str, object] = {}
        self._noted: dict[str, object] = {}
        self._figures: SiteFigures | None = None
        self._sites: SiteBadges | None = None
        self._sites_ecef: Array = np.zeros((0, 3))
        self._lower_boxes = Occupancy()
        self._laid_out: LabelLayer | None = None
        """This is the lower layer as it was last laid out, which has slid so many times since."""
        self._slides = 0
        self._quads: list[tuple[Point, Point, Point, Point]] = []

    def draw(
        self, map_view: MapView, situation: Situation, state: DisplayState, handles: Sequence[Point], taken: list[Rect]
    ) -> None:
        """Draw the labels clear of what is `taken`, and the `handles` of a region that is being edited."""
        self._lay_out(map_view, situation, state, taken)
        for label in self._layers["upper"].labels:
            if ends := leader_line(label):
                line(*ends, BLACK, 3.2)
                line(*ends, WHITE, 1.2)
        for arrow in self.arrows:
            for corners, colour in arrow_heads(arrow):
                triangle(corners[0], corners[1], corners[2], colour)
        add_image, texture = imgui.get_window_draw_list().add_image, imgui.ImTextureRef(map_view.sprites.texture.glo)
        for quad in self._quads:
            add_image(texture, *quad)
        _draw_handles(map_view, handles)
        _ring_station(map_view, state.station)

    def forget(self) -> None:
        """Lay out afresh, so that a finished picture does not depend on the frames before it."""
        self._layers.clear()
        self._made_for.pop("upper", None)
        self._towns.forget()

    def _has_changed(self, part: str, *inputs: object) -> bool:
        """Note the inputs of a part. They are forgotten if the frame fails, so that it is tried again."""
        has_changed, self._noted[part] = self._made_for.get(part) != inputs, inputs
        return has_changed

    def _lay_out(self, map_view: MapView, situation: Situation, state: DisplayState, taken: list[Rect]) -> None:
        self._noted = {}
        scene, styles, layers = map_view.scene, LabelStyles(map_view.palette.light, self._wall), self._layers
        stars = epicentres(situation.cards)
        looks = map_view.box, map_view.scale, map_view.palette, current_language()
        view = map_view.view, looks, [*taken]

        def begin(name: str, above: Sequence[Rect] = ()) -> LabelLayer:
            layers[name] = LabelLayer(map_view.box, map_view.scale, styles, [*taken, *above], layers.get(name))
            return layers[name]

        if self._has_changed("figures", figures_version(situation)) or not self._figures:
            self._figures = site_figures(situation)
        figures = self._figures
        if self._has_changed("positions", figures.sites):
            places = np.array([(site.longitude, site.latitude) for site in figures.sites]).reshape(-1, 2)
            self._sites_ecef = map_view.locate(*places.T) if len(places) else np.zeros((0, 3))
        if self._has_changed("upper", view, figures, stars, state.site, state.section):
            self._place_upper(begin("upper"), map_view, figures, stars, state)
        upper = layers["upper"]
        above = [label.box for label in upper.labels] + [arrow.box for arrow in self.arrows]
        captions, has_towns = scene.captions, Switch.TOWNS not in map_view.hidden
        looks_changed = self._has_changed("looks", looks, has_towns)
        if self._has_changed("lower", upper, captions, map_view.badges, has_towns, map_view.exact):
            begin_lower = partial(begin, "lower", above + [mark.box for mark in upper.marks])
            may_slide = not (looks_changed or map_view.exact) and self._slides < _MOST_SLIDES
            if not (may_slide and self._slide_lower(begin_lower(), map_view)):
                self._place_lower(begin_lower(), map_view, has_towns)
            self._lower_boxes = Occupancy(label.box for label in layers["lower"].labels)
        fronts = scene.front_captions
        if self._has_changed("fronts", upper, fronts):
            place_captions(begin("fronts", above), map_view, "front", fronts, self._lower_boxes)
        sheet, lower, letters = map_view.sprites, layers["lower"], layers["fronts"].labels
        if self._has_changed("quads", upper, lower, letters, sheet.edition):
            passing = Occupancy(letter.box for letter in letters)
            beneath = lower.labels
            if letters:
                beneath = [label for label in beneath if not passing.meets(label.box)]
            named = {(label.kind, label.subject) for label in beneath}
            dots = [mark for mark in lower.marks if mark.subject in named]
            self.shown = [*dots, *upper.marks, *beneath, *letters, *upper.labels]
            self._quads = self._make_quads(map_view)
        self._made_for = self._noted

    def _make_quads(self, map_view: MapView) -> list[tuple[Point, Point, Point, Point]]:
        """Put each sprite on whole pixels, which keeps its letters sharp."""
        scale, quads = map_view.scale, []
        corners = map_view.sprites.corners([label.sprite for label in self.shown], scale)
        for label, (first, last) in zip(self.shown, corners, strict=True):
            x, y, width, height = label.box
            x, y = round(x * scale) / scale, round(y * scale) / scale
            quads.append(((x, y), (x + width, y + height), first, last))
        return quads

    def _place_upper(
        self,
        layer: LabelLayer,
        map_view: MapView,
        figures: SiteFigures,
        shown: Sequence[Epicentre],
        state: DisplayState,
    ) -> None:
        self.layouts += 1
        stars, self.arrows = place_stars(layer, map_view, shown)
        if state.section:
            _place_section_ends(layer, map_view, state.section)
        wanted = figures.unknown | figures.felt | self._has_sites
        self._sites = sites = SiteBadges(layer, map_view, figures, self._sites_ecef, wanted, state.site, self._sites)
        sites.place_pinned_badges()
        place_tags(layer, stars, sites.homes)
        sites.place_the_rest()
        map_view.site_boxes = [
            (box, figures.sites[number])
            for kind, number, box, _sprite, _leader in (*layer.marks, *layer.labels)
            if kind in ("mark", "badge", "site") and isinstance(number, int)
        ]

    def _place_lower(self, layer: LabelLayer, map_view: MapView, has_towns: bool) -> None:
        self.layouts += 1
        _place_scene(layer, map_view, map_view.scene.captions)
        if has_towns:
            sprites = (label.sprite for label in self._layers["upper"].labels)
            self._towns.place(layer, map_view, {one.text for one in sprites if isinstance(one, Lettering)})
        self._laid_out, self._slides = layer, 0

    def _slide_lower(self, layer: LabelLayer, map_view: MapView) -> bool:
        """Place afresh only what says something of an earthquake, slide the rest, and tell whether that will do."""
        assert self._laid_out
        self._slides += 1
        _place_scene(layer, map_view, [one for one in map_view.scene.captions if one.kind < CaptionKind.LAYER])
        return slide(self._laid_out, layer, map_view) >= _LEAST_SHARE_SLID or map_view.renderer.unfinished


def _place_scene(layer: LabelLayer, map_view: MapView, captions: Sequence[Caption]) -> None:
    if map_view.badges:
        place_station_numerals(layer, map_view, map_view.badges)
    place_captions(layer, map_view, "caption", captions)


def _place_section_ends(layer: LabelLayer, map_view: MapView, section: CrossSection) -> None:
    points, seen = map_view.on_screen(section.line(np.array([0, section.length_km])))
    for letter, (x, y), in_sight in zip("XY", points.tolist(), seen, strict=True):
        if in_sight:
            sprite = layer.styles.tag(letter, theme.GOOD)
            centres = [(x, y), *around((x, y, 0, 0), layer.size(sprite), 2)]
            layer.put("section", letter, sprite, centres, good=1, leader=(x, y))


def _draw_handles(map_view: MapView, handles: Sequence[Point]) -> None:
    for corner in map_view.corner_points(handles).tolist() if handles else ():
        if not math.isnan(corner[0]):
            disc(corner, 6.5, BLACK)
            disc(corner, 5, WHITE)


def _ring_station(map_view: MapView, chosen: str | None) -> None:
    if (badges := map_view.badges) and chosen in (names := badges.readings.summary.names):
        number = names.index(chosen)
        pixels, seen = map_view.project(badges.positions_ecef[number : number + 1])
        if seen[0]:
            ring(map_view.to_points(pixels)[0].tolist(), float(badges.radii[number]) + 3, theme.TEXT)
