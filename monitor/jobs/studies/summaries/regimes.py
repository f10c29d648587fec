"""The regimes of annual maxima, in words."""

from collections.abc import Iterator

from telluria.models.phrase import Phrase
from telluria.models.studies import Report
from telluria.monitor.jobs.studies.summaries.tables import Summary, TextTable, joined, p_text, pick, table


def model_name(model: Report) -> str:
    """What a fitted model is called."""
    return {
        "gaussian": Phrase("one Gaussian"),
        "poisson": Phrase("one Poisson"),
        "mixture": Phrase("a {states}-group mixture", states=model["states"]),
        "hmm": Phrase("a {states}-state HMM", states=model["states"]),
    }[model["model"]]


def fitted_areas(report: Report) -> list[tuple[str, Report]]:
    """The name and report of the whole zone, and of each segment that has a fit."""
    return [("zone", report), *(item for item in report["segments"].items() if "selected" in item[1])]


def _regime_tables(report: Report) -> list[TextTable]:
    names, segments = [model_name(one) for one in report["candidates"]], report["segments"]
    states, bics, tests, laws = [], [], [], []
    for name, area in fitted_areas(report):
        model, ranges = area["selected"], area["selected"]["intervals_95"]
        for i, kind in enumerate(model["classes"]):
            stays = [one["transitions"][i][i] if model["model"] == "hmm" else None for one in (model, ranges)]
            sizes = [model["means"][i], ranges["means"][i], model["sigmas"][i], ranges["sigmas"][i]]
            states.append([name, model_name(model), i, kind, model["shares"][i], *sizes, *stays])
        bics.append([name, *map({model_name(one): one["bic"] for one in area["candidates"]}.get, names)])
        normal, serial = area["tests"]["shapiro_wilk"], area["tests"]["ljung_box"]
        maxima = pick(area["maxima"], "years largest mean variance")
        tests.append([name, *maxima, normal["w"], p_text(normal), serial["q"], p_text(serial)])
        counts = area["counts"] and model_name(area["counts"]["selected"])
        law = pick(area["gutenberg_richter"], "mc since a b b_error")
        laws.append([name, area["events"], area["mainshocks"], *law, counts])
    pairs = (
        [
            " / ".join(pair["segments"]),
            pair["maxima"]["tau"],
            p_text(pair["maxima"]),
            *pick(pair["counts"], "tau"),
            p_text(pair["counts"]),
        ]
        for pair in report["kendall"]
    )
    thin = ([name, area["unavailable"]] for name, area in segments.items() if "unavailable" in area)
    return [
        table(
            Phrase("States"),
            Phrase("area | model | state | class | share | mean | 95% | sigma | 95% | stays | 95%"),
            states,
        ),
        table(
            Phrase("BIC (the smallest wins)"),
            " | ".join(["area", *(name.removeprefix("a ") for name in names)]),
            bics,
        ),
        table(
            Phrase("Annual maxima"),
            Phrase("area | years | largest | mean | variance | Shapiro-Wilk W | p | Ljung-Box Q | p"),
            tests,
        ),
        table(
            Phrase("Catalogue"),
            Phrase("area | events | mainshocks | Mc | since | a | b | ± | model of yearly counts"),
            laws,
        ),
        table(Phrase("Kendall's tau between segments"), Phrase("segments | maxima | p | counts | p"), pairs),
        table(Phrase("Segments without a fit"), Phrase("segment | why"), thin),
    ]


def _findings(report: Report) -> Iterator[str]:
    model, years, coming = report["selected"], report["years"], report["next_year"]
    yield Phrase(
        "The annual maxima of {first}-{last} are best fitted by {model}.",
        first=years[0]["year"],
        last=years[-1]["year"],
        model=model_name(model),
    )
    runs: list[list[int]] = []
    for year in (row["year"] for row in years if row["state"] == model["states"] - 1 > 0):
        runs.append([runs.pop()[0] if runs and runs[-1][1] == year - 1 else year, year])
    if runs:
        spans = ", ".join(f"{first}-{last}" if first < last else str(first) for first, last in runs)
        yield Phrase("The highest state ({kind}) holds in {years}.", kind=model["classes"][-1], years=spans)
    other = model_name(report["selected_for_mainshocks"])
    if not report["declustered"] and other != model_name(model):
        yield Phrase("The choice is fragile: with mainshocks only it is {model}.", model=other)
    missing = [str(row["year"]) for row in years if row["magnitude"] is None]
    if len(missing) > len(years) / 10:
        yield Phrase(
            "{count} years have no event, so a regime may be only a change in what was recorded.",
            count=len(missing),
        )
    elif missing:
        yield Phrase("Years with no event, taken as missing: {years}.", years=", ".join(missing))
    if others := {kind: n for kind, n in report["magnitude_types"].items() if kind and kind[:2] != "mw"}:
        yield Phrase(
            "Not converted to Mw: {count:,} in {scales}.",
            count=sum(others.values()),
            scales=", ".join(others).upper(),
        )
    (low, high), largest = coming["interval_95"], coming.get("largest_so_far")
    figures = {"year": coming["year"], "median": coming["median"], "low": low, "high": high}
    if largest is not None and largest > coming["median"]:
        yield Phrase(
            "The year {year} has already passed its forecast of {median:.1f} (95%: {low:.1f} to {high:.1f}), "
            "with an event of {largest:.1f}.",
            largest=largest,
            **figures,
        )
    else:
        yield Phrase(
            "The largest event of {year} is forecast at {median:.1f} (95%: {low:.1f} to {high:.1f}).",
            **figures,
        )


def _track_record(record: Report | None) -> str:
    if not record:
        return Phrase("too few years to score.")
    gain, error = record["gain_per_year"], record["gain_error"]
    verdict = Phrase("better than") if gain > 0 else Phrase("worse than")
    return Phrase(
        "over {years} years, each forecast from earlier ones, it did {verdict} one Gaussian "
        "(log score {gain:+.2f} ± {error:.2f} a year); {inside:.0%} fell in the 95% range.",
        years=record["years"],
        verdict=verdict if abs(gain) > 2 * error else Phrase("no better than"),
        gain=gain,
        error=error,
        inside=record["share_inside_95"],
    )


def summarize(report: Report) -> Summary:
    """The chosen model, next year's forecast, and the paper's tables."""
    return Summary(joined(_findings(report)), _track_record(report["track_record"]), _regime_tables(report))
