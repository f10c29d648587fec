"""Sequence forecasts beside what came."""

import math
from bisect import bisect_right
from dataclasses import dataclass

from telluria.models.aftershocks.forecast import COUNT_EDGES, Count, SequenceForecast
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US

_LEAST_SHARE = 1e-9  # so that a count that a model took to be impossible has a finite score


@dataclass(frozen=True)
class WindowOutcome:
    """How many earthquakes `came` in a forecast's zone and window, which may not have `finished` yet."""

    time_us: int
    end_us: int
    count: Count
    came: int
    finished: bool

    @property
    def low(self) -> int:
        """The lower end of the forecast's 95% range."""
        return self.count.low

    @property
    def median(self) -> int:
        """The forecast's median."""
        return self.count.median

    @property
    def high(self) -> int:
        """The upper end of the forecast's 95% range."""
        return self.count.high

    @property
    def covered(self) -> bool:
        """Whether the count lies in the 95% range."""
        return self.low <= self.came <= self.high

    @property
    def log_score(self) -> float:
        """The natural logarithm of the probability that the forecast gave to the count's class."""
        return math.log(max(self.count.shares[bisect_right(COUNT_EDGES, self.came) - 1], _LEAST_SHARE))


def outcomes(forecast: SequenceForecast, catalog: Catalog, at_us: int, window: str) -> list[WindowOutcome]:
    """One window's outcome at each magnitude, as far as it is known at `at_us`."""
    chosen = forecast.window(window)
    end_us = forecast.time_us + round(chosen.days * DAY_US)
    came = forecast.sequence.zone.events(catalog.between(forecast.time_us, min(end_us, at_us)))
    return [
        WindowOutcome(forecast.time_us, end_us, count, len(came.at_least(count.magnitude)), end_us <= at_us)
        for count in chosen.counts
    ]
