"""How good the issued forecasts have been, and whether the stations help."""

from typing import Any

from fastapi import APIRouter, Request, Response

from telluria.monitor.store import forecast_readers as readers
from telluria.monitor.store.database import Store
from telluria.monitor.web.rendering import data, reading, render

router = APIRouter()

_MOST_STATIONS = 40  # those with the best records are shown
_MOST_TIMES = 150


def _best_records(store: Store) -> list[tuple[str, readers.Trust]]:
    return sorted(readers.trust(store).items(), key=lambda item: -item[1].log_ratio)[:_MOST_STATIONS]


@router.get("/skill")
def page(request: Request) -> Response:
    with reading(request) as (store, config):
        context: dict[str, Any] = {
            "skill": readers.skill(store),
            "records": _best_records(store),
            "scale": config.region.scale,
        }
    return render(request, "skill.html", **context)


@router.get("/api/skill")
def charts(request: Request) -> Response:
    with reading(request) as (store, _):
        skill, best = readers.skill(store), _best_records(store)
        history = readers.trust_history(store)
    records: dict[str, dict[str, Any]] = {
        code: {"station": code, "trusted": trust.trusted, "time_ms": [], "log_ratio": []}
        for code, trust in best
    }
    times_us = sorted({trust.time_us for _, trust in history}, reverse=True)
    shown_us = set(times_us[:: len(times_us) // _MOST_TIMES + 1])
    for code, trust in history:
        if code in records and trust.time_us in shown_us:
            records[code]["time_ms"].append(trust.time_us // 1000)
            records[code]["log_ratio"].append(round(trust.log_ratio, 3))
    threshold = best[0][1].log_threshold if best else None
    return data({"skill": skill, "records": list(records.values()), "log_threshold": threshold})
