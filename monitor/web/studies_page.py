"""The studies page, with each study's figure and report."""

import io
import pathlib
import threading
from functools import lru_cache
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Request, Response
from fastapi.responses import JSONResponse

from telluria.alerts.translation import translatable
from telluria.models.phrase import Phrase
from telluria.models.studies import Report
from telluria.models.times import DAY_US
from telluria.monitor.config.studies import LEAST_EVENTS, STUDIES
from telluria.monitor.jobs.studies.summaries import summarize
from telluria.monitor.store import studies as stored
from telluria.monitor.store.database import Store
from telluria.monitor.web.rendering import reading, render

_METHODS = {
    "regimes": (
        translatable("Quiet and active years"),
        translatable(
            "Does the region switch between quiet and active periods? A hidden Markov model sorts the years"
            " by their largest earthquake, and forecasts the largest of the next year (Rizal et al., 2024)."
        ),
    ),
    "next_event": (
        translatable("The next earthquake"),
        translatable(
            "Can the last few earthquakes tell the time, place and size of the next? A small neural network"
            " tries, and is set against simple guesses (the NCEL forecaster of Alves)."
        ),
    ),
    "magnitude_test": (
        translatable("Do large earthquakes trigger large ones?"),
        translatable(
            "The forecast assumes that an earthquake's size does not depend on the size of the one that"
            " triggered it. This tests that assumption on the region's catalogue (Petrillo and Zhuang)."
        ),
    ),
    "tips": (
        translatable("Alarms from the stations' signals"),
        translatable(
            "Do unusual days at a station come before earthquakes? In the style of GEMSTIP, an alarm follows"
            " days of unusual skewness and kurtosis, and is set against alarms given at random."
        ),
    ),
}
"""Each study's title, and what its method is."""
_OUT_OF_DATE_US = 2 * DAY_US
_EARLIER_RUNS = 5

Run = Annotated[int, Path(ge=0, lt=2**63)]


router = APIRouter()
_drawing = threading.Lock()  # matplotlib is not safe in threads


@lru_cache(2 * len(STUDIES))
def _report(directory: pathlib.Path, name: str, run: int) -> Report:
    with Store(directory) as store:
        report = stored.report(store, name, run)
    if report is None:
        raise HTTPException(404, Phrase("There is no such report. A newer run may have replaced it."))
    return report


@lru_cache(2 * len(STUDIES))
def _picture(directory: pathlib.Path, name: str, run: int) -> bytes:
    from telluria.monitor.reports.plots import studies

    out = io.BytesIO()
    studies.draw(name, _report(directory, name, run)).savefig(out, format="png")
    return out.getvalue()


def picture(directory: pathlib.Path, name: str, run: int) -> bytes:
    """The figure of one run, as PNG."""
    with _drawing:
        return _picture(directory, name, run)


def _section(store: Store, name: str) -> dict[str, object]:
    runs = stored.runs(store, name, 1 + _EARLIER_RUNS)
    report = _report(store.directory, name, runs[0].id) if runs and runs[0].reported else None
    return {
        "name": name,
        "title": _METHODS[name][0],
        "method": _METHODS[name][1],
        "runs": runs,
        "report": report,
        "summary": report and summarize(name, report),
        "old": bool(runs) and store.clock_us - runs[0].time_us > _OUT_OF_DATE_US,
    }


@router.get("/studies")
def page(request: Request) -> Response:
    """What each method is, what it finds, and how it has done."""
    with reading(request) as (store, config):
        sections = [_section(store, name) for name in STUDIES if name in config.studies.run]
    return render(request, "studies.html", sections=sections, least_events=LEAST_EVENTS)


@router.get("/studies/{name}/{run}.png")
def figure(request: Request, name: str, run: Run) -> Response:
    """The figure of one run."""
    return Response(picture(request.app.state.config.directory, name, run), media_type="image/png")


@router.get("/studies/{name}/{run}.json")
def document(request: Request, name: str, run: Run) -> Response:
    """The whole report of one run."""
    return JSONResponse(_report(request.app.state.config.directory, name, run))
