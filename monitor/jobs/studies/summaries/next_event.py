"""The forecast of the next event, in words."""

from collections.abc import Iterator

from telluria.models.phrase import Phrase
from telluria.models.studies import Report
from telluria.monitor.jobs.studies.summaries.tables import Summary, joined, p_text, table

_QUANTITIES = {
    "interval_days": Phrase("interval in days"),
    "magnitude": Phrase("magnitude"),
    "latitude": Phrase("latitude"),
    "longitude": Phrase("longitude"),
}
_METHODS = {
    "network": Phrase("the network"),
    "monte_carlo": Phrase("Monte Carlo"),
    "previous": Phrase("Previous"),
    "averages": Phrase("Averages"),
}


def _findings(report: Report) -> Iterator[str]:
    point = report["forecast"]
    yield Phrase(
        "After the event of {last}, NCEL puts the next one of magnitude {least:g} or more on {day}, "
        "with magnitude {magnitude:.1f}, near {latitude:.2f}, {longitude:.2f}.",
        last=report["last_event"][:10],
        least=report["least_magnitude"],
        day=point["time"][:10],
        **{name: point[name] for name in ("magnitude", "latitude", "longitude")},
    )
    if point["time"][:10] < report["at"][:10]:
        yield Phrase("That day has passed without it.")
    yield Phrase("The ranges below show how little a single date and place mean.")


def _track_record(report: Report) -> Iterator[str]:
    scores = report["scores"]
    yield Phrase("over {count} events, each forecast from earlier ones,", count=report["scored_events"])
    if won := [_QUANTITIES[name] for name, one in scores.items() if one["beats_baselines"]]:
        yield Phrase("the network beats all three baselines on {quantities}.", quantities=joined(won, ", "))
    else:
        yield Phrase("the network shows no skill over the naive baselines.")
    if lost := [
        Phrase("{a} ({b})", a=_QUANTITIES[name], b=_METHODS[one["best"]])
        for name, one in scores.items()
        if one["best"] != "network"
    ]:
        yield Phrase("A baseline wins on {quantities}.", quantities=joined(lost, ", "))


def summarize(report: Report) -> Summary:
    """The forecast with its ranges, and its errors beside the baselines'."""
    scores = report["scores"]
    ranges = (
        [
            f"{row['probability']:.0%}",
            [time[:10] for time in row["time"]],
            row["magnitude"],
            *(round(row[key]) for key in ("semi_major_km", "semi_minor_km", "azimuth")),
        ]
        for row in report["intervals"]
    )
    errors = (
        [
            _QUANTITIES[name],
            _METHODS[method],
            *(one[key] and f"{one[key]:.4g}" for key in ("mad", "mse", "rmse", "theil_u")),
            one["r"],
            p_text(scored) if method == "network" else "",
        ]
        for name, scored in scores.items()
        for method, one in scored["methods"].items()
    )
    return Summary(
        joined(_findings(report)),
        joined(_track_record(report)),
        [
            table(
                Phrase("Confidence intervals and ellipses"),
                Phrase("chance | date | magnitude | semi-major km | semi-minor km | azimuth"),
                ranges,
            ),
            table(
                Phrase("Errors, walking forward"),
                Phrase("quantity | method | MAD | MSE | RMSE | Theil's U | R | p against the baselines"),
                errors,
            ),
        ],
    )
