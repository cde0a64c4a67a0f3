"""ObsPy reads these event formats for us: NDK, Nordic, GSE2 and the like. A file is read whole."""

import glob
import warnings
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from feeds.errors import QuakeshadeError
from feeds.formats import explanation, times, values
from feeds.formats.source import RawInput, Records, attempt
from feeds.report import Rejected, Report

# ObsPy is never left to detect a format itself: it would take tables from our own reader, and misread some.
FORMATS = "NDK CMTSOLUTION SCARDEC FNETMT NORDIC GSE2 MCHEDR NLLOC_HYP HYPODDPHA EVT CSZ"


def read(path: Path, source: RawInput) -> Records | None:
    """Return the file's records, or None if it is in none of these formats."""
    format_ = next((name for name in FORMATS.split() if _is_format(path, name)), None)
    # ObsPy looks no further than the first line. So it misses an NDK file whose first event is damaged, and takes
    # plain tables for SCARDEC, which has an origin, a mechanism and then pairs of numbers.
    if format_ is None and "\nCENTROID: " in source.head:
        format_ = "NDK"
    if format_ == "SCARDEC" and [len(line.split()) for line in source.head.split("\n", 3)[:3]] != [8, 9, 2]:
        return None
    return _read(path, format_, source) if format_ else None


def _is_format(path: Path, name: str) -> bool:
    check = entry_points(group=f"obspy.plugin.event.{name}")["isFormat"].load()
    with warnings.catch_warnings(action="ignore"):
        try:
            return bool(check(str(path)))
        except Exception:  # Some of the checks simply try to parse.
            return False


def _read(path: Path, format_: str, source: RawInput) -> Records:
    import obspy

    explanation.tell("format", f"{format_}, read by ObsPy")
    explanation.tell("origin", "each event's preferred origin and magnitude, or else its first")
    with warnings.catch_warnings(record=True, action="always") as complaints:
        try:
            catalog = obspy.read_events(glob.escape(str(path.resolve())), format=format_)
        except Exception as error:  # ObsPy's readers share no error class.
            raise QuakeshadeError(f"it looks like {format_}, but ObsPy cannot read it: {_brief(error)}") from None
    for complaint in complaints or ():
        if "skip" in str(complaint.message).lower():
            yield Rejected(f"ObsPy: {_brief(complaint.message)}")
    for event in catalog:
        yield attempt(None, _report, event, source.catalog)


def _brief(message: object) -> str:
    return values.text(str(message))[:200]


def _report(event: Any, catalog: str) -> Report:
    """Make a report that is identified by its content, since ObsPy makes up a random id for most of these formats."""
    if not event.origins:
        raise ValueError("an event has no origin")
    origin = event.preferred_origin() or event.origins[0]
    own = (each for each in event.magnitudes if each.origin_id == origin.resource_id)
    size = event.preferred_magnitude() or next(own, None) or next(iter(event.magnitudes), None)
    time = times.seconds(origin.time.datetime)
    latitude, longitude = values.latitude(origin.latitude), values.longitude(origin.longitude)
    depth_km, magnitude = values.depth_from_metres(origin.depth), values.magnitude(size.mag) if size else None
    mechanisms = (event.preferred_focal_mechanism(), *event.focal_mechanisms)
    planes = (each.nodal_planes.nodal_plane_1 for each in mechanisms if each and each.nodal_planes)
    plane: Any = next(filter(None, planes), {})
    places = (each.text for each in event.event_descriptions if "region" in (each.type or ""))
    event_type = values.event_type(values.text(event.event_type))
    return Report(
        catalog=catalog,
        event_id=values.content_id(time, latitude, longitude, depth_km, magnitude),
        origin_time=time,
        latitude=latitude,
        longitude=longitude,
        depth_km=depth_km,
        magnitude=magnitude,
        magnitude_type=values.text(size.magnitude_type) if size else "",
        place=values.text(next(places, "")),
        event_type=event_type,
        agency=values.text(origin.creation_info.agency_id) if origin.creation_info else "",
        reviewed=origin.evaluation_mode == "manual",
        cancelled=event_type in values.WITHDRAWN_TYPES,
        strike_deg=values.number(plane.get("strike"), "strike"),
        dip_deg=values.number(plane.get("dip"), "dip"),
        rake_deg=values.number(plane.get("rake"), "rake"),
    )
