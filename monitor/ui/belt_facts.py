"""What the display can say of the belt at a place: a strip, an aftershock zone, or a feature of a layer."""

from collections.abc import Iterator

import numpy as np
import shapely

from monitor.language import _
from monitor.report.features import areas_of
from monitor.scene.overlay import Switch
from monitor.seismology.catalog import Catalog
from monitor.seismology.statistics import tally
from monitor.ui import words
from monitor.ui.desk import Desk
from monitor.ui.listing import Subset

Found = tuple[dict[str, str], Subset | None]
_MOST_PROPERTIES = 6


def at(desk: Desk, longitude: float, latitude: float, reach: float) -> Found:
    """The topmost. A line counts within `reach` points."""
    for found in (*_strips(desk, longitude, latitude), *_sequences(desk, longitude, latitude)):
        return found
    view = desk.map.view
    return _feature(desk, longitude, latitude, reach * desk.scale * view.camera.range_m / view.focal_px)


def _covers(area: shapely.Geometry, longitude: float, latitude: float) -> bool:
    return any(shapely.intersects_xy(area, longitude + np.array([-360, 0, 360]), latitude))


def _measures(length_km: float, width_km: float, strike_deg: float | None) -> dict[str, str]:
    strike = _("not yet clear") if strike_deg is None else f"{strike_deg:.0f}°"
    return {_("Size"): f"{length_km:.0f} × {width_km:.0f} km", _("Strike"): strike}


def _strips(desk: Desk, longitude: float, latitude: float) -> Iterator[Found]:
    for strip in desk.map.scene.belts.strips:
        if _covers(strip.area, longitude, latitude):
            facts = {_("Strip"): _("a pattern, not a prediction"), _("Events"): str(len(strip.events))}
            facts |= _measures(strip.length_km, strip.width_km, strip.strike_deg)
            facts[_("By chance")] = _("as good in {:.1%} of catalogues").format(strip.chance)
            yield facts, Subset.of_keys(_("Strip"), strip.events)


def _sequences(desk: Desk, longitude: float, latitude: float) -> Iterator[Found]:
    for one in () if Switch.SEQUENCES in desk.hidden else desk.situation.sequences.values():
        if _covers(one.zone.area, longitude, latitude):
            facts = {
                _("Mainshock"): f"M {words.figure(one.magnitude)}, {words.date(one.time)} {words.clock(one.time)}",
                _("Foreshocks"): f"{one.foreshocks:,}",
                _("Aftershocks"): f"{one.aftershocks:,}",
            }
            facts |= _measures(one.zone.length_km, one.zone.width_km, one.zone.strike_deg)
            yield facts, Subset.sequence_of(_("Sequence"), one.mainshock)


def _feature(desk: Desk, longitude: float, latitude: float, reach_m: float) -> Found:
    if not (found := desk.map.scene.layers.feature_at(longitude, latitude, reach_m)):
        return {}, None
    layer, feature = found
    told = [(name, str(value)) for name, value in feature.properties.items() if not name.startswith(("fill", "stroke"))]
    facts = {_("Layer"): _(layer.name), **dict(told[:_MOST_PROPERTIES])}
    [area] = areas_of(layer.content, [feature])
    if not area.area:
        return facts, None
    history, rows = desk.situation.history, desk.situation.rows
    facts |= _activity(desk, history.catalog(rows[history["earthquake"][rows]]), area)
    return facts, Subset.within(feature.name or _(layer.name), area)


def _activity(desk: Desk, events: Catalog, area: shapely.Geometry) -> dict[str, str]:
    """Over the time that the display covers."""
    now = desk.situation.now
    start = now - desk.console.oldest_s if desk.console.watching else float(events.time.min(initial=now))
    held = tally(events, area, start, now)
    facts = {
        _("Earthquakes"): _("{count:,} in {period}").format(count=len(held.events), period=words.duration(now - start))
    }
    if held.largest is not None:
        time, magnitude = held.events.time[held.largest], held.events.magnitude[held.largest]
        facts[_("Largest")] = f"M {words.figure(magnitude)}, {words.date(time)} {words.clock(time)}"
    if held.per_day is not None:
        facts[_("Rate")] = _("{:,.2f} a day").format(held.per_day)
    return facts
