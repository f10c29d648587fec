"""Health, for people and for programs."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from telluria.monitor.store.forecast_readers import latest_entry
from telluria.monitor.store.health import current_report, hub_condition
from telluria.monitor.web.metrics import Metrics
from telluria.monitor.web.rendering import reading, render
from telluria.monitor.web.stations import condition

router = APIRouter()
open_router = APIRouter()  # needs no sign-in

_VITAL = ("clock", "forecast", "store")  # problems with which the monitor does not do its job


@router.get("/health")
def health(request: Request) -> Response:
    """The health report, with each problem and what to do about it."""
    with reading(request) as (store, _):
        report = current_report(store)
    return render(request, "health.html", report=report, condition=condition)


@open_router.api_route("/healthz", methods=["GET", "HEAD"])
def healthz(request: Request) -> Response:
    """200 while the hub works and forecasts. A broken station or source is no reason to restart it."""
    with reading(request) as (store, _):
        report = current_report(store)
    failing = any(p["severity"] == "error" and p["key"] in _VITAL for p in report["problems"])
    status = report["hub"] if report["hub"] != "running" else "failing" if failing else "ok"
    document = {"status": status, "simulated": report["simulated"], "problems": len(report["problems"])}
    return JSONResponse(document, 200 if status == "ok" else 503)


@router.get("/metrics")
def metrics(request: Request) -> Response:
    """Health, for Prometheus."""
    with reading(request) as (store, _):
        running, issue = hub_condition(store) == "running", latest_entry(store)
        found = Metrics(store.get("health"), running, store.simulated, issue.time_us / 1e6 if issue else None)
    return Response(generate_latest(found), media_type=CONTENT_TYPE_LATEST)
