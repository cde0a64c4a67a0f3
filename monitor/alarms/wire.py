"""The declared JSON of alarms' and shelves' steps, for the outputs and for the log. docs/alarms.md describes it.

A version can gain keys, and keys that are not declared here are ignored. The log has a few that no output gets.
"""

import base64
import json
from typing import Any, Literal, NotRequired

from pydantic import ConfigDict, TypeAdapter, with_config
from typing_extensions import TypedDict

from feeds.hub import VERSION, declared, digest
from monitor.alarms import records
from monitor.alarms.records import AffectedSite, Alarm, AlarmChange, AlarmStep, Anchor, Shelf, ShelfChange, TsunamiFacts
from monitor.config.alarms import Priority
from monitor.language import Bilingual
from monitor.store.selection import Circle

SiteSchema = TypedDict(
    "SiteSchema",
    {
        "name": str,
        "type": str,
        "intensity": float | None,
        "class": str | None,
        "scale": str | None,
        "s_time": float | None,
        "action": str,
    },
)
"""An affected site has these keys, which are in the order of `AffectedSite`."""
_SITE_KEYS = tuple(SiteSchema.__annotations__)


class AlarmSchema(TypedDict):
    """An alarm has these keys at an output."""

    id: str
    kind: Literal["event", "feed", "fault"]
    priority: Priority
    impact: NotRequired[records.ImpactClass]
    rule: str
    text: str
    text_zh: NotRequired[str]
    raised: float
    announced: float
    silent: NotRequired[bool]
    state: NotRequired[Literal["active", "cancelled", "cleared"]]
    withdrawn: NotRequired[bool]
    acknowledged_by: NotRequired[str | None]
    acknowledged_time: NotRequired[float | None]
    feed: NotRequired[str | None]
    records: NotRequired[tuple[str, ...]]
    origin_time: NotRequired[float | None]
    longitude: NotRequired[float | None]
    latitude: NotRequired[float | None]
    magnitude: NotRequired[float | None]
    skew_s: NotRequired[int | float | None]
    aftershocks: NotRequired[int]
    solution: NotRequired[str]
    action: NotRequired[str]
    sites: NotRequired[list[SiteSchema]]
    more_sites: NotRequired[int]
    tsunami: NotRequired[TsunamiFacts | None]


class LoggedAlarmSchema(AlarmSchema):
    """An alarm has these further keys in the log."""

    event_key: NotRequired[int | None]
    anchor: NotRequired[Anchor | None]
    revivals: NotRequired[int]
    announced_for: NotRequired[tuple[records.Revision, ...]]
    cancelled: NotRequired[tuple[records.Revision, ...]]
    merged_into: NotRequired[str]
    borrowed: NotRequired[bool]
    by_agency: NotRequired[Anchor | None]
    crossed: NotRequired[str]
    new_site: NotRequired[str]


class ShelfSchema(TypedDict):
    """A shelf has these keys."""

    id: str
    below_magnitude: float
    circle: Circle
    reason: str
    who: str
    until: float
    hidden: NotRequired[int]
    state: NotRequired[Literal["active", "expired", "removed"]]


@with_config(ConfigDict(allow_inf_nan=False))
class AlarmStepSchema(TypedDict):
    """An alarm's step has these keys."""

    time: float
    alarm: LoggedAlarmSchema
    what: records.AlarmStepName
    who: NotRequired[str]
    sounds: NotRequired[bool]
    subject: NotRequired[str]


@with_config(ConfigDict(allow_inf_nan=False))
class ShelfStepSchema(TypedDict):
    """A shelf's step has these keys."""

    time: float
    shelf: ShelfSchema
    what: records.ShelfStepName
    who: NotRequired[str]
    subject: NotRequired[str]


_ALARM_STEP, _SHELF_STEP = TypeAdapter(AlarmStepSchema), TypeAdapter(ShelfStepSchema)


def published_kind(alarm: Alarm) -> str:
    """Give an alarm's kind and topic in version 1, in which a tsunami's is an event, so that every siren rings."""
    return "event" if alarm.tsunami else alarm.kind


def to_fields(change: AlarmStep, *, logged: bool = False) -> dict[str, Any]:
    if isinstance(change, AlarmChange):
        alarm = declared(LoggedAlarmSchema if logged else AlarmSchema, change.alarm)
        if change.alarm.by_agency is None:
            alarm.pop("by_agency", None)
        if facts := alarm.pop("tsunami"):
            alarm |= {"kind": published_kind(change.alarm), "tsunami": facts._asdict()}
        alarm["sites"] = [dict(zip(_SITE_KEYS, site, strict=True)) for site in change.alarm.sites]
        for key in "new_site", "announced_for", "cancelled":
            if not alarm.get(key):
                alarm.pop(key, None)
        if alarm.pop("crossed", None):
            alarm["crossed"] = _crossed(change.alarm)
        return declared(AlarmStepSchema, change) | {"alarm": alarm}
    longitude, latitude, radius_km = change.shelf.circle
    circle = {"longitude": longitude, "latitude": latitude, "radius_km": radius_km}
    return declared(ShelfStepSchema, change) | {"shelf": declared(ShelfSchema, change.shelf) | {"circle": circle}}


def from_fields(fields: Any) -> AlarmStep:
    """Read a step, or raise ValueError."""
    step: Any
    if not (isinstance(fields, dict) and "alarm" in fields):
        step = _SHELF_STEP.validate_python(fields)
        return ShelfChange(**step | {"shelf": Shelf(**step["shelf"])})
    step = _ALARM_STEP.validate_python(fields)
    alarm = step["alarm"]
    if alarm.get("tsunami"):
        alarm["kind"] = "tsunami"
    if alarm["kind"] == "event" and "anchor" not in alarm:
        # Format 1 logged none, and its ids are those of the records themselves.
        origin = (alarm.get(key) for key in ("origin_time", "longitude", "latitude", "magnitude"))
        alarm["anchor"] = Anchor(alarm["id"].removeprefix("event:"), *origin)
    alarm["sites"] = tuple(AffectedSite(*(site[key] for key in _SITE_KEYS)) for site in alarm.get("sites", ()))
    if chinese := alarm.pop("text_zh", ""):
        alarm["text"] = Bilingual(alarm["text"], chinese)
    alarm["crossed"] = base64.b64decode(alarm.get("crossed", ""))
    return AlarmChange(**step | {"alarm": Alarm(**alarm)})


def step_id(change: AlarmStep) -> str:
    """Name a step, so that a receiver can drop its repeats.

    An earthquake's sounding is named by what it says and by the report that caused it, not by when it was said. So it
    has the same id if it has to be worked out again from the same report, after a crash or by a second hub.
    """
    if isinstance(change, ShelfChange):
        return digest(change.shelf.id, change.what, float(change.time), change.subject, change.shelf.hidden)
    alarm = change.alarm
    if change.sounds and (facts := alarm.tsunami):
        return digest(alarm.id, facts.state, float(facts.issued), float(facts.since), _crossed(alarm))
    if change.sounds and alarm.origin_time is not None:
        level = alarm.priority, alarm.impact, alarm.withdrawn, *_occasion(alarm)
        sites = [_crossed(alarm)] * bool(alarm.crossed)
        return digest(alarm.id, float(alarm.origin_time), float(alarm.magnitude or 0), *level, *sites)
    said = alarm.text, alarm.records, alarm.state, alarm.aftershocks, float(alarm.announced)
    return digest(alarm.id, change.what, float(change.time), change.subject, change.who, *said)


def encode(change: AlarmStep, **more: object) -> bytes:
    return json.dumps({"version": VERSION, **to_fields(change), "id": step_id(change), **more}).encode()


def encode_for_consoles(change: AlarmStep, **more: object) -> bytes:
    """Encode an operator's action. Another console needs to know which thresholds it covers, but not their sites."""
    fields = to_fields(change)
    if isinstance(change, AlarmChange):
        fields["alarm"] |= {"sites": [], "more_sites": len(change.alarm.sites) + change.alarm.more_sites}
        fields["alarm"] |= {"crossed": _crossed(change.alarm)} if change.alarm.crossed else {}
    return json.dumps({"version": VERSION, **fields, "id": step_id(change), **more}).encode()


def _occasion(alarm: Alarm) -> tuple[object, ...]:
    """Set a sounding apart from any that said the same before a cancellation.

    A crash can lose the count of revivals, so that is used only where the same report may have sounded before.
    """
    earlier, last = alarm.announced_for[:-1], alarm.announced_for[-1:]
    is_first = 0 < len(alarm.announced_for) < records.CAUSES_KEPT and last[0] not in earlier
    return 0 if is_first else alarm.revivals, *last, *alarm.cancelled


def _crossed(alarm: Alarm) -> str:
    return base64.b64encode(alarm.crossed).decode()
