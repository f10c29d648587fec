"""Whether a retrained model replaces the current one, and with which numbering of its states."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from telluria.models.geoelectric.states import States
from telluria.models.geoelectric.station_model import StationModel

Outcome = Literal["continues", "restarts", "rejected"]


@dataclass(frozen=True)
class Takeover:
    """`continues`: it takes over and the flags carry on. `restarts`: it takes over and they start again."""

    outcome: Outcome
    reason: str
    swap: bool = False  # the candidate's states must be renumbered


def expected_absolute_difference(one: States, other: States) -> float | None:
    """EAD = mean |P - P'| (Wen et al., section 2.5), over the time that is valid in both."""
    fine, coarse = sorted((one, other), key=lambda states: states.length_us)
    middles_us = fine.first_us + fine.length_us // 2 + fine.length_us * np.arange(len(fine))
    inside = slice(*np.searchsorted(middles_us, [coarse.first_us, coarse.end_us]))
    beside = coarse.smoothed[(middles_us[inside] - coarse.first_us) // coarse.length_us]
    differences = np.abs(fine.smoothed[inside] - beside)
    differences = differences[~np.isnan(differences)]
    return float(differences.mean()) if len(differences) else None


def judge(
    candidate: StationModel, states: States, current: StationModel, current_states: States, max_ead: float
) -> Takeover:
    """The takeover rule. Likelihoods play no part, since they cannot be compared across alphabets."""
    ead = expected_absolute_difference(states, current_states)
    swap = ead is not None and ead > 0.5
    if ead is not None:
        ead = min(ead, 1 - ead)
    if not candidate.persistent and candidate.method == "default":  # its newer baseline knows better
        return Takeover("restarts" if current.persistent else "continues", "it found no regimes")
    if not candidate.converged:
        return Takeover("rejected", "its training did not converge", swap)
    if not candidate.persistent:
        return Takeover("rejected", "it found no regimes", swap)
    # After a restart state 1 is again the one with the higher variance. The paper always aligns them.
    aligned = swap and candidate.method == "paper"
    if not current.persistent:
        return Takeover("restarts", "it is the first to find regimes", aligned)
    if ead is None:
        return Takeover("restarts", "it shares no history with the last model")
    if ead > max_ead:
        return Takeover("restarts", f"its states differ from the last model's (EAD {ead:.2f})", aligned)
    return Takeover("continues", f"its states agree with the last model's (EAD {ead:.3f})", swap)
