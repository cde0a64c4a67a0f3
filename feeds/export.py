"""This module writes Reports as CSV, GeoJSON or QuakeML, a few at a time. Each reads back as the same Reports."""

import functools
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import islice
from operator import attrgetter
from typing import Any, BinaryIO, Literal
from urllib.parse import quote
from xml.sax.saxutils import escape, quoteattr

from feeds.formats import native, times, values
from feeds.formats.quakeml import DETAILS_NAMESPACE
from feeds.report import Report

Format = Literal["csv", "geojson", "quakeml"]

_CSV_COLUMNS = "id,time,latitude,longitude,depth_km,magnitude,magnitude_type,place,event_type,agency,status,updated"
_CSV_COLUMNS += ",catalog,details"
_WORDS = "magnitude_type", "event_type", "agency", "catalog"
_NUMBERS = "latitude", "longitude", "depth_km", "magnitude"
_IN_COLUMNS = {*_WORDS, *_NUMBERS, "event_id", "origin_time", "place", "updated_time"}
_words, _numbers = attrgetter(*_WORDS), attrgetter(*_NUMBERS)
_uncommon = attrgetter(*(key.name for key in native.SCHEMA if key.name not in {*_IN_COLUMNS, "reviewed"}))
_NOTHING_UNCOMMON = _uncommon(Report(catalog="", event_id=""))
_ACTIVE = frozenset("=+-@'#`＝＋－＠")


def write(reports: Iterable[Report], format: Format, out: BinaryIO) -> None:
    texts = {"csv": _csv, "geojson": _geojson, "quakeml": _quakeml}[format](reports)
    while some := "".join(islice(texts, 200)):
        out.write(some.encode())


def _csv(reports: Iterable[Report]) -> Iterator[str]:
    yield f"{_CSV_COLUMNS}\n"
    for report in reports:
        status = "test" if report.test else "cancelled" if report.cancelled else "reviewed" if report.reviewed else ""
        kind, event_type, agency, catalog = _text_cells(*_words(report))
        details = ""
        if _uncommon(report) != _NOTHING_UNCOMMON:
            rest = {key: value for key, value in native.to_fields(report).items() if key not in _IN_COLUMNS}
            rest.pop(status, None)
            details = _quoted(native.dumps(rest)) if rest else ""
        numbers = ",".join(["" if number is None else str(number) for number in _numbers(report)])
        origin = "" if report.origin_time is None else times.iso(report.origin_time)
        updated = "" if report.updated_time is None else times.iso(report.updated_time)
        yield (
            f"{_text_cell(report.event_id)},{origin},{numbers},{kind},{_text_cell(report.place)},{event_type},{agency},"
            f"{status},{updated},{catalog},{details}\n"
        )


@functools.lru_cache(1024)
def _text_cells(*texts: str) -> tuple[str, ...]:
    return tuple(map(_text_cell, texts))


def _text_cell(text: str) -> str:
    """Add an apostrophe where a spreadsheet would run the text as a formula, or a reader would skip it."""
    text = values.text(text)
    return _quoted(f"'{text}" if text[:1] in _ACTIVE else text)


def _quoted(line: str) -> str:
    """Quote one line of text as the csv module would, whose writer alone takes a fifth of a large export's time."""
    return '"' + line.replace('"', '""') + '"' if "," in line or '"' in line else line


def _fields(report: Report) -> dict[str, Any]:
    fields = native.to_fields(report)
    return fields | {name: times.iso(fields[name]) for name in ("origin_time", "updated_time") if name in fields}


def _geojson(reports: Iterable[Report]) -> Iterator[str]:
    yield '{"type":"FeatureCollection","features":['
    for index, report in enumerate(reports):
        point = {"type": "Point", "coordinates": [report.longitude, report.latitude]}
        feature = {
            "type": "Feature",
            "id": report.event_id,
            "geometry": None if report.latitude is None else point,
            "properties": {native.VERSION_KEY: native.VERSION, **_fields(report)},
        }
        yield f"{',' if index else ''}\n{native.dumps(feature)}"
    yield "\n]}\n"


def _quakeml(reports: Iterable[Report]) -> Iterator[str]:
    yield (
        '<?xml version="1.0" encoding="UTF-8"?>\n<q:quakeml xmlns="http://quakeml.org/xmlns/bed/1.2" '
        f'xmlns:q="http://quakeml.org/xmlns/quakeml/1.2" xmlns:qs="{DETAILS_NAMESPACE}">\n'
        '<eventParameters publicID="smi:quakeshade/export">\n'
    )
    yield from map(_event, reports)
    yield "</eventParameters>\n</q:quakeml>\n"


def _event(report: Report) -> str:
    """Write one event. Each element takes its field out of `rest`, and what is left goes in an attribute of ours."""
    from obspy.core.event.header import EventType

    rest = _fields(report)
    name = f"smi:quakeshade/{_escaped_name(report.catalog)}/{_escaped_name(report.event_id)}"

    def text(tag: str, field: str, longest: int = 2**20) -> str:
        return (
            f"<{tag}>{escape(values.text(rest.pop(field)))}</{tag}>" if 0 < len(rest.get(field, "")) <= longest else ""
        )

    def quantity(tag: str, field: str) -> str:
        return f"<{tag}><value>{rest.pop(field)}</value></{tag}>" if field in rest else ""

    def part(tag: str, content: str) -> str:
        preferred = f"preferred{tag[0].upper()}{tag[1:]}ID"
        return f'<{preferred}>{name}/{tag}</{preferred}><{tag} publicID="{name}/{tag}">{content}</{tag}>'

    if rest.pop("cancelled", False):
        event_type, rest["event_type"] = values.WITHDRAWN, report.event_type
    elif report.event_type in EventType.keys():  # noqa: SIM118 (its own `in` ignores case)
        event_type = rest.pop("event_type", report.event_type)
    else:
        event_type = "other event"
    body = f"<type>{event_type}</type>"
    if place := text("text", "place"):
        body += f"<description>{place}<type>region name</type></description>"
    if {"origin_time", "latitude", "longitude"} <= rest.keys():
        if "depth_km" in rest:
            rest["depth_km"] = f"{Decimal(repr(rest['depth_km'])).scaleb(3):f}"
        origin = quantity("time", "origin_time") + quantity("latitude", "latitude") + quantity("longitude", "longitude")
        mode = "<evaluationMode>manual</evaluationMode>" if rest.pop("reviewed", False) else ""
        body += part("origin", origin + quantity("depth", "depth_km") + mode)
    if "magnitude" in rest:
        body += part("magnitude", quantity("mag", "magnitude") + text("type", "magnitude_type", 32))
    if {"strike_deg", "dip_deg", "rake_deg"} <= rest.keys():
        plane = "".join(quantity(angle, f"{angle}_deg") for angle in ("strike", "dip", "rake"))
        body += part("focalMechanism", f"<nodalPlanes><nodalPlane1>{plane}</nodalPlane1></nodalPlanes>")
    if creation := text("agencyID", "agency", 64) + text("creationTime", "updated_time"):
        body += f"<creationInfo>{creation}</creationInfo>"
    return f'<event publicID="{name}" qs:details={quoteattr(native.dumps(rest))}>{body}</event>\n'


def _escaped_name(text: str) -> str:
    """Percent-encode the text, with * in place of the % that a QuakeML identifier may not hold."""
    return quote(text, safe="").replace("%", "*") or "-"
