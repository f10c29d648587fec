"""The figures of the four studies, drawn from their reports in JSON's own types."""

import math

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from telluria.models.geography import KM_PER_DEGREE, Grid
from telluria.models.studies import Report
from telluria.monitor.jobs.studies.summaries.regimes import fitted_areas, model_name
from telluria.monitor.reports.plots.canvas import draw_cells, literal, panels


def regimes(report: Report) -> Figure:
    """Each area's maxima over its decoded states, beside their histogram and the fitted density."""
    areas = fitted_areas(report)
    figure, axes = panels(len(areas), 2, (5, 2 if len(areas) > 1 else 3.6), width_ratios=[4, 1], sharey="row")
    for (name, area), series, side in zip(areas, axes[::2], axes[1::2], strict=True):
        model, coming = area["selected"], area["next_year"]
        year, maximum, state = (
            np.array([row[key] for row in area["years"]], dtype=float)
            for key in ("year", "magnitude", "state")
        )
        means, sigmas = np.array(model["means"]), np.array(model["sigmas"])
        level, reach = means[state.astype(int)], 1.96 * sigmas[state.astype(int)]
        series.fill_between(year, level - reach, level + reach, step="mid", alpha=0.15, linewidth=0)
        series.step(year, level, where="mid", label="state: mean, 95%")
        series.plot(year, maximum, "k.", label="annual maximum")
        series.vlines(coming["year"], *coming["interval_95"], color="C1", linewidth=3, label="next year, 95%")
        series.set(ylabel="magnitude", title=f"{literal(name)}: {model_name(model)}")
        low, high = series.get_ylim()
        scale = np.linspace(low, high, 200)
        density = np.exp(-0.5 * ((scale[:, None] - means) / sigmas) ** 2) / (sigmas * math.sqrt(2 * math.pi))
        side.hist(maximum[np.isfinite(maximum)], 12, density=True, orientation="horizontal", color="0.8")
        side.plot(density @ model["shares"], scale)
        side.set_xticks([])
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure


def next_event(report: Report) -> Figure:
    """Alves's two maps, and the network's errors beside the baselines'."""
    figure, (usual, combined, errors) = panels(1, 3, (4.3, 4.4))
    grid, point = Grid(**report["map"]["grid"]), report["forecast"]
    top = max(*report["map"]["combined"], 1e-6)
    for axes, key, title in (
        (usual, "background", "Background"),
        (combined, "combined", f"With the forecast, {report['at'][:10]}"),
    ):
        values = np.ma.masked_equal(report["map"][key], 0)
        draw_cells(
            axes, grid, values, "daily probability of I ≥ VI", norm=LogNorm(top / 100, top), cmap="YlOrRd"
        )
        axes.set_title(title)
    turn = np.linspace(0, 2 * np.pi, 100)
    for row, style in zip(report["intervals"][::2], ("-", ":"), strict=True):
        ring = row["semi_major_km"] * np.cos(turn) + 1j * row["semi_minor_km"] * np.sin(turn)
        ring = ring * np.exp(1j * math.radians(row["azimuth"])) / KM_PER_DEGREE  # north + i east
        longitude = point["longitude"] + ring.imag / math.cos(math.radians(point["latitude"]))
        combined.plot(
            longitude, point["latitude"] + ring.real, f"C0{style}", label=f"{row['probability']:.0%} ellipse"
        )
    combined.legend(loc="upper left", fontsize="small")
    scores = [one["methods"] for one in report["scores"].values()]
    for place, method in enumerate(scores[0]):
        ratios = [one[method]["rmse"] / (one["averages"]["rmse"] or math.nan) for one in scores]
        errors.bar(np.arange(4) + 0.2 * place - 0.3, ratios, 0.2, label=method.replace("_", " "))
    errors.axhline(1, color="k", linewidth=0.6)
    errors.set_xticks(range(4), ["interval", "magnitude", "latitude", "longitude"])
    errors.set(title="RMSE over that of Averages", ylim=(0, 1.3 * errors.get_ylim()[1]))
    errors.legend(ncols=2, fontsize="small")
    return figure


def magnitude_test(report: Report) -> Figure:
    """The unit square and the triangle at each threshold, and completeness after the largest shock."""
    from telluria.models.studies.magnitudes.ecdf_test import BINS, differences

    rows = [row for row in report["thresholds"] if row["all"]]
    figure, axes = panels(2, len(rows) + 1, (2.9, 2.9))
    top, bottom = axes.reshape(2, -1)
    edges = np.arange(0.5 - BINS, BINS) / BINS
    for row, square, triangle in zip(rows, top, bottom, strict=False):
        shares = np.array(row["all"]["square"])
        image = square.imshow(
            shares * BINS**2, origin="lower", extent=(0, 1, 0, 1), cmap="RdBu_r", vmin=0, vmax=2
        )
        square.set(
            title=f"M ≥ {row['threshold']:g}: p = {row['all']['p_value']:.3f}",
            xlabel="trigger's ECDF",
            ylabel="offspring's ECDF",
        )
        triangle.stairs(differences(shares) * BINS, edges, fill=True, color="0.7")
        triangle.plot([-1, 0, 1], [0, 1, 0], "C3")
        triangle.set(xlabel="offspring - trigger", ylabel="density", ylim=(0, 1.4))
        bottom[-1].plot(edges[1:], differences(shares - 1 / BINS**2).cumsum(), label=f"{row['threshold']:g}")
    figure.colorbar(image, ax=top[-2], label="weight over even", shrink=0.8)
    bottom[-1].set(xlabel="offspring - trigger", ylabel="CDF less the triangle's")
    bottom[-1].legend(fontsize="small")
    decay = report["completeness"]["after_largest_shock"]
    days = [math.sqrt(row["from_days"] * row["to_days"]) for row in decay]
    for key, style, label in (("mc", "ko", "measured"), ("assumed_mc", "C3-", "assumed")):
        top[-1].plot(days, [row[key] for row in decay], style, label=label)
    top[-1].set(
        xlim=(1e-3, 100),
        xscale="log",
        title="Completeness",
        xlabel="days after the largest shock",
        ylabel="Mc",
    )
    top[-1].legend(fontsize="small", title=None if decay else "too few aftershocks")
    return figure


def tips(report: Report) -> Figure:
    """The joint map, and Molchan's diagram out of sample."""
    figure, (place, diagram) = panels(1, 2, (5, 4.6))
    votes = np.array(report["map"]["vote"], dtype=float)
    draw_cells(
        place,
        Grid(**report["map"]["grid"]),
        votes,
        "share of the vote (blank: no model)",
        vmin=0,
        vmax=1,
        cmap="cividis",
    )
    place.set_title(f"Joint map, {report['day'][:10]}")
    for station in report["stations"]:
        colour = {"alarm": "red", "no alarm": "white"}.get(station["status"], "0.6")
        place.plot(station["longitude"], station["latitude"], "^", color=colour, markeredgecolor="k")
    place.set_xlabel("stations: red in alarm, white not, grey not judged")
    diagram.plot([0, 1], [1, 0], "k--", linewidth=0.8, label="guessing")
    if tested := [one["test"] for one in report["stations"] if one["test"]]:
        diagram.plot(
            [one["alarmed_share"] for one in tested],
            [1 - one["hit_rate"] for one in tested],
            "C1^",
            label="a station's best model",
            clip_on=False,
        )
    if report["test"]:
        diagram.plot(*report["test"]["molchan"].values(), "C0", label="joint map")
    diagram.set(
        title="Out of sample",
        xlabel="alarmed share",
        ylabel="missed share",
        xlim=(0, 1),
        ylim=(0, 1),
        aspect=1,
    )
    diagram.legend(fontsize="small")
    return figure


def draw(study: str, report: Report) -> Figure:
    """The figure of the study that is named."""
    figure = {one.__name__: one for one in (regimes, next_event, magnitude_test, tips)}[study](report)
    if report.get("simulated"):
        figure.suptitle("Simulated", fontweight="bold")
    return figure
