"""This module finds the earthquakes in JSON of an unknown nesting, but only where there is one way to read it.

A guess must have a time, a position and a magnitude, since a list of stations or a query's bounds can have the others.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from feeds.formats import explanation, values
from feeds.formats.columns import identify, meaning, missing
from feeds.formats.delimited import MAX_COLUMNS
from feeds.formats.vocabulary import WORDS

Message = dict[str, Any]

_DEEPEST = 6
_SOLUTION = ("time", "date", "latitude", "longitude", "depth", "magnitude")
_LISTS = {"events", "earthquakes", "quakes", "records", "results", "items", "data"}
_MARKS = WORDS["test"] | WORDS["cancelled"]
_FAILURE = re.compile(r"[45]\d\d|false|error|fail\w*")
_WAY_OUT = "describe it in a [[format]] table (see docs/formats.md)"


@dataclass(frozen=True, slots=True)
class NestedRecord:
    """This record was found by a guess, and its values may lie in objects of their own."""

    record: Message


def find(value: Message, is_known: Callable[[Message], bool]) -> list[Any] | None:
    """Return the records or known messages that a value holds, or None if it has none. Raise if that is ambiguous."""
    places: dict[str, list[Any]] = {}
    empty = []
    for path, inner in _members(value, "", is_known):
        if isinstance(inner, dict):
            places[path] = [inner]
        elif not inner:
            empty.append(path)
        elif any(isinstance(one, dict) and (is_known(one) or _is_earthquake(_leaves(one))) for one in inner[:20]):
            places[path] = inner
    if _is_earthquake(_leaves(value, is_known)):
        places["the top"] = [value]
    if len(places) > 1:
        raise ValueError(f"it has earthquakes in several places, {values.quoted(', '.join(places))}; {_WAY_OUT}")
    for path, records in places.items():
        if path != "the top" and (flag := _flag(value, path)):
            raise ValueError(
                f"its {values.quoted(flag)} may make a test or a cancellation of what it holds; {_WAY_OUT}"
            )
        explanation.tell("records", f"under {path}, the only place that has any")
        return records
    is_quiet = len(empty) == 1 and empty[0].rpartition(".")[2].lower() in _LISTS
    return [] if is_quiet and not _tells_of_failure(value) else None


def _tells_of_failure(reply: Message) -> bool:
    """Tell an error's reply, whose empty list must not pass for a quiet day."""
    outcomes = (values.narrowed(reply.get(key, "")) for key in ("status", "code", "success", "ok"))
    return any(map(_FAILURE.fullmatch, outcomes)) or any(map(reply.get, ("error", "errors", "message", "msg")))


def with_inner_magnitude(record: Message) -> Message:
    """Return a record as it is, or flattened if only one of its inner objects gives the magnitude."""
    if dict not in map(type, record.values()) or len(record) > MAX_COLUMNS:
        return record
    columns = identify(list(record))
    is_inner = "magnitude" not in columns and not missing(columns) and _is_earthquake(_leaves(record))
    return flattened(record) if is_inner else record


def _flag(value: Message, path: str) -> str:
    """Return a key outside the path that marks a test or a cancellation, or "" if there is none."""
    for owner, key, mark in _leaves(value):
        role, word = (meaning(key[:80]) or ("",))[0], values.narrowed(mark)
        marks = values.flag(mark) if role in ("test", "cancelled") else word in _MARKS
        if marks and not f"{owner}.".startswith(f"{path}."):
            return key
    return ""


def flattened(record: Message) -> Message:
    """Return a record's values under their own keys, however deep. Raise if two objects give the same quantity."""
    flat: Message = {}
    owners: dict[str, str] = {}
    leaves = _leaves(record)
    timed = {owner for owner, key, _ in leaves if (meaning(key[:80]) or ("",))[0] in ("time", "date")}
    for owner, key, value in leaves:
        role = (meaning(key[:80]) or ("",))[0]
        if role in _SOLUTION and owners.setdefault(role, owner) != owner:
            both = values.quoted(f"{owners[role] or 'the top'} and {owner}")
            raise ValueError(f"it has a {role} in both {both}; {_WAY_OUT}")
        # What an inner object calls its type, id or status is not the earthquake's.
        if not owner or role not in ("type", "id", "status") or (role != "type" and owner in timed):
            flat.setdefault(key, value)
    if "magnitude" not in identify(list(flat)):
        raise ValueError(f"it has no magnitude among its keys {values.quoted(', '.join(flat))}; {_WAY_OUT}")
    return flat


def _members(value: Message, path: str, is_known: Callable[[Message], bool]) -> Iterator[tuple[str, Any]]:
    """Yield each list, and each known message, that can be reached through objects alone."""
    for key, inner in value.items():
        if isinstance(inner, list) or (isinstance(inner, dict) and is_known(inner)):
            yield path + key, inner
        elif isinstance(inner, dict) and path.count(".") < _DEEPEST:
            yield from _members(inner, f"{path}{key}.", is_known)


def _leaves(record: Message, is_known: Callable[[Message], bool] = lambda inner: False) -> list[tuple[str, str, Any]]:
    """List each plain value with the path of its object and its key, the outermost first."""
    leaves, level = [], [("", record)]
    for _ in range(_DEEPEST):
        deeper = []
        for owner, members in level:
            for key, value in members.items():
                if isinstance(value, dict) and "value" in value and not isinstance(value["value"], dict | list):
                    unit = value.get("unit") or value.get("units")
                    named = f"{key} ({unit})" if unit and (meaning(key[:80]) or ("",))[0] == "depth" else key
                    leaves.append((owner, named, value["value"]))
                elif isinstance(value, dict):
                    deeper += [] if is_known(value) else [(f"{owner}.{key}".lstrip("."), value)]
                elif not isinstance(value, list):
                    leaves.append((owner, key, value))
                if len(leaves) + len(deeper) > MAX_COLUMNS:
                    return []
        level = deeper
    return leaves


def _is_earthquake(leaves: list[tuple[str, str, Any]]) -> bool:
    columns = identify([key for _, key, _ in leaves])
    return "magnitude" in columns and not missing(columns)
