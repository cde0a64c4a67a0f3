"""This module reads a decoded JSON value into Reports, and tells the senders' formats apart by their keys."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from feeds.formats import described, explanation, geojson, json_nesting, native, p2pquake, shakemap, values, wolfx
from feeds.formats.json_nesting import NestedRecord
from feeds.formats.options import ReadOptions
from feeds.formats.source import MALFORMED, Records, rejected
from feeds.report import Rejected, Report


def read(value: Any, line: int | None, catalog: str, options: ReadOptions, saved: bool) -> Records:
    own = options.description
    pending = described.read(value, own, catalog, options, saved)[::-1] if own else [value]
    while pending:
        value = pending.pop()
        if isinstance(value, Report):
            yield value
        elif isinstance(value, Rejected):
            yield replace(value, line=line)
        else:
            try:
                pending.extend(reversed(list(_unwrap(value, catalog, options, saved))))
            except MALFORMED as error:
                yield rejected(error, line, _is_real_warning(value))


def _unwrap(value: Any, catalog: str, options: ReadOptions, saved: bool) -> Iterable[Any]:
    """Return the records that this value gives, or the values that it holds: none, if it is a message to ignore."""
    if isinstance(value, list):
        return value
    if isinstance(value, NestedRecord):
        return geojson.read_record(json_nesting.flattened(value.record), catalog, options, saved, nested=True)
    if not isinstance(value, dict):
        raise ValueError(f"{values.quoted(value)} is not a record")
    if native.VERSION_KEY in value or native.TSUNAMI_KEY in value:
        explanation.tell("format", "Quakeshade JSON")
        return native.read(value, catalog, saved)
    if isinstance(value.get("features"), list):
        return [shakemap.read_rupture(value, catalog)] if shakemap.is_rupture(value) else value["features"]
    if "properties" in value:
        explanation.tell("format", "GeoJSON")
        return geojson.read_feature(value, catalog, options, saved)
    if "action" in value and "data" in value:
        explanation.tell("format", "EMSC's JSON")
        return geojson.read_emsc_frame(value, catalog, options, saved)
    if value.get("type") in ("heartbeat", "pong") or ("node_id" in value and "time" not in value):
        return ()
    if p2pquake.recognises(value):
        explanation.tell("format", "P2PQuake's JSON, in UTC+9")
        return p2pquake.read(value, catalog, saved)
    if wolfx.is_warning(value):
        return wolfx.read_warning(value, catalog)
    if wolfx.is_list(value):
        explanation.tell("format", "Wolfx's list: JMA's is in UTC+9, and CENC's in UTC+8")
        return wolfx.entries(value)
    if wolfx.ENTRY in value:
        return wolfx.read_entry(value, catalog, saved)
    if description := described.recognised(value):
        return described.read(value, description, catalog, options, saved)
    try:
        return geojson.read_record(json_nesting.with_inner_magnitude(value), catalog, options, saved)
    except MALFORMED:
        # What may be a warning is never guessed at, since it would pass for a catalogue's entry.
        if _is_real_warning(value) or (found := json_nesting.find(value, _is_known)) is None:
            raise
    return [NestedRecord(one) if isinstance(one, dict) and not _is_known(one) else one for one in found]


def _is_known(value: dict[str, Any]) -> bool:
    """Tell whether this is a message that says what it is, and so can be read wherever it lies."""
    return (
        not value.keys().isdisjoint((native.VERSION_KEY, native.TSUNAMI_KEY, "No1"))
        or value.get("type") in ("Feature", "FeatureCollection")
        or (p2pquake.recognises(value) and "issue" in value)
        or wolfx.is_warning(value)
        or described.recognised(value) is not None
    )


def _is_real_warning(value: Any) -> bool:
    """Say whether a value that could not be read is, or may well be, a warning that is not a test."""
    if isinstance(value, NestedRecord):
        value = value.record
    if not isinstance(value, dict):
        return False
    if native.VERSION_KEY in value or native.TSUNAMI_KEY in value:
        return native.is_real_warning(value)
    if "properties" in value:
        return _is_real_warning(value["properties"])
    # Our own JSON may have lost its version key. An error reply can have a `warning` too, but that is a sentence.
    unversioned = values.flag(value.get("warning")) and native.is_real_warning(value)
    return unversioned or p2pquake.is_real_warning(value) or wolfx.is_real_warning(value)
