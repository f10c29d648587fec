"""Health, for people and for programs."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST

from telluria.monitor.store.forecast_readers import latest_entry
from telluria.monitor.web.metrics import Metrics
from telluria.monitor.web.rendering import reading, render

router = APIRouter()


@router.get("/health")
def health(request: Request) -> Response:
    with reading(request) as (store, _):
        report = store.get("health")
    return render(request, "health.html", report=report)


@router.api_route("/healthz", methods=["GET", "HEAD"])
def healthz(request: Request) -> Response:
    """200 while the hub is at work. A broken station or source is no reason to restart it."""
    with reading(request) as (store, _):
        hub, report, simulated = request.app.state.pulse.feel(store), store.get("health"), store.simulated
    document = {"status": "ok" if hub == "running" else hub, "simulated": simulated}
    document["problems"] = report and len(report["problems"])
    return JSONResponse(document, 200 if hub == "running" else 503)


@router.get("/metrics")
def metrics(request: Request) -> Response:
    with reading(request) as (store, _):
        running, issue = request.app.state.pulse.feel(store) == "running", latest_entry(store)
        found = Metrics(store.get("health"), running, store.simulated, issue.time_us if issue else None)
    return Response(found.text(), media_type=CONTENT_TYPE_LATEST)
