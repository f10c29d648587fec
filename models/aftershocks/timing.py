"""When a sequence's forecast is issued again."""

from telluria.models.aftershocks.sequences import Sequence, Shock
from telluria.models.times import DAY_US, HOUR_US, MINUTE_US

EARLY_LAGS_US = (
    *(minutes * MINUTE_US for minutes in (10, 30, 50)),
    *(hours * HOUR_US for hours in (2, 4, 6, 12, 18)),
)
"""USGS's lags on the first day."""
SMALL_MAGNITUDE = 5.5
SMALL_LAGS_US = (30 * MINUTE_US, 2 * HOUR_US, 6 * HOUR_US, DAY_US, 2 * DAY_US, 4 * DAY_US)
"""The lags after a main shock under SMALL_MAGNITUDE, of which a region may have hundreds. Then weekly."""
DAILY_US = 14 * DAY_US
"""Forecasts are daily for this long after a major shock, and then weekly."""
LEAST_GAP_US = 10 * MINUTE_US
"""A shock that is not major brings a new forecast only when the last one is this old."""
_RESTART_WITHIN = 0.5  # a shock this near to the main shock's magnitude starts the first day's lags again


def next_issue_us(sequence: Sequence, after_us: int) -> int | None:
    """The first scheduled time after `after_us`, or None if the sequence will be over by then."""
    least = sequence.main.magnitude - _RESTART_WITHIN
    origin_us = max(shock.time_us for shock in sequence.shocks if shock.magnitude >= least)
    small = sequence.main.magnitude < SMALL_MAGNITUDE
    lags_us = SMALL_LAGS_US if small else EARLY_LAGS_US
    every_us = DAY_US if not small and after_us - sequence.latest.time_us < DAILY_US else 7 * DAY_US
    regular_us = ((after_us - origin_us) // every_us + 1) * every_us
    next_us = origin_us + next((lag for lag in lags_us if origin_us + lag > after_us), regular_us)
    return next_us if next_us < sequence.ends_us else None


def _values(shocks: tuple[Shock, ...]) -> list[tuple[object, ...]]:
    """What a forecast depends on: not an event's id, nor the name of its magnitude."""
    return [(s.time_us, s.latitude, s.longitude, s.depth_km, s.magnitude) for s in shocks]


def next_issue(sequence: Sequence, assumed: Sequence, issued_us: int) -> tuple[int, str] | None:
    """When and why the forecast that was issued at `issued_us` for `assumed` must be replaced."""
    scheduled_us = next_issue_us(sequence, issued_us)
    reasons = [] if scheduled_us is None else [(scheduled_us, "scheduled")]
    if _values(sequence.shocks) != _values(assumed.shocks):
        known = {shock.id for shock in assumed.shocks}
        revised = len(sequence.shocks) <= len(assumed.shocks) and (
            known >= {shock.id for shock in sequence.shocks}
            or sequence.shocks[-1].same_as(assumed.shocks[-1])
        )
        gap_us = 1 if _values(sequence.major) != _values(assumed.major) else LEAST_GAP_US
        reasons.append((issued_us + gap_us, "revision" if revised else "earthquake"))
    return min(reasons, default=None)
