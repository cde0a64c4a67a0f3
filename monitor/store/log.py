"""The append-only log. It holds no events: they are derived from it wherever they are wanted."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from feeds.delivery import Delivery
from feeds.identity import WARNING_SHIFT_S, may_be_revision
from feeds.namesakes import Origin
from feeds.report import Report
from monitor.store.database import CACHE_KIB, Database, batches
from monitor.store.entry import Action, Arrival, Entry
from monitor.store.row import COLUMNS, Row, from_row, to_row

IMPORT_BATCH = 10_000
"""So many reports go in a transaction: few enough that a feed in another process never waits long for its turn."""
REJECTED_BYTES = 1 << 20
"""How much is kept of a message that held nothing readable."""

_ENTRIES = f"SELECT seq, received, arrival, {COLUMNS} FROM reports"


class Imported(NamedTuple):
    """Counts the reports that an import read and added, and those of the added that revise an earlier record."""

    read: int
    added: int
    revisions: int


class StoredMessage(NamedTuple):
    """Describes a raw message that the store has kept."""

    number: int
    received: float
    feed: str
    rejected: str
    size: int


class Log:
    """Reads and appends to the reports, actions and raw messages of one store."""

    def __init__(self, path: Path, *, create: bool = False, cache_kib: int = CACHE_KIB) -> None:
        self.database = Database(path, create=create, cache_kib=cache_kib)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    @property
    def client_id(self) -> str:
        """Return the name by which this store is known to MQTT brokers, which hold its messages while it is away."""
        return self.database.value("SELECT value FROM settings WHERE name = 'client_id'")

    @property
    def last_seq(self) -> int:
        return self.database.value("SELECT max(seq) FROM reports") or 0

    @property
    def last_action(self) -> int:
        return self.database.value("SELECT max(number) FROM actions") or 0

    def last_received(self, feed: str) -> float | None:
        return self.database.value("SELECT last_received FROM feeds WHERE name = ?", feed)

    def entries(self, after: int = 0, limit: int = -1) -> Iterator[Entry]:
        return map(_entry, self.database.stream(f"{_ENTRIES} WHERE seq > ? ORDER BY seq LIMIT ?", after, limit))

    def entries_at(self, seqs: Iterable[int]) -> list[Entry]:
        return [_entry(row) for row in self.database.among(_ENTRIES + " WHERE seq IN ({})", sorted(seqs))]

    def seqs_named(self, names: Iterable[str]) -> set[int]:
        """Find the reports that have any of these names as their identifier or an alias."""
        sql = """WITH names(name) AS (VALUES {})
            SELECT seq FROM reports WHERE event_id IN names UNION SELECT seq FROM aliases WHERE alias IN names"""
        return {seq for (seq,) in self.database.among(sql, names, slot="(?)")}

    def seqs_since(self, start: float, after: int, up_to: int, limit: int) -> list[int]:
        """List the next reports that happened, or that a feed brought, since then."""
        sql = """SELECT seq FROM reports WHERE seq > ?1 AND seq <= ?2
            AND (origin_time >= ?3 OR (received >= ?3 AND arrival != 'import')) ORDER BY seq LIMIT ?4"""
        return [seq for (seq,) in self.database.all(sql, after, up_to, start, limit)]

    def received(self, seq: int) -> float | None:
        return self.database.value("SELECT received FROM reports WHERE seq = ?", seq)

    def origins(self, names: Iterable[str], up_to: int) -> dict[tuple[str, str], Origin]:
        """Map each catalogue and identifier among these to the last origin that was logged up to that `seq`."""
        sql = "SELECT seq, catalog, event_id, origin_time, latitude, longitude FROM reports WHERE event_id IN ({})"
        rows = self.database.among(sql, sorted(set(names))) if up_to else []
        return {row[1:3]: row[3:] for row in sorted(rows) if row[0] <= up_to}

    def actions(self, after: int = 0) -> list[Action]:
        """List the actions that bear on events. The alarms have their own kinds in the same table."""
        sql = "SELECT * FROM actions WHERE +number > ? AND kind IN ('merge', 'split', 'pin', 'undo') ORDER BY +number"
        rows = self.database.all(sql, after)
        return [Action(number, time, who, kind, json.loads(details)) for number, time, who, kind, details in rows]

    def messages(self, *, only_rejected: bool) -> Iterator[StoredMessage]:
        sql = "SELECT number, received, feed, rejected, length(payload) FROM messages WHERE rejected != '' OR NOT ?"
        return map(StoredMessage._make, self.database.stream(f"{sql} ORDER BY number", only_rejected))

    def payload(self, number: int) -> bytes | None:
        return self.database.value("SELECT payload FROM messages WHERE number = ?", number)

    def act(self, kind: str, who: str, time: float, details: dict[str, Any]) -> Action:
        with self.database.transaction():
            self.database.insert("actions", [(None, time, who, kind, json.dumps(details))])
            return Action(self.database.value("SELECT last_insert_rowid()"), time, who, kind, details)

    def receive(self, deliveries: Sequence[Delivery], received: float) -> None:
        """Log what feeds delivered. A message is kept unless it is a heartbeat or only repeats what is known."""
        reports = [report for delivery in deliveries for report in delivery.reports]
        with self.database.transaction():
            fresh = iter(self._sift(reports, settled=0, fed=True)[0])
            added: list[tuple[float, Arrival, Report, Row]] = []
            messages, marks = [], {}
            for delivery in deliveries:
                arrival: Arrival = "backfill" if delivery.backfill else "live"
                arrived = marks[delivery.feed] = received if delivery.arrived is None else delivery.arrived
                first = arrived if delivery.received is None else min(delivery.received, arrived)
                own = [(first, arrival, report, row) for report in delivery.reports if (row := next(fresh))]
                if own or delivery.rejects:
                    added += own
                    payload = delivery.payload if delivery.reports else delivery.payload[:REJECTED_BYTES]
                    messages.append((None, arrived, delivery.feed, _reasons(delivery), payload))
            self._append(added)
            self.database.insert("messages", messages)
            for mark in marks.items():
                self.database.all("REPLACE INTO feeds VALUES (?, ?)", *mark)

    def import_(self, reports: Iterable[Report], now: Callable[[], float], *, restore: bool = False) -> Imported:
        """Log a catalogue in bounded memory. If this is cut short, running it again adds the rest.

        With `restore`, values that were logged before and then revised are logged again, and so stand once more.
        """
        settled = self.last_seq
        read = added = revisions = 0
        for batch in batches(reports, IMPORT_BATCH):
            with self.database.transaction():
                rows, revised = self._sift(batch, settled, restore)
                at = now()
                added += self._append([(at, "import", one, row) for one, row in zip(batch, rows, strict=True) if row])
            read += len(batch)
            revisions += revised
        return Imported(read, added, revisions)

    def forget_messages(self, before: float) -> bool:
        """Delete some of the raw messages older than this, and tell whether there were any."""
        with self.database.transaction():
            old = "SELECT number FROM messages WHERE received < ? LIMIT 200"
            self.database.all(f"DELETE FROM messages WHERE number IN ({old})", before)
            return self.database.value("SELECT changes()") > 0

    def _sift(
        self, reports: Sequence[Report], settled: int, restore: bool = False, fed: bool = False
    ) -> tuple[list[Row | None], int]:
        """Return each report's row, or None for a repeat, and how many of them revise a record logged up to `settled`.

        Where a format does not order its revisions, a value can change and change back, so only the record's latest
        report counts as known. Whatever was logged up to `settled` counts too: that is how a file adds nothing twice.
        What a feed says of another earthquake under the same identifier is no such change.
        """
        known: dict[Row, int] = {}
        latest: dict[Row, Row] = {}
        revisable: set[Row] = set()
        logged: dict[Row, float] = {}
        # Asked to ORDER BY seq, SQLite would scan the whole table.
        sql = f"SELECT seq, received, {COLUMNS} FROM reports WHERE event_id IN ({{}})"
        for found in sorted(self.database.among(sql, sorted({report.event_id for report in reports}))):
            seq, row = found[0], found[2:]
            logged[row] = found[1]
            known.setdefault(row, seq)
            if seq <= settled:
                revisable.add(row[:2])
            latest[row[:2]] = row
        rows: list[Row | None] = []
        revisions = 0
        for report in reports:
            row = to_row(report)
            record = row[:2]
            if record in latest:
                previous = latest[record]
                known.setdefault(previous, settled + 1)
                ordered = report.serial is not None or report.updated_time is not None
                if report.origin_time is None and report.updated_time is None and row in logged:
                    # The same words may cancel the next earthquake that is given this identifier.
                    ordered = ordered and (previous[2] or 0) <= logged[row] + WARNING_SHIFT_S
                elif fed and not ordered and row in known and row != previous:
                    other = from_row(previous)
                    ordered = None not in (other.origin_time, report.origin_time) and not may_be_revision(other, report)
                if row == previous or (row in known and (ordered or (known[row] <= settled and not restore))):
                    rows.append(None)
                    continue
                revisions += record in revisable
            latest[record] = row
            rows.append(row)
        return rows, revisions

    def _append(self, added: Sequence[tuple[float, Arrival, Report, Row]]) -> int:
        numbered = list(enumerate(added, self.last_seq + 1))
        self.database.insert("reports", [(seq, at, arrival, *row) for seq, (at, arrival, _, row) in numbered])
        self.database.insert(
            "aliases",
            [(alias, seq) for seq, (_, _, report, _) in numbered if report.aliases for alias in {*report.aliases}],
        )
        return len(added)


def _entry(row: Row) -> Entry:
    return Entry(row[0], row[1], row[2], from_row(row[3:]), row[0])


def _reasons(delivery: Delivery) -> str:
    lines = (("" if one.line is None else f"line {one.line}: ") + one.reason for one in delivery.rejects)
    return "\n".join(" ".join(line.split()) for line in lines).encode(errors="backslashreplace").decode()
