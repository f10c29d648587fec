"""Arrow's arrays to and from NumPy's.

pyarrow's own conversions import pandas. That takes longer than reading a usual catalogue, and the commands
have no other use for it.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from telluria.models.arrays import Array


def to_numpy(column: pa.Array) -> Array:
    """A column of numbers or truth values without nulls. The result may be read-only."""
    if column.type == pa.bool_():
        return to_numpy(column.cast(pa.uint8())).astype(bool)
    return np.from_dlpack(column)


def from_numpy(values: Array) -> pa.Array:
    """A column of numbers or times. NaN and NaT become null."""
    known = pa.py_buffer(np.packbits(~np.isnan(values), bitorder="little"))
    data = pa.py_buffer(np.ascontiguousarray(values).view(np.uint8))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [known, data])


def from_texts(texts: Sequence[str]) -> pa.Array:
    """A column of text."""
    joined = "".join(texts)
    sizes = map(len, texts if joined.isascii() else map(str.encode, texts))
    offsets = np.r_[0, np.fromiter(sizes, np.int32, len(texts))].cumsum(dtype=np.int32)
    return pa.StringArray.from_buffers(len(texts), pa.py_buffer(offsets), pa.py_buffer(joined.encode()))
