"""One place on the map: finding it, its chances beside the usual ones, and their history."""

from dataclasses import dataclass
from itertools import groupby
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Query, Request, Response

from telluria.models.arrays import Ints
from telluria.models.forecast.maps import ForecastMaps
from telluria.models.geography import KM_PER_DEGREE, Grid, distance_km
from telluria.models.times import DAY_US
from telluria.monitor.config.file import Config
from telluria.monitor.store import forecast_readers as readers
from telluria.monitor.store.database import EARLIEST_US, Store
from telluria.monitor.store.forecasts import IssuedForecast, load_issue
from telluria.monitor.store.reliability import cell_counts
from telluria.monitor.web.charts import Chart, Series, chance_axis, chart_data
from telluria.monitor.web.layers import cell_chances, count_text
from telluria.monitor.web.rendering import reading, render, words_of
from telluria.monitor.web.towns import find_towns
from telluria.monitor.web.view import ChosenView, PageView, parse_place
from telluria.monitor.web.words import Words, figure, two_digits

router = APIRouter()

_MOST_TIMES = 80  # forecasts in one history
_SPANS_US = {"month": 30 * DAY_US, "year": 365 * DAY_US, "all": -EARLIEST_US}

Pair = tuple[float, float]  # a chance, and the usual chance


def nearby_km(grid: Grid) -> float:
    """How far "nearby" reaches: about three cells, which is 30 km on the usual grid."""
    return float(f"{2.7 * grid.step_latitude * KM_PER_DEGREE:.1g}")


@dataclass(frozen=True, eq=False)
class GridPlace:
    """A place on one grid: its own cell, and the cells whose centres are nearby."""

    cell: int
    centre: tuple[float, float]  # of its cell
    nearby: Ints

    @classmethod
    def of(cls, grid: Grid, place: tuple[float, float]) -> "GridPlace | None":
        """None if the place lies outside the grid."""
        if (cell := int(grid.cell_of(*place))) < 0:
            return None
        latitudes, longitudes = grid.centres()
        nearby = np.flatnonzero(distance_km(*place, latitudes, longitudes) <= nearby_km(grid))
        return cls(cell, (latitudes[cell], longitudes[cell]), nearby)

    def earthquake(self, forecast: ForecastMaps, days: float, magnitude: float) -> Pair:
        """The chance of an earthquake nearby."""
        arguments = days, magnitude, self.nearby
        return forecast.area_probability(*arguments), forecast.usual_area_probability(*arguments)

    def shaking(self, forecast: ForecastMaps, days: float) -> Pair:
        """The chance of MMI VI or more, as the map gives it for the place's cell."""
        return forecast.shaking_at(*self.centre, days), forecast.usual_shaking_at(*self.centre, days)


def _cell_text(
    store: Store, config: Config, issue: IssuedForecast, site: GridPlace, view: PageView, say: Words
) -> str:
    """What the layer on the map says of the place's cell."""
    _, grid = say._, config.region.grid
    if view.layer == "stations" and view.place:
        counts = cell_counts(store, grid, store.clock_us, config.monitor.silent_after)
        cell = int(grid.cell_of(*view.place))
        return count_text(counts, cell, say) if cell >= 0 else ""
    if view.layer == "gain":
        gain = issue.forecast.gain(view.horizon_days)[site.cell]
        return _("This cell: {gain} times the usual number", gain=two_digits(gain))
    if view.layer == "shaking":
        what, pair = _("Strong shaking"), site.shaking(issue.forecast, view.horizon_days)
    else:
        chances, usual_chances = cell_chances(issue, view)
        what, pair = say.at_least(view.magnitude), (chances[site.cell], usual_chances[site.cell])
    return _(
        "{what} in this cell within {span}: {chance}; usually {usual}",
        what=what, span=say.days(view.horizon_days), chance=say.chance(pair[0]), usual=say.chance(pair[1]),
    )  # fmt: skip


def place_report(
    store: Store, config: Config, issue: IssuedForecast | None, view: PageView, say: Words
) -> dict[str, Any]:
    """What the front page says of the chosen place. It has no `rows` where no forecast covers the place."""
    assert view.place
    report: dict[str, Any] = {"name": say.near(*view.place), "rows": [], "cell": ""}
    if issue is None or (site := GridPlace.of(issue.forecast.grid, view.place)) is None:
        return report
    forecast = issue.forecast
    return report | {
        "cell": _cell_text(store, config, issue, site, view, say),
        "nearby_km": nearby_km(forecast.grid),
        "rows": [
            (days, site.earthquake(forecast, days, view.magnitude), site.shaking(forecast, days))
            for days in forecast.horizons_days
        ],
    }


def _sampled(entries: list[readers.ArchiveEntry]) -> list[readers.ArchiveEntry]:
    """The latest forecast, and one from each equal span of time: the last after an earthquake, if any."""
    if len(entries) <= _MOST_TIMES:
        return entries
    first_us, step_us = entries[0].time_us, (entries[-1].time_us - entries[0].time_us) // _MOST_TIMES + 1
    spans = groupby(entries[:-1], lambda entry: (entry.time_us - first_us) // step_us)
    chosen = [max(span, key=lambda entry: (entry.reason == "earthquake", entry.time_us)) for _, span in spans]
    return [*chosen, entries[-1]]


def _history_chart(title: str, times_us: list[int], pairs: list[Pair], say: Words, note: str) -> Chart:
    _ = say._
    time_ms, (chances, usual) = np.array(times_us) // 1000, np.maximum(pairs, 1e-6).T
    series = [
        Series(_("usual"), "none", time_ms, usual, "steps", texts=list(map(say.chance, usual)), dashed=True),
        Series(_("forecast"), "info", time_ms, chances, "steps", texts=list(map(say.chance, chances))),
    ]
    return Chart(title, series, y=chance_axis(pairs, say), note=note)


@router.get("/api/place")
def history(request: Request, view: ChosenView, span: Literal["month", "year", "all"] = "month") -> Response:
    """The chances that a place was given, up to the time shown."""
    say, days = words_of(request), view.horizon_days
    _ = say._
    times_us, earthquakes, shaking = [], [], []
    if view.place is None:
        return chart_data(request, [])
    sites: dict[Grid, GridPlace | None] = {}
    with reading(request) as (store, _config):
        at_us = view.at_us(store)
        entries = readers.archive(store, at_us - _SPANS_US[span], at_us + 1)
        for entry in (sample := _sampled(entries)):
            forecast = load_issue(store, entry.number).forecast
            if forecast.grid not in sites:
                sites[forecast.grid] = GridPlace.of(forecast.grid, view.place)
            if site := sites[forecast.grid]:
                times_us.append(entry.time_us)
                earthquakes.append(site.earthquake(forecast, days, view.magnitude))
                shaking.append(site.shaking(forecast, days))
    if not times_us:
        return chart_data(request, [Chart("", note=_("No forecast was issued for this place in that time."))])
    note = ""
    if len(sample) < len(entries):
        note = _("This shows {shown} of {issued} forecasts.", shown=len(sample), issued=figure(len(entries)))
    nearby = _("{size} nearby within {span}", size=say.at_least(view.magnitude), span=say.days(days))
    charts = [
        _history_chart(nearby, times_us, earthquakes, say, ""),
        _history_chart(_("Strong shaking within {span}", span=say.days(days)), times_us, shaking, say, note),
    ]
    return chart_data(request, charts[:: -1 if view.layer == "shaking" else 1])


@router.get("/towns")
def search(request: Request, q: Annotated[str, Query(max_length=200)] = "") -> Response:
    """Towns by name, or a place by its latitude and longitude."""
    box = request.app.state.config.region.box
    return render(request, "towns.html", text=q, point=parse_place(q), towns=find_towns(box, q))
