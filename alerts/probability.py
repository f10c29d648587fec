"""The thresholds of a probability alert, and the area that holds most of a sequence's added chance."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from telluria.alerts.areas import Area, filled, sum_within
from telluria.alerts.messages import Chance
from telluria.models.aftershocks.zones import Zone
from telluria.models.arrays import Floats, Ints
from telluria.models.forecast.clustering import chance_of_some
from telluria.models.forecast.maps import ForecastMaps, background_rates
from telluria.models.geography import Grid
from telluria.models.times import DAY_US

HORIZON_DAYS = 7
MAGNITUDE = 5.0


@dataclass(frozen=True)
class ProbabilityPolicy:
    """When a sequence gets an alert, and how much ground the alert takes."""

    probability: float = 0.1  # without a large shock, the week's chance in the area must reach this
    gain: float = 3.0  # and the expected number must be this many times the usual
    radius_km: float = 20.0  # how far beyond the aftershock zone the area may reach
    high_probability: float = 0.5
    large_magnitude: float = 6.0  # a shallow shock this large is always told
    spread_km2: float = 3500.0  # a cell belongs to the area if this much ground like it adds `probability`
    release: float = 0.6  # an alert holds down to this share of both thresholds

    def passes(self, chance: Chance, holding: bool = False) -> bool:
        """Whether a chance raises an alert or, if `holding`, keeps one in force."""
        share = self.release if holding else 1.0
        gain = 1 + share * (self.gain - 1)
        return chance.probability >= share * self.probability and chance.rate >= gain * chance.usual


@dataclass(frozen=True, eq=False)
class Outlook:
    """A forecast, read for earthquakes of at least `magnitude` in its first week."""

    forecast: ForecastMaps
    magnitude: float = MAGNITUDE

    @cached_property
    def rate(self) -> Floats:
        """Each cell's expected number."""
        return self.forecast.rate(HORIZON_DAYS, self.magnitude)

    @cached_property
    def usual(self) -> Floats:
        """Each cell's expected number in ordinary times."""
        return self.forecast.usual_rate(HORIZON_DAYS, self.magnitude)

    def chance_in(self, area: Area) -> Chance:
        """The week's chance anywhere in an area."""
        forecast, inside = self.forecast, area.on(self.forecast.grid).mask
        asked = HORIZON_DAYS, self.magnitude, inside
        return Chance(
            float(self.rate[inside].sum()),
            float(self.usual[inside].sum()),
            self.magnitude,
            int(forecast.time_us),
            HORIZON_DAYS * DAY_US,
            (forecast.area_probability(*asked), forecast.usual_area_probability(*asked)),
        )

    def chance_within(self, radius_km: float) -> Floats:
        """For each cell, the week's chance anywhere within a radius of it."""
        model, grid = self.forecast.model, self.forecast.grid
        steady = background_rates(model, HORIZON_DAYS) * model.magnitudes.share_above(self.magnitude)
        rate, steady, area = (
            sum_within(grid, cells, radius_km) for cells in (self.rate, steady, grid.areas_km2())
        )
        return chance_of_some(model, HORIZON_DAYS, self.magnitude, rate, steady, area)

    def added(self, cells: Ints) -> Floats:
        """By how much each of the cells' expected numbers exceeds its usual one."""
        return np.maximum(self.rate[cells] - self.usual[cells], 0)

    def core(self, cells: Ints, policy: ProbabilityPolicy) -> Area:
        """Those of the cells whose added chance is high enough, so the area shrinks as a sequence dies away.

        It always holds at least half of the cells' added chance. If none is added, it is all of them.
        """
        grid, added = self.forecast.grid, self.added(cells)
        order = np.argsort(-added, kind="stable")
        half = np.searchsorted(np.cumsum(added[order]), added.sum() / 2) + 1 if added.any() else len(cells)
        chosen = added / grid.areas_km2()[cells] >= policy.probability / policy.spread_km2
        chosen[order[:half]] = True
        return filled(Area(grid, tuple(cells[chosen].tolist())))


@lru_cache(maxsize=256)
def cells_of_zone(zone: Zone, grid: Grid, margin_km: float = 0.0, others: tuple[Zone, ...] = ()) -> Ints:
    """The cells within `margin_km` of a zone; failing those, the nearest one.

    A cell is left to one of the `others` if it is nearer to that, measured in each zone's own radius.
    """
    latitudes, longitudes = grid.centres()
    away_km = zone.distance_km(latitudes, longitudes)
    cells = np.flatnonzero(away_km <= zone.radius_km + margin_km)
    for other in others:
        to_other = other.distance_km(latitudes[cells], longitudes[cells]) / other.radius_km
        cells = cells[away_km[cells] / zone.radius_km <= to_other]
    return np.union1d(cells, [away_km.argmin()])
