"""The four indexes over time."""

from collections.abc import Mapping, Sequence

from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure

from telluria.models.geoelectric.windows import Windows
from telluria.monitor.reports.plots.canvas import literal, panels

_NAMES = ("C, correlation", "V, variance", "S, skewness", "K, kurtosis")


def draw_indexes(network: Sequence[tuple[str, Windows]], channels: Mapping[str, Sequence[str]]) -> Figure:
    """A panel for each index, with a line for each of the stations' `channels`."""
    figure, axes = panels(4, 1, (10, 2), sharex=True)
    for code, windows in network:
        times = windows.end_us.astype("datetime64[us]")
        for column in range(4 * len(channels[code])):
            label = literal(f"{code} channel {column // 4 + 1} ({channels[code][column // 4]})")
            axes[column % 4].plot(times, windows.indexes[:, column], linewidth=0.8, label=label)
    for panel, name in zip(axes, _NAMES, strict=True):
        panel.set_ylabel(name)
        if name[0] in "VK" and any(windows.valid.any() for _, windows in network):
            panel.set_yscale("log")
    axes[3].xaxis.set_major_formatter(ConciseDateFormatter(axes[3].xaxis.get_major_locator()))
    axes[3].set_xlabel("End of the window, UTC")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    return figure
