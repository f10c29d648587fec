"""The figure of a sequence forecast."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from telluria.models.aftershocks.forecast import LARGER_SHOCK_NOTE, SequenceForecast
from telluria.models.geography import Box
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, HOUR_US, format_minute, format_second
from telluria.monitor.reports.aftershocks import MODEL_LABELS, percent
from telluria.monitor.reports.plots.canvas import draw_coast, literal, panels

_NAMED_TOWNS = 7


def _map(axes: Axes, forecast: SequenceForecast, events: Catalog) -> None:
    latitudes, longitudes = forecast.sequence.zone.outline()
    main, pad = forecast.sequence.main, 0.5 * np.ptp(latitudes)
    turn = 360 * np.round(longitudes.mean() / 360)
    west, east = longitudes.min() - turn - pad, longitudes.max() - turn + pad
    box = Box(max(latitudes.min() - pad, -90), min(latitudes.max() + pad, 90), west, min(east, west + 360))
    draw_coast(axes, box)
    axes.locator_params(nbins=4)
    axes.plot(longitudes - turn, latitudes, "--", color="C0")
    sizes = 4 * 2.2 ** (events.magnitude - events.magnitude.min(initial=main.magnitude))
    axes.scatter(box.unwrap(events.longitude), events.latitude, sizes, "0.45", alpha=0.5, linewidths=0)
    axes.plot(box.unwrap(main.longitude), main.latitude, "*", color="C0", markersize=16, markeredgecolor="w")
    axes.set_title("The zone, its earthquakes and its towns")
    if not (towns := [town for town in forecast.towns if box.contains(town.latitude, town.longitude)]):
        return
    places = box.unwrap([town.longitude for town in towns]), [town.latitude for town in towns]
    chances = [town.chances["week"] for town in towns]
    style = {"marker": "s", "cmap": "YlOrRd", "norm": PowerNorm(0.6, 0, 1), "edgecolors": "k"}
    marks = axes.scatter(*places, 36, chances, linewidths=0.5, zorder=3, **style)  # type: ignore[arg-type]
    label, ticks = "chance of MMI VI or more in a week", FuncFormatter(lambda value, _: f"{100 * value:g}%")
    axes.figure.colorbar(marks, ax=axes, label=label, shrink=0.8, format=ticks)
    named: list[float] = []  # latitudes, so that no name is printed over another
    for town in sorted(towns, key=lambda town: -town.population * town.chances["week"]):
        if len(named) < _NAMED_TOWNS and all(abs(town.latitude - other) > pad / 4 for other in named):
            named.append(town.latitude)
            place = float(box.unwrap(town.longitude)), town.latitude
            side: dict[str, Any] = {"xytext": (6, -3), "ha": "left"}
            if place[0] > box.west + 0.7 * (box.east - box.west):
                side = {"xytext": (-6, -3), "ha": "right"}
            paper = {"facecolor": "w", "alpha": 0.7, "linewidth": 0, "pad": 1}
            axes.annotate(literal(town.name), place, textcoords="offset points", size=8, bbox=paper, **side)


def _history(axes: Axes, forecast: SequenceForecast, events: Catalog, scale: str) -> None:
    main_us = forecast.sequence.main.time_us
    age_us = forecast.time_us - main_us
    events = events.between(main_us - age_us // 2, None)
    unit, unit_us = ("days", DAY_US) if age_us > 2 * DAY_US else ("hours", HOUR_US)
    axes.scatter((events.time_us - main_us) / unit_us, events.magnitude, 8, "0.3", linewidths=0)
    axes.plot(0, forecast.sequence.main.magnitude, "*", color="C0", markersize=14)
    axes.axvline((forecast.time_us - main_us) / unit_us, color="C3", linewidth=1, label="this forecast")
    axes.set(title="The sequence so far", xlabel=f"{unit} after the main shock", ylabel=scale)
    axes.legend(loc="upper center")


def _chances(axes: Axes, forecast: SequenceForecast, scale: str) -> None:
    table = np.array([[count.probability for count in (*w.counts, w.larger)] for w in forecast.windows]).T
    axes.imshow(table, cmap="YlOrRd", norm=PowerNorm(0.6, 0, 1.1), aspect="auto")
    for (row, column), chance in np.ndenumerate(table):
        axes.text(column, row, percent(chance), ha="center", va="center", color="w" if chance > 0.45 else "k")
    names = [f"{scale} {count.magnitude:g} or more" for count in forecast.windows[0].counts]
    axes.set_yticks(range(len(table)), [*names, "as large or larger"])
    axes.set_xticks(range(len(forecast.windows)), [f"a {window.name}" for window in forecast.windows])
    axes.set_title("The chance of at least one")
    axes.set_xlabel(textwrap.fill(str(LARGER_SHOCK_NOTE), 66), size=8)


def _counts(axes: Axes, forecasts: Sequence[SequenceForecast], scale: str) -> None:
    for order, forecast in enumerate(forecasts):
        counts = forecast.window("week").counts
        at, low, median, high = np.array([(c.magnitude, c.low, c.median, c.high) for c in counts]).T
        label = MODEL_LABELS.get(forecast.model, forecast.model)
        axes.errorbar(
            at + 0.12 * order, median, [median - low, high - median], fmt="o", capsize=3, label=label
        )
    axes.set_yscale("symlog", linthresh=1, linscale=0.4)
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.set(title="How many in a week: median and 95% range", xlabel=f"{scale}, or more", xticks=at)
    axes.set_ylim(bottom=-0.2)
    axes.legend()


def draw_aftershocks(forecasts: Sequence[SequenceForecast], catalog: Catalog, scale: str) -> Figure:
    """The first forecast in full, with the others' counts beside it."""
    forecast, sequence, scale = forecasts[0], forecasts[0].sequence, literal(scale)
    events = sequence.zone.events(catalog.between(sequence.first.time_us, forecast.time_us))
    figure, (place, history, chances, counts) = panels(2, 2, (5.6, 4.4))
    _map(place, forecast, events)
    _history(history, forecast, events, scale)
    _chances(chances, forecast, scale)
    _counts(counts, forecasts, scale)
    figure.suptitle(
        f"After the {scale} {sequence.main.magnitude:.1f} of {format_second(sequence.main.time_us)}: "
        f"forecast from {format_minute(forecast.time_us)}"
    )
    return figure
