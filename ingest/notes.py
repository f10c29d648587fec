"""Remarks on the input that a user should see, though they are no error."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

notes_log = logging.getLogger("telluria.notes")
_collectors: ContextVar[tuple[list[str], ...]] = ContextVar("collectors", default=())
_logged: ContextVar[bool] = ContextVar("logged", default=True)


def note(text: str) -> None:
    """Make a remark."""
    if _logged.get():
        notes_log.info(text)
    for collector in _collectors.get():
        collector.append(text)


@contextmanager
def collected_notes(logged: bool = True) -> Iterator[list[str]]:
    """Yields a list that receives the notes made inside the block. Unless `logged`, they go nowhere else."""
    notes: list[str] = []
    collecting, logging_them = (
        _collectors.set((*_collectors.get(), notes)),
        _logged.set(logged and _logged.get()),
    )
    try:
        yield notes
    finally:
        _collectors.reset(collecting)
        _logged.reset(logging_them)
