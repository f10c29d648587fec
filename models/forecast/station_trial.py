"""Stations beside a walk-forward run: each day's shadow forecasts, their record, and the published map."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Array, Floats, Ints
from models.forecast.gain import Influence, carried, next_usual, ring_gains
from models.forecast.issuing import background_probability
from models.forecast.model import ForecastModel
from models.forecast.trust import Records, Shadows, background_by_ring
from models.seismicity.catalog import Catalog
from models.times import DAY_US, YEAR_US

_PRIOR_RELAX_DAYS = 30.0


def latest_states(end_us: Ints, filtered: Floats, times_us: Ints) -> Floats:
    """At each time, the posterior of the last window that had closed; NaN if none did in the past day."""
    known = ~np.isnan(filtered)
    ends = np.concatenate([[np.iinfo(np.int64).min // 2], end_us[known]])
    last = np.searchsorted(ends, times_us, side="right") - 1
    return np.where(
        times_us - ends[last] <= DAY_US, np.concatenate([[np.nan], filtered[known]])[last], np.nan
    )


@dataclass(frozen=True, eq=False)
class _Outcomes:
    """What happened under one model, up to `end_us`."""

    model: ForecastModel
    end_us: int
    time_us: Ints
    cells: Ints
    phi: Floats
    daily_background: Floats


class StationTrial:
    """Call `step` once a day. How fast each station forgets its state is learned from its past switches."""

    def __init__(self, rings: Array, catalog: Catalog, network_size: int | None = None) -> None:
        count = len(rings)
        self.rings, self._catalog, self.network_size = rings, catalog, network_size or count
        self.records = Records.blank(count)
        self.first_trusted_us = np.full(count, np.nan)
        self.days = np.zeros(count)
        self._usual, self._last, self._switches = np.full(count, 0.5), np.full(count, 0.5), np.zeros(count)
        self._outcomes: _Outcomes | None = None

    def step(
        self, model: ForecastModel, time_us: int, states: Floats, horizons_days: tuple[float, ...]
    ) -> Influence:
        """The influence of the stations trusted at `time_us`. Then the day that follows is scored."""
        trusted = self.records.trusted(self.network_size)
        self.first_trusted_us[trusted & np.isnan(self.first_trusted_us)] = time_us
        heard = ~np.isnan(states) & (model.parameters is not None)
        state = np.where(heard, states, self._usual)
        spread = 2 * self._usual * (1 - self._usual)
        relax_days = (self.days * spread + _PRIOR_RELAX_DAYS) / (self._switches + 1)

        def shadows(days: float, which: Array | slice) -> Shadows:
            usual = self._usual[which]
            ahead = carried(state[which], usual, relax_days[which], days)
            return Shadows(ahead, usual, ring_gains(self.records.evidence[which], ahead, usual))

        gains = np.array([shadows(days, trusted).gains for days in horizons_days])
        self._score(model, time_us, shadows(1.0, slice(None)))
        self._usual = next_usual(self._usual, self.days, state, 1.0)
        self._switches += np.where(heard, (state - self._last) ** 2, 0)
        self._last, self.days = np.where(heard, state, self._last), self.days + heard
        return Influence(self.rings[trusted], gains)

    def _score(self, model: ForecastModel, time_us: int, shadows: Shadows) -> None:
        seen = self._outcomes
        if seen is None or seen.model is not model or time_us + DAY_US > seen.end_us:
            events, phi = background_probability(model, self._catalog, time_us, time_us + YEAR_US)
            cells = model.grid.cell_of(events.latitude, events.longitude)
            background = background_by_ring(model.background, self.rings)
            seen = self._outcomes = _Outcomes(
                model, time_us + YEAR_US, events.time_us, cells, phi, background
            )
        today = slice(*np.searchsorted(seen.time_us, [time_us, time_us + DAY_US]))
        self.records = self.records.after(
            shadows, self.rings, seen.daily_background, seen.cells[today], seen.phi[today]
        )
