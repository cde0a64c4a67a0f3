"""The caches of everything that is draped, kept in step with the situation."""

import math
from collections.abc import Callable, Hashable, Mapping

from monitor.background import RETRY_S, BackgroundTask
from monitor.config import Config
from monitor.scene.b_values import BValues
from monitor.scene.belts import Belts
from monitor.scene.fronts import draw_fronts
from monitor.scene.ground import Caption
from monitor.scene.landslides import DrawnLandslides, LandslideArtist, with_landslides
from monitor.scene.layers import Layers
from monitor.scene.observations import Observations
from monitor.scene.overlay import Drawing, Overlay, Switch
from monitor.scene.palette import Palette
from monitor.scene.stations import VEIL, Stations
from monitor.scene.tsunamis import TsunamiArtist, warned_areas
from monitor.scene.zones import Basis, ZoneArtist, Zones, zoned_events
from monitor.seismology.scales import Scale
from monitor.situation.snapshot import MapStatus, Situation
from monitor.terrain.camera import Viewport
from monitor.terrain.relief import Relief
from monitor.volumes.cache import VolumeCache
from monitor.volumes.shapes import Shape

_LATE_ZONES_S, _LATE_MAP_S, _LATE_BELTS_S = 2.0, 5.0, 30.0
_HEAD_START_S, _TILES_S = 0.3, 60.0
_ZONES_PATIENCE_S = 0.02
_BULK, _BULK_GAP_S, _BULK_HEAD_START_S = 100, 0.5, 10.0
"""So many changes in one frame of a live watch are an import or a catching up, which has the processor busy enough."""
_RUSH_S, _RUSH_HEAD_START_S = 1.0, 20.0
"""A watch is in a rush for so long after a warning's revision, or a bulk of changes in as long. The belts wait for its
end, since they would be regrouped and draped again only to be out of date at once."""


class Scene:
    """A Scene turns each situation into shapes, and keeps their volumes in four caches."""

    def __init__(self, config: Config, relief: Relief, ticks: Callable[[], float]) -> None:
        self.belts = Belts(config.belts, relief, ticks)
        self.layers = Layers(config.layer, relief, config.map.shown(config.layer), self.belts.cache, ticks)
        self.zones, self.fronts = VolumeCache(), VolumeCache()
        self.observations = Observations(relief, ticks)
        self.stations = Stations(config.shaking, relief, self.zones, ticks)
        self.b_values = BValues(relief, self.zones, ticks)
        self.sketches: Mapping[Hashable, Shape] = {}
        """These are the operator's own shapes. Like the fronts, they may change with every frame."""
        self.delay_s = 0.0
        """Belts and statistics give way for this long, since their threads would slow a report's card and zones."""
        self._relief, self._ticks, self._known, self._bulk_at = relief, ticks, -1.0, -math.inf
        self._maps, self._rushed_at, self._counted = MapStatus(), -math.inf, (-math.inf, 0.0)
        self._zones = BackgroundTask(ZoneArtist(relief).draw, ticks, gives_way=True)
        self._tiles = 0, -math.inf
        self._slides = BackgroundTask(LandslideArtist(relief).draw, ticks, gives_way=True)
        self._tsunamis = BackgroundTask(TsunamiArtist(relief).draw, ticks)
        self._fronts, self._front_drawing = Overlay(relief), Drawing()

    @property
    def caches(self) -> tuple[VolumeCache, ...]:
        """Give the caches from the bottom up, which is also from what changes least to what changes most."""
        return self.layers.cache, self.zones, self.belts.cache, self.fronts

    @property
    def zones_trail(self) -> bool:
        """Tell whether the zones on the map are yet to catch up with the situation."""
        return self._zones.stale and not self._zones.error

    @property
    def moving(self) -> bool:
        due = (
            self._zones.due
            or self._slides.due
            or self._tsunamis.due
            or self.b_values.due
            or self.observations.stale
            or self.stations.veil.due
        )
        return self.zones_trail or self._maps.busy or due or self.layers.has_news or self.belts.due

    @property
    def complete(self) -> bool:
        """Tell whether no part of the scene trails the situation and the view of the last update."""
        parts = self._zones, self._slides, self._tsunamis, self.observations, self.stations.veil, self.belts
        return self.layers.complete and not (self.moving or any(part.stale for part in parts))

    @property
    def failures(self) -> dict[str, BaseException]:
        """Give the error of each part that could not be drawn. It is tried again every few seconds."""
        errors = {
            "zones": self._zones.error or self._drawn.error,
            "shaking map": self._maps.error,
            "belts": self.belts.error,
            "b-value map": self.b_values.error,
            "tsunami areas": self._tsunamis.error,
            "landslides": self._slides.error,
            "observations": self.observations.error,
            "coverage": self.stations.veil.error,
        }
        return {part: error for part, error in errors.items() if error}

    @property
    def late(self) -> list[str]:
        """List the parts that have been out of date for long enough to mislead."""
        zones = self._zones.stale_s > _LATE_ZONES_S or self._maps.behind_s > _LATE_MAP_S
        waits = {"zones": zones, "belts": self.belts.stale_s > _LATE_BELTS_S}
        return [part for part, is_late in waits.items() if is_late and part not in self.failures]

    @property
    def files(self) -> object:
        """Give a value that changes when the operator's layer files do, and at most once a minute as tiles come."""
        if (stream := self._relief.stream) and self._ticks() - self._tiles[1] >= _TILES_S:
            self._tiles = stream.stored, self._ticks()
        return self._tiles[0], *(layer.stamp for layer in self.layers.layers if not layer.built_in)

    @property
    def has_fronts(self) -> bool:
        return bool(self._front_drawing.shapes)

    @property
    def scales(self) -> dict[Scale, str]:
        """Give the scales of the zones on the map, each with the models behind our own estimates."""
        models = sorted(self._drawn.models, key=lambda entry: (entry[0].key, entry[1]))
        shown = [] if Switch.ZONES in self.zones.hidden_layers else models
        return {scale: ", ".join(name for its, name in shown if its is scale and name) for scale, _ in shown}

    @property
    def surface(self) -> Zones:
        """Give the zones that are on the map, which are none while they are hidden."""
        return Zones() if Switch.ZONES in self.zones.hidden_layers else self._drawn

    @property
    def bases(self) -> tuple[Basis, ...]:
        """Say what the zones of each featured event rest on, as they are drawn."""
        return self.surface.bases

    @property
    def front_captions(self) -> list[Caption]:
        return [caption for _switch, caption in self._front_drawing.captions]

    @property
    def shows_landslides(self) -> bool:
        return bool(self._drawn_slides.captions) and Switch.LANDSLIDES not in self.zones.hidden_layers

    @property
    def _drawn_slides(self) -> DrawnLandslides:
        return self._slides.result or DrawnLandslides()

    @property
    def captions(self) -> list[Caption]:
        captions = *self._drawn.captions, *self._drawn_slides.captions, *self.belts.captions
        shown = [caption for switch, caption in captions if switch not in self.zones.hidden_layers]
        return [*(self._tsunamis.result.captions if self._tsunamis.result else ()), *shown, *self.layers.captions]

    @property
    def _drawn(self) -> Zones:
        return self._zones.result or Zones()

    def update(
        self, situation: Situation, palette: Palette, hidden: frozenset[int], view: Viewport, scale: float, wait: bool
    ) -> None:
        """Follow the situation. With `wait` the caches are right afterwards; without, they catch up in some frames."""
        self._maps = situation.maps
        self._update_zones(situation, palette, wait)
        self._tsunamis.update(warned_areas(situation), lambda new: self.zones.apply(new.edit), wait)
        self.observations.update(situation, palette, wait)
        self._give_way(situation)
        self.layers.under_shaking = any(step.lower >= its.damage.lower for its, step in self.surface.classes)
        self.layers.follow(view, scale, palette, hidden, wait, self.delay_s)
        self.stations.update(situation, palette, wait, self.delay_s)
        rush = self._ticks() - self._rushed_at < _RUSH_S
        self.belts.update(situation, hidden, wait, _RUSH_HEAD_START_S if rush else self.delay_s)
        self._slides.update(with_landslides(situation), lambda new: self.zones.apply(new.edit), wait, self.delay_s)
        outdated = {Switch.ZONES, Switch.RUPTURES, Switch.NO_WARNING} if self._zones.error else set()
        veil = {VEIL.order[0]} if Switch.COVERAGE in hidden else set()
        slides = {Switch.LANDSLIDES} if self._slides.error or self._drawn.receded else set()
        self.zones.hidden_layers = hidden | veil | outdated | slides
        self.belts.cache.hidden_layers, self.fronts.hidden_layers = hidden | self.layers.cache.hidden_layers, hidden
        self._front_drawing = Drawing() if Switch.FRONTS in hidden else draw_fronts(situation, palette, self._relief)
        self.fronts.apply(self._fronts.redraw({0: Drawing({**self._front_drawing.shapes, **self.sketches})}))

    def _update_zones(self, situation: Situation, palette: Palette, wait: bool) -> None:
        """Give a warning's new zones the frame of its card, if they are quick. Contours are slow, and give way."""
        zoned, attempt = zoned_events(situation), self._ticks() // RETRY_S if self._drawn.error else 0
        shown = {(one.impact, id(one.contours)) for one in self._zones.answered[0]} if self._zones.answered else set()
        new = [one for one in zoned if (one.impact, id(one.contours)) not in shown]
        warned = {one.impact for one in situation.cards if one.incoming or one.report.warning}
        revised = any(one.impact in warned and not one.contours for one in new)
        if revised and situation.known_until == math.inf:
            self._rushed_at = self._ticks()
        self._zones.update(
            (zoned, palette, attempt),
            lambda drawn: self.zones.apply(drawn.edit),
            wait,
            urgent=revised or not any(one.contours for one in new),
            patience_s=_ZONES_PATIENCE_S * revised,
        )

    def _give_way(self, situation: Situation) -> None:
        known = situation.known if situation.known_until == math.inf else math.nan  # Only a live watch has news.
        new, self._known = known - self._known, known
        if new >= _BULK:
            self._bulk_at = self._ticks()
        if known - self._counted[1] >= _BULK:
            self._rushed_at = self._ticks()
        if not (known - self._counted[1] < _BULK and self._ticks() - self._counted[0] < _RUSH_S):
            self._counted = self._ticks(), known
        bulk = self._ticks() - self._bulk_at < _BULK_GAP_S
        self.delay_s = _BULK_HEAD_START_S if bulk else _HEAD_START_S * (new > 0 or self.zones_trail)

    def close(self) -> None:
        self._zones.close()
        self._slides.close()
        self._tsunamis.close()
        self.b_values.close()
        self.observations.close()
        self.stations.close()
        self.belts.close()
        self.layers.close()
