"""The search over window lengths and cluster counts (Wen et al., section 3.5), and its price in p."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.errors import InputError
from telluria.models.geoelectric.alphabet import Method
from telluria.models.geoelectric.assessment import Assessment, NearbyEvents
from telluria.models.geoelectric.shift_test import ShiftTest
from telluria.models.geoelectric.states import States
from telluria.models.geoelectric.station_model import StationModel
from telluria.models.geoelectric.training import train_each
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
            raise InputError(f"there are too few valid windows for any setting, which takes {min(CLUSTERS)}")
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


def try_clusters(windows: Windows, nearby: NearbyEvents, method: Method = "default") -> list[Setting]:
    """Train and test one window length with each number of clusters."""
    return [
        Setting(model, nearby.assess(States.of(model, symbols, windows.first_us), model.leave))
        for model, symbols in train_each(windows, CLUSTERS, method, nearby.seed)
    ]


def grid_search(
    windows_of: Callable[[int], Windows],
    nearby: NearbyEvents,
    method: Method = "default",
    each: Callable = map,
) -> Search:
    """Try all 28 settings. `each` may be the `map` of a thread pool: the kernels release the GIL."""
    rows = each(lambda length_us: try_clusters(windows_of(length_us), nearby, method), LENGTHS_US)
    return Search.among([setting for row in rows for setting in row])
