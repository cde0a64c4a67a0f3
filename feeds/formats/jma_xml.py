"""This module reads the Japan Meteorological Agency's own XML: earthquakes, early warnings and tsunami warnings.

A bulletin has a Control (its kind, and whether it is a drill), a Head (its earthquake, and whether it cancels) and a
Body. Every time states its zone.
"""

import logging
import re
from typing import Any

from feeds.errors import QuakeshadeError
from feeds.formats import explanation, jma_words, optional_fields, times, values, xml_elements
from feeds.formats.optional_fields import OptionalFields
from feeds.formats.source import RawInput, Records
from feeds.formats.xml_elements import Element
from feeds.report import Intensity, Report
from feeds.tsunami import TsunamiArea, TsunamiLevel, TsunamiMessage

log = logging.getLogger(__name__)

_POSITION = re.compile(r"([-+][\d.]+)([-+][\d.]+)([-+][\d.]+)?/?")
_LEVELS: dict[str, TsunamiLevel] = {"大津波警報": "major", "津波警報": "warning", "津波注意報": "advisory"}
_NOT_WARNED = ("解除", "津波なし", "津波予報")
"""An area with one of these has had its warning lifted, or expects no more than a slight change of sea level."""
_GIANT = "Ｍ８を超える巨大地震"


def read(source: RawInput) -> Records:
    for root in xml_elements.roots(source, "Report"):
        if not (title := _text(root, "Control/Title")):
            raise QuakeshadeError("XML with the root 'Report' is not JMA's, as it has no Control with a Title")
        explanation.tell("format", f"JMA's XML ({title})")
        line, real, cancels = root.sourceline, not _is_test(root), _is_cancelled(root)
        if "緊急地震速報" in title + _text(root, "Head/InfoKind"):
            if "テスト" not in title:  # The test of the line is about no earthquake.
                yield from optional_fields.records(source, line, real, _early_warning, root)
        elif "津波警報" in title or (_find(root, "Body/Tsunami/Forecast") is not None and not cancels):
            yield from optional_fields.records(source, line, real, _tsunami, root)
            # No other bulletin gives the hypocentre so soon once there is a tsunami warning.
            if "津波警報" in title and not cancels and len(root.findall("{*}Body/{*}Earthquake")) == 1:
                yield from optional_fields.records(source, line, False, _earthquake, root)
        elif "震源" in title or (_find(root, "Body/Earthquake") is not None and "津波" not in title and not cancels):
            yield from optional_fields.records(source, line, False, _earthquake, root)
        else:
            level = logging.INFO if title == "震度速報" else logging.WARNING
            headline = _text(root, "Head/Headline/Text")[:200]
            cause = "has no hypocentre or warning that can be shown"
            log.log(level, "%s: JMA's bulletin %s %s: %s", source.catalog, title[:60], cause, headline)


def _early_warning(root: Element, optional: OptionalFields) -> Report:
    # The public warnings and the forecasts of one earthquake are numbered apart, so each is a catalogue of its own.
    suffix = "-eew" if "警報" in _text(root, "Control/Title") else "-eew-forecast"
    solution = {} if _is_cancelled(root) else _solution(root, optional)
    # A warning of strong shaking alone has no origin time or magnitude, and its epicentre is the station that shook.
    unlocated = bool(solution) and "magnitude" not in solution and _find(root, "Body/Earthquake/OriginTime") is None
    if assumed := unlocated or _text(root, "Body/Earthquake/Condition") == jma_words.ASSUMED_HYPOCENTRE:
        solution["magnitude"] = None
    expected = (_text(root, f"Body/Intensity/Forecast/ForecastInt/{bound}") for bound in ("To", "From"))
    return Report(
        catalog=optional.catalog + suffix,
        event_id=_event_id(root),
        serial=optional.read("Serial", values.integer, _text(root, "Head/Serial"), "serial"),
        cancelled=_is_cancelled(root),
        warning=True,
        final="最終報" in _text(root, "Body/NextAdvisory"),
        assumed_hypocentre=assumed,
        max_intensity=_shindo(
            next((one for one in expected if one != "over" and not values.is_blank(one)), ""), optional
        ),
        **_issue(root, optional),
        **solution,
    )


def _earthquake(root: Element, optional: OptionalFields) -> Report:
    """Read a report. Each kind of bulletin counts its own serials, so only its time orders it among the others."""
    solution = {} if _is_cancelled(root) else _solution(root, optional)
    return Report(
        catalog=optional.catalog,
        event_id=_event_id(root),
        to_the_minute=solution.get("origin_time", 1) % 60 == 0,
        event_type=jma_words.event_type(_text(root, "Body/Comments/FreeFormComment"), solution.get("magnitude")),
        cancelled=_is_cancelled(root),
        max_intensity=_shindo(_text(root, "Body/Intensity/Observation/MaxInt"), optional),
        **_issue(root, optional),
        **solution,
    )


def _tsunami(root: Element, optional: OptionalFields) -> Report:
    items = [] if _is_cancelled(root) else root.findall("{*}Body/{*}Tsunami/{*}Forecast/{*}Item")
    if not (items or _is_cancelled(root)):
        raise ValueError("the tsunami warning has no areas")
    areas = tuple(
        _tsunami_area(item, kind, optional)
        for item in items
        if not any(word in (kind := _text(item, "Category/Kind/Name")) for word in _NOT_WARNED)
    )
    return Report(
        catalog=optional.catalog,
        event_id=jma_words.TSUNAMI_SERIES,
        cancelled=not areas,
        tsunami=TsunamiMessage(areas=areas, series=jma_words.TSUNAMI_SERIES),
        **_issue(root, optional),
    )


def _tsunami_area(item: Element, kind: str, optional: OptionalFields) -> TsunamiArea:
    height = _find(item, "MaxHeight/TsunamiHeight")
    return TsunamiArea(
        name=_text(item, "Area/Name"),
        level=next((level for word, level in _LEVELS.items() if word in kind), "unknown"),
        height="" if height is None else jma_words.tsunami_height(values.text(height.get("description"))),
        arrival_time=optional.time("ArrivalTime", _text(item, "FirstHeight/ArrivalTime"), times.JAPAN),
        imminent=bool(_text(item, "FirstHeight/Condition")),
    )


def _solution(root: Element, optional: OptionalFields) -> dict[str, Any]:
    # The second position, where there are two, is the finer one in degrees and minutes.
    positions = root.findall("{*}Body/{*}Earthquake/{*}Hypocenter/{*}Area/{*}Coordinate")
    if not (positions and (match := _POSITION.fullmatch(values.text(positions[-1].text)))):
        raise ValueError("it has no epicentre")
    in_minutes = "度分" in positions[-1].get("type", "")
    time = _text(root, "Body/Earthquake/OriginTime") or _text(root, "Body/Earthquake/ArrivalTime")
    solution = {
        "origin_time": times.instant(time, times.JAPAN),
        "latitude": values.latitude(_degrees(match[1], in_minutes)),
        "longitude": values.longitude(_degrees(match[2], in_minutes)),
        "depth_km": optional.read("depth", values.depth_from_metres, match[3] and match[3][1:]),
        "place": _text(root, "Body/Earthquake/Hypocenter/Area/Name"),
    }
    if (size := _find(root, "Body/Earthquake/Magnitude")) is not None:
        magnitude = optional.read("magnitude", values.magnitude, size.text)
        if magnitude is not None:
            solution |= {"magnitude": magnitude, "magnitude_type": values.text(size.get("type"))}
        elif size.get("description") == _GIANT:  # With no magnitude, the largest earthquakes would raise no alarm.
            solution |= {"magnitude": 8.0, "magnitude_type": "M>"}
    return solution


def _degrees(text: str, in_minutes: bool) -> float:
    if not in_minutes:
        return float(text)
    degrees, minutes = divmod(float(text[1:]), 100)
    return round(degrees + minutes / 60, 6) * (-1 if text[0] == "-" else 1)


def _issue(root: Element, optional: OptionalFields) -> dict[str, Any]:
    issued = _text(root, "Control/DateTime") or _text(root, "Head/ReportDateTime")
    return {"agency": "JMA", "updated_time": optional.time("DateTime", issued), "test": _is_test(root)}


def _event_id(root: Element) -> str:
    if not (event_id := _text(root, "Head/EventID")):
        raise ValueError("it has no EventID")
    return event_id


def _shindo(text: str, optional: OptionalFields) -> Intensity | None:
    return None if values.is_blank(text) else optional.read("intensity", values.shindo, text)


def _is_test(root: Element) -> bool:
    return _text(root, "Control/Status") in jma_words.TEST_STATUSES


def _is_cancelled(root: Element) -> bool:
    return _text(root, "Head/InfoType") == "取消"


def _find(element: Element, path: str) -> Element | None:
    return element.find("{*}" + path.replace("/", "/{*}"))


def _text(element: Element, path: str) -> str:
    found = _find(element, path)
    return "" if found is None else values.text(found.text)
