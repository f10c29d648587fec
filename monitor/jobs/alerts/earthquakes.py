"""The job of the probability alerts. It needs only the catalogue, so no other job's failure silences it."""

from functools import lru_cache

import numpy as np

from telluria.alerts.following import follow_sequences
from telluria.alerts.lifecycle import Changes
from telluria.alerts.shaking import TownsAtRisk
from telluria.alerts.situation import WEEK_US, Situation, version_in
from telluria.ingest.towns import towns_around
from telluria.models.aftershocks.sequences import REVISION_ALLOWANCE, Sequence, Shock, find_sequences
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.alerts import evidence
from telluria.monitor.jobs.sequences import finding
from telluria.monitor.store import alerts as records
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import earthquakes
from telluria.monitor.store.known_events import events_before
from telluria.monitor.store.sequences import latest_forecast, sequences_at

_exposure = lru_cache(maxsize=4)(TownsAtRisk)


def _shocks(catalog: Catalog) -> list[Shock]:
    return [Shock.at(catalog, index) for index in range(len(catalog))]


def _sequences(store: Store, config: Config, now_us: int) -> list[Sequence]:
    """The open sequences: the stored ones or, if those lag behind the catalogue, a search of our own."""
    if not any(finding.due(store, config, now_us)):
        return sequences_at(store, now_us)
    catalog, known = events_before(store, now_us), sequences_at(store, now_us, ended=True)
    found = find_sequences(catalog, now_us, finding.least_magnitude(config), known, config.region.box)
    return [sequence for sequence in found if sequence.status == "open"]


def situation_at(store: Store, config: Config, sequences: list[Sequence], now_us: int) -> Situation:
    """What the store knew at `now_us` about these sequences."""
    catalog = events_before(store, now_us)

    def present(shock: Shock) -> Shock | None:
        near = catalog.between(shock.time_us - DAY_US, shock.time_us + DAY_US)
        for events in (near, catalog):  # the short search nearly always finds it
            if len(same := np.flatnonzero(events.id == shock.id)):
                return Shock.at(events, same[0])
        return version_in(_shocks(near), shock)

    forecast, known = evidence.present_forecast(store, config, now_us), []
    if forecast:
        since_us = min((sequence.first.time_us for sequence in sequences), default=now_us) - WEEK_US
        least = finding.least_magnitude(config) - REVISION_ALLOWANCE
        known = _shocks(
            earthquakes(store, forecast.outlook.forecast.time_us - 1, since_us, least_magnitude=least)
        )
    return Situation(
        now_us,
        config.region.forecast_grid,
        config.alerts.policy,
        _exposure(towns_around(config.region.box), config.forecast.mw_offset_in(config.region)),
        sequences,
        present,
        forecast.outlook if forecast else None,
        known,
        bool(forecast and forecast.stale),
        lambda sequence: latest_forecast(store, sequence.id, now_us),
        config.alerts.districts,
    )


def watch(store: Store, config: Config, now_us: int) -> Changes:
    """What the catalogue and the forecasts, as they stand, change in the probability alerts."""
    sequences, alerts = _sequences(store, config, now_us), records.open_alerts(store, "probability")
    if not sequences and not alerts:
        return Changes(now_us)
    approvals = {alert.id: records.handling_of(store, alert.id).approval for alert in alerts}
    return follow_sequences(
        alerts + records.closed_alerts(store, "probability", now_us - 2 * WEEK_US),
        situation_at(store, config, sequences, now_us),
        approved=[name for name, approval in approvals.items() if approval == "approved"],
        unreleased=[name for name, approval in approvals.items() if approval in ("awaited", "rejected")],
    )


def wakes(store: Store, config: Config, after_us: int, until_us: int) -> list[int]:
    """A replay stops after each shock that could matter, and when an update was promised."""
    promised = [alert.finding.next_us for alert in records.open_alerts(store, "probability")]
    due_us = [time_us for time_us in promised if time_us and after_us < time_us <= until_us]
    return [*finding.wakes(store, config, after_us, until_us), *due_us]
