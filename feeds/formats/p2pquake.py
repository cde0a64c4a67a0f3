"""P2PQuake relays the Japan Meteorological Agency's reports (551), tsunami warnings (552) and early warnings (556).

Times are Japanese.
"""

from collections.abc import Iterable
from typing import Any

from feeds.formats import jma_words, times, values
from feeds.formats.optional_fields import OptionalFields
from feeds.report import Intensity, Rejected, Report
from feeds.tsunami import TsunamiArea, TsunamiLevel, TsunamiMessage

Message = dict[str, Any]

_REPORT, _TSUNAMI, _WARNING = 551, 552, 556
_GRADES: dict[str, TsunamiLevel] = {"MajorWarning": "major", "Warning": "warning", "Watch": "advisory"}
"""P2PQuake's "Watch" is 津波注意報, which JMA calls an advisory."""
_NO_POSITION, _UNKNOWN = -200, -1
_SHINDO = {10: "1", 20: "2", 30: "3", 40: "4", 45: "5-", 46: "5-", 50: "5+", 55: "6-", 60: "6+", 70: "7"}


def recognises(message: Message) -> bool:
    code = message.get("code")
    if code is not None and "issue" in message:
        return True
    return isinstance(code, int) and "time" in message and ("id" in message or "_id" in message)


def is_real_warning(message: Message) -> bool:
    """Say whether a message that cannot be read is, or may well be, a warning that is not a test."""
    issue = message.get("issue")
    marked = str(message.get("code")) in ("552", "556") or (isinstance(issue, dict) and "eventId" in issue)
    return marked and not values.flag(message.get("test"))


def read(message: Message, catalog: str, saved: bool) -> list[Report | Rejected]:
    """Return nothing for the other codes, and for a report of intensities that has no hypocentre yet."""
    code = values.integer(message["code"], "code")
    if code == _WARNING:
        # A series of its own, with other identifiers: in one catalogue a warning could never join its report.
        return _warning(message, OptionalFields(f"{catalog}-eew", saved))
    if code == _TSUNAMI:
        return _tsunami(message, OptionalFields(catalog, saved))
    if code != _REPORT:
        return []
    earthquake, issue = message["earthquake"], message.get("issue")
    if values.number((earthquake.get("hypocenter") or {}).get("latitude"), "latitude") in (None, _NO_POSITION):
        return []
    optional = OptionalFields(catalog, saved)
    solution = _solution(earthquake["time"], earthquake["hypocenter"], optional)
    comment = comments.get("freeFormComment") if isinstance(comments := message.get("comments"), dict) else None
    report = Report(
        catalog=catalog,
        # There is no event id. The messages about one earthquake share its minute and the name of its region.
        event_id=f"{times.iso(solution['origin_time'])[:16]}Z-{solution['place']}",
        to_the_minute=solution["origin_time"] % 60 == 0,
        event_type=jma_words.event_type(comment, solution["magnitude"]),
        agency="JMA",
        updated_time=optional.time("issue.time", issue.get("time"), times.JAPAN) if isinstance(issue, dict) else None,
        max_intensity=_highest("maxScale", [earthquake.get("maxScale")], optional),
        **solution,
    )
    return optional.finish(report)


def _warning(message: Message, optional: OptionalFields) -> list[Report | Rejected]:
    issue, cancelled = message["issue"], optional.flag("cancelled", message.get("cancelled"))
    if not (event_id := values.text(issue["eventId"])):
        raise ValueError("it has no eventId")
    solution: dict[str, Any] = {}
    if not cancelled:
        earthquake = message["earthquake"]
        solution = _solution(earthquake["originTime"], earthquake["hypocenter"], optional)
        if earthquake.get("condition") == jma_words.ASSUMED_HYPOCENTRE:
            solution |= {"assumed_hypocentre": True, "magnitude": None}
    areas: list[Any] = optional.read("areas", list, message.get("areas") or ()) or []
    ranges = optional.each("areas", lambda area: (area.get("scaleFrom"), area.get("scaleTo")), areas)
    report = Report(
        catalog=optional.catalog,
        event_id=event_id,
        agency="JMA",
        serial=optional.read("serial", values.integer, issue.get("serial"), "serial"),
        updated_time=optional.time("issue.time", issue.get("time"), times.JAPAN),
        cancelled=cancelled,
        test=optional.flag("test", message.get("test")),
        warning=True,
        max_intensity=_highest("areas", (code for codes in ranges for code in codes), optional),
        **solution,
    )
    return optional.finish(report)


def _tsunami(message: Message, optional: OptionalFields) -> list[Report | Rejected]:
    """Read a message that gives every area under a warning in Japan, and so replaces all those before it."""
    issue, cancelled = message.get("issue"), optional.flag("cancelled", message.get("cancelled"))
    areas = () if cancelled else tuple(_tsunami_area(area, optional) for area in message["areas"])
    if not (cancelled or areas):
        raise ValueError("the tsunami warning has no areas")
    issued = optional.time("issue.time", issue.get("time"), times.JAPAN) if isinstance(issue, dict) else None
    report = Report(
        catalog=optional.catalog,
        event_id=jma_words.TSUNAMI_SERIES,
        agency="JMA",
        updated_time=issued or optional.time("time", message.get("time"), times.JAPAN),
        cancelled=cancelled,
        test=optional.flag("test", message.get("test")),
        tsunami=TsunamiMessage(areas=areas, series=jma_words.TSUNAMI_SERIES),
    )
    return optional.finish(report)


def _tsunami_area(area: Any, optional: OptionalFields) -> TsunamiArea:
    """Read one forecast region. What cannot be read of it makes it the more alarming, and costs no other."""
    area = area if isinstance(area, dict) else {}
    first, most = (one if isinstance(one := area.get(key), dict) else {} for key in ("firstHeight", "maxHeight"))
    return TsunamiArea(
        name=optional.text("name", area.get("name")),
        level=_GRADES.get(optional.text("grade", area.get("grade")), "unknown"),
        height=jma_words.tsunami_height(optional.text("maxHeight", most.get("description"))),
        arrival_time=optional.time("arrivalTime", first.get("arrivalTime"), times.JAPAN),
        imminent=optional.flag("immediate", area.get("immediate")) or bool(first.get("condition")),
    )


def _solution(time: Any, hypocentre: Message, optional: OptionalFields) -> dict[str, Any]:
    origin = {
        "origin_time": times.instant(time, times.JAPAN),
        "latitude": values.latitude(hypocentre["latitude"]),
        "longitude": values.longitude(hypocentre["longitude"]),
    }
    depth_km = optional.read("depth", values.depth, hypocentre.get("depth"))
    magnitude = optional.read("magnitude", values.magnitude, hypocentre.get("magnitude"))
    return origin | {
        "depth_km": None if depth_km == _UNKNOWN else depth_km,
        "magnitude": None if magnitude == _UNKNOWN else magnitude,
        "place": optional.text("place", hypocentre.get("name")),
    }


def _highest(name: str, codes: Iterable[Any], optional: OptionalFields) -> Intensity | None:
    numbers = (optional.read(name, values.integer, code, "intensity") for code in codes)
    known = [code for code in numbers if code is not None and code in _SHINDO]
    return values.shindo(_SHINDO[max(known)]) if known else None
