"""Futures from a model and the catalogue as it stands."""

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.forecast.consistency import as_etas
from telluria.models.forecast.coverage import Gaps
from telluria.models.forecast.futures import Futures
from telluria.models.forecast.issuing import issue
from telluria.models.forecast.model import ForecastModel
from telluria.models.forecast.zones import Zone, rupture_length_km
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.etas.simulation import simulate_futures
from telluria.models.times import DAY_US

RUNS = 10_000


def simulate(
    model: ForecastModel,
    catalog: Catalog,
    time_us: int,
    horizon_days: float,
    magnitude: float,
    seed: int = 0,
    runs: int = RUNS,
    zone: Zone | None = None,
    gaps: Gaps = (),
) -> Futures:
    """The events of `magnitude` or more in `zone`, or else in the model's grid, in each of `runs` futures."""
    runs, end_us = min(runs, 500), time_us + round(horizon_days * DAY_US)
    all = simulate_futures(as_etas(model), time_us, end_us, np.random.default_rng(seed), catalog, runs)
    kept = (zone or model.grid.box).contains(all.latitude, all.longitude) & (
        all.magnitude >= magnitude - 1e-6
    )
    kept = np.flatnonzero(kept)[np.argsort(all.run[kept], kind="stable")]
    return Futures(
        time_us,
        horizon_days,
        runs,
        magnitude,
        model.mw_offset,
        all.run[kept],
        all.days[kept] - time_us / DAY_US,
        all.latitude[kept],
        all.longitude[kept],
        np.full(len(kept), 10.0),
        all.magnitude[kept],
        np.ones(len(kept)),
    )


def expected_counts(
    model: ForecastModel,
    catalog: Catalog,
    time_us: int,
    days: Floats,
    magnitude: float,
    zone: Zone,
    gaps: Gaps = (),
) -> Floats:
    """The mean number of events of `magnitude` or more in `zone` within each of `days` from `time_us`."""
    rates = issue(model, catalog, time_us, tuple(days.tolist()), gaps).rates
    return rates[:, zone.contains(*model.grid.centres())].sum(axis=1) * model.magnitudes.share_above(
        magnitude
    )


def rupture_of(model: ForecastModel, catalog: Catalog, time_us: int, shock: Catalog) -> Zone:
    """The rupture of `shock`, a catalogue of one event, as its aftershocks before `time_us` outline it."""
    length_km = float(rupture_length_km(shock.magnitude[0] + model.mw_offset))
    return Zone(float(shock.latitude[0]), float(shock.longitude[0]), length_km)
