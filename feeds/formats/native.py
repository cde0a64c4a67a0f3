"""Quakeshade's own JSON has one object a Report, without the fields that are at their defaults.

SCHEMA declares the format, and docs/formats.md describes it. Stores, hubs and exports hold it, so a key, its place in
the order and its default never change. Unknown keys are ignored, so that a version can gain keys; only a change of
meaning needs a new version.
"""

import json
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from operator import attrgetter
from typing import Any, NamedTuple

from feeds.errors import QuakeshadeError
from feeds.formats import native_tsunami, times, values
from feeds.formats.optional_fields import OptionalFields
from feeds.formats.source import MALFORMED
from feeds.report import Contour, Intensity, Rejected, Report

VERSION_KEY, VERSION = "quakeshade", 1
TSUNAMI_KEY = "quakeshade_tsunami"
"""A tsunami message has its version under this key. To a release that knows no such message, it is a heartbeat."""
ALWAYS_WRITTEN = object()
"""This is the default of a field that has none."""
_RECURRING = frozenset(["catalog", "agency", "magnitude_type", "event_type"])

dumps = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


class Key(NamedTuple):
    """A key of the format holds the attribute of a Report that has the same name."""

    name: str
    default: Any
    read: Callable[[Any], Any]
    write: Callable[[Any], Any] | None = None
    """This is None where the attribute is a JSON value as it stands."""


def _time(value: Any) -> float:
    is_count = value.__class__ in (int, float) and abs(value) < 1e20
    return times.checked(float(value)) if is_count else times.instant(value)


def _list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise ValueError(f"{values.quoted(value)} is not a list")
    return value


def _intensity(value: Mapping[str, Any]) -> Intensity:
    return values.intensity(value["scale"], value["value"])


def _contour(contour: Mapping[str, Any]) -> Contour:
    return Contour(_intensity(contour), values.ring(contour["ring"]))


def _write_intensity(intensity: Intensity) -> dict[str, Any]:
    return {"scale": intensity.scale, "value": intensity.value}


def _write_contours(contours: tuple[Contour, ...]) -> list[dict[str, Any]]:
    return [{**_write_intensity(each.intensity), "ring": each.ring} for each in contours]


_angle = partial(values.number, name="angle")

SCHEMA = (
    Key("catalog", ALWAYS_WRITTEN, values.text),
    Key("event_id", ALWAYS_WRITTEN, values.text),
    Key("aliases", (), lambda names: tuple(filter(None, map(values.text, _list(names))))),
    Key("origin_time", None, _time),
    Key("to_the_minute", False, values.boolean),
    Key("latitude", None, values.latitude),
    Key("longitude", None, values.longitude),
    Key("depth_km", None, values.depth),
    Key("magnitude", None, values.magnitude),
    Key("magnitude_type", "", values.text),
    Key("place", "", values.text),
    Key("event_type", "earthquake", lambda name: values.event_type(values.text(name))),
    Key("agency", "", values.text),
    Key("serial", None, lambda value: values.integer(value, "serial")),
    Key("updated_time", None, _time),
    Key("reviewed", False, values.boolean),
    Key("cancelled", False, values.boolean),
    Key("test", False, values.boolean),
    Key("warning", False, values.boolean),
    Key("final", False, values.boolean),
    Key("assumed_hypocentre", False, values.boolean),
    Key("max_intensity", None, _intensity, _write_intensity),
    Key("strike_deg", None, _angle),
    Key("dip_deg", None, _angle),
    Key("rake_deg", None, _angle),
    Key("rupture", (), lambda planes: tuple(map(values.rupture_plane, _list(planes)))),
    Key("contours", (), lambda contours: tuple(map(_contour, _list(contours))), _write_contours),
    Key("tsunami", None, native_tsunami.read, native_tsunami.write),
)

_KEYS, _DEFAULTS, _, _ = zip(*SCHEMA, strict=True)
_READERS = {key.name: key.read for key in SCHEMA}
_MEMBER_READERS: dict[str, Any] = {"aliases": values.text, "rupture": values.rupture_plane, "contours": _contour}
_WRITERS = [(key.name, key.write) for key in SCHEMA if key.write]
_ORIGIN = ("origin_time", "latitude", "longitude")
_all_values = attrgetter(*_KEYS)


def encode(report: Report) -> bytes:
    return dumps({**opening(report), **to_fields(report)}).encode()


def opening(report: Report) -> dict[str, Any]:
    """Return the keys with which a report's message starts."""
    return {TSUNAMI_KEY: VERSION, "type": "heartbeat"} if report.tsunami else {VERSION_KEY: VERSION}


def decode(payload: bytes) -> Report:
    """Return the report that `encode` wrote. Unlike `read`, this takes any unreadable field for damage."""
    try:
        message = json.loads(payload)
        _check_version(message)
        return _report(_arguments(message), "")
    except MALFORMED as error:
        raise QuakeshadeError(f"not a Quakeshade report: {error}") from None


def to_fields(report: Report) -> dict[str, Any]:
    """Return the fields that are not at their defaults, as JSON keys and values."""
    fields = {
        key: value
        for key, default, value in zip(_KEYS, _DEFAULTS, _all_values(report), strict=True)
        if value is not default and value != default
    }
    for key, write in _WRITERS:
        if key in fields:
            fields[key] = write(fields[key])
    return fields


def read(message: Mapping[str, Any], catalog: str, saved: bool = False) -> list[Report | Rejected]:
    """Return the records of a sender's message, without the optional fields that cannot be read."""
    _check_version(message)
    try:
        arguments, optional = _arguments(message), None
    except MALFORMED:
        optional = OptionalFields(catalog, saved)
        arguments = _readable_arguments(message, optional)
    if TSUNAMI_KEY in message and "tsunami" not in arguments:
        raise ValueError("its tsunami warning cannot be read")
    if arguments.get("event_type") in values.WITHDRAWN_TYPES:
        arguments["cancelled"] = True
    if optional is None:
        return [_report(arguments, catalog)]
    if not arguments.get("cancelled") and (name := next(filter(optional.errors.get, _ORIGIN), None)):
        raise optional.errors[name]
    return optional.finish(_report(arguments, catalog))


def is_real_warning(message: Mapping[str, Any]) -> bool:
    """Say whether a message that cannot be read is, or may well be, a warning that is not a test."""
    return (TSUNAMI_KEY in message or _says_warning(message)) and not values.flag(message.get("test"))


def with_details(report: Report, details: str) -> Report:
    """Return the report with the fields that an export wrote as JSON because its format has no place for them."""
    try:
        arguments = dict(zip(_KEYS, _all_values(report), strict=True)) | _arguments(json.loads(details))
        _settle_origin(arguments)
    except MALFORMED:
        raise ValueError(f"its details {values.quoted(details)} are damaged") from None
    return Report(**arguments)


def _check_version(message: Mapping[str, Any]) -> None:
    if (version := message[TSUNAMI_KEY if TSUNAMI_KEY in message else VERSION_KEY]) not in (VERSION, str(VERSION)):
        raise ValueError(f"it has version {values.quoted(version)}, not {VERSION}; upgrade Quakeshade")


def _arguments(message: Mapping[str, Any]) -> dict[str, Any]:
    """Return checked arguments for a Report."""
    return {key: _READERS[key](value) for key, value in message.items() if value is not None and key in _READERS}


def _readable_arguments(message: Mapping[str, Any], optional: OptionalFields) -> dict[str, Any]:
    """Return the arguments that can be read. Of a list, only the unreadable members are left out."""
    arguments: dict[str, Any] = {}
    for key, _, reader, _ in SCHEMA:
        if (value := message.get(key)) is None:
            continue
        if key in _MEMBER_READERS and isinstance(value, list):
            arguments[key] = tuple(filter(None, optional.each(key, _MEMBER_READERS[key], value)))
        elif (found := optional.read("depth" if key == "depth_km" else key, reader, value)) is not None:
            arguments[key] = found
    return arguments | {"warning": _says_warning(message)}


def _says_warning(message: Mapping[str, Any]) -> bool:
    """Read the `warning` flag. It alone counts as true when it is unreadable, because that is the side that sounds."""
    try:
        return values.boolean(message.get("warning"))
    except ValueError:
        return True


@lru_cache(256)
def _interned(text: str) -> str:
    """Give the same object for equal words, so that a week of reports does not keep a copy in each."""
    return text


def _report(arguments: dict[str, Any], catalog: str) -> Report:
    arguments["catalog"] = arguments.get("catalog") or catalog
    for key in _RECURRING.intersection(arguments):
        arguments[key] = _interned(arguments[key])
    if arguments.get("event_type") == values.WITHDRAWN:
        arguments["cancelled"] = True
    _settle_origin(arguments)
    if not arguments.get("event_id"):
        place = arguments["origin_time"], arguments["latitude"], arguments["longitude"]
        arguments["event_id"] = values.content_id(*place, arguments.get("depth_km"), arguments.get("magnitude"))
    return Report(**arguments)


def _settle_origin(arguments: dict[str, Any]) -> None:
    """Raise if the origin is missing, unless it needs none. A part of an origin counts as none."""
    for name in _ORIGIN:
        if arguments.get(name) is None or arguments.get("tsunami"):
            if not ((arguments.get("cancelled") or arguments.get("tsunami")) and arguments.get("event_id")):
                raise ValueError(f"it has no {name}")
            arguments.update(dict.fromkeys(_ORIGIN))
