"""Changes of alarms, shelves and feeds' health, as actions in the store's log."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from feeds.delivery import Health
from monitor.alarms.records import AlarmChange, Happening
from monitor.alarms.wire import from_fields, to_fields
from monitor.store.log import Log

STOPPED = "Quakeshade was stopped"
"""The fault of every feed from the end of one watch to the start of the next."""
_HAPPENINGS = "SELECT time, who, details FROM actions WHERE kind IN ('alarm', 'shelf')"
_LAST_WHILE_OPEN = """
    SELECT number FROM (
        SELECT max(number) AS number,
            coalesce(json_extract(details, '$.alarm.state'), json_extract(details, '$.shelf.state')) AS state
        FROM actions WHERE kind IN ('alarm', 'shelf')
        GROUP BY coalesce(json_extract(details, '$.alarm.id'), json_extract(details, '$.shelf.id'))
    ) WHERE state IN ('active', 'cancelled')
"""


class Journal:
    """One reader and writer among any number, which keeps its place."""

    def __init__(self, log: Log) -> None:
        self._log, self._seen = log, log.last_action

    def recall(self, since: float = -math.inf) -> list[Happening]:
        """What was logged up to our place: all from `since` on, and the last change of whatever is still open."""
        sql = f"{_HAPPENINGS} AND number <= ? AND (time >= ? OR number IN ({_LAST_WHILE_OPEN})) ORDER BY number"
        return list(map(_happening, self._log.database.stream(sql, self._seen, since)))

    def healths(self) -> list[Health]:
        rows = self._log.database.stream("SELECT details FROM actions WHERE kind = 'health' ORDER BY number")
        return [Health(**json.loads(details)) for (details,) in rows]

    def exchange(self, ours: Sequence[Happening | Health]) -> list[Happening]:
        """Log these, and return what others have logged since our last turn."""
        if not ours and self._log.last_action == self._seen:
            return []
        database = self._log.database
        with database.transaction():
            theirs = database.all(f"{_HAPPENINGS} AND number > ? ORDER BY number", self._seen)
            database.insert("actions", list(map(_row, ours)))
            seen = self._log.last_action
        self._seen = seen
        return list(map(_happening, theirs))


def _row(change: Happening | Health) -> tuple[Any, ...]:
    if isinstance(change, Health):
        return None, change.since, "", "health", json.dumps(asdict(change))
    fields = to_fields(change)
    kind = "alarm" if isinstance(change, AlarmChange) else "shelf"
    return None, fields.pop("time"), fields.pop("who"), kind, json.dumps(fields)


def _happening(row: tuple[float, str, str]) -> Happening:
    time, who, details = row
    return from_fields({"time": time, "who": who, **json.loads(details)})
