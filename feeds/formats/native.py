"""Quakeshade's own JSON: one object a Report, with its field names and without the fields at their defaults.

docs/formats.md describes it. Unknown keys are ignored, so that a version can gain keys; only a change of meaning
needs a new version.
"""

import dataclasses
import json
from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import Any, get_args

from feeds.errors import QuakeshadeError
from feeds.formats import times, values
from feeds.formats.source import MALFORMED
from feeds.report import Contour, Intensity, Report, Scale

VERSION_KEY, VERSION = "quakeshade", 1

_DEFAULTS = {field.name: field.default for field in dataclasses.fields(Report)}
_ORIGIN = ("origin_time", "latitude", "longitude")
_all_values = attrgetter(*_DEFAULTS)
dumps = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def encode(report: Report) -> bytes:
    return dumps({VERSION_KEY: VERSION, **to_fields(report)}).encode()


def decode(payload: bytes) -> Report:
    try:
        return read(json.loads(payload), "")
    except MALFORMED as error:
        raise QuakeshadeError(f"not a Quakeshade report: {error}") from None


def to_fields(report: Report) -> dict[str, Any]:
    """The fields that are not at their defaults, as JSON values."""
    fields = {
        name: value
        for name, default, value in zip(_DEFAULTS, _DEFAULTS.values(), _all_values(report), strict=True)
        if value is not default and value != default
    }
    if report.max_intensity:
        fields["max_intensity"] = dataclasses.asdict(report.max_intensity)
    if report.contours:
        fields["contours"] = [{**dataclasses.asdict(each.intensity), "ring": each.ring} for each in report.contours]
    return fields


def read(message: Mapping[str, Any], catalog: str) -> Report:
    if message[VERSION_KEY] != VERSION:
        raise ValueError(f"it has version {values.quoted(message[VERSION_KEY])}, not {VERSION}; upgrade Quakeshade")
    fields = from_fields(message)
    fields["catalog"] = fields.get("catalog") or catalog
    if fields.get("event_type") == values.WITHDRAWN:
        fields["cancelled"] = True
    _settle_origin(fields)
    if not fields.get("event_id"):
        place = fields["origin_time"], fields["latitude"], fields["longitude"]
        fields["event_id"] = values.content_id(*place, fields.get("depth_km"), fields.get("magnitude"))
    return Report(**fields)


def from_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Checked arguments for a Report."""
    return {name: _READERS[name](value) for name, value in fields.items() if value is not None and name in _READERS}


def with_details(report: Report, details: str) -> Report:
    """The report, with the fields that an export wrote as JSON because its format has no place for them."""
    try:
        fields = dict(zip(_DEFAULTS, _all_values(report), strict=True)) | from_fields(json.loads(details))
        _settle_origin(fields)
    except MALFORMED:
        raise ValueError(f"its details {values.quoted(details)} are damaged") from None
    return Report(**fields)


def _settle_origin(fields: dict[str, Any]) -> None:
    """Only a cancellation can do without an origin, and a part of one counts as none."""
    for name in _ORIGIN:
        if fields.get(name) is None:
            if not (fields.get("cancelled") and fields.get("event_id")):
                raise ValueError(f"it has no {name}")
            fields.update(dict.fromkeys(_ORIGIN))


def _time(value: Any) -> float:
    return (
        times.checked(float(value)) if value.__class__ in (int, float) and abs(value) < 1e20 else times.instant(value)
    )


def _flag(value: Any) -> bool:
    if value not in (True, False):
        raise ValueError(f"{values.quoted(value)} is not true or false")
    return bool(value)


def _list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise ValueError(f"{values.quoted(value)} is not a list")
    return value


def _intensity(value: Mapping[str, Any]) -> Intensity:
    level = values.number(value["value"], "intensity")
    if level is None or value["scale"] not in get_args(Scale):
        raise ValueError(f"{values.quoted(value)} is not an intensity")
    return Intensity(value["scale"], level)


_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("catalog", "event_id", "magnitude_type", "place", "agency"), values.text),
    **dict.fromkeys(("origin_time", "updated_time"), _time),
    **dict.fromkeys((name for name, default in _DEFAULTS.items() if default is False), _flag),
    **dict.fromkeys(("strike_deg", "dip_deg", "rake_deg"), lambda value: values.number(value, "angle")),
    "aliases": lambda names: tuple(filter(None, map(values.text, _list(names)))),
    "event_type": lambda name: values.event_type(values.text(name)),
    "latitude": values.latitude,
    "longitude": values.longitude,
    "depth_km": values.depth,
    "magnitude": values.magnitude,
    "serial": lambda value: values.integer(value, "serial"),
    "max_intensity": _intensity,
    "rupture": lambda planes: tuple(map(values.rupture_plane, _list(planes))),
    "contours": lambda contours: tuple(
        Contour(_intensity(each), values.ring(each["ring"])) for each in _list(contours)
    ),
}
