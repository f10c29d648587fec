from pathlib import Path
from typing import Annotated

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.monitor.cli.inputs import reads_tables
from telluria.monitor.cli.options import BoxText, Json, Plot, RegionName, Seed, chosen_region, new_app
from telluria.monitor.cli.station_options import Completeness, Positions
from telluria.monitor.library.catalogs import load_catalog
from telluria.monitor.reports.output import print_json

app = new_app()


@app.command()
@reads_tables
def reliability(
    states: Annotated[Path, typer.Argument(metavar="STATES", help="A table as `telluria states` writes.")],
    catalog: Annotated[list[Path], typer.Argument(metavar="CATALOG...", help="Earthquake catalogues.")],
    region: RegionName = None,
    box: BoxText = None,
    position: Positions = None,
    mc: Completeness = None,
    seed: Seed = 0,
    json: Json = False,
    plot: Plot = None,
    reading: ReadOptions = DEFAULT,
) -> None:
    """Test whether each station's states tell times of more earthquakes from times of fewer.

    The maps come with --json and --plot.
    """
    from telluria.models.geoelectric.shift_test import discoveries
    from telluria.monitor.jobs.stations import reports
    from telluria.monitor.library.station_inputs import every_core, positions_of, trials_of
    from telluria.monitor.library.station_tables import read_states

    area = chosen_region(region, box)
    series = read_states(states, reading)
    positions = positions_of(series, area, position or ())
    period = min(s.first_us for s in series.values()), max(s.end_us for s in series.values())
    trials = trials_of(load_catalog(catalog, reading), area, mc, positions, period, seed)
    with every_core() as pool:
        found = list(pool.map(lambda station: trials[station].assess(series[station]), series))
    validated = discoveries([one.shift.p_value for one in found]).tolist()
    stations = [
        reports.station_report(station, one, one.shift.p_value, passed, area.grid)
        for station, one, passed in zip(series, found, validated, strict=True)
    ]
    if plot:
        from telluria.monitor.reports.plots.states import draw_reliability

        draw_reliability(stations, positions, area.grid, plot)
    if json:
        print_json(reports.network_report(stations, area.grid))
    else:
        print(reports.stations_text(stations))
