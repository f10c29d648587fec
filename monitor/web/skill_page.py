"""How good the issued forecasts have been, and whether the stations help."""

from typing import Any

import numpy as np
from fastapi import APIRouter, Request, Response

from telluria.models.aftershocks.forecast import OUR_MODEL
from telluria.models.times import parse_time
from telluria.monitor.store.database import Store
from telluria.monitor.store.scores import skill
from telluria.monitor.store.sequence_scores import Standing, scoreboard
from telluria.monitor.store.trust import Trust, trust, trust_history
from telluria.monitor.web.access import viewer_of
from telluria.monitor.web.charts import Axis, Chart, Series, chance_axis, chart_data
from telluria.monitor.web.rendering import reading, render, words_of
from telluria.monitor.web.words import Words

router = APIRouter()

_MOST_STATIONS = 40  # those with the best records are shown
_MOST_TIMES = 150
_TRUSTED_TONES = ("good", "info", "warn", "channel-2")

Scores = dict[str, Any]


def _best_records(request: Request, store: Store) -> dict[str, Trust]:
    ranked = sorted(trust(store).items(), key=lambda item: -item[1].log_ratio)
    return dict(ranked[:_MOST_STATIONS]) if viewer_of(request).internal else {}


def _standings(store: Store) -> tuple[Standing, Standing] | None:
    """Our aftershock forecasts' record and the standard model's, for a week and magnitude 4 if possible."""
    board = [one for one in scoreboard(store) if one.window in ("day", "week")]
    board.sort(
        key=lambda one: (one.window != "week", abs(one.magnitude - 4), one.magnitude, one.model != OUR_MODEL)
    )
    return (board[0], board[1]) if len(board) > 1 and board[0].model == OUR_MODEL else None


@router.get("/skill")
def page(request: Request) -> Response:
    """Whether the forecast beats its references, in words first."""
    with reading(request) as (store, _):
        scores, records, standings = skill(store), _best_records(request, store), _standings(store)
    gain = scores and scores["gain_over_smoothed"]
    factor = None if not gain or gain["per_earthquake"] is None else np.exp(gain["per_earthquake"])
    factors = gain and gain["interval"] and np.exp(gain["interval"]).tolist()
    return render(
        request,
        "skill.html",
        skill=scores,
        records=records,
        factor=factor,
        factors=factors,
        standings=standings,
    )


def _guide(x: list[float], y: list[float]) -> Series:
    return Series("", "none", x, y, dashed=True)


def _running(scores: Scores, with_stations: bool, say: Words) -> Chart:
    _, running = say._, scores["running"]
    time_ms = [parse_time(time) // 1000 for time in running["time"]]
    series = [Series(_("over the usual map"), "info", time_ms, running["over_smoothed"])]
    if with_stations:
        series.append(Series(_("over the forecast without stations"), "good", time_ms, running["over_etas"]))
    return Chart(
        _("The gain so far"), series, note=_("In nats. A rising line means that the forecast does better.")
    )


def _reliability(scores: Scores, say: Words) -> Chart:
    _, found = say._, scores["reliability"]
    title = _("Do the chances come true?")
    if not (pairs := [pair for pair in zip(found["forecast"], found["observed"], strict=True) if pair[1]]):
        return Chart(title, note=_("No earthquake has been scored yet."))
    axis, (forecast, observed) = chance_axis(pairs, say), zip(*pairs, strict=True)
    assert axis.range
    texts = [
        _("{observed}, where {forecast} was forecast", observed=say.chance(o), forecast=say.chance(f))
        for f, o in pairs
    ]
    series = [
        _guide([*axis.range], [*axis.range]),
        Series(_("observed"), "info", forecast, observed, "dots", texts=texts),
    ]
    note = _(
        "How often a cell had an earthquake (up), by the chance that it was given (across)."
        " The diagonal is right."
    )
    return Chart(title, series, axis, axis, note)


def _molchan(scores: Scores, say: Words) -> Chart:
    _, curves = say._, scores["molchan"]
    title = _("Molchan diagram")
    if not curves["published"]:
        return Chart(title, note=_("No earthquake has been scored yet."))
    series = [
        Series(
            _("{name}, area skill {skill:.2f}", name=name, skill=curve["area_skill"]),
            tone,
            curve["alarmed"],
            curve["missed"],
        )
        for name, tone, curve in (
            (_("usual"), "none", curves["smoothed"]),
            (_("forecast"), "info", curves["published"]),
        )
    ]
    note = _("Earthquakes missed (up), by the share of cells and days under alarm (across). Lower is better.")
    return Chart(
        title,
        [_guide([0, 1], [1, 0]), *series],
        Axis("percent", range=(0, 1)),
        Axis("percent", range=(0, 1)),
        note,
    )


def _evenness(scores: Scores, say: Words) -> Chart:
    _ = say._
    title = _("Number and spatial tests")
    if not scores["number_test"]["forecasts"]:
        return Chart(title, note=_("No whole week has been scored yet."))
    series = [_guide([0, 1], [0.1, 0.1])]
    for name, tone, test, shift in (
        (_("number"), "info", scores["number_test"], 0.03),
        (_("places"), "channel-2", scores["spatial_test"], 0.07),
    ):
        verdict = _("too few weeks to test") if test["p_value"] is None else f"p = {test['p_value']:.2g}"
        shares = np.array(test["histogram"]) / max(test["forecasts"], 1)
        tenths = np.arange(len(shares)) / 10 + shift
        texts = [f"{share:.0%}" for share in shares]
        series.append(Series(f"{name}, {verdict}", tone, tenths, 0 * shares, "ranges", shares, texts))
    note = _("Where each week fell among its forecast's simulations. Even bars are right.")
    return Chart(title, series, Axis(range=(0, 1)), Axis("percent"), note)


def _records(store: Store, best: dict[str, Trust], say: Words) -> Chart:
    _ = say._
    history: dict[str, list[tuple[int, float]]] = {code: [] for code in best}
    for code, record in trust_history(store, codes=best, most_times=_MOST_TIMES):
        history[code].append((record.time_us // 1000, round(record.log_ratio, 3)))
    series = []
    for rank, (code, record) in enumerate(best.items()):
        tone = _TRUSTED_TONES[rank % len(_TRUSTED_TONES)] if record.trusted else "none"
        time_ms, log_ratios = zip(*history[code], strict=True)
        series.append(Series(code if record.trusted or rank < 3 else "", tone, time_ms, log_ratios))
    times_ms, threshold = (
        [time for points in history.values() for time, _ in points],
        next(iter(best.values())).log_threshold,
    )
    note = _(
        "How much better each station's forecasts did than the map without it, as a log likelihood ratio."
        " Above the dashed line it is trusted."
    )
    return Chart(
        _("Each station's record"),
        [_guide([min(times_ms), max(times_ms)], [threshold] * 2), *series[::-1]],
        note=note,
    )


@router.get("/api/skill")
def charts(request: Request) -> Response:
    """The charts of the skill page."""
    say = words_of(request)
    with reading(request) as (store, _):
        scores, best = skill(store), _best_records(request, store)
        records = [_records(store, best, say)] if best else []
    if scores is None:
        return chart_data(request, records)
    tests = (chart(scores, say) for chart in (_reliability, _molchan, _evenness))
    return chart_data(request, [_running(scores, bool(best), say), *tests, *records])
