"""`telluria indexes`."""

from pathlib import Path
from typing import Annotated

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.models.errors import InputError
from telluria.models.times import parse_duration
from telluria.monitor.cli.inputs import reads_waveforms
from telluria.monitor.cli.options import Plot, new_app

app = new_app()


def _pair(text: str | None, option: str) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        one, two = (float(part) for part in text.split(","))
    except ValueError:
        raise InputError(f"{option} takes two numbers with a comma between, not {text!r}") from None
    return one, two


@app.command()
@reads_waveforms
def indexes(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Waveform files or folders.")],
    window: Annotated[str, typer.Option(help="A whole number of 0.01d blocks.")] = "0.02d",
    gains: Annotated[
        str | None, typer.Option(metavar="G1,G2", help="Multiply the channels by these.")
    ] = None,
    azimuths: Annotated[str | None, typer.Option(metavar="A1,A2", help="Rotate to north and east.")] = None,
    full_scale: Annotated[
        float | None, typer.Option(min=1e-30, help="Samples this large are clipped.")
    ] = None,
    plot: Plot = None,
    reading: ReadOptions = DEFAULT,
) -> None:
    """Compute C, V, S and K of each channel, on windows aligned to 1970. An invalid window has none."""
    from telluria.models.geoelectric.blocks import blocks_in
    from telluria.models.geoelectric.dipoles import Dipoles
    from telluria.models.geoelectric.windows import Windows
    from telluria.monitor.config.stations import StationSettings
    from telluria.monitor.library.waveforms import read_blocks
    from telluria.monitor.notes import note
    from telluria.monitor.reports.index_table import INDEX_HEADER, index_columns
    from telluria.monitor.reports.output import write_csv
    from telluria.monitor.worker.streams import stream_windows

    length_us = parse_duration(window)
    blocks_in(length_us)
    dipoles = Dipoles(_pair(gains, "--gains") or (1.0, 1.0), _pair(azimuths, "--azimuths"))
    settings = StationSettings(gains=dipoles.gains, azimuths=dipoles.azimuths, full_scale=full_scale)
    parts: dict[str, list[Windows]] = {}
    for code, windows in stream_windows(read_blocks(files, reading, settings), length_us):
        parts.setdefault(code, []).append(windows)
    if not parts:
        raise InputError("the files hold no samples")
    network = [(code, run) for code in sorted(parts) for run in Windows.runs(parts[code])]
    if plot:
        from telluria.monitor.reports.plots.indexes import plot_indexes

        plot_indexes(network, plot)
    write_csv(INDEX_HEADER, (index_columns(code, windows) for code, windows in network))
    if not any(windows.valid.any() for _, windows in network):
        note("No window is valid: each needs 90% of both channels' samples, after a warm-up of 4 hours.")
