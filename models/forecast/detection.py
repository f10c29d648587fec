"""Which earthquakes a catalogue can be relied on to hold, in the hours after a large shock or in a gap."""

from dataclasses import dataclass

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.forecast.coverage import Gaps
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.completeness import recovery_days
from telluria.models.seismicity.gutenberg_richter import GutenbergRichter
from telluria.models.times import DAY_US

# After a shock of magnitude M, events below M - OFFSET - SLOPE log10(days) are missed.
OFFSET, SLOPE = 4.2, 0.75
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
        law, shocks = self.law, self.shocks
        levels = np.array([law.mc, *(max(level, law.mc) for _, level in self.gaps)])
        least = levels[np.searchsorted([time_us / DAY_US for time_us, _ in self.gaps], days, side="right")]
        firsts = np.searchsorted(days, shocks.days, side="right")
        lasts = np.searchsorted(days, shocks.days + recovery_days(shocks.magnitude, law.mc, OFFSET, SLOPE))
        for shock in np.flatnonzero(lasts > firsts):
            after = slice(firsts[shock], lasts[shock])
            raised = shocks.magnitude[shock] - OFFSET - SLOPE * np.log10(days[after] - shocks.days[shock])
            least[after] = np.maximum(least[after], raised)
        step = law.bin_width or 0.01
        return np.minimum(law.mc + step * np.ceil((least - law.mc) / step - 1e-6), law.maximum)

    def share(self, days: Floats) -> Floats:
        """The share of the events at mc or more that reach the threshold, at times in any order."""
        order, shares = np.argsort(days, axis=None), np.empty(days.size)
        shares[order] = self.law.share_above(self.threshold(days.ravel()[order]))
        return shares.reshape(days.shape)
