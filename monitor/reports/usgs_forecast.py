"""A sequence forecast in the shape of USGS's `forecast.json`."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from telluria.models.aftershocks.forecast import (
    COUNT_EDGES,
    FRACTILES,
    LARGER_SHOCK_NOTE,
    OUR_MODEL,
    REFERENCE_MODEL,
    Count,
    SequenceForecast,
)
from telluria.models.times import DAY_US

MODEL_NAMES = {
    OUR_MODEL: "Telluria's epidemic-type aftershock sequence (ETAS) model",
    REFERENCE_MODEL: "Reasenberg-Jones (1989, 1994) aftershock model (Bayesian Combination)",
}
_NO_NEXT_FORECAST = -1


def _bin(count: Count) -> dict[str, Any]:
    return {
        "magnitude": count.magnitude,
        "p95minimum": count.low,
        "p95maximum": count.high,
        "probability": count.probability,
        "median": count.median,
        "fractileValues": count.fractiles,
        "barPercentages": [round(100 * share) for share in count.shares],
    }


def usgs_document(forecast: SequenceForecast, about: Mapping[str, Any]) -> dict[str, Any]:
    """USGS's keys, with times in milliseconds. The rest, and `about`, stand under `telluria`."""
    sequence, zone, time_ms = forecast.sequence, forecast.sequence.zone, forecast.time_us // 1000
    windows = [
        {
            "timeStart": time_ms,
            "timeEnd": time_ms + round(window.days * DAY_US / 1000),
            "label": f"1 {window.name.title()}",
            "bins": [_bin(count) for count in window.counts],
            "aboveMainshockMag": _bin(window.larger),
        }
        for window in forecast.windows
    ]
    line = {"regionLength": zone.length_km, "regionStrike": zone.strike} if zone.length_km else {}
    parameters = {
        **dict(forecast.parameters),
        "magMain": sequence.main.magnitude,
        "Mcat": forecast.mc,
        "regionType": "capsule" if line else "circle",
        "regionCenterLat": zone.latitude,
        "regionCenterLon": math.remainder(zone.longitude, 360),
        "regionRadius": zone.radius_km,
        **line,
    }
    return {
        "creationTime": time_ms,
        "expireTime": windows[-1]["timeEnd"],
        "advisoryTimeFrame": "1 Week",
        "template": "Mainshock",
        "injectableText": "SIMULATED data. No such earthquake happened." if about.get("simulated") else "",
        "observations": [{"magnitude": magnitude, "count": count} for magnitude, count in forecast.observed],
        "model": {
            "name": MODEL_NAMES.get(forecast.model, forecast.model),
            "reference": "docs/aftershocks.md",
            "parameters": parameters,
        },
        "fractileProbabilities": FRACTILES,
        "barLabels": COUNT_EDGES,
        "forecast": windows,
        "nextForecastTime": _NO_NEXT_FORECAST if forecast.next_us is None else forecast.next_us // 1000,
        "telluria": {
            "sequence": sequence.id,
            "model": forecast.model,
            "seed": forecast.seed,
            "main_shock": asdict(sequence.main),
            "zone": asdict(zone),
            "towns": [asdict(town) for town in forecast.towns],
            "calm": [asdict(calm) for calm in forecast.calm],
            "usual_per_day": [{"magnitude": m, "rate": rate} for m, rate in forecast.usual_per_day],
            "larger_shock_note": str(LARGER_SHOCK_NOTE),
            **about,
        },
    }
