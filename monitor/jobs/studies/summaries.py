"""Each study's report in sentences and tables, for the terminal and the page alike.

The reports are in JSON's own types, so an unknown number is None.
"""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass

from telluria.models.studies import Report

_QUANTITIES = {
    "interval_days": "interval in days",
    "magnitude": "magnitude",
    "latitude": "latitude",
    "longitude": "longitude",
}
_METHODS = {
    "network": "the network",
    "monte_carlo": "Monte Carlo",
    "previous": "Previous",
    "averages": "Averages",
}


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]

    def __str__(self) -> str:
        widths = [max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in (self.header, *self.rows))
        return "\n  ".join([self.title, *lines])


@dataclass(frozen=True)
class Summary:
    finding: str
    track_record: str
    tables: list[Table]

    def __str__(self) -> str:
        sentences = (
            textwrap.fill(text, 110) for text in (self.finding, f"Track record: {self.track_record}")
        )
        return "\n\n".join([*sentences, *(str(table) for table in self.tables if table.rows)])


def _cell(value: object) -> str:
    if isinstance(value, list):
        return " to ".join(map(_cell, value))
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.2f}"
    return "-" if value is None else str(value)


def _table(title: str, header: str, rows: Iterable[Iterable[object]]) -> Table:
    return Table(title, header.split(" | "), [[_cell(value) for value in row] for row in rows])


def _p(test: Report | None) -> str:
    p_value = test and test["p_value"]
    return "-" if not isinstance(p_value, float) else "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def _pick(report: Report | None, keys: str) -> list[object]:
    return [report[key] if report else None for key in keys.split()]


def model_name(model: Report) -> str:
    names = {
        "gaussian": "one Gaussian",
        "poisson": "one Poisson",
        "mixture": "a {}-group mixture",
        "hmm": "a {}-state HMM",
    }
    return names[model["model"]].format(model["states"])


def _regime_tables(report: Report) -> list[Table]:
    areas = {"zone": report} | {name: area for name, area in report["segments"].items() if "selected" in area}
    names = [model_name(one) for one in report["candidates"]]
    states, bics, tests, laws = [], [], [], []
    for name, area in areas.items():
        model, ranges = area["selected"], area["selected"]["intervals_95"]
        for i, kind in enumerate(model["classes"]):
            stays = (
                [model["transitions"][i][i], ranges["transitions"][i][i]]
                if model["model"] == "hmm"
                else [None] * 2
            )
            sizes = [model["means"][i], ranges["means"][i], model["sigmas"][i], ranges["sigmas"][i]]
            states.append([name, model_name(model), i, kind, model["shares"][i], *sizes, *stays])
        bics.append([name, *map({model_name(one): one["bic"] for one in area["candidates"]}.get, names)])
        normal, serial = area["tests"]["shapiro_wilk"], area["tests"]["ljung_box"]
        tests.append(
            [
                name,
                *_pick(area["maxima"], "years largest mean variance"),
                normal["w"],
                _p(normal),
                serial["q"],
                _p(serial),
            ]
        )
        counts = area["counts"] and model_name(area["counts"]["selected"])
        laws.append(
            [
                name,
                area["events"],
                area["mainshocks"],
                *_pick(area["gutenberg_richter"], "mc since a b b_error"),
                counts,
            ]
        )
    pairs = (
        [
            " / ".join(pair["segments"]),
            pair["maxima"]["tau"],
            _p(pair["maxima"]),
            *_pick(pair["counts"], "tau"),
            _p(pair["counts"]),
        ]
        for pair in report["kendall"]
    )
    thin = ([name, area["unavailable"]] for name, area in report["segments"].items() if name not in areas)
    return [
        _table(
            "States", "area | model | state | class | share | mean | 95% | sigma | 95% | stays | 95%", states
        ),
        _table(
            "BIC (the smallest wins)",
            " | ".join(["area", *(name.removeprefix("a ") for name in names)]),
            bics,
        ),
        _table(
            "Annual maxima",
            "area | years | largest | mean | variance | Shapiro-Wilk W | p | Ljung-Box Q | p",
            tests,
        ),
        _table(
            "Catalogue", "area | events | mainshocks | Mc | since | a | b | ± | model of yearly counts", laws
        ),
        _table("Kendall's tau between segments", "segments | maxima | p | counts | p", pairs),
        _table("Segments without a fit", "segment | why", thin),
    ]


def regimes(report: Report) -> Summary:
    model, years, coming, record = (report[key] for key in ("selected", "years", "next_year", "track_record"))
    finding = (
        f"The annual maxima of {years[0]['year']}-{years[-1]['year']} are best fitted by {model_name(model)}."
    )
    if model["states"] > 1:
        runs: list[list[int]] = []
        for year in (row["year"] for row in years if row["state"] == model["states"] - 1):
            runs.append([runs.pop()[0] if runs and runs[-1][1] == year - 1 else year, year])
        spans = ", ".join(f"{first}-{last}" if first < last else str(first) for first, last in runs)
        finding += f" The highest state ({model['classes'][-1]}) holds in {spans or 'no year'}."
    if not report["declustered"] and (other := model_name(report["selected_for_mainshocks"])) != model_name(
        model
    ):
        finding += f" The choice is fragile: with mainshocks only it is {other}."
    missing = [str(row["year"]) for row in years if row["magnitude"] is None]
    if len(missing) > len(years) / 10:
        finding += (
            f" {len(missing)} years have no event, so a regime may be only a change in what was recorded."
        )
    elif missing:
        finding += f" Years with no event, taken as missing: {', '.join(missing)}."
    if others := {kind: n for kind, n in report["magnitude_types"].items() if kind and kind[:2] != "mw"}:
        finding += f" Not converted to Mw: {sum(others.values()):,} in {', '.join(others).upper()}."
    low, high = coming["interval_95"]
    finding += (
        f" The largest event of {coming['year']} is forecast at {coming['median']:.1f} (95%: {low:.1f} to "
        f"{high:.1f})."
    )
    told = "too few years to score."
    if record:
        gain, error = record["gain_per_year"], record["gain_error"]
        verdict = (
            "better than" if gain > 2 * error else "worse than" if gain < -2 * error else "no better than"
        )
        told = (
            f"over {record['years']} years, each forecast from earlier ones, it did {verdict} one Gaussian "
            f"(log score {gain:+.2f} ± {error:.2f} a year); {record['share_inside_95']:.0%} fell in "
            "the 95% range."
        )
    return Summary(finding, told, _regime_tables(report))


def next_event(report: Report) -> Summary:
    point, scores = report["forecast"], report["scores"]
    finding = (
        f"After the event of {report['last_event'][:10]}, NCEL puts the next one of magnitude "
        f"{report['least_magnitude']:g} or more "
        f"on {point['time'][:10]}, with magnitude {point['magnitude']:.1f}, near "
        f"{point['latitude']:.2f}, {point['longitude']:.2f}. "
        + ("That day has passed without it. " if point["time"][:10] < report["at"][:10] else "")
        + "The ranges below show how little a single date and place mean."
    )
    won = ", ".join(_QUANTITIES[name] for name, one in scores.items() if one["beats_baselines"])
    lost = ", ".join(
        f"{_QUANTITIES[name]} ({_METHODS[one['best']]})"
        for name, one in scores.items()
        if one["best"] != "network"
    )
    told = f"over {report['scored_events']} events, each forecast from earlier ones, the network "
    told += f"beats all three baselines on {won}." if won else "shows no skill over the naive baselines."
    told += f" A baseline wins on {lost}." if lost else ""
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
            _p(scored) if method == "network" else "",
        ]
        for name, scored in scores.items()
        for method, one in scored["methods"].items()
    )
    return Summary(
        finding,
        told,
        [
            _table(
                "Confidence intervals and ellipses",
                "chance | date | magnitude | semi-major km | semi-minor km | azimuth",
                ranges,
            ),
            _table(
                "Errors, walking forward",
                "quantity | method | MAD | MSE | RMSE | Theil's U | R | p against the baselines",
                errors,
            ),
        ],
    )


def magnitude_test(report: Report) -> Summary:
    clear, lowest, periods = (
        report["independent_from"],
        report["thresholds"][0]["threshold"],
        report["periods"],
    )
    if report["verdict"] == "independent":
        finding = f"Magnitudes show no dependence on their triggers' from {clear:g} up, as ETAS assumes."
    elif report["verdict"] == "dependent":
        finding = (
            "Magnitudes depend on their triggers' at the highest threshold that can be tested, against "
            "what ETAS assumes. "
        )
        finding += "Missed events, or a completeness that varies in time or place, may be the cause."
    else:
        level = report["independent_in_complete_times_from"] if clear is None else clear
        gone = f"from {level:g} up" + (" once the time just after large shocks is left out" * (clear is None))
        finding = (
            f"Magnitudes seem to depend on their triggers' at low thresholds, but not {gone}. Missed "
            f"aftershocks do that, so a completeness threshold of {lowest:g} is probably too low "
            "after large shocks. A weak true dependence would look the same."
        )
    told = "the catalogue is too short to test in parts."
    if periods:
        rejected = sum(period["p_value"] < 0.05 for period in periods)
        told = (
            f"at {lowest:g} and above, independence is rejected at 5% in {rejected} of {len(periods)} "
            "periods."
        )
    results = (
        [f"{row['threshold']:g}", row["events"]]
        + [
            cell
            for one in (row["all"], row["complete"])
            for cell in (one and round(one["triggered"]), one and f"{one['correlation']:+.3f}", _p(one))
        ]
        for row in report["thresholds"]
    )
    complete = report["completeness"]
    decay = (
        [f"{row['from_days']:.2g} to {row['to_days']:.3g}", *_pick(row, "events mc assumed_mc")]
        for row in complete["after_largest_shock"]
    )
    shock = complete["largest_shock"]
    return Summary(
        finding,
        told,
        [
            _table(
                "The test",
                "threshold | events | triggered | correlation | p | in complete times | correlation | p",
                results,
            ),
            _table(
                "By period",
                "from | to | correlation | p",
                (
                    [one["start"][:10], one["end"][:10], f"{one['correlation']:+.3f}", _p(one)]
                    for one in periods
                ),
            ),
            _table(
                f"Completeness: {complete['mc']:g} overall, and after the {shock['magnitude']:.1f} of "
                f"{shock['time'][:10]}",
                "days | events | measured Mc | assumed Mc",
                decay,
            ),
        ],
    )


def tips(report: Report) -> Summary:
    stations, test = report["stations"], report["test"]
    alarmed = [one["station"] for one in stations if one["status"] == "alarm"]
    judged = len(alarmed) + sum(one["status"] == "no alarm" for one in stations)
    finding = f"For {report['day'][:10]} and magnitude {report['least_magnitude']:g} or more, "
    if judged:
        finding += (
            f"{judged} of {len(stations)} stations can be judged; in alarm: {', '.join(alarmed) or 'none'}."
        )
        finding += " The map is a vote among models, not a probability."
    else:
        finding += "no station can be judged."
    told = "no target has yet fallen in a test period within reach of a model."
    if test:
        told = (
            f"{'skill' if test['p_value'] < 0.05 else 'no skill'} out of sample. Over "
            f"{test['targets']} targets the joint map's "
            f"area skill is {test['area_skill']:.2f}, where guessing gives 0.50 (p {_p(test)}); votes "
            "of a half or more "
            f"caught {test['hit_rate']:.0%} of them in {test['alarmed_share']:.0%} of the time."
        )
    settings = "radius_km spread indexes anomalous_days observed_days lead_days score"
    rows = (
        [
            one["station"],
            one["status"],
            *_pick(next(iter(one["models"]), None), settings),
            *_pick(one["test"], "targets score"),
            _p(one["test"]),
        ]
        for one in stations
    )
    header = (
        "station | now | Rc | Athr | Nthr | Tthr | Tobs | Tlead | training score | test targets | test "
        "score | p"
    )
    return Summary(
        finding,
        told,
        [_table("Each station's best model (score: hit rate less alarmed share)", header, rows)],
    )
