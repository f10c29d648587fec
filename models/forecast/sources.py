"""What past earthquakes will trigger, as weighted points. Both maps and futures are made from these."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from telluria.models.arrays import Floats, Ints
from telluria.models.seismicity.etas.kernels import LADDER_KM2, Parameters, ladder_weights

CLASSES = 131  # of magnitude, which is more than any catalogue spans
PATCH_Q = 2.0
LEAST_VARIANCE = 0.08  # of the log of a triggered rate, however much has been seen
DECAY_SIGMA = 0.08  # of Omori's p, from one sequence to another
_YOUNGEST_DAYS = 0.04
_PATCH_KM2 = np.geomspace(LADDER_KM2[0], LADDER_KM2[-1], 2 * len(LADDER_KM2))
# The rows of `kernel_table` start with each class's whole kernel. Its two parts and the patches follow.
NEAR_ROWS, RUPTURE_ROWS, _PATCH_ROWS = CLASSES, 2 * CLASSES, 3 * CLASSES


@dataclass(frozen=True, eq=False)
class Sources:
    """A point for each past event, and for each patch of a large shock's rupture."""

    latitude: Floats
    longitude: Floats
    depth_km: Floats
    by_depth: Floats  # how much an event at that depth triggers, over a shallow one
    age_days: Floats
    productivity: Floats  # the mean number of direct offspring at mc or more, over all time
    kernel: Ints  # a row of `kernel_table`
    sequence: Ints  # a position in the next two arrays; zero stands for no large shock
    sequence_age_days: Floats
    sequence_variance: Floats  # of the log of the sequence's productivity, given what has been seen

    def variance_at(self, days: Floats | float) -> Floats:
        """The variance of the log of each sequence's rate, `days` ahead.

        It grows as a sequence is followed further beyond its age, since its decay is uncertain too.
        """
        beyond = np.log1p(days / np.maximum(self.sequence_age_days, _YOUNGEST_DAYS))
        return self.sequence_variance + LEAST_VARIANCE + (DECAY_SIGMA * beyond) ** 2


def patch_rows(spread_km2: Floats) -> Ints:
    """The rows of `kernel_table` for patches with the given spreads."""
    position = np.interp(np.log(spread_km2), np.log(_PATCH_KM2), np.arange(len(_PATCH_KM2)))
    return _PATCH_ROWS + np.rint(position).astype(np.int64)


@lru_cache(maxsize=8)
def kernel_table(parameters: Parameters) -> Floats:
    """Every spatial kernel that a source can have, as a mixture of the ladder's Gaussians."""
    classes = np.arange(CLASSES)
    parts = [ladder_weights(spread_km2, q) for _, spread_km2, q in parameters.parts(classes)]
    whole = parameters.offspring(CLASSES) / parameters.productivity(classes)[:, None]
    return np.vstack([whole, parts[0], parts[-1], ladder_weights(_PATCH_KM2, PATCH_Q)])
