"""The stations' overview, and one station's page."""

from itertools import groupby
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, HTTPException, Query, Request, Response

from telluria.models.geoelectric.flags import persistence_for
from telluria.models.phrase import Phrase
from telluria.models.times import DAY_US
from telluria.monitor.config.file import Config
from telluria.monitor.store.database import Store
from telluria.monitor.store.posteriors import load_model, load_models
from telluria.monitor.store.reliability import latest_search, reliabilities
from telluria.monitor.store.stations import Station, all_stations, find_station, stays
from telluria.monitor.store.trust import trust
from telluria.monitor.web.paging import PageNumber, page_of
from telluria.monitor.web.rendering import reading, render
from telluria.monitor.web.series import daily_posterior
from telluria.monitor.web.stations import present
from telluria.monitor.web.view import parse_past

router = APIRouter()

STRIP_DAYS = 180
_LISTED_MODELS = 24
_KINDS = {  # the config may name any other
    "electric": Phrase("electric"),
    "magnetic": Phrase("magnetic"),
    "strain": Phrase("strain"),
    "tilt": Phrase("tilt"),
    "radon": Phrase("radon"),
    "water level": Phrase("water level"),
    "outside": Phrase("an outside method"),
}

Days = Annotated[int, Query(ge=1, le=100_000)]


def _strip(store: Store, code: str) -> list[tuple[int, int, int, bool]]:
    """Runs of days as (first, length, state, flagged). Days without a posterior are left out."""
    probability, flag = daily_posterior(store, code, store.clock_us // DAY_US - STRIP_DAYS + 1, STRIP_DAYS)
    state = np.where(np.isnan(probability), -1, probability > 0.5)
    days = zip(state.tolist(), (flag == state).tolist(), strict=True)
    runs = ((kind, [day for day, _ in run]) for kind, run in groupby(enumerate(days), key=lambda day: day[1]))
    return [(run[0], len(run), shown, flagged) for (shown, flagged), run in runs if shown >= 0]


@router.get("/stations")
def overview(request: Request, page: PageNumber = 1) -> Response:
    """Each station's state, recent states, test and record."""
    with reading(request) as (store, config):
        shown, trusts, rows = page_of(all_stations(store), page), trust(store), []
        for health in present(store, config, shown.items):
            code = health["station"]
            test = reliabilities(store, config.region.grid, store.clock_us, code).get(code)
            rows.append(health | {"strip": _strip(store, code), "test": test, "trust": trusts.get(code)})
    statuses = {row["station"]: row["status"] for row in rows}
    return render(request, "stations.html", rows=rows, statuses=statuses, page=shown, days=STRIP_DAYS)


def named_station(store: Store, code: str) -> Station:
    """The station that an address names."""
    if (station := find_station(store, code)) is None:
        raise HTTPException(404, Phrase("The monitor has no station {code}.", code=code))
    return station


def window_us(store: Store, config: Config, station: Station) -> int:
    """The length of the station's windows."""
    if station.model is None:
        return station.sampling.window_for(config.training.window)
    return load_model(store, station.code, station.model).length_us


@router.get("/stations/detail")
def detail(request: Request, code: str, days: Days = 90, length: int = 0, until: str = "") -> Response:
    """One station's page: `days` of states, and `length` days of waveform that end at `until`."""
    with reading(request) as (store, config):
        station, models = named_station(store, code), load_models(store, code)
        context: dict[str, Any] = {
            "station": present(store, config, [station])[0],
            "kind": _KINDS.get(station.kind, station.kind),
            "newest_us": station.first_block is not None and station.newest_us,
            "persistence_us": persistence_for(config.monitor.persistence, window_us(store, config, station)),
            "test": reliabilities(store, config.region.grid, store.clock_us, code).get(code),
            "trust": trust(store).get(code),
            "stays": stays(store, code)[::-1],
            "models": [(record, record.model) for record in models[::-1][:_LISTED_MODELS]],
            "model_count": len(models),
            "search": latest_search(store, code),
        }
    lengths = (30, 365, 3650) if station.sampling.slow else (1, 3, 7)
    length, until_us = length if length in lengths else lengths[1], parse_past(until)
    return render(
        request, "station.html", days=days, lengths=lengths, length=length, until_us=until_us, **context
    )
