"""The config's [forecast] section."""

from pydantic import Field

from telluria.models.forecast.maps import HORIZONS_DAYS
from telluria.models.times import DAY_US, HOUR_US
from telluria.monitor.config.regions import Region, nominal_offset
from telluria.monitor.config.section import Interval, Section, default


def mw_offset(region: Region) -> float:
    """What turns the region's magnitudes into Mw, unless the config says."""
    return 0.0 - nominal_offset(region, "Mw")


class ForecastSettings(Section):
    """When forecasts are fitted, issued and scored. Durations are in microseconds."""

    issue_every: Interval = Field(default="1d", ge=HOUR_US, le=30 * DAY_US)  # type: ignore[assignment]
    significant_magnitude: float = 5.0
    sequence_magnitude: float | None = Field(default=None, ge=-2, le=9)
    refit_every: Interval = default("90d")
    training: Interval = Field(default="10y", ge=30 * DAY_US)  # type: ignore[assignment]
    score_every: Interval = default("7d")
    score_magnitude: float | None = Field(default=None, ge=-2, le=9)
    score_horizon: Interval | None = Field(default=None, ge=DAY_US, le=366 * DAY_US, multiple_of=DAY_US)
    mw_offset: float | None = Field(default=None, ge=-2, le=2)

    def mw_offset_in(self, region: Region) -> float:
        """What is added to the region's magnitudes to give Mw."""
        return mw_offset(region) if self.mw_offset is None else self.mw_offset

    @property
    def score_days(self) -> float:
        """The horizon that is scored. By default it is the longest whose windows do not overlap."""
        if self.score_horizon is not None:
            return self.score_horizon / DAY_US
        return max(days for days in HORIZONS_DAYS if days <= max(self.issue_every / DAY_US, 1))

    @property
    def horizons_days(self) -> tuple[float, ...]:
        """The horizons of each forecast: a day, a week, a month, and the one that is scored."""
        return tuple(dict.fromkeys((*HORIZONS_DAYS, self.score_days)))


TEMPLATE = """\
[forecast]
# issue_every = "1d"
# significant_magnitude = 5.0  # an event this large brings a new forecast at once
# sequence_magnitude = 5.0     # a shock this large opens a sequence; by default 5, or mc + 2 if that is less
# refit_every = "90d"
# training = "10y"             # the span of catalogue that a fit uses
# score_every = "7d"           # how often the skill page and the stations' trust are brought up to date
# score_magnitude = 4.0        # the least magnitude that is scored; by default 4, or the completeness
# score_horizon = "1d"         # the length of each scored forecast, in whole days
# mw_offset = 0.0              # added to the region's magnitudes, it gives the Mw that the shaking law needs
"""
