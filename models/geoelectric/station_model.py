"""One station's trained model: everything between its indexes and its posterior."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np

from telluria.models.arrays import Floats, Ints
from telluria.models.geoelectric.alphabet import Method, Scaling, nearest_centres
from telluria.models.geoelectric.baseline import Baseline
from telluria.models.geoelectric.covariate_terms import COVARIATE_MEMORY_US
from telluria.models.geoelectric.markov import forward
from telluria.models.geoelectric.windows import Windows
from telluria.models.phrase import Phrase
from telluria.models.times import DAY_US, describe_duration

MIN_DWELL_US, MIN_DWELL_WINDOWS = 3 * DAY_US, 3
MIN_CONTRAST = 0.05  # nats; a smaller difference between the states is an error of the baseline
_OUTSIDE_STAY_US = 60 * DAY_US  # assumed of an outside method until its own stays are seen


def least_dwell_us(length_us: int) -> int:
    """The shortest mean stay that makes a regime: three days, or three windows if that is longer."""
    return max(MIN_DWELL_US, MIN_DWELL_WINDOWS * length_us)


@dataclass(frozen=True, eq=False)
class StationModel:
    """Indexes become features by `scaling`, symbols by `centres`, and states by the Markov chain."""

    length_us: int
    method: Method | Literal["outside"]
    scaling: Scaling
    centres: Floats  # (clusters, 8)
    leave: Floats  # (2,): the chance of leaving each state in one window
    emissions: Floats  # (2, clusters)
    converged: bool
    evidence: float  # the log-likelihood gained over a single state, less the BIC penalty
    regime_like: bool = True  # the states differ by MIN_CONTRAST or more, and come and go (`course.recurs`)

    @classmethod
    def outside(cls, probability: Floats, length_us: int) -> "StationModel":
        """The Markov chain of an outside method's probabilities, given one every `length_us`.

        It filters nothing. It tells a forecast how common state 1 is, and how soon a state is forgotten.
        """
        prior = max(_OUTSIDE_STAY_US / length_us, 2)
        time_in = np.array([(1 - probability).sum(), probability.sum()]) + prior
        leave = ((np.diff(probability) ** 2).sum() / 2 + 1) / time_in
        scaling = Scaling(False, np.zeros((1, 8)), np.ones((1, 8)), np.ones(8))
        return cls(length_us, "outside", scaling, np.zeros((1, 8)), leave, np.ones((2, 1)), True, 0.0)

    @property
    def clusters(self) -> int:
        """The number of symbols."""
        return len(self.centres)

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
        lasting = min(self.dwell_us) >= least_dwell_us(self.length_us)
        return self.method == "outside" or (self.evidence > 0 and lasting and self.regime_like)

    @property
    def contrast(self) -> float:
        """How well one window tells the states apart: their mean Kullback-Leibler divergence, in nats."""
        low, high = self.emissions
        return float((high - low) @ np.log(high / low)) / 2

    @property
    def knows_seasons(self) -> bool:
        """Whether the seasons were taken out. If not, a state may be a season."""
        return bool(self.scaling.baseline and self.scaling.baseline.knows_seasons)

    @property
    def memory_us(self) -> int:
        """How long before a window its covariates still act on it."""
        return COVARIATE_MEMORY_US if self.scaling.baseline and self.scaling.baseline.covariates else 0

    @property
    def caveat(self) -> str:
        """What a reader of this model's states must know, as a sentence; or nothing."""
        if self.method == "outside":
            return Phrase("Its state comes from an outside method, which Telluria only tests.")
        if self.knows_seasons:
            return ""
        if self.scaling.baseline:
            return Phrase(
                "The station has too little history to know its seasons, so its state may be a season."
            )
        return Phrase("Its model does not allow for seasons, so its state may be a season.")

    @property
    def steps_us(self) -> list[int]:
        """When the steps in gain that training found took place."""
        return self.scaling.baseline.steps_us.astype(np.int64).tolist() if self.scaling.baseline else []

    def describe(self) -> str:
        """What was found, as part of a sentence."""
        low, high = map(describe_duration, self.dwell_us)
        stays = why = Phrase("states last {low} and {high} on average", low=low, high=high)
        if self.method == "outside":
            return Phrase("from an outside method, whose {stays}", stays=stays)
        if self.evidence <= 0:
            return Phrase("no regimes found (two states fit no better than one)")
        if not self.regime_like and self.contrast < MIN_CONTRAST:
            why = Phrase("the two states hardly differ")
        elif not self.regime_like and min(self.dwell_us) >= least_dwell_us(self.length_us):
            why = Phrase("the state changes too seldom, or only with the seasons")
        verdict = stays if self.persistent else Phrase("no regimes found ({why})", why=why)
        return (
            verdict if self.converged else Phrase("{verdict}; the training did not converge", verdict=verdict)
        )

    def describe_step(self, step_us: int) -> str:
        """The factor by which a step multiplied V: one number, or one for each channel as in "4.1 / 1"."""
        ratios = self.scaling.baseline.variance_ratios(step_us) if self.scaling.baseline else ()
        return " / ".join(dict.fromkeys(f"{float(f'{ratio:.2g}'):g}" for ratio in ratios))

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
        scaling = fields["scaling"]
        baseline = scaling.get("baseline") and Baseline(**scaling["baseline"])
        return cls(**fields | {"scaling": Scaling(**scaling | {"baseline": baseline})})
