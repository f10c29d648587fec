"""Remarks on the input that a user should see, though they are no error.

The commands print them on standard error. The library prints nothing, and keeps them with its results.
"""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_log = logging.getLogger("telluria.notes")
_collectors: ContextVar[tuple[list[str], ...]] = ContextVar("collectors", default=())


def note(text: str) -> None:
    """Make a remark."""
    _log.info(text)
    for collector in _collectors.get():
        collector.append(text)


def print_notes() -> None:
    """From now on, show notes and progress on standard error. Only the command line calls this."""
    _log.handlers, _log.propagate = [logging.StreamHandler()], False
    _log.setLevel(logging.INFO)


@contextmanager
def collected_notes() -> Iterator[list[str]]:
    """Yields a list that receives the notes that this thread makes inside the block."""
    notes: list[str] = []
    token = _collectors.set((*_collectors.get(), notes))
    try:
        yield notes
    finally:
        _collectors.reset(token)


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share done. The bar shows only for a command on a terminal."""
    if not (_log.handlers and sys.stderr.isatty()):
        yield lambda share: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=1.0)
        yield lambda share: bar.update(task, completed=share)
