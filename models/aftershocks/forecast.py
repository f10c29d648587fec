"""A sequence forecast as plain values. `dataclasses.asdict` of any of them can be written as JSON."""

from dataclasses import dataclass

from telluria.models.aftershocks.sequences import Sequence
from telluria.models.errors import InputError
from telluria.models.phrase import Phrase
from telluria.models.towns import Town

OUR_MODEL = "etas"
"""The model whose forecasts are shown. The others are issued and scored beside it."""
REFERENCE_MODEL = "reasenberg-jones"
WINDOWS = {"day": 1.0, "week": 7.0, "month": 30.0, "year": 365.0}
"""Each window's length in days. All begin when the forecast is issued."""
MAGNITUDES = (3.0, 4.0, 5.0, 6.0, 7.0)
FRACTILES = tuple(step / 200 for step in range(2, 199))
"""The probabilities at which USGS gives a count's quantiles: 1% to 99%, in steps of 0.5%."""
COUNT_EDGES = (0, 1, 2, 5, 10, 20, 50, 100, 200, 500)
"""The lower edges of USGS's classes of counts. The last class has no upper edge."""
LARGER_SHOCK_NOTE = Phrase(
    "In tests on past sequences, the chance of a shock as large or larger was two to four times too high, "
    "for periods up to a month."
)
"""To be shown wherever that chance is. `python -m validation.aftershocks` measures it."""


@dataclass(frozen=True)
class Count:
    """How many earthquakes of `magnitude` or more will come in the zone within one window."""

    magnitude: float
    probability: float  # of at least one
    mean: float
    fractiles: tuple[int, ...]  # the count at each of FRACTILES
    shares: tuple[float, ...]  # the probability of each class of COUNT_EDGES

    @property
    def median(self) -> int:
        """The count is as likely to be above this as below."""
        return self.fractiles[FRACTILES.index(0.5)]

    @property
    def low(self) -> int:
        """The lower end of the 95% range."""
        return self.fractiles[FRACTILES.index(0.025)]

    @property
    def high(self) -> int:
        """The upper end of the 95% range."""
        return self.fractiles[FRACTILES.index(0.975)]


@dataclass(frozen=True)
class Window:
    """The forecast for the `days` from the time of issue. `name` is a key of WINDOWS."""

    name: str
    days: float
    counts: tuple[Count, ...]  # by rising magnitude: MAGNITUDES, and smaller ones after a small main shock
    larger: Count  # shocks as large as the main shock or larger

    def count(self, magnitude: float) -> Count:
        """The forecast for one of the listed magnitudes."""
        for count in self.counts:
            if count.magnitude == magnitude:
                return count
        listed = ", ".join(f"{count.magnitude:g}" for count in self.counts)
        raise InputError(f"the forecast has no magnitude {magnitude:g}; choose from {listed}")


@dataclass(frozen=True)
class TownRisk:
    """Shaking in one town, on the modified Mercalli scale (MMI)."""

    name: str
    chinese_name: str
    country: str
    latitude: float
    longitude: float
    population: int  # 0 where it is not recorded
    distance_km: float  # from the main shock's epicentre
    main_mmi: float  # what the main shock probably caused there; an estimate, good to about one unit
    latest_mmi: float  # the same for the newest major shock
    chances: dict[str, float]  # by window's name: the chance of MMI VI or more from earthquakes to come

    @property
    def town(self) -> Town:
        """The town itself."""
        return Town(
            self.name, self.chinese_name, self.country, self.latitude, self.longitude, self.population
        )


@dataclass(frozen=True)
class Calm:
    """When the rate of `magnitude` or more should fall under one in `every_days`, if no larger shock comes.

    `after_days` counts from the time of issue. It is 0 if that is so already, and None if it takes more
    than a year. `twice_usual` marks the level that is twice the zone's usual rate.
    """

    magnitude: float
    every_days: float
    after_days: float | None
    twice_usual: bool = False


@dataclass(frozen=True)
class SequenceForecast:
    """What one model expects of a sequence from `time_us` on."""

    sequence: Sequence
    model: str  # OUR_MODEL or another of `issuing.MODELS`
    time_us: int
    next_us: int | None  # when the next forecast is due, unless a shock brings it on; None after the last
    seed: int
    mc: float  # the catalogue is complete from here; counts of smaller magnitudes are extrapolated
    observed: tuple[tuple[float, int], ...]  # (magnitude, count) in the zone since the main shock
    windows: tuple[Window, ...]  # in the order of WINDOWS
    towns: tuple[TownRisk, ...] = ()  # by the week's chance of MMI VI, highest first
    calm: tuple[Calm, ...] = ()
    usual_per_day: tuple[tuple[float, float], ...] = ()  # (magnitude, rate) in the zone in ordinary times
    parameters: tuple[tuple[str, float], ...] = ()  # what the model learned, by name

    def window(self, name: str) -> Window:
        """The window "day", "week", "month" or "year"."""
        for window in self.windows:
            if window.name == name:
                return window
        raise InputError(f"the forecast has no window {name!r}; choose from {', '.join(WINDOWS)}")
