"""Reading the log for a live watch: first its recent past, then whatever any process appends."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from feeds.identity import WIDEST_ZONES_S
from monitor.store.attachments import EvidenceStep
from monitor.store.entry import Entry
from monitor.store.evidence_log import EvidenceLog
from monitor.store.log import Log
from monitor.store.orders import Orders
from monitor.store.related import Loader
from monitor.store.tsunami_warnings import OPEN_ENDED_S

BATCH = 500
EVIDENCE_S = 7 * 86400.0
"""An event is read from further back than the rest if it has had evidence within this much longer."""
_SCANNED = 20_000
_MOST_LATEST = 1000
"""At most so many reports are read before the feeds start, besides those of alarms."""


class LogBatch(NamedTuple):
    """Holds some of the log's entries with their evidence, and the operators' orders if they have changed."""

    entries: list[Entry]
    known_up_to: float
    """Entries with a higher `seq` have just been appended. The others were there before, and bear on them."""
    orders: Orders | None = None
    evidence: Sequence[EvidenceStep] = ()


class Tail:
    """Reads the log a batch at a time, so that a call which fails can be repeated and leaves nothing out."""

    def __init__(self, log: Log) -> None:
        self._log, self._last_action = log, log.last_action
        self._actions = log.actions()
        self._loader = Loader(log, Orders(self._actions))
        self._unread: list[int] | None = None
        self._evidence = EvidenceLog(log)
        self._last_evidence = self._evidence.last_number
        self._evidence_read: set[str] = set()

    def urgent(self, event_ids: Iterable[str], received_since: float) -> LogBatch:
        """Read just the records with these identifiers, and those that a feed reported last."""
        sql = "SELECT event_id FROM reports WHERE received >= ? AND arrival != 'import' ORDER BY received DESC LIMIT ?"
        latest = (event_id for (event_id,) in self._log.database.all(sql, received_since, _MOST_LATEST))
        seqs = (seq for seq in self._log.seqs_named({*event_ids, *latest}) if seq <= self._loader.last_seq)
        entries = self._log.entries_at(seqs)
        return LogBatch(entries, self._loader.last_seq, self._loader.orders, self._evidence_of(entries))

    def read_past(self, start: float) -> LogBatch | None:
        """Read some more of what had happened, or come from a feed, since `start` when this was first called."""
        if self._unread is None:
            sql = """SELECT seq FROM reports WHERE origin_time >= ?1
                UNION SELECT seq FROM reports WHERE received >= ?1 AND arrival != 'import'
                UNION SELECT seq FROM reports WHERE origin_time IS NULL AND received >= ?1 - ?2"""
            attached = self._log.seqs_named(self._evidence.anchors(since=start - EVIDENCE_S))
            recent = (seq for (seq,) in self._log.database.all(sql, start, OPEN_ENDED_S))
            self._unread = sorted(attached.union(recent), reverse=True)
        if not self._unread:
            return None
        entries, evidence = self._load(self._unread[-BATCH:])
        del self._unread[-BATCH:]
        return LogBatch(entries, self._loader.last_seq, evidence=evidence)

    def advance(self, start: float) -> LogBatch | None:
        """Read some of what has been appended, if anything has. Imports from well before `start` are passed over."""
        loader, newest = self._loader, self._log.last_action
        known, last = loader.last_seq, min(self._log.last_seq, loader.last_seq + _SCANNED)
        actions = self._log.actions(after=self._last_action) if newest != self._last_action else []
        last_evidence = self._evidence.last_number
        anchors = self._evidence.anchors(after=self._last_evidence) if last_evidence != self._last_evidence else set()
        if last == known and not (actions or anchors):
            self._last_action = newest
            return None
        rows = self._log.database.all(
            "SELECT seq FROM reports WHERE seq > ? AND seq <= ?"
            " AND (arrival != 'import' OR ifnull(origin_time >= ?, 1)) ORDER BY seq LIMIT ?",
            *(known, last, start - WIDEST_ZONES_S, BATCH),
        )
        seqs, before = {seq for (seq,) in rows}, loader.orders
        try:
            loader.last_seq = rows[-1][0] if len(rows) == BATCH else last
            if actions:
                loader.orders = Orders(self._actions + actions)
                seqs |= self._log.seqs_named({event_id for _, event_id, _ in loader.orders.differences(before)})
            entries, evidence = self._load(seqs | self._log.seqs_named(anchors), anchors)
        except Exception:
            loader.last_seq, loader.orders = known, before  # The next call tries the same again.
            raise
        self._actions += actions
        self._last_action = max([newest, *(action.number for action in actions)])
        self._last_evidence = last_evidence
        return LogBatch(entries, known, loader.orders if actions else None, evidence)

    def has_unread_report(self, received_since: float) -> bool:
        """Tell whether a report that a feed has brought since then is among what is yet to be read."""
        sql = """SELECT 1 FROM reports INDEXED BY reports_by_receipt
            WHERE received >= ? AND arrival != 'import' AND seq > ? LIMIT 1"""
        return bool(self._log.database.all(sql, received_since, self._loader.last_seq))

    def forget(self) -> None:
        """Allow any entry to be read again, since the watch may have dropped it."""
        self._loader.loaded.clear()
        self._evidence_read.clear()

    def _load(self, seqs: Collection[int], anchors: Iterable[str] = ()) -> tuple[list[Entry], list[EvidenceStep]]:
        entries = self._loader.load(seqs)
        try:
            return entries, self._evidence_of(entries, anchors)
        except Exception:
            self._loader.loaded.difference_update(entry.seq for entry in entries)
            raise

    def _evidence_of(self, entries: list[Entry], anchors: Iterable[str] = ()) -> list[EvidenceStep]:
        steps = self._evidence.of([*anchors, *(one.report.event_id for one in entries)], known=self._evidence_read)
        self._evidence_read.update(step.name for step in steps if step.packed)
        return steps
