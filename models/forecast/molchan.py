"""Molchan's diagram: the share of earthquakes missed against the share of space-time under alarm."""

from dataclasses import dataclass

import numpy as np

from telluria.models.arrays import Array, Floats


@dataclass(frozen=True, eq=False)
class Molchan:
    """The curve from no alarm (0, 1) to alarm everywhere (1, 0). Guessing follows the diagonal."""

    alarmed: Floats
    missed: Floats

    @property
    def area_skill(self) -> float:
        """The area above the curve: 0.5 for guessing, 1 at best. NaN without earthquakes."""
        return float(1 - np.trapezoid(self.missed, self.alarmed))


def molchan(scores: Array, events: Array, weights: Array | None = None) -> Molchan:
    """Alarm the bins in order of falling score, equal scores together.

    Each bin has a score, a count of `events`, and a weight: its size, or a reference model's rate.

    >>> curve = molchan(np.array([3, 2, 1, 1]), np.array([1, 1, 0, 0]))
    >>> curve.alarmed.tolist(), curve.missed.tolist(), curve.area_skill
    ([0.0, 0.25, 0.5, 1.0], [1.0, 0.5, 0.0, 0.0], 0.75)
    """
    _, rank = np.unique(-np.ravel(scores).astype(np.float64), return_inverse=True)

    def running_share(amounts: Array | None) -> Floats:
        running = np.concatenate([[0.0], np.bincount(rank, None if amounts is None else amounts.ravel())])
        return running.cumsum() / (running.sum() or np.nan)

    return Molchan(running_share(weights), 1 - running_share(events))
