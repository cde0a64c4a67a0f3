"""Wolfx relays Japanese, Chinese and Taiwanese warnings, and earthquake lists. Times are local, and do not say so."""

import re
from typing import Any

from feeds.formats import explanation, jma_words, times, values
from feeds.formats.optional_fields import OptionalFields
from feeds.formats.source import MALFORMED
from feeds.report import Intensity, Rejected, Report

Message = dict[str, Any]

ENTRY = "wolfx entry"
_WARNING_KEYS = {"Serial", "ReportNum", "isCancel", "Magunitude", "AnnouncedTime", "HypoCenter"}
_CHINESE_KEYS = {"ReportNum", "ReportTime", "HypoCenter"}
_OWN_KEYS = {"ReportNum", "Magunitude"}
"""No other sender spells its keys so."""


def is_warning(message: Message) -> bool:
    if "EventID" in message:
        return not _WARNING_KEYS.isdisjoint(message)
    return not _OWN_KEYS.isdisjoint(message) or _is_taiwanese(message)


def _is_taiwanese(message: Message) -> bool:
    """Tell Taiwan's warning by its type or, since only the WebSocket sends that, by an ID in place of the EventID."""
    if "type" in message:
        return bool(message["type"] == "cwa_eew")
    is_marked = not _OWN_KEYS.isdisjoint(message) or {"HypoCenter", "isCancel"} <= message.keys()
    return is_marked and "ID" in message and "EventID" not in message and "Serial" not in message


def is_real_warning(message: Message) -> bool:
    """Say whether a message that cannot be read is, or may well be, a warning that is not a test."""
    marked = not _WARNING_KEYS.isdisjoint(message) or str(message.get("type")).endswith("_eew")
    return marked and not (values.flag(message.get("isTraining")) or _has_test_status(message))


def is_list(message: Message) -> bool:
    return "No1" in message or "md5" in message


def entries(message: Message) -> list[Any]:
    """Return a list's entries, each marked as Wolfx's, because nothing else in one says that its time is not UTC."""
    return [{ENTRY: entry} for key, entry in message.items() if re.fullmatch(r"No\d+", key)]


def read_warning(message: Message, catalog: str) -> list[Report | Rejected]:
    taiwanese = _is_taiwanese(message)
    japanese = not taiwanese and "ReportNum" not in message
    japanese = japanese and ("Serial" in message or _CHINESE_KEYS.isdisjoint(message))
    agency, zone = ("JMA", times.JAPAN) if japanese else ("CWA" if taiwanese else "CEA", times.CHINA)
    explanation.tell("format", f"Wolfx's early warning from {agency}, in {zone}")
    key = "ID" if taiwanese and "EventID" not in message else "EventID"
    # Sichuan and Fujian add the report's number to the identifier.
    if not (event_id := values.text(message[key]).partition("_")[0]):
        raise ValueError(f"it has no {key}")
    optional = OptionalFields(catalog, saved=False)
    cancelled = optional.flag("isCancel", message.get("isCancel"))
    assumed = optional.flag("isAssumption", message.get("isAssumption"))
    try:
        solution = _origin(message["OriginTime"], message["Latitude"], message["Longitude"], japanese)
    except MALFORMED:
        if not cancelled:
            raise
        solution = {}
    else:
        solution["depth_km"] = optional.read("depth", _depth, message.get("Depth"))
        if not assumed:
            size = message.get("Magunitude", message.get("Magnitude"))
            solution["magnitude"] = optional.read("magnitude", values.magnitude, size)
    serial, issued = ("Serial", "AnnouncedTime") if japanese else ("ReportNum", "ReportTime")
    report = Report(
        catalog=catalog,
        event_id=event_id,
        place=optional.text("place", message.get("Hypocenter", message.get("HypoCenter"))),
        agency=agency,
        serial=optional.read(serial, values.integer, message.get(serial), "serial"),
        updated_time=optional.time(issued, message.get(issued), zone),
        cancelled=cancelled,
        test=optional.flag("isTraining", message.get("isTraining")) or _has_test_status(message),
        warning=True,
        final=optional.flag("isFinal", message.get("isFinal")),
        assumed_hypocentre=assumed,
        max_intensity=optional.read("MaxIntensity", _intensity, message.get("MaxIntensity"), japanese or taiwanese),
        **solution,
    )
    return optional.finish(report)


def read_entry(marked: Message, catalog: str, saved: bool) -> list[Report | Rejected]:
    """Return nothing for JMA's first report of intensities, which has no hypocentre yet."""
    entry = marked[ENTRY]
    japanese = "shindo" in entry or "time_full" in entry
    if japanese and _is_unlocated(entry["latitude"], entry["longitude"]):
        return []
    optional = OptionalFields(catalog, saved)
    solution = _origin(entry.get("time_full") or entry["time"], entry["latitude"], entry["longitude"], japanese)
    solution["depth_km"] = optional.read("depth", _depth, entry.get("depth"))
    solution["magnitude"] = values.magnitude(entry.get("magnitude"))
    felt = "shindo" if japanese else "intensity"
    report = Report(
        catalog=catalog,
        event_id=values.text(entry.get("EventID")) or values.content_id(*solution.values()),
        to_the_minute=japanese and solution["origin_time"] % 60 == 0,
        place=optional.text("place", entry.get("placeName") or entry.get("location")),
        agency="JMA" if japanese else "CENC",
        updated_time=optional.time("ReportTime", entry.get("ReportTime"), times.CHINA),
        reviewed=values.narrowed(entry.get("type")) == "reviewed",
        max_intensity=optional.read(felt, _intensity, entry.get(felt), japanese),
        **solution,
    )
    return optional.finish(report)


def _has_test_status(message: Message) -> bool:
    issue = message.get("Issue")
    return isinstance(issue, dict) and issue.get("Status") in jma_words.TEST_STATUSES


def _is_unlocated(*position: Any) -> bool:
    """Tell whether latitude and longitude are both blank or zero. That is a placeholder, not a place at sea."""
    return all(values.is_blank(degrees) or re.fullmatch(r"\s*-?0+\.?0*\s*", str(degrees)) for degrees in position)


def _origin(time: Any, latitude: Any, longitude: Any, japanese: bool) -> dict[str, Any]:
    origin = {
        "origin_time": times.instant(time, times.JAPAN if japanese else times.CHINA),
        "latitude": values.latitude(latitude),
        "longitude": values.longitude(longitude),
    }
    if origin["latitude"] == origin["longitude"] == 0:
        raise ValueError("it has no epicentre")
    return origin


def _depth(value: Any) -> float | None:
    return 0.0 if value == "ごく浅い" else values.depth(value)


def _intensity(value: Any, is_shindo: bool) -> Intensity | None:
    if values.is_blank(value):
        return None
    if is_shindo:  # Taiwan's scale has Japan's ten classes, and writes 4 as 4級.
        return values.shindo(values.text(value).removesuffix("級"))
    intensity = values.intensity("china", value)
    return intensity if intensity.value > 0 else None
