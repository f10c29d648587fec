"""How commands read users' files. Importing this loads nothing heavy."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from telluria.ingest.files.options import DEFAULT, EVERY_STATION, ReadOptions
from telluria.models.errors import InputError
from telluria.models.times import parse_duration, parse_time

if TYPE_CHECKING:
    pass

Command = Callable[..., None]
_ROLES = (
    "time date year month day hour minute second latitude longitude depth magnitude magnitude_type id type "
    "station channel start end coverage c1 v1 s1 k1 c2 v2 s2 k2 filtered smoothed"
)
_ROLE_OF_SHORT_NAME = {"lat": "latitude", "lon": "longitude", "mag": "magnitude", "depth_km": "depth"}


def _parameter(name: str, metavar: str, help: str, kind: Any = str | None) -> inspect.Parameter:
    option = typer.Option("--" + name.replace("_", "-"), metavar=metavar, help=help)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, option]
    )


_TABLE_OPTIONS = [
    _parameter("columns", "WHAT=NAME,...", "Name columns by header or number: time=Origin,magnitude=5."),
    _parameter("time_zone", "ZONE", "The zone of a file's unmarked times: Asia/Taipei, +08:00."),
    _parameter("day_order", "dmy|mdy|ymd", "How to read a date such as 01/02/2024."),
    _parameter("encoding", "NAME", "The text encoding, if not UTF-8: big5, cp1252, utf-16."),
    _parameter("skip_damaged", "", "Leave damaged rows out, with a note, rather than stop.", bool | None),
]
_WAVEFORM_OPTIONS = [
    _parameter("station", "CODE", "The station that the waveforms belong to."),
    _parameter(
        "channels", "[STATION=]A,B", "The two electric channels. Repeat for each station.", list[str] | None
    ),
    _parameter("first_sample", "TIME", "When a file of bare values begins."),
    _parameter("sample_interval", "DURATION", "The time between bare values: 1min."),
]


def _columns(text: str) -> dict[str, str]:
    pairs = [part.partition("=") for part in text.split(",")]
    if not all(what.strip() and name.strip() for what, _, name in pairs):
        raise InputError(f"{text!r} does not name columns; write it like time=Origin,magnitude=5")
    columns = {what.strip().lower(): name.strip() for what, _, name in pairs}
    columns = {_ROLE_OF_SHORT_NAME.get(what, what): name for what, name in columns.items()}
    if unknown := sorted(columns.keys() - set(_ROLES.split())):
        raise InputError(f"--columns does not know {unknown[0]!r}; it can name {_ROLES.replace(' ', ', ')}")
    return columns


def _channels(text: str) -> tuple[str, tuple[str, str]]:
    station, _, pair = text.rpartition("=")
    names = [name.strip() for name in pair.split(",")]
    if len(names) != 2 or not all(names) or names[0] == names[1]:
        raise InputError(f"{text!r} does not name two channels; write it like LQN,LQE or PKD=LQ2,LQ3")
    return station.strip() or EVERY_STATION, (names[0], names[1])


def _reading(given: dict[str, Any]) -> ReadOptions:
    from telluria.monitor.config.regions import LATER_STATIONS, PRESETS

    def parsed(name: str, parse: Callable[[str], Any]) -> Any:
        return parse(given[name]) if given.get(name) else None

    if given["day_order"] not in (None, "dmy", "mdy", "ymd"):
        raise InputError(f"--day-order is dmy, mdy or ymd, not {given['day_order']!r}")
    return ReadOptions(
        columns=parsed("columns", _columns) or {},
        time_zone=given["time_zone"],
        day_order=given["day_order"],
        encoding=given["encoding"] or DEFAULT.encoding,
        skip_damaged=bool(given["skip_damaged"]),
        station=given.get("station"),
        channels=dict(map(_channels, given.get("channels") or ())),
        known_stations={*LATER_STATIONS, *(code for region in PRESETS.values() for code in region.stations)},
        first_sample_us=parsed("first_sample", parse_time),
        interval_us=parsed("sample_interval", parse_duration),
    )


class _NoPandas:
    def find_spec(self, name: str, *_: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def _start_arrow_alone() -> None:
    """pyarrow looks for pandas at its first conversion. Finding it would double a small command's time."""
    import pyarrow as pa

    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        pa.array([0.0], from_pandas=True).to_numpy()
    finally:
        sys.meta_path.remove(finder)


def _adding(added: list[inspect.Parameter]) -> Callable[[Command], Command]:
    """A decorator that turns a command's parameter `reading: ReadOptions` into the options `added`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            given = {parameter.name: arguments.pop(parameter.name) for parameter in added}
            _start_arrow_alone()
            command(**arguments, reading=_reading(given))

        signature = inspect.signature(command)
        parameters = [p for p in signature.parameters.values() if p.name != "reading"] + added
        run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


reads_tables = _adding(_TABLE_OPTIONS)
reads_waveforms = _adding(_TABLE_OPTIONS + _WAVEFORM_OPTIONS)
