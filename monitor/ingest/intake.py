"""The way from the feeds to the alarms. Reports become events here, in memory, the most pressing first.

All work is done in slices of a few milliseconds, and work on the log's entries only while no report from a feed is
waiting. So neither a swarm nor an import keeps a warning waiting.
"""

import asyncio
import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from feeds.delivery import FRESH_S, Delivery
from feeds.report import Report
from monitor.alarms.timeliness import STALE_S, issued
from monitor.clock import Clock
from monitor.store.attachments import EvidenceStep
from monitor.store.database import batches
from monitor.store.entry import Entry
from monitor.store.event import Change
from monitor.store.live import LiveEvents
from monitor.store.record import RecordId, record_id
from monitor.store.tail import LogBatch
from monitor.store.tsunami_warnings import TsunamiChange

MOST_WAITING = 20_000
"""Beyond so many records that have yet to be judged, the feeds wait."""
SLICE_S, BREATH_S = 0.003, 0.001
RIGHT_OF_WAY_S = 0.015
"""After an alarm has sounded, all that is not pressing pauses for this long while the outputs send it."""
_RECORDS_A_STEP, _PRESSING_MAGNITUDE = 20, 5.0

OnChanges = Callable[[list[Change], float | None], bool]
"""It takes changes, and when their report arrived if a feed brought it, and returns whether an alarm sounded."""


class Intake:
    """Queues reports by urgency, adds them to the events, and passes on the changes and each new entry."""

    def __init__(
        self,
        events: LiveEvents,
        clock: Clock,
        on_changes: OnChanges,
        on_entry: Callable[[Entry], None],
        on_tsunamis: Callable[[list[TsunamiChange]], None] = lambda changes: None,
    ):
        self._on_tsunamis = on_tsunamis
        self._events, self._clock, self._on_changes, self._on_entry = events, clock, on_changes, on_entry
        self._waiting: dict[RecordId, list[Entry]] = {}
        self._order: list[tuple[bool, bool, bool, float, int, RecordId]] = []
        self._wake, self._has_room, self._idle = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._idle.set()
        self._lags: dict[str, float] = {}
        """It maps each catalogue to how far its last live warning was behind our clock."""
        self._give_way_until = -math.inf

    async def take(self, deliveries: Sequence[Delivery]) -> None:
        """Queue a feed's reports to be judged. Tsunami messages are few, and are judged at once."""
        tsunamis: list[Entry] = []
        for delivery in deliveries:
            arrived = delivery.arrived or self._clock.now()
            received = arrived if delivery.received is None else min(delivery.received, arrived)
            for report in delivery.reports:
                entry = self._events.entry(report, received, "backfill" if delivery.backfill else "live", arrived)
                if report.tsunami or report.cancelled:
                    tsunamis.append(entry)
                if report.tsunami:
                    continue
                self._waiting.setdefault(identity := record_id(report), []).append(entry)
                turn = not _is_pressing(report, arrived), report.cancelled, not report.warning, -(report.magnitude or 0)
                heapq.heappush(self._order, (*turn, entry.seq, identity))
        for entry in tsunamis:
            if entry.report.tsunami and not self._events.tsunamis.is_known(entry.report):
                self._on_entry(entry)
        self._add_tsunamis(tsunamis)
        if self._order:
            self._idle.clear()
            self._wake.set()
        while len(self._waiting) > MOST_WAITING:
            self._has_room.clear()
            await self._has_room.wait()

    def _add_tsunamis(self, entries: Sequence[Entry]) -> None:
        if changes := self._events.tsunamis.add(entries):
            self._on_tsunamis(changes)

    async def run(self) -> None:
        """Judge what is queued, until cancelled."""
        ticks = asyncio.get_running_loop().time
        while True:
            await self._wake.wait()
            end = ticks() + SLICE_S
            while self._order and ticks() < end and (not self._order[0][0] or ticks() >= self._give_way_until):
                if self._judge(self._next_entries()):
                    self._give_way_until = ticks() + RIGHT_OF_WAY_S
            if len(self._waiting) <= MOST_WAITING:
                self._has_room.set()
            if self._order:
                await asyncio.sleep(BREATH_S)
            else:
                self._wake.clear()
                self._idle.set()

    def _next_entries(self) -> list[Entry]:
        """Take the most pressing record's entries. A later cancellation waits, as another warning may bear it out."""
        *_, seq, identity = heapq.heappop(self._order)
        entries = self._waiting.pop(identity, [])
        later = (
            at for at, one in enumerate(entries) if one.seq > seq and one.report.cancelled and one.arrival == "live"
        )
        if rest := entries[(end := next(later, len(entries))) :]:
            self._waiting[identity] = rest
        return entries[:end]

    def read_at_once(self, batch: LogBatch) -> list[Change]:
        """Add a few of the log's entries before the feeds start, and return the changes without passing them on."""
        keys: dict[int, bool] = {}
        for _ in self._add_logged(batch, keys):
            pass
        return [change for key, live in keys.items() for change in self._logged_changes(key, live)]

    async def read(self, batch: LogBatch, breath_s: float = BREATH_S) -> None:
        """Add the log's entries. Their events are judged only once all are in, for one may cancel another."""
        self._add_tsunamis(batch.entries)
        keys: dict[int, bool] = {}
        await self.in_slices(self._add_logged(batch, keys), breath_s)
        changes = (self._on_changes(self._logged_changes(key, live), None) for key, live in keys.items())
        await self.in_slices(changes, breath_s)

    async def in_slices(self, steps: Iterator[object], breath_s: float = BREATH_S) -> None:
        """Take these steps, a few at a time with a breath between, whenever no report is waiting."""
        ticks, done = asyncio.get_running_loop().time, object()
        while True:
            while self._order or ticks() < self._give_way_until:
                await (self._idle.wait() if self._order else asyncio.sleep(RIGHT_OF_WAY_S))
            end = ticks() + SLICE_S
            while ticks() < end:
                if next(steps, done) is done:
                    return
            await asyncio.sleep(breath_s)

    def _judge(self, entries: list[Entry]) -> bool:
        """Add one record's reports. Each live one is judged by itself, and a run of backfill only by how it ends."""
        sounded = False
        for _, run in groupby(entries, lambda entry: entry.arrival == "live" and entry.seq):
            keys: list[int] = []
            changes: list[Change] = []
            for entry in run:
                live, arrived = self._is_live(entry), entry.arrived
                if not (copy := self._events.earlier_copy(entry)):
                    keys += self._events.add([entry])
                    self._on_entry(entry._replace(arrival="live") if live else entry)
                elif live and copy.arrival != "live" and arrived - max(copy.arrived, copy.received) <= FRESH_S:
                    # It was fetched just before it was pushed, which shows that it is new whatever its times say.
                    changes += [Change(arrived, one.key, one) for one in self._events.holding(record_id(entry.report))]
                    self._on_entry(entry)
            changes += [Change(entry.received, *one, backfill=not live) for one in self._events.changed(keys)]
            sounded |= bool(changes) and self._on_changes(changes, arrived)
        return sounded

    def _is_live(self, entry: Entry) -> bool:
        """Tell whether a report has just been sent, as it has if a slow clock explains its age."""
        report = entry.report
        if not report.warning or report.origin_time is None:
            return entry.arrival == "live"
        lag_s = entry.received - issued(report)
        if entry.arrival == "live":
            self._lags[report.catalog] = lag_s
            return True
        usual_s = self._lags.get(report.catalog, 0)
        return usual_s > FRESH_S / 5 and abs(lag_s - usual_s) <= FRESH_S

    def _add_logged(self, batch: LogBatch, keys: dict[int, bool]) -> Iterator[None]:
        """Add whole records a few at a time, and note each event that changes and whether a live report did it."""
        records: dict[RecordId, list[Entry]] = {}
        for entry in batch.entries:
            records.setdefault(record_id(entry.report), []).append(entry)
        now = self._clock.now()
        news = is_news(batch.evidence, now)
        keys.update((key, keys.get(key, False) or news) for key in self._events.attach(batch.evidence))
        for live, run in groupby(records.values(), lambda entries: self._was_just_sent(entries, now)):
            for some in batches(run, _RECORDS_A_STEP):
                for key in self._events.add_logged((one for own in some for one in own), batch.known_up_to):
                    keys[key] = keys.get(key, False) or live
                yield
        if batch.orders:
            keys.update((key, keys.get(key, False)) for key in self._events.set_orders(batch.orders))

    def _was_just_sent(self, entries: list[Entry], now: float) -> bool:
        return any([self._is_live(one) and now - one.received <= FRESH_S for one in entries])  # noqa: C419

    def _logged_changes(self, key: int, live: bool) -> list[Change]:
        now = self._clock.now()
        return [Change(now, key, event, backfill=not live) for key, event in self._events.changed([key])]


def is_news(steps: Sequence[EvidenceStep], now: float) -> bool:
    """Tell whether evidence has just been attached to an earthquake that is recent enough to sound an alarm."""
    return any(step.packed and now - step.time <= FRESH_S and now - step.origin_time <= STALE_S for step in steps)


def _is_pressing(report: Report, now: float) -> bool:
    """Tell whether a report goes before the bulk. A large new entry does, for it may bear out a cancelled warning."""
    is_new = abs(now - (report.origin_time or 0)) <= STALE_S
    return report.warning or report.cancelled or (is_new and (report.magnitude or 0) >= _PRESSING_MAGNITUDE)
