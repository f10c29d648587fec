"""Pages from templates, each inside the same frame."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from models.times import describe_duration, to_datetime

MISSING = "–"


@dataclass(frozen=True)
class Frame:
    """What every page's header shows."""

    region: str
    simulated: bool
    now_us: int
    pages: list[tuple[str, str]]  # title and path


def figure(value: float | None, style: str = ",.0f") -> str:
    """A number in a `format` style, or a dash for none."""
    return MISSING if value is None or not math.isfinite(value) else format(value, style)


def _time(time_us: int | None, style: str) -> str:
    return MISSING if time_us is None else to_datetime(time_us).strftime(style)


_templates = Environment(
    loader=FileSystemLoader(Path(__file__).parents[1]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(
    figure=figure,
    day=lambda time_us: _time(time_us, "%Y-%m-%d"),
    minute=lambda time_us: _time(time_us, "%Y-%m-%d %H:%M"),
    duration=lambda span_us: MISSING if span_us is None else describe_duration(max(span_us, 0)),
)


def render(request: Request, template: str, status_code: int = 200, **context: Any) -> HTMLResponse:
    """`template` is a path under `monitor/`, like `web/templates/map.html`."""
    frame = request.app.state.frame()
    page = _templates.get_template(template).render(request=request, frame=frame, **context)
    return HTMLResponse(page, status_code)
