"""P2PQuake's relay of the Japan Meteorological Agency: reports (code 551) and warnings (556), in Japanese time."""

from typing import Any

from feeds.formats import times, values
from feeds.report import Intensity, Report

Message = dict[str, Any]

_REPORT, _WARNING = 551, 556
_NO_POSITION, _UNKNOWN = -200, -1
_SHINDO = {10: "1", 20: "2", 30: "3", 40: "4", 45: "5-", 46: "5-", 50: "5+", 55: "6-", 60: "6+", 70: "7"}


def recognises(message: Message) -> bool:
    code = message.get("code")
    named = isinstance(code, int) or (code is not None and "issue" in message)
    return named and "time" in message and ("id" in message or "_id" in message)


def read(message: Message, catalog: str) -> Report | None:
    """None for the other codes, and for a report of intensities that has no hypocentre yet."""
    code = values.integer(message["code"], "code")
    if code == _WARNING:
        # A series of its own, with other identifiers: in one catalogue a warning could never join its report.
        return _warning(message, f"{catalog}-eew")
    if code != _REPORT:
        return None
    earthquake = message["earthquake"]
    if values.number((earthquake.get("hypocenter") or {}).get("latitude"), "latitude") in (None, _NO_POSITION):
        return None
    solution = _solution(earthquake["time"], earthquake["hypocenter"])
    return Report(
        catalog=catalog,
        # There is no event id. The messages about one earthquake share its minute and the name of its region.
        event_id=f"{times.iso(solution['origin_time'])[:16]}Z-{solution['place']}",
        to_the_minute=solution["origin_time"] % 60 == 0,
        agency="JMA",
        updated_time=times.optional_instant(message.get("issue", {}).get("time"), times.JAPAN),
        max_intensity=_highest([earthquake.get("maxScale")]),
        **solution,
    )


def _warning(message: Message, catalog: str) -> Report:
    issue, cancelled = message["issue"], values.flag(message.get("cancelled"))
    if not (event_id := values.text(issue["eventId"])):
        raise ValueError("it has no eventId")
    solution: dict[str, Any] = {}
    if not cancelled:
        earthquake = message["earthquake"]
        solution = _solution(earthquake["originTime"], earthquake["hypocenter"])
        if earthquake.get("condition") == "仮定震源要素":
            solution |= {"assumed_hypocentre": True, "magnitude": None}
    return Report(
        catalog=catalog,
        event_id=event_id,
        agency="JMA",
        serial=values.integer(issue.get("serial"), "serial"),
        updated_time=times.optional_instant(issue.get("time"), times.JAPAN),
        cancelled=cancelled,
        test=values.flag(message.get("test")),
        warning=True,
        max_intensity=_highest(
            [area.get(key) for area in message.get("areas") or () for key in ("scaleFrom", "scaleTo")]
        ),
        **solution,
    )


def _solution(time: Any, hypocentre: Message) -> dict[str, Any]:
    known = {
        key: value for key in ("depth", "magnitude") if (value := values.number(hypocentre.get(key), key)) != _UNKNOWN
    }
    return {
        "origin_time": times.instant(time, times.JAPAN),
        "latitude": values.latitude(hypocentre["latitude"]),
        "longitude": values.longitude(hypocentre["longitude"]),
        "depth_km": values.depth(known.get("depth")),
        "magnitude": values.magnitude(known.get("magnitude")),
        "place": values.text(hypocentre.get("name")),
    }


def _scale(code: Any) -> int:
    """An unreadable intensity is not worth the report."""
    try:
        return values.integer(code, "intensity") or _UNKNOWN
    except ValueError:
        return _UNKNOWN


def _highest(codes: list[Any]) -> Intensity | None:
    known = [code for code in map(_scale, codes) if code in _SHINDO]
    return values.shindo(_SHINDO[max(known)]) if known else None
