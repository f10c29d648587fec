"""What a sequence model is given, and what it gives back.

A model is a function from a `Case` to a `Prediction`. List it in `issuing.MODELS`, and the monitor issues,
archives and scores it beside the others.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from telluria.models.aftershocks.forecast import COUNT_EDGES, FRACTILES, MAGNITUDES, WINDOWS, Count, Window
from telluria.models.aftershocks.sequences import Sequence
from telluria.models.arrays import Floats, Ints
from telluria.models.forecast.coverage import Gaps
from telluria.models.forecast.model import ForecastModel
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, YEAR_US

WINDOW_DAYS = np.array(list(WINDOWS.values()))
RATE_EDGES_DAYS = np.append(0, np.geomspace(0.1, WINDOW_DAYS[-1], 18))
"""The periods, from the time of issue, for which a model gives its rate."""
_USUAL_SPAN_US = 10 * YEAR_US
_LEAST_USUAL_SPAN_US = 30 * DAY_US


@dataclass(frozen=True, eq=False)
class Case:
    """All that is known of a sequence at `time_us`. `catalog` holds only earlier events."""

    sequence: Sequence
    catalog: Catalog
    time_us: int
    region: ForecastModel  # the regional fit, or generic parameters
    gaps: Gaps
    seed: int
    runs: int  # how many futures to draw

    @property
    def mc(self) -> float:
        """The magnitude from which the catalogue is complete in ordinary times."""
        return self.region.magnitudes.mc

    @cached_property
    def magnitudes(self) -> Floats:
        """Magnitudes 3 to 7, with smaller ones after a small shock, and last the main shock's own."""
        main = self.sequence.main.magnitude
        smaller = range(min(max(math.floor(main) - 2, math.ceil(self.mc)), math.floor(main)), 3)
        return np.array([*smaller, *MAGNITUDES, main], dtype=np.float64)

    @cached_property
    def in_zone(self) -> Catalog:
        """The zone's earthquakes, from ten years before the sequence on."""
        since_us = self.sequence.first.time_us - _USUAL_SPAN_US
        return self.sequence.zone.events(self.catalog.between(since_us, None))

    @cached_property
    def aftershocks(self) -> Catalog:
        """The zone's earthquakes since the main shock."""
        return self.in_zone.between(self.sequence.main.time_us + 1, None)

    @cached_property
    def usual_per_day(self) -> float | None:
        """The zone's rate at `mc` or more before the sequence, or None if the catalogue is too short."""
        end_us = self.sequence.first.time_us
        start_us = max(int(self.catalog.time_us[:1].min(initial=end_us)), end_us - _USUAL_SPAN_US)
        changes = np.clip([*(time_us for time_us, _ in self.gaps), end_us], start_us, end_us)
        shares = [1.0, *(10 ** min(self.mc - level, 0) for _, level in self.gaps)]
        span_us = float(np.diff(changes, prepend=start_us) @ shares)
        if span_us < _LEAST_USUAL_SPAN_US:
            return None
        return (len(self.in_zone.between(None, end_us).at_least(self.mc)) + 0.5) / (span_us / DAY_US)


@dataclass(frozen=True, eq=False)
class Prediction:
    """A model's answer. The first three arrays go by window, then by the case's magnitudes."""

    counts: Ints  # with a last axis of runs
    probability: Floats  # of at least one
    mean: Floats
    rates: Floats  # a day, at the first magnitude, between RATE_EDGES_DAYS, if no larger shock comes
    parameters: dict[str, float]
    shaking: Callable[[Floats, Floats], Floats] | None = None  # from sites to chances by window and site

    def windows(self, magnitudes: Floats) -> tuple[Window, ...]:
        """The counts as plain values."""
        runs = self.counts.shape[-1]
        ordered = np.sort(self.counts, axis=-1)
        fractiles = ordered[..., np.ceil(np.array(FRACTILES) * runs - 1e-6).astype(int) - 1].tolist()
        probability = np.minimum(self.probability, 1 - 0.5 / runs)
        reaching = (ordered[..., None, :] >= np.array(COUNT_EDGES[1:])[:, None]).sum(axis=-1)
        # A class that no run fell in is unlikely, not impossible: one more run is spread over them all.
        classes = -np.diff(reaching, append=0) + 0.5 ** np.arange(1, len(COUNT_EDGES))
        shares = probability[..., None] * classes / classes.sum(axis=-1, keepdims=True)
        shares = np.concatenate([1 - probability[..., None], shares], axis=-1).tolist()
        windows = []
        for row, (name, days) in enumerate(WINDOWS.items()):
            counts = [
                Count(
                    magnitude,
                    rounded(probability[row, column]),
                    rounded(self.mean[row, column]),
                    tuple(fractiles[row][column]),
                    tuple(map(rounded, shares[row][column])),
                )
                for column, magnitude in enumerate(magnitudes.tolist())
            ]
            windows.append(Window(name, days, tuple(counts[:-1]), counts[-1]))
        return tuple(windows)


SequenceModel = Callable[[Case], Prediction]


def rounded(value: float) -> float:
    """To five significant digits, which is more than any model knows.

    >>> rounded(0.000123456789)
    0.00012346
    """
    return float(f"{value:.5g}")
