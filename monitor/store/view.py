"""The events of a log, derived only where someone looks, so that a large store opens at once."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

from monitor.config.store import Authority
from monitor.store.association import CLOSE_S, MINUTE_S, PLAUSIBLE_S
from monitor.store.entry import Action, Entry, steps
from monitor.store.event import Change, Event
from monitor.store.events import Events
from monitor.store.log import Log
from monitor.store.orders import Orders
from monitor.store.record import RecordId, record_id
from monitor.store.selection import Selection

BATCH = 1000
CACHED_ENTRIES = 30_000

_REACH_S = CLOSE_S + MINUTE_S
# Every report that could be linked to one of those given; it does no harm to find more.
_RELATED = f"""
    WITH given AS (SELECT seq, catalog, event_id, origin_time, whole FROM reports WHERE seq IN ({{}}))
    SELECT other.seq FROM given CROSS JOIN reports other
        ON other.origin_time BETWEEN given.origin_time - {_REACH_S} AND given.origin_time + {_REACH_S}
        AND other.catalog != given.catalog
        AND (abs(other.origin_time - given.origin_time) <= {CLOSE_S}
            OR instr(given.whole || other.whole, 'to_the_minute'))
    UNION SELECT other.seq FROM given CROSS JOIN reports other ON other.event_id = given.event_id
        AND other.seq != given.seq
        AND (other.catalog = given.catalog OR ifnull(abs(other.origin_time - given.origin_time), 0) <= {PLAUSIBLE_S})
    UNION SELECT aliases.seq FROM given CROSS JOIN aliases ON alias = given.event_id
"""


class View:
    """What the log held when the view was made, or at `as_of`, until `advance` moves it on.

    An entry is never loaded without every other that could bear on its event, so each loaded event is the one that
    associating the whole log would give.
    """

    def __init__(self, log: Log, authorities: Sequence[Authority] = (), as_of: float = math.inf) -> None:
        self._log, self._authorities, self._as_of = log, authorities, as_of
        self._actions = [action for action in log.actions() if action.time <= as_of]
        self._last_action = self._actions[-1].number if self._actions else 0
        self._last_seq = log.last_seq
        self._orders = Orders(self._actions)
        self._forget()

    def select(self, selection: Selection) -> Iterator[Event]:
        """Events in order of origin time, cancelled ones and tests among them, in bounded memory."""
        rows = self._log.database.stream(
            "SELECT seq, origin_time, longitude, latitude, depth_km, magnitude FROM reports"
            " WHERE origin_time BETWEEN ? AND ? ORDER BY origin_time, catalog, event_id",
            -math.inf if selection.start is None else selection.start,
            math.inf if selection.end is None else selection.end,
        )
        for seqs in _batches(seq for seq, *origin in rows if selection.admits(*origin)):
            self._load(seqs)
            yield from filter(None, map(self._events.by_seq.get, seqs))

    def since(self, start: float) -> Iterator[list[Event]]:
        """Events that happened, or that a feed reported, since then; some at a time."""
        rows = self._log.database.all(
            "SELECT seq FROM reports WHERE origin_time >= ?1"
            " UNION ALL SELECT seq FROM reports WHERE received >= ?1 AND arrival != 'import'",
            start,
        )
        told: set[int] = set()
        for seqs in _batches(sorted({seq for (seq,) in rows if seq <= self._last_seq})):
            self._load(seqs)
            events = filter(None, (self._events.holding(self._loaded[seq]) for seq in seqs))
            if untold := {event.key: event for event in events if event.key not in told}:
                told.update(untold)
                yield list(untold.values())

    def holding(self, identity: RecordId) -> Event | None:
        self._load(self._log.seqs_named([identity[1]]))
        return self._events.holding(identity)

    def advance(self) -> list[Change] | None:
        """Take in some of what any process has appended since; None if there is nothing."""
        entries = list(self._log.entries(after=self._last_seq, limit=BATCH))
        newest = self._log.last_action
        actions = self._log.actions(after=self._last_action)
        self._last_action = max([newest, *(action.number for action in actions)])
        if not (entries or actions):
            return None
        return (self._add(entries) if entries else []) + (self._obey(actions) if actions else [])

    def _add(self, entries: list[Entry]) -> list[Change]:
        self._load(self._related(entries))
        self._last_seq = entries[-1].seq
        self._loaded.update((entry.seq, record_id(entry.report)) for entry in entries)
        return [
            Change(step[-1].received, key, event, backfill=step[-1].arrival != "live")
            for step in steps(entries)
            for key, event in self._events.add(step)
        ]

    def _obey(self, actions: list[Action]) -> list[Change]:
        self._actions += actions
        orders = Orders(self._actions)
        self._load(self._log.seqs_named({event_id for _, event_id, _ in orders.differences(self._orders)}))
        self._orders = orders
        return [Change(actions[-1].time, key, event) for key, event in self._events.obey(orders)]

    def _forget(self) -> None:
        self._events = Events(self._authorities, self._orders)
        self._loaded: dict[int, RecordId] = {}
        self._capacity = CACHED_ENTRIES

    def _load(self, seqs: Collection[int]) -> None:
        if len(self._loaded) > self._capacity:
            self._forget()
        found: list[Entry] = []
        while wanted := {seq for seq in seqs if seq <= self._last_seq and seq not in self._loaded}:
            entries = [entry for entry in self._log.entries_at(wanted) if entry.received <= self._as_of]
            self._loaded.update((entry.seq, record_id(entry.report)) for entry in entries)
            found += entries
            seqs = self._related(entries)
        self._events.add(found)
        # Two dense catalogues can chain into more than the cache holds, and must not be loaded again at each step.
        self._capacity = max(self._capacity, 2 * len(found))

    def _related(self, entries: Sequence[Entry]) -> set[int]:
        names = {alias for entry in entries for alias in entry.report.aliases}
        if together := self._orders.together:
            names.update(other[1] for entry in entries for other in together.get(record_id(entry.report), ()))
        rows = self._log.database.among(_RELATED, [entry.seq for entry in entries])
        return {seq for (seq,) in rows} | self._log.seqs_named(names)


def _batches(seqs: Iterable[int]) -> Iterator[list[int]]:
    seqs = iter(seqs)
    while batch := list(islice(seqs, BATCH)):
        yield batch
