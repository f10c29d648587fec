"""`telluria states`."""

from pathlib import Path
from typing import Annotated

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.monitor.cli.inputs import reads_tables
from telluria.monitor.cli.options import MethodName, Plot, Seed, new_app

app = new_app()


@app.command()
@reads_tables
def states(
    indexes: Annotated[Path, typer.Argument(metavar="INDEXES", help="A table as `telluria indexes` writes.")],
    clusters: Annotated[
        int | None, typer.Option(min=2, max=500, help="Of k-means. Default: 30, or fewer for long windows.")
    ] = None,
    method: MethodName = "default",
    seed: Seed = 0,
    plot: Plot = None,
    reading: ReadOptions = DEFAULT,
) -> None:
    """Find each station's two hidden states, and give the probability of state 1 (the higher variance).

    `filtered` uses the past alone; `smoothed` also looks ahead. Both are empty for an invalid window.
    """
    from telluria.monitor.library.states import states
    from telluria.monitor.reports.output import write_frame

    table = states(indexes, clusters=clusters, method=method, seed=seed, reading=reading)
    if plot:
        table.plot(path=plot)
    write_frame(table)
