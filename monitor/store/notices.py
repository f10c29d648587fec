"""Things that happened, and that the operator should know of."""

import json
from typing import Any, NamedTuple

from telluria.models.phrase import stored
from telluria.monitor.store.database import Store


class Notice(NamedTuple):
    """`text` is in English, and `phrase` is the form of it that can be translated."""

    time_us: int
    subject: str
    text: str
    phrase: Any


def add_notice(store: Store, now_us: int, subject: str, text: str) -> None:
    """Keep a notice about a station, a source or a sink."""
    store.run(
        "INSERT INTO notices VALUES (?, ?, ?, ?)", now_us, subject, text.strip(), json.dumps(stored(text))
    )


def notices_after(store: Store, after_us: int, limit: int = -1) -> list[Notice]:
    """The notices since a time, the newest first."""
    rows = store.rows(
        "SELECT * FROM notices WHERE time_us > ? ORDER BY time_us DESC LIMIT ?", after_us, limit
    )
    return [
        Notice(time_us, subject, text, json.loads(phrase) if phrase else text)
        for time_us, subject, text, phrase in rows
    ]
