"""Opening the store, its format and its transactions. Importing this loads nothing heavy."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from telluria.models.errors import InputError
from telluria.monitor.config.folder import require_monitor

STORE_FILE = "telluria.db"
EARLIEST_US, LATEST_US = -(2**62), 2**62

FORMAT = 2
SCHEMA = Path(__file__).with_name("schema")  # today's tables, a file for each subject
MIGRATIONS = Path(__file__).with_name("migrations")  # the files in folder N turn format N - 1 into N


def _statements(folders: Iterable[Path]) -> Iterator[str]:
    """The SQL in the folders' files, a statement at a time, since `executescript` would commit."""
    statement = ""
    for path in (path for folder in folders for path in sorted(folder.glob("*.sql"))):
        for line in path.read_text(encoding="utf-8").splitlines(keepends=True):
            statement += line
            if sqlite3.complete_statement(statement):
                yield statement
                statement = ""


class Store:
    """One connection. Any number may read while one writes; rows index by name and by position."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._lock = threading.RLock()
        path = directory / STORE_FILE
        self.db = sqlite3.connect(path, timeout=120, isolation_level=None, check_same_thread=False)
        self.db.row_factory = sqlite3.Row
        try:
            self._upgrade()
        except sqlite3.OperationalError:
            raise
        except sqlite3.DatabaseError as error:
            raise InputError(f"{path} is damaged or not a store ({error}); restore a backup") from None

    def _format(self) -> int:
        found = self.value("PRAGMA user_version")
        if found > FORMAT:
            raise InputError(f"the store has format {found}, from a newer Telluria; upgrade to open it")
        return found

    def _upgrade(self) -> None:
        """Create or migrate the store, in one transaction."""
        if self._format() == FORMAT:
            return
        self.db.execute("PRAGMA page_size = 8192")
        self.db.execute("PRAGMA journal_mode = WAL")
        with self.transaction():
            found = self._format()
            steps = [MIGRATIONS / str(number) for number in range(found + 1, FORMAT + 1)]
            for statement in _statements(steps if found else [SCHEMA]):
                self.db.execute(statement)
            self.db.execute(f"PRAGMA user_version = {FORMAT}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    @contextmanager
    def transaction(self, kind: str = "IMMEDIATE") -> Iterator[None]:
        """All or nothing, and one thread at a time. An inner transaction joins the outer one."""
        with self._lock:
            if self.db.in_transaction:
                yield
                return
            self.db.execute(f"BEGIN {kind}")
            with self.db:
                yield

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Several reads that see the store at one moment."""
        with self.transaction("DEFERRED"):
            yield

    def rows(self, sql: str, *arguments: Any) -> list[sqlite3.Row]:
        return self.db.execute(sql, arguments).fetchall()

    def value(self, sql: str, *arguments: Any) -> Any:
        """The first column of the first row, or None."""
        found = self.rows(sql, *arguments)
        return found[0][0] if found else None

    def run(self, sql: str, *arguments: Any) -> int:
        """Returns the number of rows changed."""
        return self.db.execute(sql, arguments).rowcount

    def run_many(self, sql: str, rows: Iterator[Sequence[Any]] | Sequence[Sequence[Any]]) -> None:
        self.db.executemany(sql, rows)

    def get(self, key: str, default: Any = None) -> Any:
        text = self.value("SELECT value FROM facts WHERE key = ?", key)
        return default if text is None else json.loads(text)

    def put(self, key: str, value: Any) -> None:
        self.run("INSERT OR REPLACE INTO facts VALUES (?, ?)", key, json.dumps(value))

    @property
    def clock_us(self) -> int:
        """The monitor's present: the wall clock when live, data time in a replay, 0 before either."""
        return self.get("clock_us", 0)

    @property
    def simulated(self) -> bool:
        """Whether any simulated data has ever entered this store."""
        return self.get("simulated", False)

    def changed(self, kind: str, key: str, start_us: int, end_us: int) -> None:
        """Note in the outbox that a span of some series changed, if anything is published."""
        self.run(
            "INSERT INTO outbox (kind, key, start_us, end_us) SELECT ?, ?, ?, ?"
            " FROM facts WHERE key = 'publishing' AND value = 'true'",
            kind, key, int(start_us), int(end_us),
        )  # fmt: skip


def open_store(directory: Path) -> Store:
    """The store of a monitor's folder, for a command."""
    require_monitor(directory)
    return Store(directory)
