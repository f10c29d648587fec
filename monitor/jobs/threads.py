"""Telluria computes with one BLAS thread, unless the variable OMP_NUM_THREADS says otherwise.

The matrices are small, so more threads only wait for each other. They would also change the order of sums,
and with it the last digits of a result.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

VARIABLE = "OMP_NUM_THREADS"
_lock, _limit = threading.Lock(), ExitStack()
_running = 0


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  (only a library that is loaded can be limited)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_thread() -> Iterator[None]:
    """Hold the limit during a computation. The last computation to end restores the caller's own setting."""
    global _running
    with _lock:
        if not _running and VARIABLE not in os.environ:
            _limit.enter_context(_blas().limit(limits=1))
        _running += 1
    try:
        yield
    finally:
        with _lock:
            _running -= 1
            if not _running:
                _limit.close()
