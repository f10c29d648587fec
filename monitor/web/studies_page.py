"""The studies page. A figure is drawn when it is first asked for, so a job never pays for one."""

import io
import json
import threading
from functools import lru_cache
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Request, Response
from fastapi.responses import JSONResponse

from telluria.models.studies import Report
from telluria.models.times import DAY_US
from telluria.monitor.config.file import Config
from telluria.monitor.config.studies import LEAST_EVENTS, STUDIES
from telluria.monitor.jobs.studies import summaries
from telluria.monitor.store.database import Store
from telluria.monitor.web.rendering import render

_TITLES = {
    "regimes": "Regimes of annual maxima",
    "next_event": "Next event (NCEL)",
    "magnitude_test": "Magnitude dependence",
    "tips": "GEMSTIP-style alarms",
}
_OUT_OF_DATE_US = 2 * DAY_US
_EARLIER_RUNS = 5

Run = Annotated[int, Path(ge=0, lt=2**63)]


def router(config: Config) -> APIRouter:
    pages, drawing = APIRouter(), threading.Lock()

    @lru_cache(2 * len(STUDIES))
    def stored(name: str, run: int) -> Report:
        with Store(config.directory) as store:
            report = store.value("SELECT report FROM studies WHERE name = ? AND id = ?", name, run)
        if report is None:
            raise HTTPException(404, "there is no such report; a newer run may have replaced it")
        return json.loads(report)

    @lru_cache(2 * len(STUDIES))
    def picture(name: str, run: int) -> bytes:
        from telluria.monitor.reports.plots import studies

        out = io.BytesIO()
        studies.draw(name, stored(name, run)).savefig(out, format="png")
        return out.getvalue()

    def section(store: Store, name: str) -> dict[str, object]:
        runs = store.rows(
            "SELECT id, time_us, finding, report NOT NULL AS reported FROM studies"
            " WHERE name = ? ORDER BY id DESC LIMIT ?",
            name,
            1 + _EARLIER_RUNS,
        )
        report = stored(name, runs[0]["id"]) if runs and runs[0]["reported"] else None
        return {
            "name": name,
            "title": _TITLES[name],
            "runs": runs,
            "report": report,
            "summary": report and getattr(summaries, name)(report),
            "old": bool(runs) and store.clock_us - runs[0]["time_us"] > _OUT_OF_DATE_US,
        }

    @pages.get("/studies", include_in_schema=False)
    def studies(request: Request) -> Response:
        with Store(config.directory) as store, store.snapshot():
            sections = [section(store, name) for name in STUDIES if name in config.studies.run]
        return render(request, "studies.html", sections=sections, least_events=LEAST_EVENTS)

    @pages.get("/studies/{name}/{run}.png", include_in_schema=False)
    def figure(name: str, run: Run) -> Response:
        with drawing:  # matplotlib's fonts are not safe across threads
            return Response(picture(name, run), media_type="image/png")

    @pages.get("/studies/{name}/{run}.json", include_in_schema=False)
    def document(name: str, run: Run) -> Response:
        return JSONResponse(stored(name, run))

    return pages
