"""This module reads ISF and IMS 1.0 bulletins, in which each event is a block of origins and one of magnitudes.

ObsPy's reader is not used: it refuses DATA_TYPE EVENT, and cuts the ISC's nine-digit identifiers short.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from feeds.formats import explanation, times, values, xml_text
from feeds.formats.source import RawInput, Records, attempt
from feeds.report import Report

_EVENT = re.compile(r"^event +(\S*\d\S*) *(.*)", re.IGNORECASE | re.MULTILINE)
_ORIGINS = re.compile(r"^ *date +time +err +rms +latitude +longitude +smaj", re.IGNORECASE | re.MULTILINE)
_MAGNITUDES = re.compile(r"magnitude +err +nsta", re.IGNORECASE)
_OTHER_BLOCK = re.compile(r"sta +dist|year +volume|effects +loctyp|data_type|stop\b", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][^<>]{0,500}>")
"""The ISC's search answers with a web page. Without its tags, the columns are where they should be."""
_TIME, _LATITUDE, _LONGITUDE, _DEPTH = slice(0, 22), slice(36, 44), slice(45, 54), slice(71, 76)
_MODE, _TYPE, _AUTHOR, _ORIGIN_ID = slice(111, 112), slice(115, 117), slice(118, 127), slice(128, None)
_GAPS = (23, 35, 44, 70)
"""An origin's line is blank at these places, unless its columns have been shifted."""
_MAGNITUDE_TYPE, _MAGNITUDE, _MAGNITUDE_AUTHOR, _OF_ORIGIN = slice(0, 5), slice(6, 10), slice(20, 29), slice(30, None)


@dataclass(slots=True)
class _EventBlock:
    line: int
    event_id: str
    region: str
    origins: list[str] = field(default_factory=list)
    magnitudes: list[str] = field(default_factory=list)
    prime: str = ""


def recognises(head: str) -> bool:
    start = head[:50_000]
    if "smaj" not in start.lower() or xml_text.root_name(start).lower() not in ("", "html", "pre"):
        return False
    start = _TAG.sub("", start)
    return bool(_ORIGINS.search(start) and _EVENT.search(start))


def read(source: RawInput) -> Records:
    explanation.tell("format", "ISF bulletin")
    explanation.tell("origin", "each event's only origin, or the one marked #PRIME")
    explanation.tell("magnitude", "of that origin's own, the first moment magnitude, or else the first")
    explanation.tell("time zone", "UTC, as the format says")
    unsized = []
    for block in _blocks(source):
        yield (record := attempt(block.line, _report, block, source.catalog))
        if isinstance(record, Report) and record.magnitude is None and block.magnitudes:
            unsized.append(block.line)
    if unsized:
        source.note(
            f"{len(unsized):,} of its events, the first at line {unsized[0]}, were left without a magnitude: "
            "theirs belong to other agencies' origins, and not to the prime one"
        )


def _blocks(source: RawInput) -> Iterator[_EventBlock]:
    block: _EventBlock | None = None
    lines: list[str] | None = None
    for number, marked_up in source.lines():
        line = _TAG.sub("", marked_up).rstrip()
        if match := _EVENT.match(line):
            if block:
                yield block
            block, lines = _EventBlock(number, match[1], match[2]), None
        elif not block or _OTHER_BLOCK.match(line):
            lines = None
        elif _ORIGINS.match(line):
            lines = block.origins
        elif _MAGNITUDES.match(line):
            lines = block.magnitudes
        elif line.lstrip().startswith("("):
            if lines and lines is block.origins and "#PRIME" in line.upper():
                block.prime = lines[-1]
        elif line and lines is not None and (lines is block.magnitudes or line.lstrip()[:4].isdecimal()):
            lines.append(line)
    if block:
        yield block


def _report(block: _EventBlock, catalog: str) -> Report:
    if not block.origins:
        raise ValueError("the event has no origin")
    if not block.prime and len(block.origins) > 1:
        raise ValueError(f"none of the event's {len(block.origins)} origins is marked (#PRIME)")
    origin = block.prime or block.origins[0]
    if origin[4:5] != "/" or any(origin[at : at + 1].strip() for at in _GAPS):
        raise ValueError("the columns of its origin are shifted; save the bulletin with its blanks as they were")
    own = [line for line in block.magnitudes if _belongs(line, origin, len(block.origins) == 1)]
    size = next((line for line in own if line.lower().startswith("mw")), own[0] if own else "")
    kind = origin[_TYPE].strip()
    return Report(
        catalog=catalog,
        event_id=values.text(block.event_id),
        origin_time=times.instant(origin[_TIME].strip()),
        latitude=values.latitude(origin[_LATITUDE]),
        longitude=values.longitude(origin[_LONGITUDE]),
        depth_km=values.depth(origin[_DEPTH]),
        magnitude=values.magnitude(size[_MAGNITUDE]),
        magnitude_type=values.text(size[_MAGNITUDE_TYPE]),
        place=values.text(block.region),
        event_type=values.event_type("" if kind == "uk" else values.text(kind)),
        agency=values.text(origin[_AUTHOR]),
        reviewed=origin[_MODE] == "m",
    )


def _belongs(magnitude: str, origin: str, is_alone: bool) -> bool:
    """Tell whether a magnitude is an origin's own: by the origin's identifier, or if it gives none, by its author."""
    if (named := magnitude[_OF_ORIGIN].strip()) and origin[_ORIGIN_ID].strip():
        return named == origin[_ORIGIN_ID].strip()
    return is_alone or magnitude[_MAGNITUDE_AUTHOR].strip() == origin[_AUTHOR].strip()
