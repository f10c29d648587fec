"""Pages from templates, each inside the same frame."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse, JSONResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from telluria.models.plain import plain
from telluria.models.times import describe_duration, parse_time, to_datetime
from telluria.monitor.config.file import Config
from telluria.monitor.store.database import Store
from telluria.monitor.web.pulse import Condition

MISSING = "–"


@dataclass(frozen=True)
class Frame:
    """What every page's header shows."""

    region: str
    simulated: bool
    now_us: int
    hub: Condition


@contextmanager
def reading(request: Request) -> Iterator[tuple[Store, Config]]:
    """The store as it is at one moment, and the config."""
    config = request.app.state.config
    with Store(config.directory) as store, store.snapshot():
        yield store, config


def data(document: Any) -> JSONResponse:
    return JSONResponse(plain(document))


def figure(value: float | None, style: str = ",.0f") -> str:
    """A number in a `format` style, or a dash for none."""
    return MISSING if value is None or not math.isfinite(value) else format(value, style)


def _time(moment: int | str | None, style: str) -> str:
    """A time in microseconds or in ISO 8601."""
    if not moment:
        return MISSING
    return to_datetime(parse_time(moment) if isinstance(moment, str) else moment).strftime(style)


_templates = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(
    figure=figure,
    day=lambda moment: _time(moment, "%Y-%m-%d"),
    minute=lambda moment: _time(moment, "%Y-%m-%d %H:%M"),
    duration=lambda span_us: MISSING if span_us is None else describe_duration(max(span_us, 0)),
)


def render(request: Request, template: str, status_code: int = 200, **context: Any) -> HTMLResponse:
    """`template` is a file in `templates/`."""
    with reading(request) as (store, config):
        hub = request.app.state.pulse.feel(store)
        frame = Frame(config.region.name, config.simulated or store.simulated, store.clock_us, hub)
    page = _templates.get_template(template).render(request=request, frame=frame, **context)
    return HTMLResponse(page, status_code)
