"""The events of a log, derived only where someone looks, so that a large store opens at once."""

import math
from collections.abc import Collection, Iterator, Sequence
from operator import itemgetter

from monitor.config.store import Authority
from monitor.store.attachments import EvidenceStep
from monitor.store.database import batches
from monitor.store.event import Event
from monitor.store.events import Events
from monitor.store.evidence_log import EvidenceLog
from monitor.store.log import Log
from monitor.store.orders import Orders
from monitor.store.preference import only_solution
from monitor.store.record import RecordId
from monitor.store.related import Loader
from monitor.store.row import COLUMNS, Row, from_row, is_plain
from monitor.store.selection import Box, Selection

BATCH = 1000
CACHED_ENTRIES = 30_000
_LEAST_SHARE = 0.02
"""To associate less of the log than this is quicker than to search it for lone entries."""
_ROUNDING_DEG = 1e-6
_epicentre = itemgetter(6, 5)


class View:
    """Shows the events that the log held when it was made, or at `as_of`."""

    def __init__(self, log: Log, authorities: Sequence[Authority] = (), as_of: float = math.inf) -> None:
        self._log, self._authorities, self._as_of = log, authorities, as_of
        self._loader = Loader(log, Orders([action for action in log.actions() if action.time <= as_of]), as_of)
        self._forget()

    def select(self, selection: Selection) -> Iterator[Event]:
        """Yield events in order of origin time, cancelled ones and tests among them, but not their evidence."""
        start = -math.inf if selection.start is None else selection.start
        end = math.inf if selection.end is None else selection.end
        lone = self._lone(start, end)
        for rows in batches(self._rows(selection, start, end), BATCH):
            # Most of a catalogue's entries are events on their own, which need no association.
            events = [
                only_solution(seq, from_row(row[2:]), row[1])
                if (seq := row[0]) < len(lone) and lone[seq] and row[1] <= self._as_of and is_plain(row)
                else None
                for row in rows
            ]
            self._load([row[0] for row, event in zip(rows, events, strict=True) if not event])
            associated = self._events.by_seq.get
            yield from filter(None, [event or associated(row[0]) for row, event in zip(rows, events, strict=True)])

    def holding(self, identity: RecordId) -> Event | None:
        """Find the event that holds this record, with its evidence."""
        self._load(self._log.seqs_named([identity[1]]))
        if event := self._events.holding(identity):
            self._events.attach(EvidenceLog(self._log).of((one.event_id for one in event.solutions), self._as_of))
        return self._events.holding(identity)

    def evidence_steps(self, event: Event) -> list[EvidenceStep]:
        """List the steps of evidence on an event that `holding` has given."""
        return self._events.evidence_steps(event.preferred)

    def _rows(self, selection: Selection, start: float, end: float) -> Iterator[Row]:
        """Read the `seq`, the time of receipt and the row of each report that is selected."""
        bounds = {"origin_time >=": start, "origin_time <=": end}
        optional = {"magnitude >=": selection.min_magnitude, "magnitude <=": selection.max_magnitude}
        optional |= {"depth_km >=": selection.min_depth, "depth_km <=": selection.max_depth}
        if region := selection.region:
            box = region if isinstance(region, Box) else region.box()
            optional |= {"latitude >=": box.south - _ROUNDING_DEG, "latitude <=": box.north + _ROUNDING_DEG}
        bounds |= {test: bound for test, bound in optional.items() if bound is not None}
        rows = self._log.database.stream(
            f"SELECT seq, received, {COLUMNS} FROM reports WHERE {' AND '.join(f'{test} ?' for test in bounds)}"
            " ORDER BY origin_time, catalog, event_id, seq",
            *bounds.values(),
        )
        return (row for row in rows if region.contains(*_epicentre(row))) if region else rows

    def _lone(self, start: float, end: float) -> bytearray:
        count = self._log.database.value("SELECT count(*) FROM reports WHERE origin_time BETWEEN ? AND ?", start, end)
        return self._loader.lone(start, end) if count > _LEAST_SHARE * self._loader.last_seq else bytearray()

    def _forget(self) -> None:
        self._events = Events(self._authorities, self._loader.orders)
        self._loader.loaded.clear()
        self._capacity = CACHED_ENTRIES

    def _load(self, seqs: Collection[int]) -> None:
        if len(self._loader.loaded) > self._capacity:
            self._forget()
        self._events.add(found := self._loader.load(seqs))
        # Two dense catalogues can chain into more than the cache holds, and must not be loaded again at each step.
        self._capacity = max(self._capacity, 2 * len(found))
