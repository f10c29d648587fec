"""The magnitude from which a catalogue misses nothing: in general, and just after large shocks."""

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.errors import InputError
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.gutenberg_richter import MIN_EVENTS, fit_gutenberg_richter

_STEP = 0.1
_MIN_STABLE_EVENTS = 50
_AMPLE_EVENTS = 5000
_OFFSET, _SLOPE = 4.5, 0.75


def max_curvature(magnitudes: Floats, correction: float = 0.2) -> float:
    """The fullest bin of 0.1, plus a correction for the method's habit of coming out low.

    >>> max_curvature(np.repeat([2.9, 3.0, 3.1, 3.2], [2, 9, 7, 5]))
    3.2
    """
    known = magnitudes[np.isfinite(magnitudes)]
    if len(known) < MIN_EVENTS:
        raise InputError(f"too few events to find the completeness: {len(known)}, and it needs {MIN_EVENTS}")
    bins, counts = np.unique(np.floor(known / _STEP + 1e-4), return_counts=True)
    return round(float(bins[counts.argmax()]) * _STEP + correction, 2)


def b_stability(magnitudes: Floats) -> float:
    """The lowest cut-off whose b-value is within its error of the mean over the next half unit.

    The error counts as at least 0.03, or a large catalogue would never be stable.
    Where no cut-off is stable, the answer is that of `max_curvature`.
    """
    cuts = np.round(max_curvature(magnitudes, 0.0) + _STEP * np.arange(25), 2)
    tails = ((float(cut), magnitudes[magnitudes >= cut - 1e-6]) for cut in cuts)
    laws = [fit_gutenberg_richter(m, cut) for cut, m in tails if len(m) >= _MIN_STABLE_EVENTS and np.ptp(m)]
    for first, law in enumerate(laws[:-4]):
        ahead = np.mean([later.b_value for later in laws[first : first + 5]])
        if abs(ahead - law.b_value) <= max(law.b_error, 0.03):
            return law.mc
    return max_curvature(magnitudes)


def usable_mc(magnitudes: Floats, claimed: float) -> float:
    """`claimed`, unless there are clearly more events in some higher range than in the one just above it.

    >>> usable_mc(np.repeat([3.0, 3.5, 4.0], [90, 30, 9]), 3.0)
    3.0
    >>> usable_mc(np.repeat([3.5, 4.5], [2, 40]), 3.0)
    4.7
    """
    kept = magnitudes[magnitudes >= claimed - 1e-6]
    if len(kept) < MIN_EVENTS:
        return claimed
    ranges = np.convolve(
        np.bincount(((kept - claimed) / _STEP + 1e-4).astype(int), minlength=4), np.ones(4), "valid"
    )
    return claimed if ranges.max() - ranges[0] <= 2 * np.sqrt(ranges.max() + ranges[0]) else b_stability(kept)


def working_mc(magnitudes: Floats, highest: float) -> float:
    """Where to cut a catalogue of which nothing is known: at its completeness, but at most at `highest`.

    A dense one is cut where about 5,000 events remain. Smaller ones cost time, and are missed in sequences.

    >>> working_mc(np.repeat([1.0, 2.0, 3.0], [90_000, 9000, 900]), 4.5)
    2.0
    >>> working_mc(np.array([2.0, 3.0]), 4.5)
    4.5
    """
    known = np.sort(magnitudes[np.isfinite(magnitudes)])
    if len(known) < _MIN_STABLE_EVENTS:
        return highest
    return min(highest, max(b_stability(known), round(float(known[-_AMPLE_EVENTS:][0]), 1)))


def recovery_days(magnitudes: Floats, mc: float, offset: float = _OFFSET) -> Floats:
    """How long after a shock of magnitude M the threshold M - offset - 0.75 log10(days) stays above `mc`.

    >>> recovery_days(np.array([7.5]), 3.0).tolist()
    [1.0]
    """
    return 10 ** ((magnitudes - offset - mc) / _SLOPE)


def mc_after_shocks(
    shocks: Catalog, mc: float, days: Floats | None = None, offset: float = _OFFSET
) -> Floats:
    """The completeness at rising `days`, or else at each shock: `mc`, or the highest threshold then."""
    origins = shocks.days
    days = origins if days is None else days
    firsts = np.searchsorted(days, origins, side="right")
    lasts = np.searchsorted(days, origins + recovery_days(shocks.magnitude, mc, offset))
    thresholds = np.full(len(days), float(mc))
    for shock in np.flatnonzero(lasts > firsts):
        after = slice(firsts[shock], lasts[shock])
        raised = shocks.magnitude[shock] - offset - _SLOPE * np.log10(days[after] - origins[shock])
        thresholds[after] = np.maximum(thresholds[after], raised)
    return thresholds


def blind_periods(catalog: Catalog, mc: float, shortest_days: float) -> tuple[Floats, Floats]:
    """Starts and ends, in days, of the disjoint periods after shocks in which events at `mc` are missed."""
    lengths = recovery_days(catalog.magnitude, mc)
    long = lengths >= shortest_days
    starts = catalog.days[long]
    ends = np.maximum.accumulate(starts + lengths[long])
    opens = starts > np.concatenate([[-np.inf], ends[:-1]])
    return starts[opens], ends[np.roll(opens, -1)]


def thin_mc(magnitudes: Floats, least: float) -> float:
    """A cautious completeness for a catalogue that plainly lacks events above `least`.

    Lists of felt events thin out so gently that the mean is a safer guide than the mode. The margin costs
    some sharpness, where too low a value would be false quiet.
    """
    return max(usable_mc(magnitudes, least), float(magnitudes.mean())) + 0.3
