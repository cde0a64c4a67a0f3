"""Alarms and shelves, the changes that bring them to others, and what an operator can do about them.

Each change carries the whole new state, so the last change of each id gives the state at any moment.
"""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self, get_args

from feeds.identity import may_be_revision
from feeds.report import Report
from feeds.tsunami import TsunamiLevel
from monitor.config.alarms import Priority
from monitor.language import translate
from monitor.store.selection import Circle

PRIORITIES: tuple[Priority, ...] = get_args(Priority)
"""They are in rising order. The last is never shelved or grouped."""
ImpactClass = Literal["none", "felt", "damaging", "severe"]
IMPACT_CLASSES: tuple[ImpactClass, ...] = get_args(ImpactClass)
MILD = IMPACT_CLASSES[:2]
"""The classes are in rising order, and only these can be shelved or grouped."""
CAUSES_KEPT = 16
"""An alarm remembers this many of the reports that have raised or escalated it."""


class Anchor(NamedTuple):
    """Names the record that raised an alarm, with the latest values that set it apart from its namesakes."""

    record: str
    origin_time: float | None
    longitude: float | None
    latitude: float | None
    magnitude: float | None

    @classmethod
    def of(cls, report: Report) -> Self:
        return cls(record_name(report), report.origin_time, report.longitude, report.latitude, report.magnitude)

    def is_of(self, report: Report) -> bool:
        """Tell whether a report is of this record, and of the same earthquake."""
        if record_name(report) != self.record or report.origin_time is None or self.origin_time is None:
            return False
        then = replace(report, origin_time=self.origin_time, magnitude=self.magnitude)
        if self.longitude is not None:
            then = replace(then, longitude=self.longitude, latitude=self.latitude)
        return may_be_revision(then, report)


class Revision(NamedTuple):
    """A Revision names one version of a record."""

    record: str
    serial: int | None
    updated_time: float | None

    @classmethod
    def of(cls, report: Report) -> Self:
        """Name a report's version. Its time is made a float, as the log gives it back, so that a step keeps its id."""
        updated = None if report.updated_time is None else float(report.updated_time)
        return cls(record_name(report), report.serial, updated)

    def covers(self, report: Report) -> bool:
        """Tell whether a report is of this record, and nothing in it says that it is newer."""
        pairs = (report.serial, self.serial), (report.updated_time, self.updated_time)
        is_newer = any(its is not None and (own is None or its > own) for its, own in pairs)
        return record_name(report) == self.record and not is_newer


class AffectedSite(NamedTuple):
    """An AffectedSite is a site that an alarm's earthquake takes over a threshold. It names nobody."""

    name: str
    type: str
    intensity: float | None
    intensity_class: str | None
    scale: str | None
    s_time: float | None
    action: str


class Gist(NamedTuple):
    """A Gist gives a voice what an earthquake's alarm has only in its text. What is unknown is empty."""

    place: str = ""
    scale: str = ""
    intensity_class: str = ""
    """This is the class of the strongest shaking."""
    shaken: str = ""
    """This is the site or town that has it."""


Reach = Literal["sites", "region", "unknown"]
"""A tsunami warning touches the room's sites, or its region, or it cannot be told whether it does."""


class TsunamiFacts(NamedTuple):
    """These describe an official tsunami warning as it bears on the room."""

    level: TsunamiLevel
    state: Literal["in force", "expired", "cancelled", "lifted"]
    """It is lifted when it stays in force, but no longer for the room."""
    reach: Reach
    agency: str
    areas: tuple[str, ...]
    """These touch the room, or may."""
    issued: float
    until: float
    since: float
    """The message for which the alarm last sounded was issued then."""
    unplaced: bool = False
    """Some area could not be placed, so sites that are not listed may be in it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Alarm:
    """Asks an operator to attend to an earthquake, a tsunami warning, a lost feed or a failure of the watch."""

    id: str
    """event:CATALOG:ID or tsunami:CATALOG:ID after the record that raised it, feed:NAME or fault:PART."""
    kind: Literal["event", "tsunami", "feed", "fault"]
    priority: Priority
    """This and `impact` are the highest that the event has reached."""
    impact: ImpactClass = "none"
    rule: str
    text: str
    """It is English, and `translate` or `_` gives its Chinese."""
    raised: float
    announced: float
    """When it last asked to be acknowledged: on being raised, escalated or cancelled."""
    silent: bool = False
    """It asked without a sound, because the report was not fresh."""
    state: Literal["active", "cancelled", "cleared"] = "active"
    withdrawn: bool = False
    """Its event is cancelled. Unlike the state, this stays when it clears."""
    acknowledged_by: str | None = None
    acknowledged_time: float | None = None

    feed: str | None = None
    event_key: int | None = None
    """Its event in this run."""
    anchor: Anchor | None = None
    solution: str = ""
    """CATALOG:ID of the solution whose values it states."""
    borrowed: bool = False
    """That solution was judged by another's contours or rupture."""
    revivals: int = 0
    """How often it has been raised again after a cancellation."""
    announced_for: tuple[Revision, ...] = ()
    """These reports have raised or escalated it, the latest last. Only the last CAUSES_KEPT are kept."""
    cancelled: tuple[Revision, ...] = ()
    """These solutions had been cancelled when it was withdrawn."""
    merged_into: str = ""
    records: tuple[str, ...] = ()
    """CATALOG:ID of each of the event's solutions. Alarms in two logs that share one are for the same earthquake."""
    origin_time: float | None = None
    longitude: float | None = None
    latitude: float | None = None
    magnitude: float | None = None
    """This and the position are None for an assumed hypocentre."""
    skew_s: float | None = None
    """Our clock less the sender's, where they disagree."""
    aftershocks: int = 0
    """Events that would have been alarms of their own."""
    by_agency: Anchor | None = None
    """Where it states a solution of our own, this is the agencies' leading one, or has no values if they have none."""
    action: str = ""
    """This is the action of the first of `sites` that has one, or else that of the most urgent rule that holds."""
    sites: tuple[AffectedSite, ...] = ()
    more_sites: int = 0
    """So many more are affected than a step has room for."""
    crossed: bytes = field(default=b"", repr=False)
    """It has asked to be acknowledged for these sites' own thresholds. See `Thresholds.marks`."""
    tsunami: TsunamiFacts | None = None
    new_site: str = ""
    """It last sounded again because this site had passed an own threshold."""
    gist: Gist | None = field(default=None, repr=False, compare=False)
    """It is not logged, so a restored alarm has none until it is revised."""

    @property
    def text_zh(self) -> str:
        """Give the text in Chinese, or in English if it was logged without any."""
        return translate(self.text, "zh")

    @property
    def mainshock(self) -> "Alarm | Anchor":
        """Give the origin and magnitude that its aftershocks follow. They are never those of our own detection."""
        return self.by_agency or self

    @property
    def unacknowledged(self) -> bool:
        return self.state != "cleared" and self.acknowledged_by is None

    @property
    def urgency(self) -> int:
        return PRIORITIES.index(self.priority)

    @property
    def severity(self) -> int:
        return IMPACT_CLASSES.index(self.impact)


@dataclass(frozen=True, slots=True, kw_only=True)
class Shelf:
    """Hides mild events below a magnitude within a circle, until it ends."""

    id: str
    below_magnitude: float
    circle: Circle
    reason: str
    who: str
    until: float
    hidden: int = 0
    state: Literal["active", "expired", "removed"] = "active"


AlarmStepName = Literal[
    "raised", "escalated", "revised", "acknowledged", "grouped", "ungrouped", "cancelled", "merged", "cleared"
]
ShelfStepName = Literal["shelved", "hid", "released", "unshelved", "expired"]


@dataclass(frozen=True, slots=True)
class AlarmChange:
    """Gives one step of an alarm, with its new state and the operator, if any, who took it."""

    time: float
    alarm: Alarm
    what: AlarmStepName
    who: str = ""
    sounds: bool = False
    subject: str = ""
    """The record that was grouped or ungrouped, the alarm that this one was merged into, or ELSEWHERE."""


@dataclass(frozen=True, slots=True)
class ShelfChange:
    """Gives one step of a shelf, with its new state."""

    time: float
    shelf: Shelf
    what: ShelfStepName
    who: str = ""
    subject: str = ""
    """The record that was hidden or released, or ELSEWHERE."""


@dataclass(frozen=True, slots=True)
class Acknowledge:
    """Asks to acknowledge an alarm."""

    alarm_id: str
    who: str


@dataclass(frozen=True, slots=True)
class Shelve:
    """Asks for a new shelf."""

    below_magnitude: float
    circle: Circle
    duration_s: float
    reason: str
    who: str


@dataclass(frozen=True, slots=True)
class Unshelve:
    """Asks to end a shelf early."""

    shelf_id: str
    who: str


@dataclass(frozen=True, slots=True)
class OutputTest:
    """Asks for a test alarm, which goes to every output and clears by itself."""

    who: str


ELSEWHERE = "elsewhere"
"""The subject of a change that an operator made at another console."""

AlarmStep = AlarmChange | ShelfChange
AlarmCommand = Acknowledge | Shelve | Unshelve | OutputTest


def record_name(report: Report) -> str:
    return f"{report.catalog}:{report.event_id}"


def is_grave(alarm: Alarm | None) -> bool:
    """Tell whether an alarm was for damaging shaking, or was critical for some other reason, and still stands."""
    return bool(alarm and not alarm.withdrawn and (alarm.impact not in MILD or alarm.priority == "critical"))


def is_notice(alarm: Alarm) -> bool:
    """Tell whether an alarm about the watch is of something that has happened, rather than of a state that lasts."""
    return alarm.kind == "fault" and alarm.id.split(":")[1] in ("unreadable", "late", "clock", "test")
