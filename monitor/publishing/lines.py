"""InfluxDB's line protocol.

The client library's `Point` guesses each field's type from its value, refuses NumPy's booleans, and garbles a
tag that ends in a backslash. Here a measurement declares its types, so a whole zero is never a conflict.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic_core import to_json

_STORABLE = str.maketrans({**{chr(code): " " for code in range(32)}, "\\": "\N{FULLWIDTH REVERSE SOLIDUS}"})
_TAG = str.maketrans({" ": r"\ ", ",": r"\,", "=": r"\="})
_TEXT = str.maketrans({"\\": r"\\", '"': r"\""})
_MAX_TEXT = 4000


def tag_text(value: object) -> str:
    """A tag as stored. It can hold no control character, cannot end in a backslash, and is never empty."""
    return str(value).translate(_STORABLE) or "-"


def _listed(value: Any) -> list[Any]:
    return value.tolist() if isinstance(value, np.ndarray) else [value]


def _field_texts(name: str, kind: type, value: Any) -> list[str]:
    """`,name=value` for each value, or nothing for a number that is not finite."""
    if kind is str:
        return [f',{name}="{text[:_MAX_TEXT].translate(_TEXT)}"' for text in _listed(value)]
    # JSON's numbers and booleans are those of the protocol, and are written ten times as fast as by `repr`.
    values = value.astype(kind).tolist() if isinstance(value, np.ndarray) else [kind(value)]
    texts = to_json(values, inf_nan_mode="null").decode()[1:-1]
    start, end = f",{name}=", "i" if kind is int else ""
    return (start + texts.replace(",", f"{end} {start}") + end).replace(f"{start}null", "").split(" ")


class Measurement:
    """A measurement's name, its tags, and the type of each field. The first field is in every point."""

    def __init__(self, name: str, /, *tags: str, **fields: type) -> None:
        self.name, self.tags, self.fields = name, tags, fields

    def lines(self, time_ns: Any, simulated: bool, /, **values: Any) -> list[str]:
        r"""One point or, if any of the time and the values are arrays, a point for each of their items.

        A field that is absent, None or not finite is left out.

        >>> m = Measurement("m", "station", v=int, c=float)
        >>> m.lines(np.array([5, 6]), False, station="A B", v=0, c=np.array([np.nan, 1]))
        ['m,station=A\\ B,simulated=false v=0i 5', 'm,station=A\\ B,simulated=false v=0i,c=1.0 6']
        """
        given = {name: values[name] for name in (*self.tags, *self.fields) if values.get(name) is not None}
        count = next((len(one) for one in (time_ns, *given.values()) if isinstance(one, np.ndarray)), 1)

        def joined(columns: list[list[str]]) -> Iterator[str]:
            return map("".join, zip(*(one * count if len(one) == 1 else one for one in columns), strict=True))

        tags = [
            [f",{tag}={tag_text(one).translate(_TAG)}" for one in _listed(given[tag])] for tag in self.tags
        ]
        series = joined([[self.name], *tags, [f",simulated={str(simulated).lower()}"]])
        fields = [
            _field_texts(name, kind, given[name]) for name, kind in self.fields.items() if name in given
        ]
        rest = joined([*fields, [f" {time}" for time in _listed(time_ns)]])
        return [f"{start} {end[1:]}" for start, end in zip(series, rest, strict=True)]
