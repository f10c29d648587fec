"""A walk-forward back-test of forecasts, stations and the alert policy, in one pass."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from telluria.alerts.backtest import PolicyTrial
from telluria.alerts.probability import Outlook
from telluria.models.forecast.gain import rings_of
from telluria.models.forecast.maps import Forecast
from telluria.models.forecast.scoring import TEST_DAYS, Scoreboard, verdict
from telluria.models.forecast.station_trial import StationTrial, latest_states
from telluria.models.forecast.trust import log_threshold
from telluria.models.geoelectric.states import States
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, format_time
from telluria.monitor.config.regions import Region

LATENCY = (
    "This back-test used the final catalogue, with no latency and no revisions; live scores can be lower."
)


def back_test(
    forecasts: Iterable[Forecast],
    catalog: Catalog,
    region: Region,
    period: tuple[int, int],
    board: Scoreboard,
    stations: Mapping[str, tuple[tuple[float, float], States]],
    progress: Callable[[float], None],
) -> dict[str, Any]:
    """`forecasts` come daily from the period's start, with any prompted ones between."""
    start_us, end_us = period
    days_us = np.arange(start_us, end_us, DAY_US)
    states = np.empty((len(days_us), len(stations)))
    for column, (_, series) in enumerate(stations.values()):
        ends_us = series.first_us + series.length_us * np.arange(1, len(series) + 1)
        states[:, column] = latest_states(ends_us, series.filtered, days_us)
    places = np.reshape([place for place, _ in stations.values()], (-1, 2))
    trial, policy, influence = (
        StationTrial(rings_of(region.forecast_grid, *places.T), catalog),
        PolicyTrial(),
        None,
    )
    for forecast in forecasts:
        time_us = forecast.time_us
        if stations and not forecast.prompted and time_us + DAY_US <= end_us:
            today = states[(time_us - start_us) // DAY_US]
            influence = trial.step(forecast.model, time_us, today, forecast.horizons_days)
        published = influence.applied_to(forecast) if influence else forecast
        if time_us + board.horizon_days * DAY_US <= end_us:
            board.add(published, catalog)
        if time_us + TEST_DAYS * DAY_US <= end_us:
            board.test(published, catalog)
        policy.add(Outlook.of(published))
        progress((time_us - start_us) / (end_us - start_us))
    summary, trusted = board.summary(), trial.records.leaders(len(stations))
    records = [
        {
            "station": code,
            "log_ratio": trial.records.log_ratio[k],
            "log_threshold": log_threshold(len(stations)),
            "trusted": k in trusted,
            "first_trusted": None
            if np.isnan(first := trial.first_trusted_us[k])
            else format_time(int(first)),
            "days": trial.days[k],
        }
        for k, code in enumerate(stations)
    ]
    sentence = verdict(summary, int((trial.days > 0).sum()), [r["station"] for r in records if r["trusted"]])
    about = {"sentence": sentence, "latency": LATENCY, "scale": region.scale}
    return about | summary | {"stations": records, "alerts": policy.report(catalog, end_us)}
