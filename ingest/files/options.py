"""What a file cannot say about itself. Importing this loads nothing heavy."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal

EVERY_STATION = "*"


@dataclass(frozen=True)
class ReadOptions:
    """Each default leaves the matter to the file, and a file that is ambiguous without it is refused."""

    columns: Mapping[str, str] = field(default_factory=dict)  # what a column holds -> its header or number
    time_zone: str | None = None  # of times that state none: `Asia/Taipei` or `+08:00`
    day_order: Literal["dmy", "mdy", "ymd"] | None = None
    encoding: str = "utf-8"
    skip_damaged: bool = False  # leave a damaged row out, with a note, rather than stop

    station: str | None = None  # names every waveform
    channels: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # by station, or EVERY_STATION
    known_stations: Collection[str] = ()  # codes to look for in a waveform's path
    first_sample_us: int | None = None  # with `interval_us`, times a file of bare values
    interval_us: int | None = None
    arriving: bool = False  # a file may hold just one of the two channels, and may still be being written


DEFAULT = ReadOptions()
