"""These records have column names for keys: the GeoJSON of USGS, EMSC, GeoNet and INGV, and AFAD's flat JSON."""

import logging
import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from feeds.errors import OptionNeeded
from feeds.formats import explanation, native, times, values
from feeds.formats.columns import identify, known_layout, missing
from feeds.formats.delimited import MAX_COLUMNS
from feeds.formats.layout import Layout
from feeds.formats.optional_fields import OptionalFields
from feeds.formats.options import ReadOptions
from feeds.formats.source import MALFORMED
from feeds.report import Rejected, Report

log = logging.getLogger(__name__)

_CLOCK = re.compile(r"\s*\d\d?:\d\d(:[\d.]+)?[ a-zA-Z]{0,6}")
_ZONED_CLOCK = re.compile(r":\d\d(\.\d+)? ?(?![ap]\.?m)([a-z]|[-+]\d)", re.IGNORECASE)
_HAS_CLOCK = re.compile(r"\d{9}|\d{8}[tT _]\d|\d{5}\.|[:时時]")
_known_layout = lru_cache(maxsize=64)(known_layout)
_DESCRIPTIVE = ("place", "type", "magnitude_type", "agency", "aliases")


def read_feature(feature: dict[str, Any], catalog: str, options: ReadOptions, saved: bool) -> list[Report | Rejected]:
    record = feature["properties"]
    if native.VERSION_KEY in record:
        return native.read(record, catalog, saved)
    geometry = feature.get("geometry") or {"type": "Point", "coordinates": ()}
    if geometry["type"] != "Point":
        shape = values.quoted(geometry["type"])
        raise OptionNeeded(f"it is a {shape}, not the point of an earthquake; is it a --layer?")
    if "ids" in record or "net" in record:
        record = record | _usgs_stamps(record)
    longitude, latitude, depth = [*geometry["coordinates"], None, None, None][:3]
    if "utcTime" in record and "localTime" in record and latitude is not None:
        longitude, latitude = _in_sgc_order(longitude, latitude)
    # A property wins over the geometry: EMSC's third coordinate is minus the depth, and GeoNet has none.
    fallbacks = {"id": feature.get("id"), "longitude": longitude, "latitude": latitude, "depth": depth}
    layout = _layout(tuple(record), options, tuple(role for role, value in fallbacks.items() if value is not None))
    found = _read(layout, [*record.values(), *fallbacks.values(), None], catalog, saved)
    _account_for(record, layout, found[0], options)
    return found


def _in_sgc_order(first: Any, second: Any) -> tuple[Any, Any]:
    """Return the longitude and the latitude. Colombia's SGC puts the latitude first in some of its GeoJSON."""
    one, other = values.longitude(first), values.longitude(second)
    return (second, first) if abs(other) > 90 or (other < -60 and -60 < one < 35) else (first, second)


def _usgs_stamps(record: dict[str, Any]) -> dict[str, datetime]:
    """Read the USGS's milliseconds, or a copy's seconds. An origin near 1970 could be either, but not an update."""
    counts = {}
    for key in ("time", "updated"):
        with suppress(ValueError):
            if (count := values.number(record.get(key), key)) is not None:
                counts[key] = count
    in_seconds = times.could_be_seconds(counts.get("updated", 0))
    stamps = {}
    for key, count in counts.items():
        with suppress(OverflowError):
            stamps[key] = times.from_count(count, in_seconds and times.could_be_seconds(count))
    return stamps


def read_emsc_frame(frame: dict[str, Any], catalog: str, options: ReadOptions, saved: bool) -> list[Report | Rejected]:
    feature = frame["data"]
    if frame["action"] == "delete":
        feature = feature | {"properties": feature["properties"] | {"cancelled": True}}
    return read_feature(feature, catalog, options, saved)


def read_record(
    record: dict[str, Any], catalog: str, options: ReadOptions, saved: bool, nested: bool = False
) -> list[Report | Rejected]:
    """Read a flat record. One that was found `nested` in an unknown message must state its zone."""
    layout = _layout(tuple(record), options, ())
    explanation.tell("format", "JSON records with column names for keys")
    found = _read(layout, [*record.values(), None, None, None, None, None], catalog, saved)
    _account_for(record, layout, found[0], options, nested)
    return found


def _account_for(
    record: dict[str, Any], layout: Layout, report: Report | Rejected, options: ReadOptions, nested: bool = False
) -> None:
    """Raise if the time of day was left over, and tell which keys were read and whether the zone was assumed."""
    if isinstance(report, Rejected) or report.origin_time is None:
        return
    cells, columns = list(record.values()), layout.columns
    if explanation.is_wanted():
        for role, found in columns.items():
            keys = (column.header if column.index < len(cells) else "the feature itself" for column in found)
            explanation.tell(role, f"from {values.text(' or '.join(keys))}")
        used = {column.index for found in columns.values() for column in found}
        if unused := [key for index, key in enumerate(record) if index not in used]:
            explanation.tell("unused", values.text(", ".join(unused)))
    dated = [columns[role][0] for role in ("date", "time", "hour") if role in columns]
    if len(dated) == 1 and "hour" not in columns and not _HAS_CLOCK.search(str(cells[dated[0].index])):
        for key, value in record.items():
            if isinstance(value, str) and _CLOCK.fullmatch(value):
                raise OptionNeeded(f"its time of day may be in {values.quoted(key)}; if so, give --columns KEY=time")
        _warn(report.catalog, "no time of day was recognised, so each is 00:00; if it has one, give --columns KEY=time")
    if "magnitude" not in columns and not report.cancelled:
        _warn(report.catalog, "no magnitude was recognised; if it has one, give --columns KEY=magnitude")
    if layout.zone_column or any(_states_zone(cells[column.index]) or column.zone for column in dated):
        explanation.tell("time zone", "as each time or its key states")
    elif options.timezone:
        explanation.tell("time zone", f"{options.timezone}, as --timezone says")
    elif known := _known_layout(tuple(record)):
        explanation.tell("time zone", f"{known[1]}, as in {known[0]}")
    elif nested or any(column.zone_name for column in dated):  # A key such as local_time says that it is not UTC.
        raise OptionNeeded("its time states no zone; give --timezone, or timezone in a [[format]] table")
    else:
        explanation.tell("time zone", "UTC, which is assumed")
        way_out = "if they are in another, give --timezone, or timezone in a [[format]] table"
        _warn(report.catalog, f"its times state no zone and were read as UTC; {way_out}")


def _states_zone(value: Any) -> bool:
    try:
        return times.written(value, "dmy").tzinfo is not None
    except ValueError:
        return _ZONED_CLOCK.search(str(value)[:100]) is not None


@lru_cache(maxsize=64)
def _warn(catalog: str, assumption: str) -> None:
    """Warn once for each file or feed."""
    log.warning("%s: %s", catalog, assumption)


def _read(layout: Layout, cells: list[Any], catalog: str, saved: bool) -> list[Report | Rejected]:
    """Read the cells as they are, or else without the optional ones that cannot be read."""
    with suppress(*MALFORMED):
        return [layout.read(cells, catalog)]
    optional = OptionalFields(catalog, saved)
    readers = {**dict.fromkeys(_DESCRIPTIVE, values.text), "depth": layout.read_depth, "magnitude": values.magnitude}
    for role, reader in readers.items():
        for column in layout.columns.get(role, ()):
            if optional.read(role, reader, cells[column.index]) is None:
                cells[column.index] = None
    if (report := optional.read("origin", layout.read, cells, catalog)) is None:
        # With no latitude, a cancellation is read without its origin and any other record fails again.
        for column in layout.columns.get("latitude", ()):
            cells[column.index] = None
        try:
            report = layout.read(cells, catalog)
        except MALFORMED:
            raise optional.errors["origin"] from None
    return optional.finish(report)


@lru_cache(maxsize=64)
def _layout(keys: tuple[str, ...], options: ReadOptions, fallbacks: tuple[str, ...]) -> Layout:
    """Lay out rows of the record's own values, followed by a feature's id, longitude, latitude and depth."""
    if len(keys) > MAX_COLUMNS or sum(map(len, keys)) > 100 * MAX_COLUMNS:
        raise ValueError("it has too many keys to be an earthquake")
    columns = identify(keys, options.columns)
    for role, found in identify([*[""] * len(keys), "id", "longitude", "latitude", "depth"]).items():
        if role in fallbacks:
            columns.setdefault(role, found)
    lacking = missing(columns)
    if lacking and not ("id" in columns and columns.keys() & {"status", "type", "cancelled"}):  # Else it may cancel.
        cause = f"it has no {' or '.join(lacking)} among its keys {values.quoted(', '.join(keys))}"
        raise ValueError(f"{cause}; a [[format]] table can say where they are")
    dated = [*columns.get("date", ()), *columns.get("time", ())]
    known = _known_layout(keys)
    given = times.read_zone(options.timezone) if options.timezone else known[1] if known else UTC
    zone = next((column.zone for column in dated if column.zone), given)
    layout = Layout(columns, zone, dated[0].date_order if dated else None, options.unknown)
    if "zone" in columns and not fallbacks:  # The USGS's `tz` is the zone at the epicentre, not that of its time.
        layout.zone_column = columns["zone"][0]
    return layout
