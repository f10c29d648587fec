"""The probability alert: a forecast that passes both an absolute level and a gain over the usual."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from telluria.alerts.areas import Area, patches, sum_within
from telluria.alerts.lifecycle import Survey
from telluria.alerts.messages import Chance, Finding
from telluria.alerts.places import District, districts_in, name_of
from telluria.models.arrays import Bools, Floats
from telluria.models.geography import Grid
from telluria.models.times import DAY_US

if TYPE_CHECKING:
    from telluria.models.forecast.maps import Forecast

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
    _near: dict[float, tuple[Floats, Floats]] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, forecast: "Forecast", magnitude: float = MAGNITUDE) -> "Outlook":
        rate, usual = forecast.rate(HORIZON_DAYS, magnitude), forecast.usual_rate(HORIZON_DAYS, magnitude)
        return cls(int(forecast.time_us), HORIZON_DAYS * DAY_US, magnitude, forecast.grid, rate, usual)

    def near(self, radius_km: float) -> tuple[Floats, Floats]:
        """The rate and the usual rate within a radius of each cell."""
        if radius_km not in self._near:
            rate, usual = (sum_within(self.grid, values, radius_km) for values in (self.rate, self.usual))
            self._near[radius_km] = rate, usual
        return self._near[radius_km]

    def chance_in(self, area: Area) -> Chance:
        inside = area.on(self.grid).mask
        rate, usual = float(self.rate[inside].sum()), float(self.usual[inside].sum())
        return Chance(rate, usual, self.magnitude, int(self.issued_us), int(self.horizon_us))


@dataclass(frozen=True)
class ProbabilityPolicy:
    """Neighbouring cells that pass the gain form an area, and the area as a whole must pass both tests."""

    probability: float = 0.1
    gain: float = 3.0
    radius_km: float = 20.0  # a cell's gain is taken over this radius, which gives the area a margin
    high_probability: float = 0.5
    release: float = 0.6  # an alert holds down to this share of both thresholds
    linger_us: int = 2 * DAY_US


def _rate(probability: float) -> float:
    """The Poisson mean at which one event or more has this probability."""
    return -math.log1p(-probability)


def _passing(outlook: Outlook, radius_km: float, least_rate: float, gain: float) -> Bools:
    rate, usual = outlook.near(radius_km)
    raised = rate >= gain * usual
    if outlook.rate[raised].sum() < least_rate:
        return np.zeros_like(raised)
    for patch in patches(outlook.grid, raised):
        raised[patch] = outlook.rate[patch].sum() >= max(least_rate, gain * outlook.usual[patch].sum())
    return raised


def survey_outlook(
    outlook: Outlook, policy: ProbabilityPolicy, districts: tuple[District, ...] = (), stale: bool = False
) -> Survey:
    """A `stale` forecast raises nothing and ends nothing."""
    grid = outlook.grid
    blind = np.full(grid.size, stale)
    raised, held = (
        ~blind
        & _passing(
            outlook, policy.radius_km, share * _rate(policy.probability), 1 + share * (policy.gain - 1)
        )
        for share in (1, policy.release)
    )

    def describe(area: Area) -> Finding:
        chance = outlook.chance_in(area)
        high = chance.rate >= _rate(policy.high_probability)
        return Finding(
            "probability",
            "high" if high else "elevated",
            int(outlook.issued_us + outlook.horizon_us),
            area=area,
            place=name_of(area, districts),
            districts=tuple(district.name.en for district in districts_in(area, districts)),
            chance=chance,
        )

    return Survey(grid, raised, held, blind, np.ones_like(blind), describe, policy.linger_us)
