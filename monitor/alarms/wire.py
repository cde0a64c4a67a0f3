"""Changes as JSON, for the log and for the outputs. docs/alarms.md describes it."""

import json
from dataclasses import asdict
from typing import Any

from feeds.hub import VERSION
from monitor.alarms.records import Alarm, AlarmChange, Happening, Shelf, ShelfChange
from monitor.store.selection import Circle


def to_fields(change: Happening) -> dict[str, Any]:
    fields = asdict(change)
    if isinstance(change, ShelfChange):
        fields["shelf"]["circle"] = change.shelf.circle._asdict()
    return fields


def from_fields(fields: dict[str, Any]) -> Happening:
    fields = dict(fields)
    if alarm := fields.pop("alarm", None):
        return AlarmChange(alarm=Alarm(**alarm | {"records": tuple(alarm["records"])}), **fields)
    shelf = fields.pop("shelf")
    return ShelfChange(shelf=Shelf(**shelf | {"circle": Circle(**shelf["circle"])}), **fields)


def encode(change: Happening, **more: object) -> bytes:
    """Without the event's key, which means nothing outside one store."""
    fields = to_fields(change)
    fields.get("alarm", {}).pop("event_key", None)
    return json.dumps({"version": VERSION, **fields, **more}).encode()
