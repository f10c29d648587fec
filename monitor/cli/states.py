from pathlib import Path
from typing import Annotated

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.models.errors import InputError
from telluria.monitor.cli.inputs import reads_tables
from telluria.monitor.cli.options import Plot, Seed, new_app
from telluria.monitor.cli.station_options import MethodName
from telluria.monitor.notes import note
from telluria.monitor.reports.output import iso_times, progress, write_csv

app = new_app()
COLUMNS = ("station", "start", "end", "filtered", "smoothed")


@app.command()
@reads_tables
def states(
    indexes: Annotated[Path, typer.Argument(metavar="INDEXES", help="A table as `telluria indexes` writes.")],
    clusters: Annotated[int, typer.Option(min=2, max=500, help="The number of k-means clusters.")] = 30,
    method: MethodName = "default",
    seed: Seed = 0,
    plot: Plot = None,
    reading: ReadOptions = DEFAULT,
) -> None:
    """Find each station's two hidden states, and give the probability of state 1 (the higher variance).

    `filtered` uses the past alone; `smoothed` also looks ahead. Both are empty for an invalid window.
    """
    from telluria.models.geoelectric.states import States
    from telluria.models.geoelectric.station_model import StationModel
    from telluria.models.geoelectric.training import train
    from telluria.models.geoelectric.windows import Windows
    from telluria.monitor.jobs.stations.reports import describe_model
    from telluria.monitor.library.station_inputs import every_core, report_failures, without_storms
    from telluria.monitor.library.station_tables import read_indexes

    def attempt(windows: Windows) -> StationModel | InputError:
        try:
            return train(windows, clusters, method, seed)
        except InputError as error:
            return error

    series = read_indexes(indexes, reading)
    measured = [one.windows() for one in series]
    network = without_storms(measured, method)
    if stormy := sum(int((a.valid & ~b.valid).sum()) for a, b in zip(measured, network, strict=True)):
        note(f"{stormy:,} windows count as missing: most stations were disturbed at once, as in a storm")
    trained, failures = [], []
    with every_core() as pool, progress("Training") as show:
        for one, windows, model in zip(series, network, pool.map(attempt, network), strict=True):
            if isinstance(model, InputError):
                failures.append(f"{one.station}: {model}")
            else:
                note(f"{one.station}: {describe_model(model)}")
                trained.append((one, windows, States.of(model, model.symbols(windows), windows.first_us)))
            show((len(trained) + len(failures)) / len(series))
    report_failures(failures, len(series))
    if plot:
        from telluria.monitor.reports.plots.states import draw_states

        draw_states([(one.station, windows, found) for one, windows, found in trained], plot)
    parts = (
        {
            "station": one.station,
            "start": iso_times(windows.start_us[one.listed]),
            "end": iso_times(windows.end_us[one.listed]),
            "filtered": found.filtered[one.listed].round(9),
            "smoothed": found.smoothed[one.listed].round(9),
        }
        for one, windows, found in trained
    )
    write_csv(COLUMNS, parts)
