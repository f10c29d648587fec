"""Hash chains, which show whether an archive is still as it was written."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from telluria.models.errors import InputError
from telluria.monitor.store.database import Store


def digest(*parts: object) -> str:
    """The SHA-256 of the parts, each taken as bytes or as its text."""
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(part if isinstance(part, bytes) else str(part).encode()).digest())
    return whole.hexdigest()


def header_text(header: dict[str, Any]) -> str:
    """An entry's header as compact JSON."""
    return json.dumps(header, separators=(",", ":"), allow_nan=False)


@dataclass(frozen=True)
class Chain:
    """Entries numbered from 1. Each one's hash covers the hash before it, its number and its contents.

    The last number and hash are kept in the fact `head`, so that a missing end is noticed too.
    """

    table: str
    head: str
    noun: str  # what an entry is called in messages

    def extend(self, store: Store, contents: Sequence[object]) -> tuple[int, str]:
        """The number and hash of a new entry, which the caller stores in the same transaction."""
        last, previous = store.get(self.head, (0, ""))
        link = last + 1, digest(previous, last + 1, *contents)
        store.put(self.head, link)
        return link

    def remove_from(self, store: Store, number: int) -> None:
        """Remove the entries from this number on. The table's triggers must have been lifted."""
        store.run(f"DELETE FROM {self.table} WHERE number >= ?", number)
        last = store.rows(f"SELECT number, hash FROM {self.table} ORDER BY number DESC LIMIT 1")
        store.put(self.head, tuple(last[0]) if last else (0, ""))

    def verify(self, store: Store, entries: Iterable[tuple[int, str, Sequence[object]]]) -> tuple[int, str]:
        """Check each entry's number, hash and contents, in order. Returns their count and the last hash."""
        count, previous = 0, ""
        for count, (number, stored, contents) in enumerate(entries, 1):
            if number != count:
                raise InputError(f"the archive is broken: {self.noun} {count} is missing")
            previous = digest(previous, number, *contents)
            if previous != stored:
                raise InputError(
                    f"the archive is broken: {self.noun} {count}, or its model, is not as it was issued"
                )
        if [count, previous] != store.get(self.head, [0, ""]):
            raise InputError(f"the archive is broken: {self.noun}s after number {count} are missing")
        return count, previous
