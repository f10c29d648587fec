"""Stations beside a walk-forward run: each day's shadow forecasts, their record, and the published map."""

from functools import lru_cache

import numpy as np

from telluria.models.arrays import Array, Floats, Ints
from telluria.models.forecast.gain import Influence, carried, next_usual, ring_gains
from telluria.models.forecast.issuing import background_probability
from telluria.models.forecast.model import ForecastModel
from telluria.models.forecast.trust import Period, Records, Shadows
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US

_PRIOR_RELAX_DAYS = 30.0
_YEAR_AHEAD_US = 366 * DAY_US


def latest_states(end_us: Ints, filtered: Floats, times_us: Ints) -> Floats:
    """At each time, the posterior of the last window that had closed; NaN if none did in the past day."""
    known = ~np.isnan(filtered)
    ends = np.concatenate([[np.iinfo(np.int64).min // 2], end_us[known]])
    last = np.searchsorted(ends, times_us, side="right") - 1
    return np.where(
        times_us - ends[last] <= DAY_US, np.concatenate([[np.nan], filtered[known]])[last], np.nan
    )


@lru_cache(maxsize=16)
def _year_of_events(model: ForecastModel, catalog: Catalog, start_us: int) -> tuple[Ints, Ints, Floats]:
    """Times, cells and phi. Each phi rests on earlier events only, so a year's can be found at once."""
    events, phi = background_probability(model, catalog, start_us, start_us + _YEAR_AHEAD_US)
    return events.time_us, model.grid.cell_of(events.latitude, events.longitude), phi


class StationTrial:
    """Call `step` each day, a whole number of days after the model's cut-off.

    How fast each station forgets its state is learned from its past switches.
    """

    def __init__(self, rings: Array, catalog: Catalog) -> None:
        count = len(rings)
        self._rings, self._catalog = rings, catalog
        self.records = Records.blank(count)
        self.first_trusted_us = np.full(count, np.nan)
        self.days = np.zeros(count)
        self._usual, self._last, self._switches = np.full(count, 0.5), np.full(count, 0.5), np.zeros(count)

    def step(
        self, model: ForecastModel, time_us: int, states: Floats, horizons_days: tuple[float, ...]
    ) -> Influence:
        """The influence of the stations trusted at `time_us`. Then the day that follows is scored."""
        leaders, usual = self.records.leaders(len(states)), self._usual
        self.first_trusted_us[leaders] = np.fmin(self.first_trusted_us[leaders], time_us)
        heard = ~np.isnan(states) & (model.parameters is not None)
        state = np.where(heard, states, usual)
        relax_days = (2 * usual * (1 - usual) * self.days + _PRIOR_RELAX_DAYS) / (self._switches + 1)

        def shadows(days: float) -> Shadows:
            ahead = carried(state, usual, relax_days, days)
            return Shadows(ahead, usual, ring_gains(self.records.evidence[:, 0], ahead, usual), leaders)

        gains = np.array([shadows(days).gains[leaders] for days in horizons_days])
        year_us = time_us - (time_us - model.end_us) % _YEAR_AHEAD_US
        times_us, cells, phi = _year_of_events(model, self._catalog, year_us)
        today = slice(*np.searchsorted(times_us, [time_us, time_us + DAY_US]))
        period = Period(1.0, model.background, cells[today], phi[today])
        self.records = self.records.after(shadows(1.0), self._rings, period)
        self._usual = next_usual(usual, self.days, state, 1.0)
        self._switches += np.where(heard, (state - self._last) ** 2, 0)
        self._last, self.days = np.where(heard, state, self._last), self.days + heard
        return Influence(self._rings[leaders], gains)
