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
    channels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by station, or EVERY_STATION
    covariates: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # further channels, likewise
    known_stations: Collection[str] = ()  # codes to look for in a waveform's path
    first_sample_us: int | None = None  # with `interval_us`, times a file of bare values
    interval_us: int | None = None
    arriving: bool = False  # a file may hold just some of the channels, and may still be being written

    def channels_of(self, station: str) -> tuple[str, ...]:
        """The names of the station's signal, channel 1 first; empty if the files are to tell."""
        return tuple(self.channels.get(station) or self.channels.get(EVERY_STATION) or ())

    def covariates_of(self, station: str) -> tuple[str, ...]:
        """The names of the channels to read beside the station's signal."""
        return tuple(self.covariates.get(station) or self.covariates.get(EVERY_STATION) or ())

    def named_channels(self) -> set[str]:
        """Every name of a channel or covariate, of whatever station."""
        return {name for names in (*self.channels.values(), *self.covariates.values()) for name in names}


DEFAULT = ReadOptions()
