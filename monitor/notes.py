"""Remarks on the input that a user should see, though they are no error.

The commands print them on standard error. The library prints nothing, and keeps them with its results.
"""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from telluria.ingest.notes import notes_log


def print_notes() -> None:
    """From now on, show notes and progress on standard error. Only the command line calls this."""
    notes_log.handlers, notes_log.propagate = [logging.StreamHandler()], False
    notes_log.setLevel(logging.INFO)


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share done. The bar shows only for a command on a terminal."""
    if not (notes_log.handlers and sys.stderr.isatty()):
        yield lambda share: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=1.0)
        yield lambda share: bar.update(task, completed=share)
