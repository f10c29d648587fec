"""The probability alert: a forecast that passes both an absolute level and a gain over the usual."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from alerts.areas import Area, sum_within
from alerts.lifecycle import Survey
from alerts.messages import Chance, Finding
from alerts.places import District, districts_in, name_of
from models.arrays import Floats
from models.geography import Grid
from models.times import DAY_US

if TYPE_CHECKING:
    from models.forecast.maps import Forecast

HORIZON_DAYS = 7
MAGNITUDE = 5.0


@dataclass(frozen=True, eq=False)
class Outlook:
    """One forecast: each cell's expected number of earthquakes of at least `magnitude`, now and usually."""

    issued_us: int
    horizon_us: int
    magnitude: float
    grid: Grid
    rate: Floats
    usual: Floats

    @classmethod
    def of(cls, forecast: "Forecast", magnitude: float = MAGNITUDE) -> "Outlook":
        rate, usual = forecast.rate(HORIZON_DAYS, magnitude), forecast.usual_rate(HORIZON_DAYS, magnitude)
        return cls(int(forecast.time_us), HORIZON_DAYS * DAY_US, magnitude, forecast.grid, rate, usual)

    def chance_in(self, area: Area) -> Chance:
        inside = area.on(self.grid).mask
        rate, usual = float(self.rate[inside].sum()), float(self.usual[inside].sum())
        return Chance(rate, usual, self.magnitude, int(self.issued_us), int(self.horizon_us))


@dataclass(frozen=True)
class ProbabilityPolicy:
    """A cell is judged by the forecast within `radius_km` of it, so the grid's step does not matter."""

    probability: float = 0.2
    gain: float = 3.0
    high_probability: float = 0.5
    radius_km: float = 50.0
    release: float = 0.6  # an alert holds down to this share of both thresholds
    linger_us: int = 2 * DAY_US


def _rate(probability: float) -> float:
    """The Poisson mean at which one event or more has this probability."""
    return -math.log1p(-probability)


def survey_outlook(
    outlook: Outlook, policy: ProbabilityPolicy, districts: tuple[District, ...] = (), stale: bool = False
) -> Survey:
    """A `stale` forecast raises nothing and ends nothing."""
    grid = outlook.grid
    rate, usual = (sum_within(grid, values, policy.radius_km) for values in (outlook.rate, outlook.usual))
    blind = np.full(grid.size, stale)
    raised = ~blind & (rate >= _rate(policy.probability)) & (rate >= policy.gain * usual)
    held = (
        ~blind
        & (rate >= policy.release * _rate(policy.probability))
        & (rate >= (1 + policy.release * (policy.gain - 1)) * usual)
    )

    def describe(area: Area) -> Finding:
        high = rate[area.mask].max() >= _rate(policy.high_probability)
        return Finding(
            "probability",
            "high" if high else "elevated",
            int(outlook.issued_us + outlook.horizon_us),
            area=area,
            place=name_of(area, districts),
            districts=tuple(district.name.en for district in districts_in(area, districts)),
            chance=outlook.chance_in(area),
        )

    return Survey(grid, raised, held, blind, np.ones_like(blind), describe, policy.linger_us)
