"""The Gutenberg-Richter law of magnitudes, and its b-value."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from telluria.models.arrays import Floats
from telluria.models.errors import InputError

MIN_EVENTS = 10
_LN10 = math.log(10)


@dataclass(frozen=True)
class GutenbergRichter:
    """N(>= m) falls as 10^(-b m), from `mc` to `maximum`, for magnitudes reported in steps of `bin_width`."""

    mc: float
    b_value: float
    b_error: float = 0.0
    events: int = 0
    bin_width: float = 0.0
    maximum: float = 8.0

    @property
    def beta(self) -> float:
        return self.b_value * _LN10

    @property
    def a_value(self) -> float:
        """log10 of the count at magnitude zero, for the whole of the fitted period."""
        return math.log10(self.events) + self.b_value * self.mc

    def share_above(self, magnitude: ArrayLike) -> Floats:
        """The number of events at `magnitude` or more for each one at `mc` or more.

        >>> round(float(GutenbergRichter(3.0, 1.0).share_above(5.0)), 4)
        0.01
        """
        cut = math.exp(-self.beta * (self.maximum - self.mc))
        return np.maximum(np.exp(-self.beta * np.subtract(magnitude, self.mc)) - cut, 0) / (1 - cut)

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        span = -math.expm1(-self.beta * (self.maximum - self.mc))
        above = -np.log1p(-span * rng.random(count)) / self.beta
        return self.mc + (np.floor(above / self.bin_width) * self.bin_width if self.bin_width else above)


def bin_width(values: Floats) -> float:
    """The step in which nine in ten of `values` are reported, or zero if they are not rounded.

    >>> bin_width(np.array([3.1, 3.4, 4.0])), bin_width(np.array([3.14, 3.4]))
    (0.1, 0.01)
    """
    values = values[np.isfinite(values)]
    if len(values):
        steps = values - np.sort(values)[len(values) // 2]
        for width in (0.2, 0.1, 0.05, 0.01):
            if np.mean(np.abs(steps - width * np.rint(steps / width)) < 1e-5) >= 0.9:
                return width
    return 0.0


def fit_gutenberg_richter(magnitudes: Floats, mc: float, width: float | None = None) -> GutenbergRichter:
    """The maximum-likelihood b-value of the magnitudes from `mc` up, with its standard error.

    beta = ln(1 + w / (mean - mc)) / w for bins of width w, which is 1 / (mean - mc) without bins.
    The error is ln(10) b² sd / sqrt(n). The law ends half a unit above the largest event, and not below 8.
    """
    kept = magnitudes[magnitudes >= mc - 1e-6]
    if len(kept) < MIN_EVENTS or np.ptp(kept) < 1e-6:
        raise InputError(
            f"too few events for a b-value: {len(kept)} at magnitude {mc:g} or more, "
            f"and it needs {MIN_EVENTS} that are not all equal"
        )
    width = bin_width(kept) if width is None else width
    if width:  # an mc between two bins means the upper one
        lowest = kept.min() - width * math.floor((kept.min() - mc) / width + 1e-4)
        beta = math.log1p(width / (kept.mean() - lowest)) / width
    else:
        beta = 1 / (kept.mean() - mc)
    b_value = float(beta / _LN10)
    error = _LN10 * b_value**2 * float(kept.std(ddof=1)) / math.sqrt(len(kept))
    return GutenbergRichter(mc, b_value, error, len(kept), width, max(8.0, float(kept.max()) + 0.5))
