"""Wolfx's relay of Japanese and Chinese warnings and earthquake lists. Times are local, and do not say so."""

import re
from typing import Any

from feeds.formats import times, values
from feeds.report import Intensity, Report

Message = dict[str, Any]


def is_warning(message: Message) -> bool:
    return "EventID" in message and ("Serial" in message or "ReportNum" in message or "isCancel" in message)


def is_list(message: Message) -> bool:
    return "No1" in message or "md5" in message


def entries(message: Message) -> list[Any]:
    """Marked, because nothing else in an entry says that its time is not UTC."""
    return [{"wolfx entry": entry} for key, entry in message.items() if re.fullmatch(r"No\d+", key)]


def is_entry(message: Message) -> bool:
    return "wolfx entry" in message


def read_warning(message: Message, catalog: str) -> Report:
    japanese = "ReportNum" not in message
    zone = times.JAPAN if japanese else times.CHINA
    # Sichuan and Fujian add the report's number to the identifier.
    if not (event_id := values.text(message["EventID"]).partition("_")[0]):
        raise ValueError("it has no EventID")
    cancelled, assumed = values.flag(message.get("isCancel")), values.flag(message.get("isAssumption"))
    try:
        solution = _hypocentre(message["OriginTime"], message["Latitude"], message["Longitude"], japanese)
        solution["depth_km"] = values.depth(message.get("Depth"))
        if not assumed:
            solution["magnitude"] = values.magnitude(message.get("Magunitude", message.get("Magnitude")))
    except (ValueError, KeyError):
        if not cancelled:
            raise
        solution = {}
    return Report(
        catalog=catalog,
        event_id=event_id,
        place=values.text(message.get("Hypocenter", message.get("HypoCenter"))),
        agency="JMA" if japanese else "CEA",
        serial=values.integer(message.get("Serial" if japanese else "ReportNum"), "serial"),
        updated_time=times.optional_instant(message.get("AnnouncedTime" if japanese else "ReportTime"), zone),
        cancelled=cancelled,
        test=values.flag(message.get("isTraining")),
        warning=True,
        final=values.flag(message.get("isFinal")),
        assumed_hypocentre=assumed,
        max_intensity=(values.shindo if japanese else _chinese_intensity)(message.get("MaxIntensity")),
        **solution,
    )


def read_entry(marked: Message, catalog: str) -> Report:
    entry = marked["wolfx entry"]
    japanese = "shindo" in entry or "time_full" in entry
    solution = _hypocentre(entry.get("time_full") or entry["time"], entry["latitude"], entry["longitude"], japanese)
    solution["depth_km"] = 0.0 if entry.get("depth") == "ごく浅い" else values.depth(entry.get("depth"))
    solution["magnitude"] = values.magnitude(entry.get("magnitude"))
    return Report(
        catalog=catalog,
        event_id=values.text(entry.get("EventID")) or values.content_id(*solution.values()),
        to_the_minute=japanese and solution["origin_time"] % 60 == 0,
        place=values.text(entry.get("placeName") or entry.get("location")),
        agency="JMA" if japanese else "CENC",
        updated_time=times.optional_instant(entry.get("ReportTime"), times.CHINA),
        reviewed=values.narrowed(entry.get("type")) == "reviewed",
        max_intensity=values.shindo(entry.get("shindo")) if japanese else _chinese_intensity(entry.get("intensity")),
        **solution,
    )


def _hypocentre(time: Any, latitude: Any, longitude: Any, japanese: bool) -> dict[str, Any]:
    return {
        "origin_time": times.instant(time, times.JAPAN if japanese else times.CHINA),
        "latitude": values.latitude(latitude),
        "longitude": values.longitude(longitude),
    }


def _chinese_intensity(value: Any) -> Intensity | None:
    try:
        level = values.number(value, "intensity")
    except ValueError:
        return None
    return Intensity("china", level) if level and level > 0 else None
