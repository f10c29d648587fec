"""`export waveform` and `export spectrum`: one station's archive, then its neighbours'."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from telluria.models.errors import InputError
from telluria.monitor.config.file import Config
from telluria.monitor.reports.output import iso_times, write_csv
from telluria.monitor.reports.traces import MARKS, Trace, station_traces
from telluria.monitor.store.database import Store


def _channels(
    store: Store, station: Sequence[str], start_us: int | None, end_us: int | None, plot: Path | None
) -> Iterator[tuple[Trace, int, str]]:
    """Each trace's channels, by number and name. They are drawn first, if a plot is asked for."""
    if len(station) != 1:
        raise InputError("name one station with --station; its two nearest neighbours come with it")
    traces = station_traces(store, station[0], start_us, end_us)
    if not len(traces[0].time_us):
        raise InputError(f"the archive holds no samples of {station[0]} in that period")
    if plot:
        from telluria.monitor.reports.plots.canvas import save
        from telluria.monitor.reports.plots.traces import draw_traces

        save(draw_traces(traces, "SIMULATED." if store.simulated else ""), plot)
    return ((trace, *channel) for trace in traces for channel in enumerate(trace.station.channel_names))


def export_waveform(
    store: Store,
    config: Config,
    station: Sequence[str] = (),
    start_us: int | None = None,
    end_us: int | None = None,
    plot: Path | None = None,
) -> None:
    """The archived means as recorded, each with its mark, such as gap or burst."""
    channels = _channels(store, station, start_us, end_us, plot)
    header = ("station", "channel", "time", "value", "mark")
    parts = (
        (trace.station.code, name, iso_times(trace.time_us), trace.values[i], np.array(MARKS)[trace.marks[i]])
        for trace, i, name in channels
    )
    write_csv(header, (dict(zip(header, part, strict=True)) for part in parts))


def export_spectrum(
    store: Store,
    config: Config,
    station: Sequence[str] = (),
    start_us: int | None = None,
    end_us: int | None = None,
    plot: Path | None = None,
) -> None:
    """The power of the archived means, in their squared units per Hz."""
    channels = _channels(store, station, start_us, end_us, plot)
    header = ("station", "channel", "frequency_hz", "power")
    parts = ((trace.station.code, name, *trace.spectrum(i)) for trace, i, name in channels)
    write_csv(header, (dict(zip(header, part, strict=True)) for part in parts))
