from pathlib import Path
from typing import Annotated

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.models.errors import InputError
from telluria.monitor.cli.inputs import reads_waveforms
from telluria.monitor.cli.options import BoxText, Json, Plot, RegionName, Seed, chosen_region, new_app
from telluria.monitor.cli.station_options import Completeness, MethodName, Positions
from telluria.monitor.library.catalogs import load_catalog
from telluria.monitor.notes import note
from telluria.monitor.reports.output import print_json, progress

app = new_app()


@app.command()
@reads_waveforms
def search(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Waveform files or folders.")],
    catalog: Annotated[list[Path], typer.Option(metavar="PATH", help="An earthquake catalogue. Repeatable.")],
    region: RegionName = None,
    box: BoxText = None,
    position: Positions = None,
    mc: Completeness = None,
    method: MethodName = "default",
    seed: Seed = 0,
    json: Json = False,
    plot: Plot = None,
    reading: ReadOptions = DEFAULT,
) -> None:
    """Train and test 7 window lengths x 4 cluster counts at each station, and choose one.

    The station's p-value allows for that choice.
    """
    from telluria.models.geoelectric.blocks import BLOCK_US
    from telluria.models.geoelectric.grid_search import CLUSTERS, LENGTHS_US, grid_search
    from telluria.models.geoelectric.shift_test import discoveries
    from telluria.monitor.jobs.stations import reports
    from telluria.monitor.library.station_inputs import (
        every_core,
        positions_of,
        report_failures,
        trials_of,
        without_storms,
    )
    from telluria.monitor.library.waveforms import blocks_from_files

    area = chosen_region(region, box)
    earthquakes = load_catalog(catalog, reading)
    if not (network := blocks_from_files(files, reading)):
        raise InputError("the files hold no waveforms")
    positions = positions_of(network, area, position or ())
    period = (
        min(b.first for b in network.values()) * BLOCK_US,
        max(b.end for b in network.values()) * BLOCK_US,
    )
    trials = trials_of(earthquakes, area, mc, positions, period, seed)
    windows = [
        without_storms([blocks.windows(length_us) for blocks in network.values()], method)
        for length_us in LENGTHS_US
    ]
    searches, failures = {}, []
    with every_core() as pool, progress("Searching") as show:
        for done, (station, own) in enumerate(zip(network, zip(*windows, strict=True), strict=True), 1):
            by_length = dict(zip(LENGTHS_US, own, strict=True))
            try:
                searches[station] = grid_search(by_length.__getitem__, trials[station], method, pool.map)
            except InputError as error:
                failures.append(f"{station}: {error}")
            show(done / len(network))
    report_failures(failures, len(network))
    for station, found in searches.items():
        if untried := len(LENGTHS_US) * len(CLUSTERS) - len(found.settings):
            note(f"{station}: {untried} settings have more clusters than valid windows, and were not tried")
    validated = discoveries([found.p_value for found in searches.values()]).tolist()
    stations = [
        reports.search_report(station, found, passed, area.grid)
        for (station, found), passed in zip(searches.items(), validated, strict=True)
    ]
    if plot:
        from telluria.monitor.reports.plots.states import draw_search

        draw_search(stations, plot)
    if json:
        print_json(reports.network_report(stations, area.grid))
    else:
        print(*map(reports.settings_text, stations), reports.stations_text(stations), sep="\n\n")
