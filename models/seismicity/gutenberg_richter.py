"""The Gutenberg-Richter law of magnitudes, and its b-value."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from telluria.models.arrays import Floats
from telluria.models.errors import InputError

MIN_EVENTS = 10
PRIOR_EVENTS = 50
UPPER_SPAN = 2.0
CORNER = 8.8
MAXIMUM = 10.0
_LN10 = math.log(10)


@dataclass(frozen=True)
class GutenbergRichter:
    """N(>= m) falls as 10^(-b m), from `mc` to `maximum`, for magnitudes reported in steps of `bin_width`.

    With a `corner`, it is also tapered by exp(-10^(1.5 (m - corner))), which is exponential in the moment.
    With an `upper_b_value`, that is the slope from UPPER_SPAN above `mc`.
    """

    mc: float
    b_value: float
    b_error: float = 0.0
    events: int = 0
    bin_width: float = 0.0
    maximum: float = 8.0
    corner: float | None = None
    trigger_limit: float | None = None  # a future event that is larger triggers as one of this magnitude
    upper_b_value: float | None = None

    @property
    def beta(self) -> float:
        """The b-value for natural logarithms."""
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
        cut = self._unbounded(self.maximum)
        return np.maximum(self._unbounded(magnitude) - cut, 0) / (self._unbounded(self.mc) - cut)

    def _unbounded(self, magnitude: ArrayLike) -> Floats:
        taper = 0.0 if self.corner is None else 10 ** (1.5 * np.subtract(magnitude, self.corner))
        above = np.subtract(magnitude, self.mc)
        bend = (self._upper_beta - self.beta) * np.maximum(above - UPPER_SPAN, 0)
        return np.exp(-self.beta * above - bend - taper)

    @property
    def _upper_beta(self) -> float:
        return (self.upper_b_value or self.b_value) * _LN10

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """Random magnitudes, as they would be reported."""
        span = -math.expm1(-self.beta * (self.maximum - self.mc))
        above = -np.log1p(-span * rng.random(count)) / self.beta
        above += (self.beta / self._upper_beta - 1) * np.maximum(above - UPPER_SPAN, 0)
        if self.corner is not None:  # the tapered law is that of the smaller of two independent draws
            above = np.minimum(
                above, np.maximum(self.corner - self.mc + np.log10(rng.exponential(size=count)) / 1.5, 0)
            )
        return self.mc + (np.floor(above / self.bin_width) * self.bin_width if self.bin_width else above)


def bin_width(values: Floats) -> float:
    """The step in which nine in ten of `values` are reported, or zero if they are not rounded.

    >>> bin_width(np.array([3.1, 3.4, 4.0])), bin_width(np.array([3.14, 3.4]))
    (0.1, 0.01)
    """
    values = values[np.isfinite(values)]
    if len(values):
        steps = values - np.sort(values)[len(values) // 2]
        varied = len(values) >= MIN_EVENTS and np.mean(np.abs(steps) > 1e-5) > 0.05
        for width in (1.0, 0.5, 0.25, 0.2) * bool(varied) + (0.1, 0.05, 0.01):
            fits = np.abs(steps - width * np.rint(steps / width)) < 1e-5
            if fits.mean() >= (0.9 if width <= 0.2 else 0.98):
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
    b_value = _b_value(_mean_excess(kept, mc, width), width)
    error = _LN10 * b_value**2 * float(kept.std(ddof=1)) / math.sqrt(len(kept))
    return GutenbergRichter(mc, b_value, error, len(kept), width, max(8.0, float(kept.max()) + 0.5))


def _mean_excess(magnitudes: Floats, mc: float, width: float) -> float:
    """The mean magnitude above the lowest bin. An mc between two bins means the upper one."""
    lowest = magnitudes.min() - width * math.floor((magnitudes.min() - mc) / width + 1e-4) if width else mc
    return float(magnitudes.mean() - lowest)


def _b_value(mean_excess: float, width: float) -> float:
    return (math.log1p(width / mean_excess) / width if width else 1 / mean_excess) / _LN10


def forecast_law(magnitudes: Floats, mc: float, largest: float) -> GutenbergRichter:
    """The tapered law of future magnitudes, from any number of past ones that are all `mc` or more.

    The b-value starts from 1, which counts as PRIOR_EVENTS events. The large magnitudes get their own, since
    a scale's slope among small events seldom holds among large ones. Great earthquakes come to places that
    have recorded none, so the taper is the world's. `largest` is the largest magnitude on record.

    >>> law = forecast_law(np.zeros(0), 4.5, 4.5)
    >>> round(law.b_value, 3), bool(law.share_above(9.5) > 0)
    (1.0, True)
    """
    count, width, corner = len(magnitudes), bin_width(magnitudes), max(CORNER, largest)
    b_value, upper_b_value = (_shrunk_b_value(magnitudes, least, width) for least in (mc, mc + UPPER_SPAN))
    return GutenbergRichter(
        mc=mc,
        b_value=b_value,
        b_error=b_value / math.sqrt(count + PRIOR_EVENTS),
        events=count,
        bin_width=width,
        maximum=max(MAXIMUM, corner + 0.5),
        corner=corner,
        trigger_limit=max(largest + 0.5, mc + 3),
        upper_b_value=upper_b_value,
    )


def _shrunk_b_value(magnitudes: Floats, least: float, width: float) -> float:
    kept = magnitudes[magnitudes >= least - 1e-6]
    prior = width / math.expm1(_LN10 * width) if width else 1 / _LN10
    seen = len(kept) * _mean_excess(kept, least, width) if len(kept) else 0.0
    return _b_value((seen + PRIOR_EVENTS * prior) / (len(kept) + PRIOR_EVENTS), width)
