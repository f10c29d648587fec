"""How commands read users' files. Importing this loads nothing heavy."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

Command = Callable[..., None]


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
        "channels",
        "[STATION=]A,B",
        "The signal: one channel, or two in order. Repeat for each station.",
        list[str] | None,
    ),
    _parameter(
        "covariates",
        "[STATION=]A,...",
        "Channels whose effect is to be taken out: rain,pressure.",
        list[str] | None,
    ),
    _parameter("first_sample", "TIME", "When a file of bare values begins."),
    _parameter("sample_interval", "DURATION", "The time between bare values: 1min."),
]


def _adding(added: list[inspect.Parameter]) -> Callable[[Command], Command]:
    """A decorator that turns a command's parameter `reading: ReadOptions` into the options `added`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            from telluria.monitor.library.reading import as_reading

            given = {parameter.name: arguments.pop(parameter.name) for parameter in added}
            command(**arguments, reading=as_reading(**given))

        signature = inspect.signature(command)
        parameters = [p for p in signature.parameters.values() if p.name != "reading"] + added
        run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


reads_tables = _adding(_TABLE_OPTIONS)
reads_waveforms = _adding(_TABLE_OPTIONS + _WAVEFORM_OPTIONS)
