"""The application: the pages by audience, the shared files, and what is sent with each reply."""

import logging
from collections.abc import Awaitable, Callable
from pathlib import Path

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from telluria.models.errors import InputError
from telluria.models.phrase import Phrase
from telluria.monitor.config.file import Config
from telluria.monitor.config.people import people
from telluria.monitor.web import (
    alert_files,
    alert_pages,
    front_page,
    health_page,
    map_data,
    places,
    sequence_pages,
    sign_in,
    skill_page,
    station_charts,
    station_pages,
    station_signal,
    studies_page,
)
from telluria.monitor.web.access import SignInNeeded, require, viewer_of
from telluria.monitor.web.hosts import is_our_host
from telluria.monitor.web.rendering import changed_address, render
from telluria.monitor.web.sessions import Session
from telluria.monitor.web.tokens import TokenHolders

OPEN = (sign_in.router, alert_pages.links_router, health_page.open_router)
PUBLIC = (front_page, map_data, places, sequence_pages, alert_pages, alert_files, skill_page)
INTERNAL = (station_pages, station_charts, station_signal, studies_page, health_page)

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline';"
    " base-uri 'none'; form-action 'self'; frame-ancestors 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",  # a proxy must not hand one reader's page to another
}
_FOREIGN_HOST = "Telluria does not answer under this host name. If it is yours, add it to hosts under [web]."
log = logging.getLogger("telluria")


def _refusal(request: Request, error: Exception) -> Response:
    status, cause = 400, error.args[0] if isinstance(error, InputError) else ""
    if isinstance(error, HTTPException):
        status = error.status_code
        cause = Phrase("There is no such page.") if error.detail == "Not Found" else error.detail
    elif isinstance(error, RequestValidationError):
        names = ", ".join(str(fault["loc"][-1]) for fault in error.errors())
        cause = Phrase("The address has no usable value for: {names}.", names=names)
    return render(request, "refusal.html", status, cause=cause)


def _ask_to_sign_in(request: Request, _: Exception) -> Response:
    if viewer_of(request).person:
        return render(request, "refusal.html", 403, cause=Phrase("This page is for the observatory's staff."))
    return sign_in.sign_in_form(request, 401, changed_address(request))


async def _reply(request: Request, respond: Callable[[Request], Awaitable[Response]]) -> Response:
    request.state.session = Session(request.app.state.config, request)
    try:
        response = await respond(request) if is_our_host(request) else PlainTextResponse(_FOREIGN_HOST, 400)
    except Exception:
        log.exception("the page %r failed", request.scope["path"])
        response = PlainTextResponse("This page failed. The monitor's log has the cause.", 500)
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    request.state.session.send_cookie(response)
    return response


def new_app(config: Config) -> FastAPI:
    """The pages of the monitor that `config` describes."""
    app = FastAPI(title="Telluria", openapi_url=None)
    app.state.config = config
    app.state.holders = TokenHolders(people(config)[0])
    for router in OPEN:
        app.include_router(router)
    for pages, check in ((PUBLIC, require("public")), (INTERNAL, require("internal"))):
        for page in pages:
            app.include_router(page.router, dependencies=[Depends(check)])
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (HTTPException, RequestValidationError, InputError):
        app.add_exception_handler(kind, _refusal)
    app.add_exception_handler(SignInNeeded, _ask_to_sign_in)
    app.middleware("http")(_reply)
    return app
