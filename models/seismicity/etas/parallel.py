"""Compiled loops on several cores. The work is cut up in a fixed way, so the cores do not change a result."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from numba import config

MOST_THREADS = 4

_Piece = TypeVar("_Piece")
_Result = TypeVar("_Result")


def in_threads(work: Callable[[_Piece], _Result], pieces: Sequence[_Piece]) -> Iterator[_Result]:
    """`map(work, pieces)`, a few pieces ahead of the caller. NUMBA_NUM_THREADS limits the threads."""
    threads = min(vars(config)["NUMBA_NUM_THREADS"], MOST_THREADS, len(pieces))
    if threads <= 1:
        yield from map(work, pieces)
        return
    with ThreadPoolExecutor(threads) as pool:
        started: deque[Future[_Result]] = deque()
        for piece in pieces:
            started.append(pool.submit(work, piece))
            if len(started) > threads:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
