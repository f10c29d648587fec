"""The charts and maps of a station's page."""

from typing import Any, Literal

import numpy as np
from fastapi import APIRouter, Request, Response

from telluria.alerts.translation import translatable
from telluria.models.arrays import Array, Bools
from telluria.models.geoelectric.reliability import Maps
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.geography import Grid
from telluria.models.times import DAY_US
from telluria.monitor.store.posteriors import load_models
from telluria.monitor.store.reliability import reliabilities
from telluria.monitor.web.charts import Axis, Chart, Series, chart_data
from telluria.monitor.web.geography import outline
from telluria.monitor.web.layers import cell_layer
from telluria.monitor.web.rendering import data, reading, words_of
from telluria.monitor.web.series import index_series, posterior_series
from telluria.monitor.web.station_pages import Days, named_station, window_us
from telluria.monitor.web.words import Words

router = APIRouter()

_INDEXES: dict[str, tuple[str, Literal["linear", "log"]]] = {
    "c": (translatable("C, autocorrelation"), "linear"),
    "v": (translatable("V, variance"), "log"),
    "s": (translatable("S, skewness"), "linear"),
    "k": (translatable("K, kurtosis"), "log"),
}
_R_D_COLOURS = {0: "#16263faa", 0.5: "#1d3a5fcc", 0.8: "#2f7f9edd", 0.9: "#6fd0b0", 0.95: "#f4f1a0"}


def _flag_spans(time_ms: Array, flagged: Bools) -> tuple[Array, Array]:
    """The starts and ends of the runs in which a flag was up."""
    edges = np.flatnonzero(np.diff(flagged, prepend=False, append=False))
    return time_ms[edges[::2]], time_ms[np.minimum(edges[1::2], len(time_ms) - 1)]


def _posterior_chart(posterior: dict[str, Array], time: Axis, say: Words) -> Chart:
    _, time_ms = say._, posterior["time_ms"]
    title = _("Probability of state 1")
    if np.isnan(posterior["probability"]).all():
        return Chart(title, note=_("The station had no state in this time."))
    series = []
    for state in (0, 1):
        starts, ends = _flag_spans(time_ms, posterior["flag"] == state)
        series.append(
            Series(_("flag: state {state}", state=state), f"state-{state}", starts, (), "spans", ends)
        )
    series.append(Series(_("probability"), "text", time_ms, posterior["probability"]))
    return Chart(title, series, time, Axis(range=(0, 1)))


def _index_charts(indexes: dict[str, Any], channels: int, time: Axis, say: Words) -> list[Chart]:
    _, every = say._, indexes["every_days"]
    note = _("Each point is one window.")
    if every == 1:
        note = _("Each point is one day: the mean of the probability, and the median of each index.")
    elif every:
        note = _(
            "The points are daily means of the probability, and medians of the indexes every {span}.",
            span=say.days(every),
        )
    return [
        Chart(
            _(title),
            [
                Series(
                    _("channel {number}", number=n),
                    f"channel-{n}",
                    indexes["time_ms"],
                    indexes[f"{index}{n}"],
                )
                for n in range(1, channels + 1)
            ],
            time,
            Axis(kind),
            note if index == "k" else "",
        )
        for index, (title, kind) in _INDEXES.items()
    ]


@router.get("/api/series")
def series(request: Request, code: str, days: Days = 90) -> Response:
    """A station's posterior and indexes up to the present, from no earlier than its first data."""
    say = words_of(request)
    with reading(request) as (store, config):
        station, end_us = named_station(store, code), store.clock_us
        measures, length_us = station.first_block is not None, window_us(store, config, station)
        if not (measures or station.model):
            return chart_data(request, [Chart("", note=say._("The station has sent no data."))])
        # An outside method has states and no samples, so its record begins with its first model.
        first_us = (station.first_block or 0) * BLOCK_US if measures else load_models(store, code)[0].from_us
        start_us = min(max(end_us - days * DAY_US, first_us), end_us - BLOCK_US)
        time = Axis("time", range=(start_us // 1000, end_us // 1000))
        charts = [_posterior_chart(posterior_series(store, code, length_us, start_us, end_us), time, say)]
        if measures:
            indexes = index_series(store, code, length_us, start_us, end_us)
            charts += _index_charts(indexes, station.channels, time, say)
    return chart_data(request, charts)


def _r_d_layer(grid: Grid, maps: Maps, say: Words) -> dict[str, Any]:
    _, tested = say._, np.isfinite(maps.r_d)
    cells, d, active = np.flatnonzero(tested).tolist(), maps.d, maps.active_state
    figures = [f"R_D {maps.r_d[cell]:.2f}, D {d[cell]:.2f}" for cell in cells]
    events = [
        _("{some} of {all} earthquakes in state 1", some=maps.events_in_1[cell], all=maps.events[cell])
        for cell in cells
    ]
    states = ["", *(_("state {state} is active here", state=state) for state in (0, 1))]
    positions = np.cumsum(tested) * tested
    lines = [(["", *figures], positions), (["", *events], positions), (states, (active + 1) * tested)]
    legend = [(colour, f"{edge:g}+") for edge, colour in _R_D_COLOURS.items()]
    return cell_layer(
        grid, np.where(tested, np.digitize(maps.r_d, list(_R_D_COLOURS)) - 1, -1), legend, lines
    )


@router.get("/api/reliability")
def reliability(request: Request, code: str, null: Literal["shift", "paper"] = "shift") -> Response:
    """The station's map of R_D under one null. Null if it has not been tested."""
    with reading(request) as (store, config):
        grid = config.region.grid
        test = reliabilities(store, grid, store.clock_us, named_station(store, code).code).get(code)
    return data(
        request,
        test and _r_d_layer(grid, test.maps if null == "shift" else test.paper_maps, words_of(request)),
    )


@router.get("/api/reliability/marks")
def reliability_marks(request: Request, code: str, null: Literal["shift", "paper"] = "shift") -> Response:
    """The station, and the cells for which the deciding test finds it reliable."""
    with reading(request) as (store, config):
        station, grid, box = named_station(store, code), config.region.grid, config.region.box
        test = reliabilities(store, grid, store.clock_us, code).get(code)
    if test is None or station.longitude is None:
        return data(request, None)
    (ups, alongs), corners = grid.edges(), ((0, 0), (0, 1), (1, 1), (1, 0), (0, 0))
    cells = (
        divmod(cell, grid.columns) for cell in np.flatnonzero(test.reliable & (null == "shift")).tolist()
    )
    rings = [[(ups[row + up], alongs[column + along]) for up, along in corners] for row, column in cells]
    mark = {
        "code": code,
        "text": code,
        "latitude": station.latitude,
        "longitude": box.unwrap(station.longitude),
    }
    return data(
        request,
        {
            "stations": [mark | {"tone": "text", "flagged": True}],
            "outlines": [outline(rings, box, "state-1")],
        },
    )
