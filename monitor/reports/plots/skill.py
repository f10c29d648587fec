"""A back-test's scores as a figure."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from telluria.monitor.reports.plots.canvas import panels


def _draw_quantiles(axes: Axes, test: dict[str, Any], title: str) -> None:
    even = test["forecasts"] / 10
    axes.bar(np.arange(10) / 10, test["histogram"], 0.1, align="edge", edgecolor="white")
    axes.axhspan(
        *(even + np.array([-1.96, 1.96]) * np.sqrt(0.9 * even)), color="0.5", alpha=0.25, label="95% if right"
    )
    axes.set(title=title, xlabel="quantile among simulated weeks", ylabel="weeks", xlim=(0, 1))
    axes.set_ylim(bottom=0)
    axes.legend(loc="lower left")


def draw_skill(report: Mapping[str, Any]) -> Figure:
    """The running gains, the weekly tests, the calibration and Molchan's diagram."""
    figure, (gain, number, spatial, stations, reliability, molchan) = panels(2, 3, (4.2, 3.3))
    running = report["running"]
    times = np.array([time.rstrip("Z") for time in running["time"]], dtype="datetime64[us]")
    for axes, key, name in (
        (gain, "over_smoothed", "the smoothed map"),
        (stations, "over_etas", "ETAS alone"),
    ):
        axes.plot(times, running[key])
        axes.set(title=f"Gain over {name}", ylabel="nats so far")
        axes.tick_params(axis="x", labelrotation=30)
    if not any(running["over_etas"]):
        stations.text(0.5, 0.7, "no station has moved the map", ha="center", transform=stations.transAxes)
    _draw_quantiles(number, report["number_test"], "Observed 7-day counts")
    _draw_quantiles(spatial, report["spatial_test"], "Observed places")
    points = report["reliability"]
    span = np.array([min(1e-5, min(points["forecast"]) / 2), 1])
    reliability.loglog(span, span, color="0.6")
    reliability.fill_between(span, span / 1.5, span * 1.5, color="0.5", alpha=0.25, label="within 1.5 times")
    reliability.legend(loc="upper left")
    reliability.plot(points["forecast"], np.where(points["observed"], points["observed"], np.nan), "o")
    reliability.set(title="Reliability", xlabel="forecast probability", ylabel="observed frequency")
    molchan.semilogx(guess := np.geomspace(1e-5, 1), 1 - guess, color="0.6", label="guessing")
    for name, curve in report["molchan"].items():
        if curve:
            molchan.plot(curve["alarmed"][1:], curve["missed"][1:], label=name)
    molchan.set(title="Molchan", xlabel="share of space-time alarmed", ylabel="share missed", xlim=(1e-5, 1))
    molchan.legend()
    return figure
