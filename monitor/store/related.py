"""Loading entries together with every other that could bear on their events."""

import json
import math
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter

from feeds.identity import UNSTEADY_IDS
from feeds.report import OBSERVED_PREFIX
from monitor.store.association import CLOSE_S, LATEST_SHAKING_S, MINUTE_S, PLAUSIBLE_S
from monitor.store.entry import Entry
from monitor.store.log import Log
from monitor.store.orders import Orders
from monitor.store.record import record_id

_REACH_S = CLOSE_S + MINUTE_S
_UNSTEADY = " OR ".join(f"given.event_id GLOB '{ids}'" for ids in UNSTEADY_IDS)
# These find every report that could be linked to one of those given; it does no harm to find more.
_RELATED = f"""
    WITH given AS (SELECT seq, catalog, event_id, origin_time FROM reports WHERE seq IN ({{}}))
    SELECT other.seq FROM given CROSS JOIN reports other
        ON ({_UNSTEADY})
        AND other.origin_time BETWEEN given.origin_time - {_REACH_S} AND given.origin_time + {_REACH_S}
        AND other.catalog = given.catalog
    UNION SELECT other.seq FROM given CROSS JOIN reports other ON other.event_id = given.event_id
        AND other.seq != given.seq
        AND (other.catalog = given.catalog OR ifnull(abs(other.origin_time - given.origin_time), 0) <= {PLAUSIBLE_S})
    UNION SELECT aliases.seq FROM given CROSS JOIN aliases ON alias = given.event_id
"""
_NEAR_IN_TIME = f"""
    SELECT seq, origin_time, instr(whole, 'to_the_minute') FROM json_each(?) span CROSS JOIN reports
        ON origin_time BETWEEN json_extract(span.value, '$[0]') - {_REACH_S}
        AND json_extract(span.value, '$[1]') + {_REACH_S} AND catalog != ?
"""
_SHAKING_REACH_S = LATEST_SHAKING_S + MINUTE_S
_OBSERVED = f"SELECT seq, origin_time FROM reports WHERE event_id GLOB '{OBSERVED_PREFIX}*' AND origin_time NOT NULL"
# These find every report for which those above could find another, or which could be found by them.
_ENTANGLED = f"""
    SELECT seq FROM (SELECT event_id FROM reports GROUP BY 1 HAVING count(*) > 1) CROSS JOIN reports USING (event_id)
    UNION ALL SELECT seq FROM (SELECT alias FROM aliases GROUP BY 1 HAVING count(*) > 1)
        CROSS JOIN aliases USING (alias)
    UNION ALL SELECT own.seq FROM aliases own CROSS JOIN reports other ON event_id = alias AND other.seq != own.seq
    UNION ALL SELECT other.seq FROM aliases own CROSS JOIN reports other ON event_id = alias AND other.seq != own.seq
    UNION ALL SELECT seq FROM reports given WHERE {_UNSTEADY}
    UNION ALL SELECT other.seq FROM ({_OBSERVED}) given CROSS JOIN reports other ON other.origin_time
        BETWEEN given.origin_time - {_SHAKING_REACH_S} AND given.origin_time + {_SHAKING_REACH_S}
    UNION ALL SELECT seq FROM reports given WHERE origin_time BETWEEN ? AND ? AND EXISTS (
        SELECT 1 FROM reports WHERE catalog != given.catalog
        AND origin_time BETWEEN given.origin_time - {_REACH_S} AND given.origin_time + {_REACH_S})
"""


class Loader:
    """Loads each entry once, together with those related to it, so that its event is that of the whole log."""

    def __init__(self, log: Log, orders: Orders, as_of: float = math.inf) -> None:
        self._log, self._as_of = log, as_of
        self.orders = orders
        self.last_seq = log.last_seq
        """Nothing later is loaded."""
        self.loaded: set[int] = set()

    def load(self, seqs: Collection[int]) -> list[Entry]:
        found: dict[int, Entry] = {}
        while wanted := {seq for seq in seqs if seq <= self.last_seq and seq not in self.loaded and seq not in found}:
            entries = [entry for entry in self._log.entries_at(wanted) if entry.received <= self._as_of]
            found.update((entry.seq, entry) for entry in entries)
            seqs = self._related(entries)
        self.loaded.update(found)
        return [found[seq] for seq in sorted(found)]

    def lone(self, start: float, end: float) -> bytearray:
        """Flag by `seq` those entries between these origin times on which no other entry and no order can bear.

        This reads the indexes of the whole log.
        """
        flags = bytearray([True]) * (self.last_seq + 1)
        ordered = self._log.seqs_named(name for _, name, _ in self.orders.records)
        for seq in chain(ordered, map(itemgetter(0), self._log.database.stream(_ENTANGLED, start, end))):
            if seq <= self.last_seq:
                flags[seq] = False
        return flags

    def _related(self, entries: Sequence[Entry]) -> set[int]:
        names = {alias for entry in entries for alias in entry.report.aliases}
        if together := self.orders.together:
            names.update(other[1] for entry in entries for other in together.get(record_id(entry.report), ()))
        rows = self._log.database.among(_RELATED, [entry.seq for entry in entries])
        return (
            {seq for (seq,) in rows}
            | self._log.seqs_named(names)
            | set(self._near_in_time(entries))
            | self._shaken(entries)
        )

    def _shaken(self, entries: Sequence[Entry]) -> set[int]:
        """Find the observed shaking near these entries in time, and all that is near the observed among them."""
        located = [(time, one.report) for one in entries if (time := one.report.origin_time) is not None]
        times, database = sorted(time for time, _ in located), self._log.database
        found = {
            seq
            for seq, time in database.all(_OBSERVED)
            if bisect_left(times, time - _SHAKING_REACH_S) < bisect_right(times, time + _SHAKING_REACH_S)
        }
        for time in {time for time, report in located if report.is_observed_shaking}:
            query = "SELECT seq FROM reports WHERE origin_time BETWEEN ? AND ?"
            found.update(seq for (seq,) in database.all(query, time - _SHAKING_REACH_S, time + CLOSE_S))
        return found

    def _near_in_time(self, entries: Sequence[Entry]) -> Iterator[int]:
        """Yield other catalogues' entries of about the same times. Each stretch of time is searched only once."""
        located = sorted((one.report.catalog, time) for one in entries if (time := one.report.origin_time) is not None)
        rounded = {one.report.catalog for one in entries if one.report.to_the_minute}
        for catalog, own in groupby(located, itemgetter(0)):
            times, spans = [time for _, time in own], list[list[float]]()
            for time in times:
                if not spans or time - spans[-1][1] > 2 * _REACH_S:
                    spans.append([time, time])
                spans[-1][1] = time
            for seq, time, to_the_minute in self._log.database.all(_NEAR_IN_TIME, json.dumps(spans), catalog):
                close = bisect_left(times, time - CLOSE_S) < bisect_right(times, time + CLOSE_S)
                if close or to_the_minute or catalog in rounded:
                    yield seq
