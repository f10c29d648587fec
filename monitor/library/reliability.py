"""Stations' states against the earthquakes, for one setting or for a search over many."""

from dataclasses import asdict
from importlib import import_module
from typing import Any

from telluria.models.errors import InputError
from telluria.models.geoelectric.alphabet import Method
from telluria.models.geoelectric.blocks import BLOCK_US
from telluria.models.geoelectric.grid_search import CLUSTERS, LENGTHS_US, Search, grid_search
from telluria.models.geoelectric.shift_test import discoveries
from telluria.monitor.library.arguments import BoxLike, as_region, public
from telluria.monitor.library.catalogs import CatalogLike, catalog_items, load_catalog
from telluria.monitor.library.reading import as_reading
from telluria.monitor.library.results import Report
from telluria.monitor.library.station_inputs import (
    PositionsLike,
    check_settings,
    each_station,
    every_core,
    nearby_events,
    positions_of,
    without_storms,
)
from telluria.monitor.library.station_tables import TableLike, read_states
from telluria.monitor.library.waveforms import blocks_from_files
from telluria.monitor.notes import note
from telluria.monitor.reports.reliability import search_report, settings_text, station_report, stations_text

_PLOTS = "telluria.monitor.reports.plots.states"  # loaded when a figure is asked for


@public
def reliability(
    states: TableLike,
    catalog: CatalogLike,
    *,
    region: str | None = None,
    box: BoxLike | None = None,
    positions: PositionsLike = None,
    mc: float | None = None,
    seed: int = 0,
    **reading: Any,
) -> Report:
    """Test whether each station's states tell times of more earthquakes from times of fewer.

    `positions` gives the latitude and longitude of each station that the region lacks, and `mc` the smallest
    magnitude to use. In the result, `["stations"]` holds each station's p-value and maps.
    """
    check_settings("default", seed)
    area, options = as_region(region, box), as_reading(**reading)
    series = read_states(states, options)
    places = positions_of(series, area, positions)
    period = min(s.first_us for s in series.values()), max(s.end_us for s in series.values())
    nearby = nearby_events(load_catalog(catalog, options), area, mc, places, period, seed)
    found = each_station("Testing", series, lambda code: nearby[code].assess(series[code]))
    validated = discoveries([one.shift.p_value for one in found.values()]).tolist()
    stations = [
        station_report(code, one, one.shift.p_value, passed, area.grid)
        for (code, one), passed in zip(found.items(), validated, strict=True)
    ]
    return Report(
        {"stations": stations, "grid": asdict(area.grid)},
        stations_text(stations),
        lambda: import_module(_PLOTS).draw_reliability(stations, places, area.grid),
    )


@public
def search(
    waveforms: Any,
    catalog: CatalogLike,
    *,
    region: str | None = None,
    box: BoxLike | None = None,
    positions: PositionsLike = None,
    mc: float | None = None,
    method: Method = "default",
    seed: int = 0,
    **reading: Any,
) -> Report:
    """Train and test 7 window lengths x 4 numbers of clusters at each station, and choose one.

    `waveforms` are as for `indexes`, and the other arguments as for `reliability`. Each station's p-value
    allows for the choice.
    """
    check_settings(method, seed)
    area, options = as_region(region, box), as_reading(**reading)
    earthquakes = load_catalog(catalog, options)
    if not (network := blocks_from_files(catalog_items(waveforms), options)):
        raise InputError("the files hold no waveforms")
    period = (
        min(b.first for b in network.values()) * BLOCK_US,
        max(b.end for b in network.values()) * BLOCK_US,
    )
    nearby = nearby_events(earthquakes, area, mc, positions_of(network, area, positions), period, seed)
    windows = {
        length_us: dict(
            zip(
                network, without_storms([b.windows(length_us) for b in network.values()], method), strict=True
            )
        )
        for length_us in LENGTHS_US
    }

    def one_search(code: str) -> Search:
        return grid_search(lambda length_us: windows[length_us][code], nearby[code], method, pool.map)

    with every_core() as pool:
        searches = each_station("Searching", network, one_search)
    for code, found in searches.items():
        if untried := len(LENGTHS_US) * len(CLUSTERS) - len(found.settings):
            note(f"{code}: {untried} settings have more clusters than valid windows, and were not tried")
    validated = discoveries([found.p_value for found in searches.values()]).tolist()
    stations = [
        search_report(code, found, passed, area.grid)
        for (code, found), passed in zip(searches.items(), validated, strict=True)
    ]
    return Report(
        {"stations": stations, "grid": asdict(area.grid)},
        "\n\n".join([*map(settings_text, stations), stations_text(stations)]),
        lambda: import_module(_PLOTS).draw_search(stations),
    )
