"""InfluxDB's line protocol.

The client library's `Point` guesses each field's type from its value, refuses NumPy's booleans, and garbles a
tag that ends in a backslash. Here a measurement declares its types, so a whole zero is never a conflict.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

_STORABLE = str.maketrans({**{chr(code): " " for code in range(32)}, "\\": "\N{FULLWIDTH REVERSE SOLIDUS}"})
_TAG = str.maketrans({" ": r"\ ", ",": r"\,", "=": r"\="})
_TEXT = str.maketrans({"\\": r"\\", '"': r"\""})
_MAX_TEXT = 4000
_WRITERS: dict[type, Callable[[Any], str]] = {
    float: lambda value: repr(float(value)) if math.isfinite(value) else "",
    int: lambda value: f"{int(value)}i",
    bool: lambda value: "true" if value else "false",
    str: lambda value: f'"{value[:_MAX_TEXT].translate(_TEXT)}"',
}


def tag_text(value: object) -> str:
    """A tag as stored. It can hold no control character, cannot end in a backslash, and is never empty."""
    return str(value).translate(_STORABLE) or "-"


@dataclass(frozen=True)
class Measurement:
    """A measurement's name, its tags, and the type of each field."""

    name: str
    tags: tuple[str, ...]
    fields: Mapping[str, type]  # the first is in every point

    def line(self, time_ns: int, simulated: bool, /, **values: Any) -> str:
        r"""One point. A field that is absent, None or not finite is left out.

        >>> m = Measurement("m", ("station",), {"v": float, "c": float})
        >>> m.line(5, False, station="A B", v=0, c=math.nan)
        'm,station=A\\ B,simulated=false v=0.0 5'
        """
        tags = "".join(f",{name}={tag_text(values[name]).translate(_TAG)}" for name in self.tags)
        fields = ",".join(
            f"{name}={text}"
            for name, kind in self.fields.items()
            if (value := values.get(name)) is not None and (text := _WRITERS[kind](value))
        )
        return f"{self.name}{tags},simulated={_WRITERS[bool](simulated)} {fields} {time_ns}"
