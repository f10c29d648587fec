"""From what two dipoles record to the field's north and east components."""

import math
from dataclasses import dataclass

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.errors import InputError


@dataclass(frozen=True)
class Dipoles:
    """Gains multiply the samples. Azimuths are in degrees east of north; without them nothing is rotated."""

    gains: tuple[float, float] = (1.0, 1.0)
    azimuths: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if not all(math.isfinite(gain) and gain for gain in self.gains):
            raise InputError("a gain must be a number other than zero")
        if self.azimuths and not abs(math.sin(math.radians(self.azimuths[1] - self.azimuths[0]))) > 0.08:
            raise InputError("the two dipoles must point at least 5 degrees apart")

    def mixing(self, channels: int = 2) -> Floats:
        """The matrix of E(f) = (E2 sin(f - a1) - E1 sin(f - a2)) / sin(a2 - a1), for f = 0 and 90 degrees.

        A single channel only takes its gain.

        >>> (Dipoles((2.0, 1.0), (90.0, 0.0)).mixing().round(12) + 0).tolist()
        [[0.0, 1.0], [2.0, 0.0]]
        """
        if self.azimuths is None or channels == 1:
            return np.array([[self.gains[0], 0.0], [0.0, self.gains[1]]])
        a1, a2 = np.radians(self.azimuths)
        f = np.radians([0, 90])
        return np.column_stack([-np.sin(f - a2), np.sin(f - a1)]) / np.sin(a2 - a1) * self.gains
