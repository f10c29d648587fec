"""The search over window lengths and cluster counts (Wen et al., section 3.5), and its price in p."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.errors import InputError
from telluria.models.geoelectric.alphabet import Method, default_scaling, paper_scaling
from telluria.models.geoelectric.assessment import Assessment, NearbyEvents
from telluria.models.geoelectric.sampling import Sampling
from telluria.models.geoelectric.shift_test import ShiftTest
from telluria.models.geoelectric.states import States
from telluria.models.geoelectric.station_model import StationModel
from telluria.models.geoelectric.training import clusters_for, train_each
from telluria.models.geoelectric.windows import Windows
from telluria.models.times import DAY_US

LENGTHS_US = tuple(hundredths * DAY_US // 100 for hundredths in (2, 3, 4, 5, 10, 20, 25))
CLUSTERS = (30, 40, 60, 80)


@dataclass(frozen=True, eq=False)
class Correction:
    """What choosing the best of several settings does to a p-value (Westfall and Young's least p).

    It depends on how alike the settings' states are, so it also serves the chosen setting's later tests.
    """

    least_p: Floats  # rising: the best p-value among the settings, under each shift

    @classmethod
    def of(cls, tests: Iterable[ShiftTest]) -> "Correction":
        """From the tests of all the settings that could have won."""
        return cls(np.sort(np.min([test.p_values() for test in tests], axis=0)))

    def __call__(self, p_value: float) -> float:
        """The share of shifts under which some setting does as well as `p_value`."""
        return max(p_value, int(np.searchsorted(self.least_p, p_value, "right")) / len(self.least_p))

    def tries(self, p_value: float) -> float:
        """The number of independent settings whose best `p_value` would be corrected as much (Sidak)."""
        p_value = min(p_value, 0.5)
        return math.log1p(-min(self(p_value), 1 - 1e-9)) / math.log1p(-p_value)


def after_tries(p_value: float, tries: float) -> float:
    """The chance that the best of so many independent settings does as well.

    >>> round(after_tries(0.01, 28), 3)
    0.245
    """
    return p_value if tries == 1 else 1 - (1 - p_value) ** tries


@dataclass(frozen=True, eq=False)
class Setting:
    """One window length and number of clusters, trained and tested."""

    model: StationModel
    assessment: Assessment

    def summary(self) -> dict[str, Any]:
        """As in the command's JSON."""
        model, found = self.model, self.assessment
        return {
            "window_days": model.length_us / DAY_US,
            "clusters": model.clusters,
            "persistent": model.persistent,
            "converged": model.converged,
            "dwell_days": [dwell_us / DAY_US for dwell_us in model.dwell_us],
            "statistic": found.shift.statistic,
            "uncorrected_p_value": found.shift.p_value,
            "gcl": found.paper.gcl,
            "r_eqs": found.paper.r_eqs,
        }


@dataclass(frozen=True, eq=False)
class Search:
    """The settings that were tried, and the winner."""

    settings: Sequence[Setting]
    chosen: Setting
    correction: Correction

    @classmethod
    def among(cls, settings: Sequence[Setting]) -> "Search":
        """The least p-value wins, then the largest statistic. Settings that found regimes come first."""
        if not settings:
            raise InputError("there are too few valid windows for any setting")
        rivals = [s for s in settings if s.model.persistent and s.model.converged] or settings
        chosen = min(rivals, key=lambda s: (s.assessment.shift.p_value, -s.assessment.shift.statistic))
        return cls(settings, chosen, Correction.of(s.assessment.shift for s in rivals))

    @property
    def p_value(self) -> float:
        """For the search as a whole."""
        return self.correction(self.chosen.assessment.shift.p_value)

    @property
    def paper_choice(self) -> Setting:
        """The highest GCL, then the highest R_EQS."""
        return max(self.settings, key=lambda s: (s.assessment.paper.gcl, s.assessment.paper.r_eqs))

    def summary(self) -> dict[str, Any]:
        """As in the command's JSON."""
        return {
            "p_value": self.p_value,
            "chosen": self.chosen.summary(),
            "paper": {"chosen": self.paper_choice.summary()},
            "settings": [setting.summary() for setting in self.settings],
        }


def lengths_for(sampling: Sampling) -> list[int]:
    """The search's windows: the paper's seven, or the same multiples of a slow station's default window.

    >>> [length_us // DAY_US for length_us in lengths_for(Sampling(DAY_US // 24))]
    [2, 3, 4, 5, 10, 20, 25]
    """
    blocks = sampling.window_us // sampling.block_us
    wanted = {round(blocks * length_us / LENGTHS_US[0]) * sampling.block_us for length_us in LENGTHS_US}
    return sorted(filter(sampling.allows, wanted))


def cluster_counts(length_us: int) -> list[int]:
    """The search's numbers of clusters for one length of window."""
    return sorted({clusters_for(length_us, clusters) for clusters in CLUSTERS})


def trained_settings(
    windows_of: Callable[[int], Windows],
    lengths_us: Sequence[int] = LENGTHS_US,
    method: Method = "default",
    seed: int = 0,
    each: Callable = map,
    then: Callable[[StationModel, States], Any] = lambda model, states: (model, states),
) -> list[Any]:
    """What `then` makes of each setting's model and states. `each` may be the `map` of a thread pool.

    The switches and steps are found once, in the shortest windows, and serve every length's baseline.
    """
    shortest = windows_of(lengths_us[0])
    first, course = (None, None) if method == "paper" else default_scaling(shortest)

    def one_length(length_us: int) -> list[Any]:
        windows = shortest if length_us == lengths_us[0] else windows_of(length_us)
        if not windows.valid.any():
            return []
        if first is None:
            scaling = paper_scaling(windows)
        else:
            scaling = first if windows is shortest else default_scaling(windows, course)[0]
        return [then(*found) for found in train_each(windows, scaling, cluster_counts(length_us), seed)]

    return [result for row in each(one_length, lengths_us) for result in row]


def grid_search(
    windows_of: Callable[[int], Windows],
    nearby: NearbyEvents,
    method: Method = "default",
    each: Callable = map,
    lengths_us: Sequence[int] = LENGTHS_US,
) -> Search:
    """Train and test every setting: 28 at an electric station."""

    def tested(model: StationModel, states: States) -> Setting:
        return Setting(model, nearby.assess(states, model.leave))

    return Search.among(trained_settings(windows_of, lengths_us, method, nearby.seed, each, tested))
