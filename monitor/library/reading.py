"""How files are to be read, from the keywords of a library function or the options of a command."""

import inspect
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from telluria.ingest.files.options import DEFAULT, EVERY_STATION, ReadOptions
from telluria.models.errors import InputError
from telluria.models.times import parse_duration, parse_time
from telluria.monitor.config.regions import LATER_STATIONS, PRESETS
from telluria.monitor.library.arguments import DurationLike, TimeLike

NamesLike = str | Sequence[str] | Mapping[str, Sequence[str]]

_ROLES = (
    "time date year month day hour minute second latitude longitude depth magnitude magnitude_type id type "
    "station channel start end coverage c1 v1 s1 k1 c2 v2 s2 k2 filtered smoothed probability arrived"
)
_ROLE_OF_SHORT_NAME = {"lat": "latitude", "lon": "longitude", "mag": "magnitude", "depth_km": "depth"}


def as_items(sources: Any) -> list[Any]:
    """A user's source, or lists of sources, as one list. Each path in it is a `Path`."""
    if isinstance(sources, list | tuple):
        return [item for source in sources for item in as_items(source)]
    return [Path(sources) if isinstance(sources, str | PathLike) else sources]


def _columns(columns: str | Mapping[str, str | int]) -> dict[str, str]:
    if isinstance(columns, str):
        pairs = [part.partition("=") for part in columns.split(",")]
        if not all(what.strip() and name.strip() for what, _, name in pairs):
            raise InputError(f"{columns!r} does not name columns; write it like time=Origin,magnitude=5")
        columns = {what: name for what, _, name in pairs}
    named = {what.strip().lower(): str(name).strip() for what, name in columns.items()}
    named = {_ROLE_OF_SHORT_NAME.get(what, what): name for what, name in named.items()}
    if unknown := sorted(named.keys() - set(_ROLES.split())):
        raise InputError(f"--columns does not know {unknown[0]!r}; it can name {_ROLES.replace(' ', ', ')}")
    return named


def _channels(channels: NamesLike) -> dict[str, tuple[str, ...]]:
    """Takes `"A,B"`, `"STATION=A,B"`, a list of those, `("A", "B")` or `{"STATION": ("A", "B")}`."""
    if isinstance(channels, Mapping):
        channels = [
            f"{code}={names if isinstance(names, str) else ','.join(names)}"
            for code, names in channels.items()
        ]
    elif isinstance(channels, str):
        channels = [channels]
    elif not any("," in text or "=" in text for text in channels):
        channels = [",".join(channels)]
    chosen = {}
    for text in channels:
        station, _, listed = text.rpartition("=")
        names = tuple(name.strip() for name in listed.split(","))
        if not all(names) or len(set(names)) < len(names):
            raise InputError(f"{text!r} does not name different channels; write LQN,LQE or PKD=LQ2,LQ3")
        chosen[station.strip() or EVERY_STATION] = names
    return chosen


def _read_options(
    columns: str | Mapping[str, str | int] | None = None,
    time_zone: str | None = None,
    day_order: Any = None,
    encoding: str | None = None,
    skip_damaged: bool | None = None,
    station: str | None = None,
    channels: NamesLike | None = None,
    covariates: NamesLike | None = None,
    first_sample: TimeLike | None = None,
    sample_interval: DurationLike | None = None,
) -> ReadOptions:
    if day_order not in (None, "dmy", "mdy", "ymd"):
        raise InputError(f"--day-order is dmy, mdy or ymd, not {day_order!r}")
    signals = _channels(channels) if channels else {}
    if any(len(names) > 2 for names in signals.values()):
        raise InputError("--channels takes one or two channels of a station, like LQN,LQE or PKD=LQ2,LQ3")
    return ReadOptions(
        columns=_columns(columns) if columns else {},
        time_zone=time_zone,
        day_order=day_order,
        encoding=encoding or DEFAULT.encoding,
        skip_damaged=bool(skip_damaged),
        station=station,
        channels=signals,
        covariates=_channels(covariates) if covariates else {},
        known_stations={*LATER_STATIONS, *(code for region in PRESETS.values() for code in region.stations)},
        first_sample_us=parse_time(first_sample) if first_sample else None,
        interval_us=parse_duration(sample_interval) if sample_interval else None,
    )


def as_reading(reading: ReadOptions | None = None, **options: Any) -> ReadOptions:
    """How files are to be read, from a function's extra keywords, such as `time_zone="Asia/Taipei"`.

    A command has parsed its options already, and passes them whole as `reading`.
    """
    known = inspect.signature(_read_options).parameters
    if unknown := sorted(options.keys() - known.keys()):
        raise InputError(f"there is no argument {unknown[0]!r}; files are read with {', '.join(known)}")
    return reading or _read_options(**options)
