"""This module tells the XML formats apart by their root element."""

import re
from collections.abc import Callable

from feeds.errors import QuakeshadeError
from feeds.formats import (
    cap,
    described,
    explanation,
    georss,
    jma_xml,
    quakeml,
    shakealert,
    values,
    workbook,
    xml_elements,
)
from feeds.formats.description import shipped
from feeds.formats.source import RawInput, Records

_ROOT = re.compile(r"(?:\s++|<\?.*?\?>|<!--.*?-->)*+<(!DOCTYPE\s+)?(?:[\w.-]+:)?([\w.-]+)", re.DOTALL | re.IGNORECASE)
_RSS = ("rss", "feed", "RDF")
_READERS: dict[str, Callable[[RawInput], Records]] = {
    "quakeml": quakeml.read,
    "seiscomp": quakeml.read,
    "event_message": shakealert.read,
    "alert": cap.read,
    "Report": jma_xml.read,
    **dict.fromkeys(_RSS, georss.read),
    "Workbook": workbook.read_xml,
    "hb": lambda heartbeat: iter(()),
}


_NAMES = {"quakeml": "QuakeML", "seiscomp": "SeisComP XML", "event_message": "ShakeAlert", "alert": "CAP"}


def recognises(head: str) -> bool:
    return bool(_ROOT.match(head))


def root_name(head: str) -> str:
    """Return the name of the root element or of the DOCTYPE, or "" if the text is not XML."""
    return match[2] if (match := _ROOT.match(head)) else ""


def read(source: RawInput) -> Records:
    doctype, root = _ROOT.match(source.head).groups()  # type: ignore[union-attr]
    if root.lower() in ("html", "table"):
        raise QuakeshadeError("it is a web page, not earthquake data; check the address, or save the table as CSV")
    if doctype:
        raise QuakeshadeError("its XML has a DOCTYPE, which is refused because it can define entities; remove it")
    if root not in _READERS or (source.options.description and root not in _RSS):
        return _read_described(source, root)
    if root in _NAMES:
        explanation.tell("format", _NAMES[root])
    return _READERS[root](source)


def _read_described(source: RawInput, root: str) -> Records:
    """Read XML as the JSON that has its elements for keys, by the user's description or by an agency's."""
    own = source.options.description
    if own or any(one.records.startswith(f"{root}.") for one in shipped("nested")):
        for element in xml_elements.roots(source, root):
            value = {root: xml_elements.as_json(element)}
            if description := own or described.recognised(value):
                yield from described.read(value, description, source.catalog, source.options, source.saved)
                return
    raise QuakeshadeError(f"XML with the root {values.quoted(root)} is not a known format (see docs/formats.md)")
