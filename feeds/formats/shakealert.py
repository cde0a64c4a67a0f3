"""ShakeAlert's event_message, with its predicted intensity contours and its finite fault."""

import dataclasses
from typing import Any

from feeds.formats import times, values
from feeds.formats.source import MALFORMED, Records, Source, attempt, rejected
from feeds.formats.xml_elements import Element, roots
from feeds.report import Contour, Intensity, Rejected, Report, RupturePlane

_UNKNOWN = (-9.9, -999.9)
_MAX_FAULTS = 100


def read(source: Source) -> Records:
    for message in roots(source, "event_message"):
        report = attempt(message.sourceline, _report, message, source.catalog)
        faults: list[Rejected] = []
        shapes: dict[str, Any] = {}
        # A damaged shape is reported, but must not cost the warning that it came with.
        for field, tag, read_shape in (("contours", "contour", _contour), ("rupture", "segment", _plane)):
            found = []
            for element in message.iter(f"{{*}}{tag}"):
                try:
                    found.append(read_shape(element))
                except MALFORMED as error:
                    faults.append(Rejected(f"a {tag} was left out: {rejected(error, None).reason}", element.sourceline))
                    if len(faults) >= _MAX_FAULTS:
                        break
            shapes[field] = tuple(found)
        yield dataclasses.replace(report, **shapes) if isinstance(report, Report) else report
        yield from faults


def _report(message: Element, catalog: str) -> Report:
    core = message.find("{*}core_info")
    if core is None or not (event_id := values.text(core.get("id"))):
        raise ValueError("it has no core_info with an id")
    cancelled = message.get("message_type") == "delete"
    solution: dict[str, Any] = {}
    try:
        solution = {
            "origin_time": times.instant((core.findtext("{*}orig_time") or "").strip()),
            "latitude": values.latitude(_known(core, "lat")),
            "longitude": values.longitude(_known(core, "lon")),
            "depth_km": values.depth(_known(core, "depth")),
            "magnitude": values.magnitude(_known(core, "mag")),
        }
    except ValueError:
        if not cancelled:
            raise
    size = core.find("{*}mag")
    return Report(
        catalog=catalog,
        event_id=event_id,
        magnitude_type="" if size is None else values.text(size.get("units")),
        agency="ShakeAlert",
        serial=values.integer(message.get("version"), "version"),
        updated_time=times.optional_instant(message.get("timestamp")),
        cancelled=cancelled,
        test=message.get("category", "live").strip().lower() != "live",
        warning=True,
        **solution,
    )


def _known(core: Element, name: str) -> float | None:
    value = values.number(core.findtext(f"{{*}}{name}"), name)
    # -9.9 is a real latitude or longitude.
    return None if value in (_UNKNOWN[1:] if name in ("lat", "lon") else _UNKNOWN) else value


def _contour(contour: Element) -> Contour:
    if (level := values.number(contour.findtext("{*}MMI"), "MMI")) is None:
        raise ValueError("it has no MMI")
    corners = (pair.split(",")[::-1] for pair in contour.findtext("{*}polygon").split())
    return Contour(Intensity("mmi", level), values.ring(corners))


def _plane(segment: Element) -> RupturePlane:
    """A polygon runs along its top edge and back along its bottom. A line is a plane of no width."""
    corners = [
        [vertex.findtext(f"{{*}}{name}") for name in ("lon", "lat", "depth")] for vertex in segment.iter("{*}vertex")
    ]
    is_line = segment.getparent().get("segment_shape") == "line" or len(corners) == 2
    return values.rupture_plane(corners + corners[::-1] if is_line else corners)
