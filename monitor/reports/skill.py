"""A back-test's scores as readable text."""

from collections.abc import Mapping
from typing import Any

from telluria.alerts.backtest import describe_report
from telluria.models.text import aligned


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


def _calibration(levels: dict[str, Any]) -> list[str]:
    if levels["worst_factor"] is None:
        return ["Stated probabilities: too few earthquakes to judge"]
    rows = zip(levels["forecast"], levels["observed"], levels["hits"], strict=True)
    return [
        f"At every level, the stated probability is right within a factor of {levels['worst_factor']:.2f}:",
        "     stated   observed  cells with an earthquake",
        *(f"  {stated:>9.2g}  {observed:>9.2g}  {hits:>8,}" for stated, observed, hits in rows),
    ]


def _own_forecasts(name: str, scores: dict[str, Any]) -> list[str]:
    return [
        "",
        f"{name}: {scores['forecasts']:,} forecasts, {scores['start'][:10]} to {scores['end'][:10]}, "
        "in the cells that it covers. This test cannot know what data they were made from.",
        f"Earthquakes: {scores['earthquakes']:,}; expected {scores['expected']['own']:,.1f}",
        f"Gain over Telluria's forecast: {_gain(scores['gain_over_published'])}",
        f"Gain over the smoothed map: {_gain(scores['gain_over_smoothed'])}",
        *_calibration(scores["reliability"]),
    ]


def _aftershocks(standings: list[dict[str, Any]]) -> list[str]:
    head = [
        "window",
        "model",
        "magnitude",
        "sequences",
        "forecasts",
        "came",
        "expected",
        "in range",
        "log score",
    ]
    cells = (
        "{window} {model} {magnitude:g} {sequences:,} {forecasts:,} {came:,} {expected:,.1f} {covered:.0%} "
        "{log_score:.2f}"
    )
    rows = [cells.format_map(standing).split() for standing in standings]
    return (
        ["", "Sequence forecasts; a higher log score is better", *aligned([head, *rows], 2)] if rows else []
    )


def skill_text(report: Mapping[str, Any]) -> str:
    """What `telluria evaluate` prints."""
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
    lines += _calibration(report["reliability"])
    if report["stations"]:
        lines.append(f"Gain over ETAS: {_gain(report['gain_over_etas'])}")
    for station in report["stations"]:
        since = f", first trusted {station['first_trusted'][:10]}" if station["first_trusted"] else ""
        lines.append(
            f"  {station['station']:<8}log ratio {station['log_ratio']:+.2f} "
            f"of {station['log_threshold']:.2f}{since}"
        )
    lines.append(f"Are the stations helping? {report['sentence']}")
    for name, scores in report["own_forecasts"].items():
        lines += _own_forecasts(name, scores)
    lines += _aftershocks(report["aftershocks"])
    lines += ["", *describe_report(report["alerts"])[:-1], *describe_report(report["alerts_for_larger"])]
    return "\n".join(lines)
