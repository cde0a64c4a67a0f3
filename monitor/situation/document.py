"""A situation as the JSON that `quakeshade situation` prints and the Python API returns."""

from collections.abc import Mapping
from typing import TypedDict

from feeds.formats.times import iso
from monitor.alarms.records import Alarm
from monitor.gis.structures import Structure
from monitor.seismology.scales import SHINDO, IntensityClass, Scale
from monitor.shaking.places import place_name
from monitor.situation.ground_fields import GroundFields, ground_fields
from monitor.situation.incident_fields import IncidentFields, incident_fields
from monitor.situation.snapshot import AssessedEvent, Exposure, Figure, Level, SiteStatus, Situation, rounded
from monitor.situation.tsunamis import TsunamiWarningFields, tsunami_fields


class AlarmFields(TypedDict):
    """These describe an event's alarm."""

    priority: str
    state: str
    acknowledged: bool
    text: str


WorstFields = TypedDict(
    "WorstFields",
    {
        "intensity": float | None,
        "class": str | None,
        "scale": str | None,
        "out_of_range": bool,
        "passes": bool,
        "action": str | None,
        "event": str,
        "catalog": str,
    },
)


class IncomingFields(WorstFields):
    """These describe the shaking that is on its way to a site."""

    seconds: float


class SiteFields(TypedDict):
    """These describe one site."""

    name: str
    type: str | None
    longitude: float
    latitude: float
    alarm_at: str | None
    action: str | None
    worst: WorstFields | None
    incoming: IncomingFields | None


class AlertRangeFields(TypedDict):
    """These say how uncertain an event's impact level is."""

    colours: list[str]
    deaths: list[int]
    probabilities: dict[str, float]
    caveats: list[str]


class ProvinceFields(TypedDict):
    """These describe the people of one province."""

    name: str
    country: str
    exposure: dict[str, int]


class StructureFields(TypedDict):
    """These name the fault or belt that an epicentre is on or near."""

    kind: str
    name: str
    distance_km: float


class EventFields(GroundFields):
    """These describe one event, by the solution that its shaking is worked out from."""

    id: str
    catalog: str
    origin_time: str
    longitude: float | None
    latitude: float | None
    depth_km: float | None
    magnitude: float | None
    at_least: bool
    place: str
    structure: StructureFields | None
    model: str | None
    basis: str | None
    strike_deg: float | None
    counted: bool
    exposure: dict[str, int]
    people_at_damaging: int | None
    provinces: list[ProvinceFields]
    population_source: str | None
    alert: str | None
    alert_range: AlertRangeFields | None
    alarm: AlarmFields | None
    action: str | None
    action_site: str | None


class SituationFields(TypedDict):
    """These describe one moment."""

    time: str
    events: list[EventFields]
    cancelled: list[EventFields]
    sites: list[SiteFields]
    tsunami_warnings: list[TsunamiWarningFields]
    incident: IncidentFields | None


def document(situation: Situation) -> SituationFields:
    """Describe a situation in plain values."""
    sites = [_site(status, situation.now) for status in situation.sites]
    events, cancelled = (
        [_event(one) for one in situation.events if one.report.cancelled == it] for it in (False, True)
    )
    return {
        "time": iso(situation.now),
        "events": events,
        "cancelled": cancelled,
        "sites": sites,
        "tsunami_warnings": list(map(tsunami_fields, situation.tsunamis)),
        "incident": incident_fields(situation.incident) if situation.incident else None,
    }


def _site(status: SiteStatus, now: float) -> SiteFields:
    (site, worst, soon), due = status, status.passing
    return {
        "name": site.name,
        "type": site.type or None,
        "longitude": site.longitude,
        "latitude": site.latitude,
        "alarm_at": site.alarm_at,
        "action": (due and due.shaking.action) or None,
        "worst": _figure(worst) if worst else None,
        "incoming": {**_figure(soon), "seconds": (soon.shaking.s_time or 0) - now} if soon else None,
    }


def _figure(figure: Figure) -> WorstFields:
    shaking, step = figure.shaking, figure.shaking.intensity_class
    return {
        "intensity": shaking.intensity,
        "class": step.label if step else None,
        "scale": shaking.scale.key if shaking.scale else None,
        "out_of_range": shaking.out_of_range,
        "passes": shaking.passes,
        "action": shaking.action or None,
        "event": figure.cause.report.event_id,
        "catalog": figure.cause.report.catalog,
    }


def _event(one: AssessedEvent) -> EventFields:
    report, expected, located = one.report, one.impact.forecast, not one.report.assumed_hypocentre
    exposed, level = (one.consequences.exposure, one.consequences.level) if one.consequences else (None, None)
    by_class = {each.intensity_class: each.people for each in exposed.classes} if exposed else {}
    return {
        "id": report.event_id,
        "catalog": report.catalog,
        "origin_time": iso(report.origin_time or 0),
        "longitude": report.longitude if located else None,
        "latitude": report.latitude if located else None,
        "depth_km": report.depth_km if located else None,
        "magnitude": report.magnitude if located else None,
        "at_least": report.is_lower_bound,
        "place": place_name(report),
        "structure": _structure(near) if (near := one.structure) else None,
        "model": expected.model if expected else None,
        "basis": ", ".join(expected.basis) if expected else None,
        "strike_deg": report.strike_deg,
        "counted": bool(one.consequences),
        "exposure": _by_number(exposed.scale, by_class) if exposed else {},
        "people_at_damaging": rounded(exposed.at_least(exposed.scale.damage), 3) if exposed else None,
        "provinces": _provinces(exposed) if exposed else [],
        "population_source": str(exposed.source) if exposed else None,
        "alert": level.colour if level else None,
        "alert_range": _range(level) if level else None,
        "alarm": _alarm(one.alarm) if one.alarm else None,
        "action": one.action or None,
        "action_site": one.acting.site.name if one.acting else None,
        **ground_fields(one),
    }


def _structure(near: Structure) -> StructureFields:
    return {"kind": near.kind, "name": near.name, "distance_km": round(near.distance_km, 1)}


def _alarm(alarm: Alarm) -> AlarmFields:
    return {
        "priority": alarm.priority,
        "state": alarm.state,
        "acknowledged": bool(alarm.acknowledged_by),
        "text": alarm.text,
    }


def _provinces(exposed: Exposure) -> list[ProvinceFields]:
    return [
        {"name": one.province.name, "country": one.province.country, "exposure": _by_number(exposed.scale, one.people)}
        for one in exposed.provinces
    ]


def _range(level: Level) -> AlertRangeFields:
    return {
        "colours": list(level.colours),
        "deaths": list(level.deaths),
        "probabilities": {colour: round(chance, 2) for colour, chance in level.probabilities.items()},
        "caveats": list(map(str, level.caveats)),
    }


def _by_number(scale: Scale, people: Mapping[IntensityClass, int]) -> dict[str, int]:
    return {
        step.label if scale is SHINDO else str(scale.classes.index(step) + 1): rounded(count, 3)
        for step, count in people.items()
        if count
    }
