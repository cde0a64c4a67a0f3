"""This module reads RSS and Atom feeds whose items have a GeoRSS position. All else is in their text."""

import html
import re
from contextlib import suppress

from feeds.errors import QuakeshadeError
from feeds.formats import described, explanation, values, xml_elements
from feeds.formats.description import shipped
from feeds.formats.source import RawInput, Records
from feeds.formats.xml_elements import Element
from feeds.report import Rejected, Report

_TAG = re.compile(r"<[^<>]*>")
_LONGEST_MARKUP = 20_000


def read(source: RawInput) -> Records:
    """Read each item that has a position. The others are news, unless a user's description says otherwise."""
    own = source.options.description
    count = located = 0
    for element in xml_elements.stream(source, "item", "entry"):
        if element.find("{*}link[@type='application/cap+xml']") is not None:
            # Read as a list of earthquakes, a tsunami centre's index would look healthy and never warn.
            raise QuakeshadeError("it is an index of CAP alerts, which is not followed; give the address of the alert")
        item, line = _fields(element), element.sourceline
        xml_elements.discard(element)
        count += 1
        if not (own or "lat" in item):
            explanation.pass_over("an item with no position", line)
            continue
        located += 1
        description = next((one for one in ([own] if own else shipped("rss")) if described.admits(one, item)), None)
        if not description:
            explanation.pass_over("it does not meet the format's `only`", line)
            continue
        for record in described.read_record(item, description, source.catalog, source.options, source.saved, line):
            # Without a magnitude, an item with a time and a place may as well be a fire.
            is_doubtful = not own and isinstance(record, Report) and record.magnitude is None
            yield Rejected("its text gives no magnitude", line) if is_doubtful else record
    if count and not located:
        raise QuakeshadeError(
            "it is RSS or Atom, but none of its items has a GeoRSS position; if their text has one, describe it in a "
            "[[format]] table (see docs/formats.md)"
        )


def _fields(element: Element) -> dict[str, str]:
    """Return an item's texts by element name, without markup, and any point as `lat`, `long` and `depth_km`."""
    item: dict[str, str] = {}
    for child in element.iterdescendants("{*}*"):
        markup = " ".join(child.itertext())[:_LONGEST_MARKUP] or child.get("href") or child.get("term", "")
        name = xml_elements.local_name(child)
        # An address is no markup: its &para=1 is not a paragraph sign.
        text = markup if name in ("link", "guid", "id") else html.unescape(_TAG.sub(" ", markup))
        item.setdefault(name, " ".join(text.split()))
    if len(point := (item.get("point") or item.get("pos") or "").replace(",", " ").split()) >= 2:
        item["lat"], item["long"] = point[:2]
    if "lon" in item:
        item.setdefault("long", item["lon"])
    with suppress(ValueError):
        # An elevation above the sea may be a depth with the wrong sign, so it is left unknown.
        if (metres := values.number(item.get("elev"), "elevation")) is not None and metres <= 0:
            item["depth_km"] = str(abs(metres) / 1000)
    return item
