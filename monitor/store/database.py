"""Opening the store, its format and its transactions. Importing this loads nothing heavy."""

import fcntl
import json
import os
import sqlite3
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self

from telluria.models.errors import InputError
from telluria.monitor.config.folder import require_monitor

STORE_FILE = "telluria.db"
STORE_ID = "store_id"  # the fact that tells a store, and all its copies, from any other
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


def _connect(address: str | Path) -> sqlite3.Connection:
    db = sqlite3.connect(address, timeout=120, isolation_level=None, check_same_thread=False, uri=True)
    db.row_factory = sqlite3.Row
    return db


def _format(db: sqlite3.Connection) -> int:
    found = db.execute("PRAGMA user_version").fetchone()[0]
    if found > FORMAT:
        raise InputError(f"the store has format {found}, from a newer Telluria; upgrade to open it")
    return found


def _upgrade(db: sqlite3.Connection) -> None:
    """Give a new store its tables, or migrate an older one, in one transaction."""
    db.execute("BEGIN IMMEDIATE")
    with db:
        found = _format(db)
        steps = [MIGRATIONS / str(number) for number in range(found + 1, FORMAT + 1)]
        for statement in _statements(steps if found else [SCHEMA]):
            db.execute(statement)
        db.execute(f"PRAGMA user_version = {FORMAT}")


def _create(path: Path) -> None:
    """A store appears whole or not at all. So a file that lacks the tables is damaged, and never new."""
    with tempfile.TemporaryDirectory(prefix=".new-", dir=path.parent) as folder:
        with closing(_connect(Path(folder) / path.name)) as db:
            db.execute("PRAGMA page_size = 8192")
            _upgrade(db)
            db.execute("INSERT INTO facts VALUES (?, json_quote(hex(randomblob(16))))", [STORE_ID])
            db.execute("PRAGMA journal_mode = WAL")
        lock = os.open(path.parent, os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)  # another process may be making one too
            if not path.exists():
                for log in path.parent.glob(f"{path.name}-*"):  # SQLite would apply a deleted store's log
                    log.unlink()
                (Path(folder) / path.name).rename(path)
        finally:
            os.close(lock)


def _open(path: Path) -> sqlite3.Connection:
    """In a read-only folder, a store that is missing or older is made or migrated in a temporary file."""
    if writable := os.access(path.parent, os.W_OK):
        if not path.exists():
            _create(path)
        db = _connect(path)
    elif path.exists():  # without its log, SQLite would have to make one in order to read
        db = _connect(
            f"{path.resolve().as_uri()}?{'mode=ro' if Path(f'{path}-wal').exists() else 'immutable=1'}"
        )
    else:
        _upgrade(db := _connect(""))
    try:
        if not (found := _format(db)):
            raise sqlite3.DatabaseError("it is empty")
        if found < FORMAT:
            if not writable:
                with closing(db) as original:
                    original.backup(db := _connect(""))
            _upgrade(db)
    except BaseException:
        db.close()
        raise
    return db


class Store:
    """One connection. Any number may read while one writes; rows index by name and by position."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._lock = threading.RLock()
        path = directory / STORE_FILE
        try:
            self.db = _open(path)
        except sqlite3.OperationalError:
            raise
        except sqlite3.DatabaseError as error:
            raise InputError(f"{path} is damaged or not a store ({error}); restore a backup") from None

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
    def savepoint(self) -> Iterator[None]:
        """Inside a transaction: a part that is undone by itself if it raises."""
        self.db.execute("SAVEPOINT part")
        try:
            yield
        except Exception:
            if self.db.in_transaction:  # a full disk has undone everything already
                self.db.execute("ROLLBACK TO part")
            raise
        finally:
            if self.db.in_transaction:
                self.db.execute("RELEASE part")

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Several reads that see the store at one moment."""
        with self.transaction("DEFERRED"):
            yield

    def copy_to(self, path: Path) -> None:
        """Write the store as it is at one moment to a new file."""
        with closing(sqlite3.connect(path)) as copy:
            self.db.backup(copy)

    def rows(self, sql: str, *arguments: Any) -> list[sqlite3.Row]:
        """All the rows of a query."""
        return self.db.execute(sql, arguments).fetchall()

    def value(self, sql: str, *arguments: Any) -> Any:
        """The first column of the first row, or None."""
        found = self.rows(sql, *arguments)
        return found[0][0] if found else None

    def run(self, sql: str, *arguments: Any) -> int:
        """Returns the number of rows changed."""
        return self.db.execute(sql, arguments).rowcount

    def run_many(self, sql: str, rows: Iterator[Sequence[Any]] | Sequence[Sequence[Any]]) -> None:
        """Run a statement once for each row."""
        self.db.executemany(sql, rows)

    def get(self, key: str, default: Any = None) -> Any:
        """A fact: a small JSON value kept under a key."""
        text = self.value("SELECT value FROM facts WHERE key = ?", key)
        return default if text is None else json.loads(text)

    def put(self, key: str, value: Any) -> None:
        """Keep a fact."""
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


def require_no_store(directory: Path) -> None:
    """Refuse to bring a store into a folder that holds one."""
    if stores := sorted(path.name for path in directory.glob(f"{STORE_FILE}*")):
        raise InputError(
            f"{directory} already holds {', '.join(stores)}; move the store away, or name a new folder"
        )


def create_empty(path: Path) -> None:
    """Make a database with nothing in it."""
    with closing(_connect(path)) as db:
        db.execute("PRAGMA journal_mode = WAL")
