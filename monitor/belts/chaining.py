"""Which mainshock each event belongs to.

The rule. From the largest event down, one that belongs to no sequence starts its own, and takes the free events in
its Gardner-Knopoff window, before it or after it. Each member within `chain_days` of the mainshock, an *opener*, takes
those in its own window in turn. No member lies outside the mainshock's *domain*: its reach, its depth give or take
100 km, and the time from `foreshock_days` before it to the end of its window. The two limits keep a busy region's
decades from chaining into one.

The upkeep. A sequence depends only on those with greater mainshocks. So a change frees some events and wakes the
sequences that could take them, and both wait in one queue, the greatest first. A sequence that takes a member of a
lesser one dissolves it, which frees more events further down the queue. Each member remembers whose window brought
it in, so one that brought in no other can leave without disturbing the rest.
"""

import heapq
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy

from monitor.arrays import Array, Indices
from monitor.belts.event_table import EventTable, extended
from monitor.config.belts import SequencesSection
from monitor.seismology import sphere, windows
from monitor.seismology.catalog import DAY_S

_FREE = -1
_DEPTH_RANGE_KM = 100.0
_PAIRS_AT_ONCE = 200_000
_RECENT_ROWS = 256
_RANKS_AT_ONCE = 1000
_UNKNOWN_SIZE = -10.0
"""Ranks below every magnitude. Its window is that of M0."""


class _Queue:
    """Holds rows in order of their ranks. Each addition stays in arrays, since it may be a whole catalogue."""

    def __init__(self) -> None:
        self._heads: list[tuple[Any, int, Iterator[Any]]] = []
        self._numbers = itertools.count()

    def add(self, *ranks: Array) -> None:
        """Add the rows in the last of these columns, by all of which they are ordered."""
        order = np.lexsort(ranks[::-1])
        parts = (order[start : start + _RANKS_AT_ONCE] for start in range(0, len(order), _RANKS_AT_ONCE))
        self._push(one for part in parts for one in zip(*(column[part].tolist() for column in ranks), strict=True))

    def drain(self) -> Iterator[int]:
        """Yield the first row until none is left. More may be added meanwhile."""
        while self._heads:
            rank, _, rest = heapq.heappop(self._heads)
            self._push(rest)
            yield rank[-1]

    def _push(self, run: Iterator[Any]) -> None:
        if rank := next(run, None):
            heapq.heappush(self._heads, (rank, next(self._numbers), run))


class Chains:
    """Chains gives each row of the table a mainshock, whose own row names the sequence. Lengths are in radians."""

    def __init__(self, table: EventTable, settings: SequencesSection) -> None:
        self._table = table
        self._chain_s, self._foreshock_s = settings.chain_days * DAY_S, settings.foreshock_days * DAY_S
        self._direction = np.zeros((0, 3))
        self._size, self._radius, self._window_s, self._reach = np.zeros((4, 0))
        self._held_at = np.zeros(0)
        """This is the size of each event's mainshock: minus infinity while it is free, and infinity once it is gone."""
        self._parent = np.zeros(0, np.int64)
        self.mainshock = np.zeros(0, np.int64)
        self.count = np.zeros(0, np.int64)
        """This counts each sequence's members, and is 0 for an event that is not a mainshock."""
        self.closes = np.zeros(0)
        """Each sequence's domain ends at this time. It is minus infinity for an event that is not a mainshock."""
        self._queue = _Queue()
        self._moves: list[tuple[int, Indices, int]] = []

    def update(self, added: Indices, removed: Indices) -> list[tuple[int, Indices, int]]:
        """Follow the table, and return each move in order: a sequence, some rows, and 1 if they joined or else -1."""
        self._moves = []
        self._make_room(added)
        for row in removed.tolist():
            self._remove(row)
        self._offer(added)
        last = None
        for row in self._queue.drain():
            if row != last and self._held_at[row] == -np.inf:
                self._start(row)
            elif row != last and self.mainshock[row] == row:
                self._resume(row)
            last = row
        return self._moves

    def members(self, main: int) -> Indices:
        rows = self._table.around(*self._period(main))
        return rows.start + np.flatnonzero(self.mainshock[rows] == main)

    def _make_room(self, rows: Indices) -> None:
        if not len(rows):
            return
        events, used = self._table.events[rows], int(rows[0])
        size = np.nan_to_num(events.magnitude)
        self._direction = extended(self._direction, used, sphere.directions(events.longitude, events.latitude))
        self._size = extended(self._size, used, np.nan_to_num(events.magnitude, nan=_UNKNOWN_SIZE))
        self._radius = extended(self._radius, used, windows.radius_km(size) / sphere.RADIUS_KM)
        self._reach = extended(self._reach, used, windows.reach_km(size) / sphere.RADIUS_KM)
        self._window_s = extended(self._window_s, used, windows.days(size) * DAY_S)
        self._held_at = extended(self._held_at, used, np.full(len(rows), -np.inf))
        self._parent = extended(self._parent, used, np.full(len(rows), _FREE))
        self.mainshock = extended(self.mainshock, used, np.full(len(rows), _FREE))
        self.count = extended(self.count, used, np.zeros(len(rows)))
        self.closes = extended(self.closes, used, np.full(len(rows), -np.inf))

    def _remove(self, row: int) -> None:
        main = int(self.mainshock[row])
        if main != _FREE and (self._parent[: len(self._table.events)] == row).any():
            self._offer(self._dissolve(main))
        elif main != _FREE:
            self._leave(main, np.array([row]))
        self._held_at[row] = np.inf

    def _dissolve(self, main: int) -> Indices:
        rows = self.members(main)
        self._leave(main, rows)
        self.closes[main] = -np.inf
        return rows

    def _leave(self, main: int, rows: Indices) -> None:
        self.mainshock[rows], self._parent[rows], self._held_at[rows] = _FREE, _FREE, -np.inf
        self.count[main] -= len(rows)
        self._moves.append((main, rows, -1))

    def _join(self, main: int, rows: Indices, parents: Indices) -> None:
        self.mainshock[rows], self._parent[rows], self._held_at[rows] = main, parents, self._size[main]
        self.count[main] += len(rows)
        self._moves.append((main, rows, 1))

    def _offer(self, rows: Indices, below: float = np.inf) -> None:
        """Queue free events, and the sequences up to that size whose domains may hold one."""
        if not len(rows):
            return
        events = self._table.events
        times = events.time[rows]
        mains = np.flatnonzero(self.closes[: len(events)] >= times.min())
        mains = mains[(events.time[mains] - self._foreshock_s <= times.max()) & (self._size[mains] <= below)]
        chord, _ = scipy.spatial.KDTree(self._direction[rows]).query(self._direction[mains])
        waiting = np.r_[rows, mains[chord <= self._reach[mains]]]
        self._queue.add(-self._size[waiting], events.time[waiting], events.key[waiting], waiting)

    def _start(self, main: int) -> None:
        alone = np.array([main])
        self._join(main, alone, alone)
        start, self.closes[main] = self._period(main)
        # Most events have nothing in their window, and this finds that out in the fewest steps.
        rows = self._table.around(start, self.closes[main])
        near = self._direction[rows] @ self._direction[main] >= np.cos(self._radius[main]) - 1e-12
        if np.count_nonzero(self._held_at[rows][near] <= self._size[main]) > 1:
            self._spread(main, alone)

    def _resume(self, main: int) -> None:
        """Take the free events that lie in the windows of a sequence's members."""
        period = self._table.around(*self._period(main))
        free = self._in_domain(main, period.start + np.flatnonzero(self._held_at[period] == -np.inf))
        for openers in self._likely_openers_first(main):
            if not len(free):
                return
            self._spread(main, self._take(main, openers, free))
            free = free[self._held_at[free] == -np.inf]

    def _likely_openers_first(self, main: int) -> Iterator[Indices]:
        """Yield the newest members first: in a busy sequence their windows hold nearly every new event."""
        end = len(self._table.events)
        start = max(end - _RECENT_ROWS, 0)
        recent = self._openers(main, start + np.flatnonzero(self.mainshock[start:end] == main))
        yield np.r_[main, recent]
        if start:
            yield self._openers(main, self.members(main))

    def _spread(self, main: int, openers: Indices) -> None:
        time = self._table.events.time
        while len(openers):
            start, end = self._period(main)
            times, spans = time[openers], self._window_s[openers]
            period = self._table.around(max(start, (times - spans).min()), min(end, (times + spans).max()))
            weaker = (self._held_at[period] <= self._size[main]) & (self.mainshock[period] != main)
            openers = self._take(main, openers, self._in_domain(main, period.start + np.flatnonzero(weaker)))

    def _take(self, main: int, openers: Indices, candidates: Indices) -> Indices:
        """Take the candidates in these members' windows, unless a greater sequence has them. Return the new openers."""
        if not len(candidates):
            return candidates
        parents = self._holders(openers[np.argsort(-self._size[openers], kind="stable")], candidates)
        rows, parents = candidates[parents != _FREE], parents[parents != _FREE]
        rivals = set(self.mainshock[rows].tolist()) - {_FREE}
        freed = [self._dissolve(rival) for rival in sorted(rivals) if self._rank(rival) > self._rank(main)]
        taken = self._held_at[rows] == -np.inf
        self._join(main, rows[taken], parents[taken])
        if freed:
            rest = np.concatenate(freed)
            self._offer(rest[self._held_at[rest] == -np.inf], below=self._size[main])
        return self._openers(main, rows[taken])

    def _holders(self, openers: Indices, rows: Indices) -> Indices:
        """Return, for each row, the first opener whose window holds it."""
        time, direction = self._table.events.time, self._direction
        if len(openers) == 1 or len(openers) * len(rows) <= _PAIRS_AT_ONCE:
            holds = direction[rows] @ direction[openers].T >= np.cos(self._radius[openers])
            holds &= np.abs(time[rows, None] - time[openers]) <= self._window_s[openers]
            return np.where(holds.any(axis=1), openers[holds.argmax(axis=1)], _FREE)
        # The few largest windows hold most rows, and most of the other rows are far from every opener.
        largest, rest = np.split(openers, [len(openers) // 4 + 1 if len(openers) > 2 else 1])
        holders = self._holders(largest, rows)
        left = np.flatnonzero(holders == _FREE)
        tree = scipy.spatial.KDTree(direction[rest], balanced_tree=False)
        chord, _ = tree.query(direction[rows[left]], distance_upper_bound=self._radius[rest].max())
        times, spans = time[rows[left]], self._window_s[rest]
        left = left[np.isfinite(chord) & (times >= (time[rest] - spans).min()) & (times <= (time[rest] + spans).max())]
        holders[left] = self._holders(rest, rows[left])
        return holders

    def _rank(self, row: int) -> tuple[float, float, int]:
        return -self._size[row], self._table.events.time[row], self._table.events.key[row]

    def _period(self, main: int) -> tuple[float, float]:
        time, window_s = self._table.events.time[main], self._window_s[main]
        return time - min(window_s, self._foreshock_s), time + window_s

    def _in_domain(self, main: int, rows: Indices) -> Indices:
        events = self._table.events
        rows = rows[self._direction[rows] @ self._direction[main] >= np.cos(self._reach[main])]
        start, end = self._period(main)
        times, other_depth = events.time[rows], np.abs(events.depth_km[rows] - events.depth_km[main]) > _DEPTH_RANGE_KM
        return rows[(start <= times) & (times <= end) & ~other_depth]

    def _openers(self, main: int, members: Indices) -> Indices:
        time = self._table.events.time
        return members[np.abs(time[members] - time[main]) <= self._chain_s]
