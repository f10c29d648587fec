"""Fits and scores as readable text."""

import math
from typing import Any

_UNITS = {"mu": "background events a day", "c": "days", "tau": "days", "D": "km²"}


def etas_text(report: dict[str, Any]) -> str:
    train = report["train"]
    lines = [
        f"ETAS on {train['events']:,} events of magnitude {report['mc']:g} or more, "
        f"{train['start']} to {train['end']}"
    ]
    for name, value in report["parameters"].items():
        error = report["standard_errors"][name]
        spread = "(at its limit)" if math.isnan(error) else f"± {error:.2g}"
        if math.isfinite(value):
            lines.append(f"  {name:<6}{value:<11.5g}{spread:<15}{_UNITS.get(name, '')}".rstrip())
    lines += [
        f"Branching ratio {report['branching_ratio']:.3f}; "
        f"b-value {report['b_value']:.3f} ± {report['b_value_error']:.3f}",
        f"Training log-likelihood per event {train['log_likelihood_per_event']:.4f} (days, km²)",
    ]
    if test := report["test"]:
        lines.append(
            f"Test log-likelihood per event {test['log_likelihood_per_event']:.4f} on {test['events']:,} "
            f"events ({test['expected']:,.0f} expected); "
            f"uniform Poisson {test['poisson_log_likelihood_per_event']:.4f}"
        )
    return "\n".join(lines)


def _gain(gain: dict[str, Any]) -> str:
    if gain["per_earthquake"] is None:
        return "no earthquake to score"
    interval = (
        "95% interval {:+.3f} to {:+.3f}".format(*gain["interval"])
        if gain["interval"]
        else "too short for an interval"
    )
    return f"{gain['per_earthquake']:+.3f} nats an earthquake ({interval})"


def _evenness(test: dict[str, Any]) -> str:
    if not test["forecasts"]:
        return "no week to test"
    p_value = test["p_value"]
    verdict = (
        "too few weeks to judge"
        if p_value is None
        else f"{'even' if p_value >= 0.05 else 'not even'}, p = {p_value:.2g}"
    )
    return f"{' '.join(map(str, test['histogram']))} ({verdict})"


def skill_text(report: dict[str, Any]) -> str:
    lines = [
        f"{report['forecasts']:,} forecasts of {report['scale']} {report['magnitude']:g} or more, each for "
        f"{report['horizon_days']:g}d, {report['start'][:10]} to {report['end'][:10]}",
        report["latency"],
        f"Earthquakes: {report['earthquakes']:,}; expected {report['expected']['published']:,.1f}",
        f"Gain over the smoothed map: {_gain(report['gain_over_smoothed'])}",
        f"Brier score {report['brier']['published']:.3g}; "
        f"skill over the smoothed map {report['brier']['skill']:+.3f}",
        f"Weekly counts by tenth of the forecast's quantiles: {_evenness(report['number_test'])}",
        f"Weekly places by tenth: {_evenness(report['spatial_test'])}",
    ]
    if (molchan := report["molchan"])["published"]:
        ours, usual = (molchan[name]["area_skill"] for name in ("published", "smoothed"))
        lines.append(f"Molchan area skill {ours:.3f}; the smoothed map's {usual:.3f}")
    if report["stations"]:
        lines.append(f"Gain over ETAS: {_gain(report['gain_over_etas'])}")
    for station in report["stations"]:
        since = f", first trusted {station['first_trusted'][:10]}" if station["first_trusted"] else ""
        lines.append(
            f"  {station['station']:<8}log ratio {station['log_ratio']:+.2f} "
            f"of {station['log_threshold']:.2f}{since}"
        )
    return "\n".join([*lines, f"Are the geoelectric stations helping? {report['sentence']}"])
