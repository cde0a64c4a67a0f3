"""The Common Alerting Protocol. It has no earthquake fields, so each sender names its own parameters."""

import re
from typing import Any

from feeds.formats import times, values
from feeds.formats.source import Records, Source, attempt
from feeds.formats.xml_elements import Element, roots
from feeds.report import Report

# In lower case: the names used by SeisComP's sceewlog, the USGS and the US tsunami centres.
_TIME = ("origintime", "eventtime", "eventorigintime")
_DEPTH = ("depth", "eventdepth")
_MAGNITUDE = ("magnitude", "eventpreliminarymagnitude")
_KM_IN_A_MILE = 1.609344


def read(source: Source) -> Records:
    """Acknowledgements, and alerts about anything but an earthquake, yield nothing."""
    for alert in roots(source, "alert"):
        parameters: dict[str, str] = {}
        for parameter in alert.iter("{*}parameter"):  # Each language repeats them.
            parameters.setdefault(_text(parameter, "valueName").lower(), _text(parameter, "value"))
        kind = _text(alert, "msgType").lower()
        about_earthquake = "earthquake" in _text(alert, "event").lower() or _first(parameters, _TIME + _MAGNITUDE)
        if kind == "cancel" or (about_earthquake and kind not in ("ack", "error")):
            yield attempt(alert.sourceline, _report, alert, parameters, kind == "cancel", source.catalog)


def _text(element: Element, name: str) -> str:
    return values.text(element.findtext(f".//{{*}}{name}"))


def _first(parameters: dict[str, str], names: tuple[str, ...]) -> str:
    return next((parameters[name] for name in names if parameters.get(name)), "")


def _report(alert: Element, parameters: dict[str, str], cancelled: bool, catalog: str) -> Report:
    # An update or a cancellation is a message with a new identifier that refers to the earlier ones.
    triples = (alert.findtext("{*}references") or "").split()
    earlier = [values.text(triple.split(",")[-2]) for triple in triples if triple.count(",") >= 2]
    names = [
        name for name in dict.fromkeys((parameters.get("eventidkey"), *earlier, _text(alert, "identifier"))) if name
    ]
    if not names:
        raise ValueError("it has no identifier")
    solution: dict[str, Any] = {}
    try:
        solution = _solution(alert, parameters)
    except ValueError:
        if not cancelled:
            raise
    return Report(
        catalog=catalog,
        event_id=names[0],
        aliases=tuple(names[1:]),
        place=_text(alert, "areaDesc").partition(";")[0].strip(),
        agency=_text(alert, "senderName") or _text(alert, "sender"),
        # Not `Version`: a cancellation has none, and must still be ordered against what it cancels.
        updated_time=times.optional_instant(_text(alert, "sent")),
        cancelled=cancelled,
        test=_text(alert, "status").lower() != "actual",
        warning="origintime" in parameters and _text(alert, "urgency").lower() != "past",
        **solution,
    )


def _solution(alert: Element, parameters: dict[str, str]) -> dict[str, Any]:
    circle = parameters.get("eventlatlon") or _text(alert, "circle")
    latitude, _, longitude = re.sub(r"\s*,\s*", ",", circle).partition(" ")[0].partition(",")
    depth, _, unit = _first(parameters, _DEPTH).lower().partition(" ")
    depth_km = values.depth(depth)
    return {
        "origin_time": times.instant(_first(parameters, _TIME)),
        "latitude": values.latitude(parameters.get("latitude") or latitude),
        "longitude": values.longitude(parameters.get("longitude") or longitude),
        "depth_km": values.depth(round(depth_km * _KM_IN_A_MILE, 3))
        if depth_km and unit.startswith("mi")
        else depth_km,
        "magnitude": values.magnitude(_first(parameters, _MAGNITUDE)),
    }
