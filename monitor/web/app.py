"""The application: every part's pages, the shared files, and what is sent with each reply."""

import logging
from collections.abc import Awaitable, Callable
from importlib.resources import files
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from telluria.models.errors import InputError
from telluria.monitor.config.file import Config
from telluria.monitor.web import alert_pages, health_page, map_page, skill_page, station_pages, studies_page
from telluria.monitor.web.pulse import Pulse
from telluria.monitor.web.rendering import render

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline';"
    " img-src 'self' data: blob:; base-uri 'none'; form-action 'self'; frame-ancestors 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
log = logging.getLogger("telluria")


def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        code, cause = (
            error.status_code,
            "There is no such page." if error.detail == "Not Found" else error.detail,
        )
    elif isinstance(error, RequestValidationError):
        code, cause = 400, "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
    else:
        code, cause = 400, str(error)
    return render(request, "refusal.html", code, cause=cause)


async def _reply(request: Request, respond: Callable[[Request], Awaitable[Response]]) -> Response:
    try:
        response = await respond(request)
    except Exception:
        log.exception("the page %r failed", request.url.path)
        response = Response(
            "This page failed. The monitor's log has the cause.", 500, media_type="text/plain"
        )
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _plotly() -> FileResponse:
    script = files("plotly") / "package_data" / "plotly.min.js"
    return FileResponse(str(script), headers={"Cache-Control": "max-age=86400"})


def new_app(config: Config) -> FastAPI:
    app = FastAPI(title="Telluria", openapi_url=None)
    app.state.config, app.state.pulse = config, Pulse()
    for page in (map_page, station_pages, skill_page, health_page):
        app.include_router(page.router)
    app.include_router(studies_page.router(config))
    app.include_router(alert_pages.router(config))
    app.get("/plotly.js")(_plotly)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (HTTPException, RequestValidationError, InputError):
        app.add_exception_handler(kind, _refusal)
    app.middleware("http")(_reply)
    return app
