"""Which earthquakes a catalogue can be relied on to hold, in the hours after a large shock or in a gap."""

from dataclasses import dataclass

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.forecast.coverage import Gaps
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.completeness import mc_after_shocks
from telluria.models.seismicity.gutenberg_richter import GutenbergRichter
from telluria.models.times import DAY_US

OFFSET = 4.2  # after a shock of magnitude M, events below M - OFFSET - 0.75 log10(days) may be missed
_MOST_SHOCKS = 20


@dataclass(frozen=True, eq=False)
class Detection:
    """The completeness through time, which is taken to be the same over the whole region."""

    law: GutenbergRichter
    shocks: Catalog
    gaps: Gaps

    @classmethod
    def after(cls, events: Catalog, law: GutenbergRichter, gaps: Gaps) -> "Detection":
        """The completeness that the largest of `events` leave."""
        return cls(law, events[np.sort(np.argsort(-events.magnitude, kind="stable")[:_MOST_SHOCKS])], gaps)

    def threshold(self, days: Floats) -> Floats:
        """The least magnitude that is never missed, at rising times in days since 1970."""
        law = self.law
        levels = np.array([law.mc, *(max(level, law.mc) for _, level in self.gaps)])
        least = levels[np.searchsorted([time_us / DAY_US for time_us, _ in self.gaps], days, side="right")]
        least = np.maximum(least, mc_after_shocks(self.shocks, law.mc, days, OFFSET))
        step = law.bin_width or 0.01
        return np.minimum(law.mc + step * np.ceil((least - law.mc) / step - 1e-6), law.maximum)

    def share(self, days: Floats) -> Floats:
        """The share of the events at mc or more that reach the threshold, at times in any order."""
        order, shares = np.argsort(days, axis=None), np.empty(days.size)
        shares[order] = self.law.share_above(self.threshold(days.ravel()[order]))
        return shares.reshape(days.shape)
