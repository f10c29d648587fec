"""`[training]`: when and how the stations' models are trained."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from telluria.monitor.config.section import Interval, Section, default

TEMPLATE = """\
[training]
# minimum_history = "1y"   # of a station's data, before its first model
# window = "0.02d"         # until a grid search chooses another; a slow station has its own
# clusters = 30            # without this, fewer for windows of over six hours
# refit_every = "30d"      # a warm refit and new reliability maps
# retrain_every = "1y"     # a training from scratch
# search = true            # whether that training is the search over 28 settings
"""


class TrainingSettings(Section):
    """The keys of `[training]`. Durations are in microseconds."""

    minimum_history: Interval = default("1y")
    window: Interval = default("0.02d")
    clusters: Annotated[int, Field(ge=2, le=120)] | None = None
    method: Literal["default", "paper"] = "default"
    refit_every: Interval = default("30d")
    retrain_every: Interval = default("1y")
    search: bool = True
    max_ead: Annotated[float, Field(ge=0, le=0.5)] = 0.1
    seed: Annotated[int, Field(ge=0)] = 0

    @field_validator("window")
    @classmethod
    def _whole_blocks(cls, length_us: int) -> int:
        from telluria.models.geoelectric.sampling import FAST

        FAST.require(length_us)
        return length_us
