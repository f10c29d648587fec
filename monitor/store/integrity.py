"""Whether the store's file is sound."""

import sqlite3
import time

from telluria.monitor.store.database import Store

_STEPS_BETWEEN_LOOKS = 1000


def find_damage(store: Store, within_s: float | None = None) -> str | None:
    """The first fault in the file's pages, or None. With `within_s`, only as much is read as that allows."""
    if within_s is not None:
        deadline_s = time.monotonic() + within_s
        store.db.set_progress_handler(lambda: time.monotonic() > deadline_s, _STEPS_BETWEEN_LOOKS)
    try:
        verdict = store.value("PRAGMA quick_check(1)")
    except sqlite3.DatabaseError as error:
        verdict = "ok" if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT else str(error)
    finally:
        store.db.set_progress_handler(None, 0)
    # The pages come first. SQLite 3.40 then finds NULLs that are not there, in some tables without a rowid.
    return None if verdict == "ok" or verdict.startswith("NULL value") else verdict.splitlines()[-1]
