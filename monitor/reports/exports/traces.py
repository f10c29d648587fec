"""`export waveform` and `export spectrum`: one station's archive, then its neighbours'."""

from collections.abc import Iterator

import numpy as np

from telluria.models.errors import InputError
from telluria.monitor.config.file import Config
from telluria.monitor.reports.exports.options import ExportOptions
from telluria.monitor.reports.output import iso_times, write_csv
from telluria.monitor.reports.traces import MARKS, Trace, station_traces
from telluria.monitor.store.database import EARLIEST_US, Store


def _channels(store: Store, options: ExportOptions) -> Iterator[tuple[Trace, int, str]]:
    """Each trace's channels, by number and name. Draws them first, if a plot is asked for."""
    if len(options.stations) != 1:
        raise InputError("name one station with --station; its two nearest neighbours come with it")
    start_us = None if options.start_us == EARLIEST_US else options.start_us
    traces = station_traces(store, options.stations[0], start_us, options.end_us)
    if not len(traces[0].time_us):
        raise InputError(f"the archive holds no samples of {options.stations[0]} in that period")
    if options.plot:
        from telluria.monitor.reports.plots.canvas import save
        from telluria.monitor.reports.plots.traces import draw_traces

        save(draw_traces(traces, "SIMULATED." if store.simulated else ""), options.plot)
    return ((trace, *channel) for trace in traces for channel in enumerate(trace.station.channel_names))


def export_waveform(store: Store, config: Config, options: ExportOptions) -> None:
    """The archived means as recorded, each with its mark, such as gap or burst."""
    header = ("station", "channel", "time", "value", "mark")
    parts = (
        (trace.station.code, name, iso_times(trace.time_us), trace.values[i], np.array(MARKS)[trace.marks[i]])
        for trace, i, name in _channels(store, options)
    )
    write_csv(header, (dict(zip(header, part, strict=True)) for part in parts))


def export_spectrum(store: Store, config: Config, options: ExportOptions) -> None:
    """The power of the archived means, in their squared units per Hz."""
    header = ("station", "channel", "frequency_hz", "power")
    parts = ((trace.station.code, name, *trace.spectrum(i)) for trace, i, name in _channels(store, options))
    write_csv(header, (dict(zip(header, part, strict=True)) for part in parts))
