"""A decoded JSON value to Reports: tells the senders' formats apart by their keys."""

from collections.abc import Iterable
from typing import Any

from feeds.formats import geojson, native, p2pquake, shakemap, values, wolfx
from feeds.formats.options import ReadOptions
from feeds.formats.source import MALFORMED, Records, rejected
from feeds.report import Rejected, Report


def read(value: Any, line: int | None, catalog: str, options: ReadOptions) -> Records:
    pending = [value]
    found: Report | Rejected | Iterable[Any]
    while pending:
        try:
            found = _unwrap(pending.pop(), catalog, options)
        except MALFORMED as error:
            found = rejected(error, line)
        if isinstance(found, Report | Rejected):
            yield found
        else:
            pending.extend(reversed(list(found)))


def _unwrap(value: Any, catalog: str, options: ReadOptions) -> Report | Iterable[Any]:
    """The Report that this value is, or the values that it holds: none, if it is a message to ignore."""
    if isinstance(value, list):
        return value
    if not isinstance(value, dict):
        raise ValueError(f"{values.quoted(value)} is not a record")
    if native.VERSION_KEY in value:
        return native.read(value, catalog)
    if isinstance(value.get("features"), list):
        return shakemap.read_rupture(value, catalog) if shakemap.is_rupture(value) else value["features"]
    if "properties" in value:
        return geojson.read_feature(value, catalog, options)
    if "action" in value and "data" in value:
        return geojson.read_emsc_frame(value, catalog, options)
    if value.get("type") in ("heartbeat", "pong") or ("node_id" in value and "time" not in value):
        return ()
    if p2pquake.recognises(value):
        return p2pquake.read(value, catalog) or ()
    if wolfx.is_warning(value):
        return wolfx.read_warning(value, catalog)
    if wolfx.is_list(value):
        return wolfx.entries(value)
    if wolfx.is_entry(value):
        return wolfx.read_entry(value, catalog)
    return geojson.read_record(value, catalog, options)
