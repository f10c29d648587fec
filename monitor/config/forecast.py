"""The config's [forecast] section."""

from pydantic import Field

from telluria.models.times import DAY_US, HOUR_US
from telluria.monitor.config.regions import Region, nominal_offset
from telluria.monitor.config.section import Interval, Section, default


def mw_offset(region: Region) -> float:
    """What turns the region's magnitudes into Mw, unless the config says."""
    return 0.0 - nominal_offset(region, "Mw")


class ForecastSettings(Section):
    issue_every: Interval = Field(default="1d", ge=HOUR_US, le=30 * DAY_US)  # type: ignore[assignment]
    significant_magnitude: float = 5.0
    refit_every: Interval = default("90d")
    training: Interval = Field(default="10y", ge=30 * DAY_US)  # type: ignore[assignment]
    score_every: Interval = default("7d")
    mw_offset: float | None = Field(default=None, ge=-2, le=2)


TEMPLATE = """\
[forecast]
# issue_every = "1d"
# significant_magnitude = 5.0  # an event this large brings a new forecast at once
# refit_every = "90d"
# training = "10y"             # the span of catalogue that a fit uses
# score_every = "7d"           # how often the skill page and the stations' trust are brought up to date
# mw_offset = 0.0              # added to the region's magnitudes, it gives the Mw that the shaking law needs
"""
