"""A JSON header and some arrays, as bytes. Checkpoints and a worker's messages have this form."""

import json
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from telluria.models.arrays import Array

VERSION = 1


def pack(header: Any, arrays: Sequence[Array]) -> bytes:
    """A header that JSON can hold, and arrays, as one message."""
    shapes = [(array.dtype.str, array.shape) for array in arrays]
    text = json.dumps([VERSION, header, shapes], separators=(",", ":")).encode()
    return b"".join([text, b"\n", *(array.tobytes() for array in arrays)])


def unpack(data: bytes) -> tuple[Any, list[Array]]:
    """Raises ValueError or TypeError for bytes that `pack` did not make."""
    at = data.index(b"\n") + 1
    version, header, shapes = json.loads(data[:at])
    if version != VERSION:
        raise ValueError(f"message version {version} is not known")
    arrays = []
    for kind, shape in shapes:
        arrays.append(np.frombuffer(data, kind, math.prod(shape), at).reshape(shape).copy())
        at += arrays[-1].nbytes
    return header, arrays
