"""An operator's file or field report, made into a piece of evidence on one earthquake."""

import sys
from collections.abc import Sequence
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import NamedTuple

from feeds.errors import QuakeshadeError
from feeds.evidence import Content, Evidence, Observation
from feeds.formats.times import from_count
from feeds.report import Intensity, Report
from feeds.transports.failure import plain
from monitor.config.sites import Site
from monitor.language import Phrase
from monitor.seismology.rupture import Rupture
from monitor.shaking.evidence import are_far_from, is_far_from
from monitor.situation.evidence import holdings
from monitor.store.association import PLAUSIBLE_S
from monitor.store.event import Event


class Unrelated(QuakeshadeError):
    """The evidence is plainly another earthquake's."""


class OtherTime(Unrelated):
    """The evidence is of the right place, but gives another origin time."""


class Offered(NamedTuple):
    """This piece is ready to be attached. It comes with words for what it holds, and for any rows that were skipped."""

    evidence: Evidence
    holds: tuple[str, ...]
    warnings: tuple[str, ...] = ()


def read_files(paths: Sequence[Path], event: Event | None, who: str, any_time: bool = False) -> list[Offered]:
    """Read all of these files or none, which is slow, and check that they belong to the event if one is given.

    A file revises any earlier one of the same name.
    """
    from feeds.evidence_files import log
    from monitor.shaking.evidence_layers import read_evidence_or_layer

    pieces: dict[str, Offered] = {}
    for path in paths:
        log.addHandler(heard := BufferingHandler(sys.maxsize))
        try:
            packed = read_evidence_or_layer(path).pack()
            piece = Evidence(id=(name := plain(path.name)), source=name, who=who, packed=packed)
        finally:
            log.removeHandler(heard)
        if event:
            _check_belongs(piece, event, any_time)
        warnings = tuple(record.getMessage().replace(str(path), name) for record in heard.buffer)
        if pieces.setdefault(name, Offered(piece, holdings(piece), warnings)).evidence != piece:
            raise QuakeshadeError(Phrase("{}: two files have this name; rename one", name))
    return list(pieces.values())


def field_report(place: Site, intensity: Intensity, event: Event | None, who: str) -> Offered:
    """Make a field report, and check that it belongs to the event if one is given."""
    name, longitude, latitude = plain(place.name)[:100], place.longitude, place.latitude
    seen = Observation(name=name, longitude=longitude, latitude=latitude, kind="survey", intensity=intensity)
    packed = Content(observations=(seen,)).pack()
    # Its id is its position, so another report from the same place revises it.
    piece = Evidence(id=f"field:{longitude:.4f},{latitude:.4f}", source=name, who=who, packed=packed)
    if event:
        _check_belongs(piece, event)
    return Offered(piece, holdings(piece))


def _check_belongs(evidence: Evidence, event: Event, any_time: bool = False) -> None:
    """Raise Unrelated unless the evidence can be of one of the event's solutions."""
    content, located = evidence.content, [one for one in event.solutions if one.origin_time is not None]
    if all(_objection(evidence, one) for one in located):
        objection = _objection(evidence, event.preferred)
        raise Unrelated(Phrase("{} is another earthquake's: {}", evidence.source, objection))
    stated = None if any_time or not content.stated_event else content.stated_event.origin_time
    if stated is not None and all(abs(stated - (one.origin_time or 0)) > PLAUSIBLE_S for one in located):
        when = f"{from_count(stated, in_seconds=True):%Y-%m-%d %H:%M}"
        raise OtherTime(Phrase("{} says that it is about an earthquake of {} UTC", evidence.source, when))


def _objection(evidence: Evidence, report: Report) -> str:
    if evidence.content.rupture and is_far_from(rupture := Rupture.supplied(evidence.content.rupture), report):
        km = float(rupture.distance_km(report.longitude or 0, report.latitude or 0))
        return Phrase("the rupture is {:,.0f} km from this one", km)
    if are_far_from(evidence, report):
        return Phrase("it is too far from this one, unless longitude and latitude are swapped")
    return ""
