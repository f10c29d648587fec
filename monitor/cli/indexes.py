"""`telluria indexes`."""

from pathlib import Path
from typing import Annotated

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.monitor.cli.inputs import reads_waveforms
from telluria.monitor.cli.options import Plot, new_app

app = new_app()


@app.command()
@reads_waveforms
def indexes(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Waveform files or folders.")],
    window: Annotated[
        str | None, typer.Option(help="0.02d by default, and whole days for samples over 120 s apart.")
    ] = None,
    gains: Annotated[
        str | None, typer.Option(metavar="G1[,G2]", help="Multiply the channels by these.")
    ] = None,
    azimuths: Annotated[str | None, typer.Option(metavar="A1,A2", help="Rotate to north and east.")] = None,
    full_scale: Annotated[
        float | None, typer.Option(min=1e-30, help="Samples this large are clipped.")
    ] = None,
    plot: Plot = None,
    reading: ReadOptions = DEFAULT,
) -> None:
    """Compute C, V, S and K of each channel, on windows aligned to 1970. An invalid window has none."""
    from telluria.monitor.library.waveforms import network_indexes

    found = network_indexes(files, reading, window, gains, azimuths, full_scale)
    if plot:
        from telluria.monitor.reports.plots.canvas import save

        save(found.draw(), plot)
    found.write()
