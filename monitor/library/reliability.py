"""Stations' states against the earthquakes, for one setting or for a search over many."""

from dataclasses import asdict, replace
from importlib import import_module
from itertools import pairwise
from typing import Any

from telluria.ingest.notes import note
from telluria.models.errors import InputError
from telluria.models.forecast.file_periods import file_periods
from telluria.models.geoelectric.alphabet import Method
from telluria.models.geoelectric.assessment import NearbyEvents
from telluria.models.geoelectric.grid_search import (
    Search,
    after_tries,
    cluster_counts,
    grid_search,
    lengths_for,
)
from telluria.models.geoelectric.reliability import Events
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.geoelectric.shift_test import cells_near, discoveries
from telluria.models.geoelectric.states import States
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.completeness import working_mc
from telluria.monitor.config.regions import PRESETS, Region
from telluria.monitor.library.arguments import BoxLike, as_region, public
from telluria.monitor.library.catalog_sources import covered
from telluria.monitor.library.catalogs import CatalogLike, load_catalog
from telluria.monitor.library.reading import as_reading
from telluria.monitor.library.results import Report
from telluria.monitor.library.states import note_findings, states_table
from telluria.monitor.library.station_inputs import (
    Position,
    PositionsLike,
    check_settings,
    each_station,
    every_core,
    positions_of,
    without_storms,
)
from telluria.monitor.library.station_tables import TableLike, read_states
from telluria.monitor.library.tables import Table
from telluria.monitor.library.waveforms import StationReading, WaveformsLike, blocks_from_files
from telluria.monitor.reports.reliability import search_report, settings_text, station_report, stations_text

_PLOTS = "telluria.monitor.reports.plots.states"  # loaded when a figure is asked for


class SearchReport(Report):
    """A search's report. `states` holds the winners' states, whose p-value `reliability` corrects."""

    states: Table


def _nearby_events(
    catalog: Catalog,
    region: Region,
    mc: float | None,
    places: dict[str, Position],
    period: tuple[int, int],
    seed: int,
) -> dict[str, NearbyEvents]:
    """What each station is tested against, in the part of `period` that the catalogue covers."""
    span = covered(catalog, period, "stations' time")
    holes = [(one[1], later[0]) for one, later in pairwise(file_periods(catalog.time_us))]
    if mc is None and region.name not in PRESETS:
        mc = working_mc(catalog.between(*span).within(region.box).magnitude, region.mc)
        note(f"events from magnitude {mc:g} are used; --mc sets another")
    mc = region.mc if mc is None else mc
    events = Events.of(catalog.at_least(mc), region.grid)
    if not len(events.cell):
        raise InputError(f"the catalogue has no event of magnitude {mc:g} or more in the region")
    return {
        station: NearbyEvents(events, *span, cells_near(region.grid, *place), seed, holes)
        for station, place in places.items()
    }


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

    `states` is a table as `states` gives, or an outside method's, with the columns time and probability.
    `positions` gives the latitude and longitude of each station that the region lacks, and `mc` the smallest
    magnitude to use. In the result, `["stations"]` holds each station's p-value and maps.
    """
    area, options = as_region(region, box), as_reading(**reading)
    series = read_states(states, options)
    places = positions_of(series, area, positions)
    period = min(s.first_us for s in series.values()), max(s.end_us for s in series.values())
    nearby = _nearby_events(load_catalog(catalog, options), area, mc, places, period, seed)
    found = each_station("Testing", series, lambda code: nearby[code].assess(series[code]))
    p_values = [after_tries(one.shift.p_value, series[code].tries) for code, one in found.items()]
    stations = [
        station_report(code, one, p_value, passed, area.grid)
        for (code, one), p_value, passed in zip(
            found.items(), p_values, discoveries(p_values).tolist(), strict=True
        )
    ]
    for code, one in found.items():
        if one.shift.maps.share in (0, 1):
            note(f"{code}: its probability never crosses 0.5 while the catalogue runs, so p is 1")
    return Report(
        {"stations": stations, "grid": asdict(area.grid)},
        stations_text(stations),
        lambda: import_module(_PLOTS).draw_reliability(stations, places, area.grid),
    )


@public
def search(
    waveforms: WaveformsLike,
    catalog: CatalogLike,
    *,
    region: str | None = None,
    box: BoxLike | None = None,
    positions: PositionsLike = None,
    mc: float | None = None,
    method: Method = "default",
    seed: int = 0,
    **reading: Any,
) -> SearchReport:
    """Train and test 7 window lengths x 4 numbers of clusters at each station, and choose one.

    `waveforms` are as for `indexes`, and the other arguments as for `reliability`. Each station's p-value
    allows for the choice.
    """
    check_settings(method)
    area, options = as_region(region, box), as_reading(**reading)
    earthquakes = load_catalog(catalog, options)
    readings: dict[str, StationReading] = {}
    if not (network := blocks_from_files(waveforms, options, readings)):
        raise InputError("the files hold no waveforms")
    period = (
        min(b.first for b in network.values()) * BLOCK_US,
        max(b.end for b in network.values()) * BLOCK_US,
    )
    nearby = _nearby_events(earthquakes, area, mc, positions_of(network, area, positions), period, seed)
    lengths_us = {code: lengths_for(blocks.sampling) for code, blocks in network.items()}
    windows = {}
    for length_us in set().union(*lengths_us.values()):
        codes = [code for code in network if length_us in lengths_us[code]]
        measured = [readings[code].with_covariates(network[code].windows(length_us)) for code in codes]
        windows[length_us] = dict(zip(codes, without_storms(measured, method), strict=True))

    def one_search(code: str) -> Search:
        return grid_search(lambda us: windows[us][code], nearby[code], method, pool.map, lengths_us[code])

    with every_core() as pool:
        searches = each_station("Searching", network, one_search)
    winners = []
    for code, found in searches.items():
        if untried := sum(len(cluster_counts(us)) for us in lengths_us[code]) - len(found.settings):
            note(f"{code}: {untried} settings have more clusters than valid windows, and were not tried")
        model = found.chosen.model
        note_findings(code, model)
        tries, own = (
            found.correction.tries(found.chosen.assessment.shift.p_value),
            windows[model.length_us][code],
        )
        winners.append((code, own, replace(States.on(model, own), tries=tries)))
    validated = discoveries([found.p_value for found in searches.values()]).tolist()
    stations = [
        search_report(code, found, passed, area.grid)
        for (code, found), passed in zip(searches.items(), validated, strict=True)
    ]
    report = SearchReport(
        {"stations": stations, "grid": asdict(area.grid)},
        "\n\n".join([*map(settings_text, stations), stations_text(stations)]),
        lambda: import_module(_PLOTS).draw_search(stations),
    )
    report.states = states_table(winners)
    return report
