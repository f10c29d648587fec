"""One station's trained model: everything between its indexes and its posterior."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from telluria.models.arrays import Floats, Ints
from telluria.models.geoelectric.alphabet import Method, Scaling, nearest_centres
from telluria.models.geoelectric.markov import backward, forward
from telluria.models.geoelectric.windows import Windows
from telluria.models.times import DAY_US, describe_duration

MIN_DWELL_US = 3 * DAY_US


@dataclass(frozen=True, eq=False)
class StationModel:
    """Indexes become features by `scaling`, symbols by `centres`, and states by the Markov chain."""

    length_us: int
    method: Method
    scaling: Scaling
    centres: Floats  # (clusters, 8)
    leave: Floats  # (2,): the chance of leaving each state in one window
    emissions: Floats  # (2, clusters)
    converged: bool
    evidence: float  # the log-likelihood gained over a single state, less the BIC penalty

    @property
    def clusters(self) -> int:
        """The number of symbols."""
        return len(self.centres)

    @property
    def transitions(self) -> Floats:
        """From the row's state to the column's, in one window."""
        rise, fall = self.leave
        return np.array([[1 - rise, rise], [fall, 1 - fall]])

    @property
    def stationary(self) -> float:
        """The long-run share of state 1."""
        return float(self.leave[0] / self.leave.sum())

    @property
    def dwell_us(self) -> tuple[int, int]:
        """The mean length of a stay in each state."""
        return round(self.length_us / self.leave[0]), round(self.length_us / self.leave[1])

    @property
    def persistent(self) -> bool:
        """Whether regimes were found: two states that differ beyond chance, each lasting for days."""
        return self.evidence > 0 and min(self.dwell_us) >= MIN_DWELL_US

    def describe(self) -> str:
        """What was found, as part of a sentence."""
        stays = "states last {} and {} on average".format(*map(describe_duration, self.dwell_us))
        verdict = stays if self.persistent else f"no regimes found ({stays})"
        if self.evidence <= 0:
            verdict = "no regimes found (two states fit no better than one)"
        return verdict if self.converged else f"{verdict}; the training did not converge"

    def symbols(self, windows: Windows) -> Ints:
        """Each window's cluster, or MISSING."""
        if windows.length_us != self.length_us:
            raise ValueError("the model was trained on windows of another length")
        return nearest_centres(self.scaling.features(windows), self.centres)

    def filter(self, windows: Windows, previous: float | None = None) -> Floats:
        """P(state 1) after each window, from the past alone. `previous` is that of the window before."""
        return self.filter_symbols(self.symbols(windows), previous)

    def filter_symbols(self, symbols: Ints, previous: float | None = None) -> Floats:
        """As `filter`, from symbols."""
        before = self.stationary if previous is None else float(previous)
        return forward(symbols, self.leave, self.emissions, before)

    def smooth(self, filtered: Floats) -> Floats:
        """P(state 1) given the whole series, from the filter's output. It looks ahead."""
        return backward(filtered, self.leave)

    def swapped(self) -> "StationModel":
        """The same model with its states renumbered."""
        return replace(self, leave=self.leave[::-1].copy(), emissions=self.emissions[::-1].copy())

    def to_json(self) -> str:
        """The model as it is stored. Every number comes back exactly."""
        return json.dumps(asdict(self), default=lambda array: array.tolist(), separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> "StationModel":
        """The model that `to_json` wrote."""

        def with_arrays(fields: dict[str, Any]) -> dict[str, Any]:
            return {k: np.array(v, np.float64) if isinstance(v, list) else v for k, v in fields.items()}

        fields = json.loads(text, object_hook=with_arrays)
        return cls(**fields | {"scaling": Scaling(**fields["scaling"])})
