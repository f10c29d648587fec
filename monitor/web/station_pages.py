"""The stations' overview, and one station's page."""

from itertools import groupby
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, HTTPException, Query, Request, Response

from telluria.models.geoelectric.blocks import BLOCK_US
from telluria.models.times import DAY_US
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.stations.reports import describe_model, map_columns
from telluria.monitor.store.database import Store
from telluria.monitor.store.forecast_readers import trust
from telluria.monitor.store.posteriors import load_model, load_models
from telluria.monitor.store.reliability import latest_search, reliabilities
from telluria.monitor.store.stations import Station, all_stations, find_station, stays
from telluria.monitor.web.geography import edges
from telluria.monitor.web.rendering import data, reading, render
from telluria.monitor.web.series import daily_posterior, index_series, posterior_series
from telluria.monitor.web.stations import present

router = APIRouter()

STRIP_DAYS = 180
PAGE_SIZE = 50
_LISTED_MODELS = 24


def _strip(store: Store, code: str) -> list[tuple[int, int, int, bool]]:
    """Runs of days as (first, length, state, flagged). Days without a posterior are left out."""
    probability, flag = daily_posterior(store, code, store.clock_us // DAY_US - STRIP_DAYS + 1, STRIP_DAYS)
    state = np.where(np.isnan(probability), -1, probability > 0.5)
    days = zip(state.tolist(), (flag == state).tolist(), strict=True)
    runs = ((kind, [day for day, _ in run]) for kind, run in groupby(enumerate(days), key=lambda day: day[1]))
    return [(run[0], len(run), shown, flagged) for (shown, flagged), run in runs if shown >= 0]


@router.get("/stations")
def overview(request: Request, page: Annotated[int, Query(ge=1)] = 1) -> Response:
    with reading(request) as (store, config):
        stations, trusts = all_stations(store), trust(store)
        rows = [
            present(store, config, station)
            | {
                "strip": _strip(store, station.code),
                "test": reliabilities(store, config.region.grid, store.clock_us, station.code).get(
                    station.code
                ),
                "trust": trusts.get(station.code),
            }
            for station in stations[(page - 1) * PAGE_SIZE :][:PAGE_SIZE]
        ]
    pages = -(-len(stations) // PAGE_SIZE)
    return render(request, "stations.html", rows=rows, page=page, pages=pages, days=STRIP_DAYS)


def _named(store: Store, code: str) -> Station:
    if (station := find_station(store, code)) is None:
        raise HTTPException(404, f"The monitor has no station {code}.")
    return station


@router.get("/stations/detail")
def detail(request: Request, code: str) -> Response:
    with reading(request) as (store, config):
        station, models = _named(store, code), load_models(store, code)
        context: dict[str, Any] = {
            "station": present(store, config, station),
            "test": reliabilities(store, config.region.grid, store.clock_us, code).get(code),
            "trust": trust(store).get(code),
            "stays": stays(store, code)[::-1],
            "models": [(r, r.model, describe_model(r.model)) for r in models[::-1][:_LISTED_MODELS]],
            "model_count": len(models),
            "search": latest_search(store, code),
            "persistence_us": config.monitor.persistence,
        }
    return render(request, "station.html", **context)


def _window_us(store: Store, config: Config, station: Station) -> int:
    return (
        config.training.window
        if station.model is None
        else load_model(store, station.code, station.model).length_us
    )


@router.get("/api/series")
def series(request: Request, code: str, days: Annotated[int, Query(ge=1, le=100_000)] = 90) -> Response:
    """A station's posterior and indexes up to the present, from no earlier than its first data."""
    with reading(request) as (store, config):
        station, end_us = _named(store, code), store.clock_us
        start_us = end_us - days * DAY_US
        if station.first_block is None:
            start_us = end_us - DAY_US
        else:
            start_us = min(max(start_us, station.first_block * BLOCK_US), end_us - BLOCK_US)
        return data(
            {
                "range_ms": [start_us // 1000, end_us // 1000],
                "posterior": posterior_series(store, code, start_us, end_us),
                "indexes": index_series(store, code, _window_us(store, config, station), start_us, end_us),
            }
        )


@router.get("/api/reliability")
def reliability(request: Request, code: str) -> Response:
    with reading(request) as (store, config):
        station, grid = _named(store, code), config.region.grid
        test = reliabilities(store, grid, store.clock_us, code).get(code)
    if test is None or station.longitude is None:
        return data(None)
    return data(
        {
            "grid": edges(grid),
            "station": [config.region.box.unwrap(station.longitude), station.latitude],
            "shift": map_columns(test.maps) | {"reliable": test.reliable},
            "paper": map_columns(test.paper_maps),
        }
    )
