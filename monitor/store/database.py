"""The store's SQLite file: making it, recognising it, copying it, and saying what went wrong with it."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from importlib.resources import files
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from feeds.errors import QuakeshadeError

T = TypeVar("T")

FORMAT_VERSION = 2
APPLICATION_ID = int.from_bytes(b"QSHD")
PATIENCE_S = 20
"""How long to wait for another process's write."""
CACHE_KIB = 64 << 10
"""So much of the file may be kept in memory, which speeds up a large import in random order."""
MAX_PARAMETERS = 1000
_STATEMENTS = 24
"""So many stay prepared. Each number of rows or values makes another, so the usual 128 would fill megabytes."""
CHECKPOINT_BYTES = 4 << 20
"""The write-ahead log is cut back to this size when it is reset, so its size tells when the next checkpoint is due."""


class StoreError(QuakeshadeError):
    """The store cannot be read or written."""


class Locked(StoreError):
    """Another connection has kept the store to itself for longer than we would wait."""


class DiskError(StoreError):
    """The disk is full or failing, or has refused a file."""


_FOREIGN, _CHECK_PATH = "not a Quakeshade store; give --store another path", "check the path and its permissions"
_ERRORS = {
    sqlite3.SQLITE_FULL: (DiskError, "free some space on its disk"),
    sqlite3.SQLITE_IOERR: (DiskError, "check that its disk works and has space"),
    sqlite3.SQLITE_CANTOPEN: (DiskError, _CHECK_PATH),
    sqlite3.SQLITE_BUSY: (Locked, "end the program that holds it"),
    sqlite3.SQLITE_CORRUPT: (StoreError, "restore it from a backup"),
    sqlite3.SQLITE_NOTADB: (StoreError, _FOREIGN),
}
_OPENING = threading.Lock()
"""A process's connections share one index of the write-ahead log, so none may be opened beside a read-only one."""


class Database:
    """Holds one connection, for one thread at a time. An older format is read as it is, and migrated by a write."""

    def __init__(self, path: Path, *, create: bool = False, cache_kib: int = CACHE_KIB) -> None:
        self.path, self._file, self._patience_s = path, path.resolve(), float(PATIENCE_S)
        self._cache_kib = cache_kib
        with ExitStack() as undo, self._explained():
            undo.callback(self.close)
            if not create and (not path.exists() or self._is_blank()):
                raise StoreError(f"{path}: no store here yet; check --store, or fill it with import, serve or live")
            if create:
                self._prepare()
            undo.pop_all()

    def close(self) -> None:
        if "_connection" in vars(self):
            self._connection.close()

    @property
    def format(self) -> int:
        return self.value("PRAGMA user_version")

    def wait_at_most(self, patience_s: float) -> None:
        """Set how long to wait for another process's write."""
        self._patience_s = patience_s
        self.all(f"PRAGMA busy_timeout = {round(1000 * patience_s)}")

    def all(self, sql: str, *parameters: Any) -> list[Any]:
        with self._explained():
            return list(self._execute(sql, parameters))

    def value(self, sql: str, *parameters: Any) -> Any:
        """Return the first column of the first row, or None if there is no row."""
        rows = self.all(sql, *parameters)
        return rows[0][0] if rows else None

    def stream(self, sql: str, *parameters: Any) -> Iterator[Any]:
        with self._explained():
            for rows in batches(self._execute(sql, parameters), 1000):
                yield from rows

    def among(self, sql: str, values: Iterable[Any], slot: str = "?") -> list[Any]:
        """Return the rows of a query in which `{}` stands for a list of values, however long."""
        parts = batches(values, MAX_PARAMETERS)
        return [row for some in parts for row in self.all(sql.format(",".join([slot] * len(some))), *some)]

    def insert(self, table: str, rows: Sequence[tuple[Any, ...]]) -> None:
        """Insert many rows a statement, since each statement gives up the interpreter lock and must wait for it."""
        for some in batches(rows, 100):
            slots = f"({','.join('?' * len(some[0]))})"
            # OR FAIL spares SQLite a journal of the statement; `transaction` rolls everything back anyway.
            sql = f"INSERT OR FAIL INTO {table} VALUES {','.join([slots] * len(some))}"
            self.all(sql, *[value for row in some for value in row])

    def has_table(self, name: str) -> bool:
        return bool(self.value("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", name))

    def run_script(self, name: str) -> None:
        """Run one of this package's files of SQL within a transaction, which `executescript` would end."""
        for statement in files(__package__).joinpath(name).read_text("utf-8").split(";\n"):
            self.all(statement)

    def damage(self) -> str:
        """Describe the first damage that SQLite finds in the file, or return empty text."""
        return "" if (found := self.value("PRAGMA quick_check(1)")) == "ok" else " ".join(found.split())

    def back_up(self, target: Path) -> None:
        """Copy one moment of the store to a new file, which appears whole or not at all, while others go on writing."""
        if target.exists():
            raise StoreError(f"{target}: it exists already; name a new file for the backup")
        try:
            with TemporaryDirectory(prefix=".backup-", dir=target.resolve().parent) as folder:
                self._execute("VACUUM INTO ?", [str(part := Path(folder, "store.sqlite"))])
                with part.open("rb+") as file:
                    os.fsync(file.fileno())
                part.rename(target)
        except OSError as error:
            raise StoreError(f"{target}: {error.strerror}; check its folder") from None
        except sqlite3.DatabaseError as error:
            raise StoreError(f"{target}: it was not written: {error}; check that its disk has room") from None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Write all or nothing. What was written is on the disk when this ends."""
        with self._explained(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            if self.format != FORMAT_VERSION:
                self._migrate()
            yield
        with suppress(sqlite3.Error, OSError):  # What is committed is safe, and the next transaction tries again.
            self._checkpoint()

    @cached_property
    def _connection(self) -> sqlite3.Connection:
        """Open the file for reading and writing. If that fails, it is tried again at the next use."""
        with _OPENING, ExitStack() as undo:
            connection = sqlite3.connect(
                self._file,
                timeout=self._patience_s,
                isolation_level=None,
                check_same_thread=False,
                cached_statements=_STATEMENTS,
            )
            undo.callback(connection.close)
            connection.executescript(
                f"PRAGMA synchronous = FULL; PRAGMA cache_size = {-self._cache_kib};"
                f"PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = {CHECKPOINT_BYTES}"
            )
            undo.pop_all()
        return connection

    def _execute(self, sql: str, parameters: Sequence[Any]) -> Iterable[Any]:
        """Run a statement. Even a reader needs room for the write-ahead log's index, or must build one in memory."""
        try:
            with self._explained():
                connection = self._connection
        except DiskError:
            uri = f"{self._file.as_uri()}?mode=ro&readonly_shm=1"
            with _OPENING, closing(sqlite3.connect(uri, uri=True)) as reader:
                return reader.execute(sql, parameters).fetchall()
        return connection.execute(sql, parameters)

    def _checkpoint(self) -> None:
        """Copy a long write-ahead log into the file, while nobody can write.

        Before 3.51.3, SQLite can lose commits if one connection resets that log just as another begins a checkpoint.
        Its automatic checkpoints run once the write lock has been let go, so we turn them off and hold the lock.
        """
        if Path(f"{self._file}-wal").stat().st_size > CHECKPOINT_BYTES:
            with self._connection, closing(sqlite3.connect(self._file, timeout=0)) as copier:
                self._connection.execute("BEGIN IMMEDIATE")
                copier.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def _is_blank(self) -> bool:
        """Tell whether the file holds nothing yet, and refuse one that is not ours or that a later release wrote."""
        [(application, version, tables)] = self.all(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        )
        if not (application or version or tables):
            return True
        if application != APPLICATION_ID:
            raise StoreError(f"{self.path}: {_FOREIGN}")
        if version > FORMAT_VERSION:
            cause = f"the store has format {version} and this release reads up to {FORMAT_VERSION}"
            raise StoreError(f"{self.path}: {cause}; upgrade Quakeshade")
        return False

    def _migrate(self) -> None:
        """Take a blank file, or one of an older format, to the present one."""
        if self._is_blank():
            self.all(f"PRAGMA application_id = {APPLICATION_ID}")
        for version in range(self.format + 1, FORMAT_VERSION + 1):
            self.run_script(f"format_{version}.sql")
            self.all(f"PRAGMA user_version = {version}")

    def _prepare(self) -> None:
        """Make the store if there is none, and give it a write-ahead log."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if self._is_blank():
            with self.transaction():
                pass
        # SQLite does not wait its turn for this switch, which two processes may both try on a new file.
        with suppress(DiskError):  # A backup that was restored to a full disk does without until the next start.
            for _ in range(PATIENCE_S * 10):
                with suppress(Locked):
                    self.all("PRAGMA journal_mode = WAL")
                    break
                time.sleep(0.1)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            kind, advice = _ERRORS.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, (StoreError, _CHECK_PATH))
            raise kind(f"{self.path}: {error}; {advice}") from error
        except OSError as error:
            raise StoreError(f"{self.path}: {error.strerror}; {_CHECK_PATH}") from error


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Yield these items in lists of this size, of which the last may be shorter."""
    items = iter(items)
    while batch := list(islice(items, size)):
        yield batch
