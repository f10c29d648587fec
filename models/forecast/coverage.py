"""When the catalogue was complete, and from what magnitude, given what each of its sources covers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from telluria.models.arrays import Ints
from telluria.models.forecast.file_periods import RECENT_EVENTS, plausible_silence_us
from telluria.models.forecast.model import ForecastModel
from telluria.models.phrase import Phrase
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, HOUR_US, format_day

LEAST_SPAN_US = 30 * DAY_US  # a fuller source takes over from a thinner one once it covers this long
STALE_US = 6 * HOUR_US

Gaps = Sequence[tuple[int, float]]
"""(time, magnitude), earliest first: from that time on, smaller events are missing. Infinity means all."""


@dataclass(frozen=True)
class Span:
    """A source is complete from `mc` up, on the region's scale, between two times.

    It is presumed to be so until `presumed_us`, which is enough to forecast from, but not to learn from.
    """

    source: str
    mc: float
    start_us: int
    end_us: int
    presumed_us: int

    def presumed_until(self, at_us: int, time_us: Ints) -> "Span":
        """The span of a file with events at these times, presumed to reach `at_us` if that is plausible."""
        recent_us = time_us[: np.searchsorted(time_us, self.end_us, side="right")][-RECENT_EVENTS:]
        plausible = at_us <= self.end_us + plausible_silence_us(recent_us)
        return replace(self, presumed_us=max(at_us, self.end_us)) if plausible else self


@dataclass(frozen=True)
class Coverage:
    """What all the sources together cover, as of `at_us`."""

    mc: float  # the lowest magnitude, not below the region's, at which there is enough to learn from
    complete: tuple[tuple[int, int], ...]  # the periods that are complete from mc
    steps: tuple[tuple[int, float, str], ...]  # time, completeness and source, from the first shortfall on
    at_us: int

    @classmethod
    def of(cls, spans: Sequence[Span], least_mc: float, at_us: int) -> "Coverage":
        """Join the sources' spans. Events under `least_mc`, the region's completeness, are not used."""
        long = [span for span in spans if span.end_us - span.start_us >= LEAST_SPAN_US]
        mc = round(max(least_mc, min((span.mc for span in long or spans), default=least_mc)), 6)
        complete: list[tuple[int, int]] = []
        for start_us, end_us in sorted((s.start_us, s.end_us) for s in spans if s.mc <= mc + 1e-6):
            if complete and start_us <= complete[-1][1] + DAY_US:
                start_us, end_us = complete[-1][0], max(complete.pop()[1], end_us)
            complete.append((start_us, end_us))
        steps: list[tuple[int, float, str]] = []
        for time_us in sorted({time_us for s in spans for time_us in (s.start_us, s.presumed_us)}):
            covering = [(max(s.mc, mc), s.source) for s in spans if s.start_us <= time_us < s.presumed_us]
            level, source = min(covering, default=(math.inf, ""))
            if complete and complete[0][0] <= time_us < at_us and level != (steps[-1][1] if steps else mc):
                steps.append((time_us, level, source))
        return cls(mc, tuple(complete), tuple(steps), at_us)

    @property
    def gaps(self) -> Gaps:
        """Where the catalogue falls short of `mc`, in the form that a forecast takes."""
        return [(time_us, level) for time_us, level, _ in self.steps]

    @property
    def stale(self) -> bool:
        """Whether no source has been complete for hours."""
        return (
            bool(self.steps) and math.isinf(self.steps[-1][1]) and self.at_us - self.steps[-1][0] > STALE_US
        )

    def training_period(self, training_us: int) -> tuple[int, int] | None:
        """The latest complete period that is at least half as long as any, each cut to `training_us`."""
        lengths = [min(end_us - start_us, training_us) for start_us, end_us in self.complete]
        enough = max(lengths, default=0) // 2
        return max(
            (p for p, length in zip(self.complete, lengths, strict=True) if length >= enough), default=None
        )

    def holds(self, start_us: int, end_us: int) -> bool:
        """Whether the catalogue is complete for the whole of a period."""
        return any(first_us <= start_us and end_us <= last_us for first_us, last_us in self.complete)

    def basis(self, model: ForecastModel, scale: str, trusted: Sequence[str] = ()) -> Phrase:
        """One sentence on what a forecast rests on."""
        mc, name = model.magnitudes.mc, model.name
        if trusted:
            name = Phrase("{model} with the gain of {stations}", model=name, stations=", ".join(trusted))
        text = Phrase("{model}, on a catalogue complete from {scale} {mc:g}", model=name, scale=scale, mc=mc)
        ends_us = [time_us for time_us, _, _ in self.steps[1:]] + [self.at_us]
        shortfalls = [
            _shortfall(*step, end_us, scale)
            for step, end_us in zip(self.steps, ends_us, strict=False)
            if step[1] > mc and end_us - step[0] > STALE_US
        ]
        if not shortfalls:
            return Phrase("{text}.", text=text)
        listed = reduce(lambda one, more: Phrase("{one} and {more}", one=one, more=more), shortfalls[-3:])
        return Phrase(
            "{text}, but {shortfalls}; what is missing counts at its expected rate, not as quiet.",
            text=text,
            shortfalls=listed,
        )


def _shortfall(start_us: int, level: float, source: str, end_us: int, scale: str) -> Phrase:
    day, hours = format_day(start_us), round((end_us - start_us) / HOUR_US)
    when = Phrase("for {hours} hours from {day}", hours=hours, day=day)
    if hours > 48:
        when = Phrase("for {days} days from {day}", days=round(hours / 24), day=day)
    if math.isinf(level):
        return Phrase("{when} no catalogue", when=when)
    return Phrase(
        "{when} only {source}, from {scale} {mc:g}", when=when, source=source, scale=scale, mc=level
    )


def above_completeness(catalog: Catalog, gaps: Gaps) -> Catalog:
    """Drop the stray small events of a thin source, since the forecast already expects all of that size.

    Where no source is complete, whatever is known is kept.
    """
    if not gaps:
        return catalog
    levels = np.array([-math.inf, *(level if math.isfinite(level) else -math.inf for _, level in gaps)])
    step = np.searchsorted([time_us for time_us, _ in gaps], catalog.time_us, side="right")
    return catalog[catalog.magnitude >= levels[step] - 1e-6]
