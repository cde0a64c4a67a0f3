"""This module reads records as a description says: an agency's that ships, or one from the user's configuration."""

import re
from datetime import datetime, tzinfo
from functools import cache
from typing import Any

from feeds.errors import OptionNeeded
from feeds.formats import explanation, times, values
from feeds.formats.description import ROLES, Description, shipped
from feeds.formats.optional_fields import OptionalFields
from feeds.formats.options import ReadOptions
from feeds.formats.source import MALFORMED, rejected
from feeds.formats.vocabulary import WORDS
from feeds.report import Rejected, Report
from feeds.tsunami import TsunamiArea, TsunamiMessage

ABSENT: Any = object()
"""This stands for the value at a path that a record does not have, which is not the same as a null."""
_FLAGS = ("cancelled", "test", "final", "tsunami")
_CLOCK = re.compile(r"\d[:时時]\d|\d{9}|\d{8}[tT _]\d{4}")
_SECONDS = re.compile(r"(?<![-+\d])\d\d?:\d\d:\d\d|T\d\d:\d\d:\d\d|秒")


def at(value: Any, paths: str) -> Any:
    """Return the value at a dotted path, in which a number counts in a list. Of A|B it is the first that is filled."""
    found = ABSENT
    for path in paths.split("|"):
        if (inner := _follow(value, path)) is not ABSENT:
            if inner is not None and inner != "":
                return inner
            found = inner
    return found


def _follow(value: Any, path: str) -> Any:
    if isinstance(value, dict) and path in value:  # A key may have a dot of its own.
        return value[path]
    for step in path.split("."):
        if isinstance(value, dict) and step in value:
            value = value[step]
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            return ABSENT
    return value


def admits(description: Description, record: Any) -> bool:
    """Tell whether a record meets the description's `only`."""
    return all((one := at(record, path)) is not ABSENT and test.search(_text(one)) for path, test in description.only)


def recognised(value: dict[str, Any]) -> Description | None:
    """Return the description of the agency whose list or lone record this is, if we ship one."""
    if value.keys().isdisjoint(_telling_keys()):
        return None
    fitting = None
    for description in shipped("nested"):
        if (inner := at(value, description.records)) is not ABSENT:
            fitting = fitting or description
        records = [value] if inner is ABSENT else inner[:20] if isinstance(inner, list) else [inner]
        if any(admits(description, record) for record in records):
            return description
    return fitting


@cache
def _telling_keys() -> frozenset[str]:
    """Return the outermost keys, of which an agency's list or lone record has at least one."""
    paths = (path for one in shipped("nested") for path in (*one.records.split("|"), one.only[0][0]))
    return frozenset(path.partition(".")[0] for path in paths)


def read(
    value: Any, description: Description, catalog: str, options: ReadOptions, saved: bool
) -> list[Report | Rejected]:
    """Read a message that holds the described records, or is one of them."""
    if description.records and (inner := at(value, description.records)) is not ABSENT:
        value = [] if inner in (None, "") else inner
    elif description.records and not _is_record(description, value) and not _is_ignored(description, value, options):
        may_warn = description.may_be_warning(repr(value).encode(errors="replace"))
        return [
            Rejected(f"it has no {values.quoted(description.records)}, {_among(description, value)}", warning=may_warn)
        ]
    # A list of plain values is one record, whose paths are numbers.
    is_list = isinstance(value, list) and (not value or any(isinstance(one, list | dict) for one in value))
    return [
        found
        for record in (value if is_list else [value])
        if not _is_ignored(description, record, options)
        for found in read_record(record, description, catalog, options, saved)
    ]


def _is_ignored(description: Description, record: Any, options: ReadOptions) -> bool:
    """Tell whether a user's `only` leaves the record out. An agency's `only` serves to recognise it, and no more."""
    if ignored := description is options.read_as and not admits(description, record):
        explanation.pass_over("it does not meet the format's `only`", None)
    return ignored


def read_record(
    record: Any, description: Description, catalog: str, options: ReadOptions, saved: bool, line: int | None = None
) -> list[Report | Rejected]:
    """Read one record. One that cannot be read gives a Rejected."""
    if explanation.is_wanted():
        _explain(description, options)
    found, optional = _roles(record, description), OptionalFields(catalog, saved, line)
    words = (values.narrowed(found.get(role)) for role in ("status", "type"))
    test = optional.flag("test", found.get("test")) or not values.TEST_WORDS.isdisjoint(words)
    tsunami = optional.flag("tsunami", found.get("tsunami"))
    try:
        report = _report(record, found, description, options, optional, test)
        return optional.finish(report) + ([_tsunami(report, description)] if tsunami and not report.cancelled else [])
    except MALFORMED as error:
        return [rejected(error, line, (description.warning or tsunami) and not test and bool(found))]


def _tsunami(earthquake: Report, description: Description) -> Report:
    """Make the warning that a record's flag stands for. It has no level or outline, so it alarms in every room."""
    area = TsunamiArea(name=description.coast or earthquake.place, level="unknown")
    series = f"{(description.agency or description.name).lower()}-tsunami"
    return Report(
        catalog=earthquake.catalog,
        event_id=f"{series}-{earthquake.event_id}",
        agency=description.agency,
        updated_time=earthquake.updated_time or earthquake.origin_time,
        test=earthquake.test,
        tsunami=TsunamiMessage(areas=(area,), series=series),
    )


def _explain(description: Description, options: ReadOptions) -> None:
    explanation.tell("format", description.name)
    if description.records:
        explanation.tell("records", f"under {description.records}")
    if zone := description.timezone or options.timezone:
        explanation.tell("time zone", f"{zone}, where a time states none")
    for role in ROLES:
        if paths := description.paths(role):
            unit = f", in {description.depth_unit}" if role == "depth" else ""
            explanation.tell(role, f"from {' or '.join(dict.fromkeys(paths))}{unit}")


def _roles(record: Any, description: Description) -> dict[str, Any]:
    """Return the value of each role that the record has. A flag is set if its group matches at all."""
    found: dict[str, Any] = {}
    for path, pattern in description.patterns:
        if (value := at(record, path)) is not ABSENT and (match := pattern.search(_text(value))):
            for role, text in match.groupdict().items():
                if text:
                    found.setdefault(role, role in _FLAGS or text.strip())
    for role, path in description.keys:
        if (value := at(record, path)) is not ABSENT:
            found.setdefault(role, value)
    return found


def _report(
    record: Any,
    found: dict[str, Any],
    description: Description,
    options: ReadOptions,
    optional: OptionalFields,
    test: bool,
) -> Report:
    def needed(role: str) -> Any:
        if role not in found:
            path = description.paths(role)[0]
            cause = "" if at(record, path) is not ABSENT else f", {_among(description, record)}"
            raise ValueError(f"it has no {role} in {values.quoted(path)}{cause}")
        return found[role]

    name = description.timezone or options.timezone
    zone = times.read_zone(name) if name else None
    event_id = values.text(needed("id") if description.warning else found.get("id"))
    if description.warning and not event_id:
        raise ValueError("it has no id")
    status, event_type = values.narrowed(found.get("status")), optional.text("type", found.get("type"))
    cancelled = optional.flag("cancelled", found.get("cancelled")) or status in WORDS["cancelled"]
    cancelled = cancelled or values.event_type(event_type) in values.WITHDRAWN_TYPES
    solution: dict[str, Any] = {}
    try:
        written = f"{needed('date')} {needed('time')}" if description.paths("date") else needed("time")
        solution = {
            "origin_time": _instant(written, description, zone),
            "latitude": values.latitude(needed("latitude")),
            "longitude": values.longitude(needed("longitude")),
        }
    except MALFORMED:
        if not (cancelled and event_id):
            raise
    if solution.get("latitude") == solution.get("longitude") == 0 and not cancelled:
        raise ValueError("it has no epicentre, only 0 for both latitude and longitude")
    if solution:
        read_depth = values.depth_from_metres if description.depth_unit == "m" else values.depth
        solution["depth_km"] = optional.read("depth", read_depth, found.get("depth"))
        solution["magnitude"] = optional.read("magnitude", values.magnitude, found.get("magnitude"))
        # A misspelt key must not pass for an unknown value. Only a warning's lost magnitude is worth an alarm.
        for role in ("magnitude", "depth") if description is options.read_as else ("magnitude",):
            if description.paths(role) and role not in found and not cancelled:
                optional.read(role if description.warning else f"its {role}", needed, role)
        event_id = event_id or _identifier(solution, description, times.written(written, description.date_order, zone))
        solution["to_the_minute"] = (
            solution["origin_time"] % 60 == 0 and ":" in str(written) and not _SECONDS.search(str(written))
        )
    updated, intensity = found.get("updated"), found.get("intensity")
    return Report(
        catalog=optional.catalog,
        event_id=event_id,
        magnitude_type=optional.text("magnitude_type", found.get("magnitude_type")),
        place=optional.text("place", found.get("place")),
        event_type=values.event_type(event_type),
        agency=description.agency,
        serial=optional.read("serial", values.integer, found.get("serial"), "serial"),
        updated_time=optional.read("updated", _instant, updated, description, zone) if updated else None,
        reviewed=status in WORDS["reviewed"],
        cancelled=cancelled,
        test=test,
        warning=description.warning,
        final=optional.flag("final", found.get("final")),
        max_intensity=None
        if values.is_blank(intensity)
        else optional.read("intensity", values.intensity, description.scale, intensity),
        **solution,
    )


def _instant(value: Any, description: Description, zone: tzinfo | None) -> float:
    moment = times.written(value, description.date_order, zone)
    if moment.tzinfo is None and not _CLOCK.search(str(value)) and not (moment.hour or moment.minute):
        raise ValueError(f"time {values.quoted(value)} has no time of day; if that is apart, give both date and time")
    if not (zone := moment.tzinfo or zone):
        raise OptionNeeded(
            f"time {values.quoted(value)} states no zone; give --timezone, or timezone in its [[format]]"
        )
    return times.seconds(moment, zone)


def _identifier(solution: dict[str, Any], description: Description, as_written: datetime) -> str:
    """Make an identifier. That of a sender who relists has the form by which `identity` joins a minute's records."""
    time, *rest = solution.values()
    if description.relists:
        return f"{times.iso(time)[:16]}Z-{times.iso(time)[17:19]}"
    return values.content_id(times.seconds(as_written), *rest)


def has(description: Description, record: Any, *roles: str) -> bool:
    """Tell whether a record has a key for each of these roles."""
    return all(any(at(record, path) is not ABSENT for path in description.paths(role)) for role in roles)


def _is_record(description: Description, value: Any) -> bool:
    """Tell a lone record, which may be no more than a cancellation, from a message that has lost its records."""
    signs = ("time",), ("latitude",), ("id", "cancelled"), ("id", "status"), ("id", "type")
    return any(has(description, value, *roles) for roles in signs)


def _among(description: Description, record: Any) -> str:
    if not isinstance(record, dict):
        return f"since it is {values.quoted(record)}"
    return f"which {description.name} expects among its keys {values.quoted(', '.join(record))}"


def _text(value: Any) -> str:
    """Return a plain value as text to search, with true and false as JSON writes them."""
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None or isinstance(value, list | dict) else str(value)[: values.MAX_TEXT]
