"""Stations' waveforms, with their faults marked, and their spectra."""

from collections.abc import Sequence

import numpy as np
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure

from telluria.monitor.reports.plots.canvas import literal, panels
from telluria.monitor.reports.traces import MARKS, Trace

_COLOURS = {
    "warm-up": "#f0e442",
    "storm": "#cc79a7",
    "maintenance": "#009e73",
    "gap": "#999999",
    "flat": "#56b4e9",
    "burst": "#d55e00",
}


def draw_traces(traces: Sequence[Trace], title: str = "") -> Figure:
    """A row for each channel: its waveform on the left, and its spectrum on the right."""
    rows = [(trace, channel) for trace in traces for channel in range(len(trace.values))]
    figure, axes = panels(len(rows), 2, (6, 1.8), sharex="col", width_ratios=[3, 1])
    legend = {}
    for (trace, channel), waveform, spectrum in zip(rows, axes[::2], axes[1::2], strict=True):
        outline = trace.outline(channel, 1500)
        times = outline["time_us"].astype("datetime64[us]")
        waveform.fill_between(
            times, outline["low"], outline["high"], color="#1f3b63", linewidth=0.6, zorder=2
        )
        for kind, *span_us in outline["marks"]:
            span = np.array(span_us).astype("datetime64[us]")
            legend[kind] = waveform.axvspan(*span, color=_COLOURS[kind], alpha=0.45, linewidth=0.8)
        sound = trace.values[channel, trace.marks[channel] < MARKS.index("gap")]
        if len(sound) and (margin := 0.1 * np.ptp(sound)):  # a burst runs off the chart
            waveform.set_ylim(sound.min() - margin, sound.max() + margin)
        waveform.set_ylabel(literal(f"{trace.station.code}\n{trace.station.channel_names[channel]}"))
        hz, power = trace.spectrum(channel)
        if power.any():
            spectrum.loglog(hz, power, color="#1f3b63", linewidth=1)
        else:
            spectrum.text(0.5, 0.5, "too little sound data", ha="center", transform=spectrum.transAxes)
    axes[0].set_title(f"{title} Means as recorded, before gains and filter".strip(), loc="left")
    axes[1].set_title("Power (units² per Hz)", loc="left")
    axes[-2].xaxis.set_major_formatter(ConciseDateFormatter(axes[-2].xaxis.get_major_locator()))
    axes[-2].set_xlabel("Time, UTC")
    axes[-1].set_xlabel("Frequency, Hz")
    if legend:
        figure.legend(legend.values(), legend, loc="outside lower center", ncols=6, frameon=False)
    return figure
