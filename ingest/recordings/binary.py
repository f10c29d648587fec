"""Numbers out of bytes, for the compiled GRF reader. Like it, they always check their bounds."""

import numpy as np
from numba import njit

from telluria.models.arrays import Array


@njit(cache=True, boundscheck=True, forceinline=True)
def unsigned(data: Array, at: int, size: int, big_endian: bool) -> int:
    """The whole number in `size` bytes from `at`."""
    value = 0
    for i in range(size):
        value = value << 8 | np.int64(data[np.uint64(at + (i if big_endian else size - 1 - i))])  # type: ignore[assignment]
    return value


@njit(cache=True, boundscheck=True, forceinline=True)
def signed(data: Array, at: int, size: int, big_endian: bool) -> int:
    """Two's complement. The shifts rely on compiled integers having 64 bits."""
    return unsigned(data, at, size, big_endian) << (64 - 8 * size) >> (64 - 8 * size)


@njit(cache=True, boundscheck=True)
def real(data: Array, at: int, size: int, big_endian: bool) -> float:
    """The IEEE 754 number in 4 or 8 bytes."""
    bits = unsigned(data, at, size, big_endian)
    return float(np.int64(bits).view(np.float64) if size == 8 else np.uint32(bits).view(np.float32))
