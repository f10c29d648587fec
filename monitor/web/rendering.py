"""Pages from templates, each inside the same frame, and data for their scripts."""

import gzip
import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from telluria.alerts.places import REGIONS
from telluria.models.aftershocks.forecast import LARGER_SHOCK_NOTE
from telluria.models.plain import plain
from telluria.models.text import format_position
from telluria.models.times import format_time
from telluria.monitor.config.file import Config
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import sources
from telluria.monitor.store.health import Condition, hub_condition
from telluria.monitor.store.stations import station_count
from telluria.monitor.web.access import viewer_of
from telluria.monitor.web.languages import language_names, remember_language, translator_of
from telluria.monitor.web.words import Words, figure, two_digits


@dataclass(frozen=True)
class Frame:
    """What every page's header shows."""

    simulated: bool
    now_us: int
    hub: Condition
    has_stations: bool
    catalogs: list[str]  # the sources to credit; replayed files of unknown origin have no name to show


@contextmanager
def reading(request: Request) -> Iterator[tuple[Store, Config]]:
    """The store as it is at one moment, and the config."""
    config = request.app.state.config
    with Store(config.directory) as store, store.snapshot():
        yield store, config


def words_of(request: Request) -> Words:
    """How to say things to the one who sent a request."""
    config = request.app.state.config
    zone = config.alerts.zone(config.area.preset)
    return Words(translator_of(request), zone, config.region.box, config.region.scale)


def address(path: str, /, **query: object) -> str:
    """An address on this site, without the values that are None or empty."""
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given, safe=':,')}" if given else path


def changed_address(request: Request, **changes: object) -> str:
    """The address of the page that is shown, with some of its choices changed."""
    path = "/" + quote(request.url.path.lstrip("/"))
    return address(path, **{**request.query_params, "key": None, **changes})


def as_json(document: Any) -> bytes:
    """Compact JSON, from values of JSON's own types."""
    return json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode()


def data(request: Request, document: Any) -> Response:
    """JSON for a script, from values or ready as bytes. A browser that has this answer already is told so."""
    body = document if isinstance(document, bytes) else as_json(plain(document))
    headers = {"ETag": f'W/"{hashlib.sha256(body).hexdigest()[:20]}"', "Vary": "Accept-Encoding"}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    if "gzip" in request.headers.get("accept-encoding", ""):
        body, headers["Content-Encoding"] = gzip.compress(body, 3), "gzip"
    return Response(body, headers=headers, media_type="application/json")


_templates = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(figure=figure, two_digits=two_digits, iso=format_time)
_templates.globals.update(
    address=address,
    language_names=language_names,
    position=format_position,
    larger_shock_note=LARGER_SHOCK_NOTE,
)


def compile_templates() -> None:
    """Do this at the start, so that no reader waits for it."""
    for name in _templates.list_templates():
        _templates.get_template(name)


def _region_name(config: Config, say: Words) -> str:
    name = config.region.name
    return REGIONS[name].in_(say.language) if name in REGIONS else "" if name == "custom" else name


def render(request: Request, template: str, status_code: int = 200, /, **context: Any) -> HTMLResponse:
    """`template` is a file in `templates/`. It translates with `_`, and formats with `say`."""
    with reading(request) as (store, config):
        named = {catalog.name for catalog in config.catalogs}
        frame = Frame(
            config.simulated or store.simulated,
            store.clock_us,
            hub_condition(store),
            station_count(store) > 0,
            [source.name for source in sources(store) if source.name in named or not source.final],
        )
    say = words_of(request)
    page = _templates.get_template(template).render(
        request=request,
        config=config,
        frame=frame,
        region_name=_region_name(config, say),
        viewer=viewer_of(request),
        say=say,
        _=say._,
        ngettext=say._.ngettext,
        here=partial(changed_address, request),
        csrf=request.state.session.csrf_token,
        **context,
    )
    reply = HTMLResponse(page, status_code)
    remember_language(request, reply)
    return reply
