"""What an alert says: findings, and the messages that report them.

These are stored as JSON. A new field needs a default, so that earlier messages stay readable.
"""

import math
from dataclasses import dataclass, field
from typing import Literal

from telluria.alerts.areas import Area
from telluria.alerts.places import Name
from telluria.models.aftershocks.sequences import Shock
from telluria.models.aftershocks.zones import Zone
from telluria.models.towns import Town

Kind = Literal["advisory", "probability", "health"]
Level = Literal["notice", "elevated", "high"]
Severity = Literal["Minor", "Moderate", "Severe", "Extreme"]
Status = Literal["Actual", "Exercise", "Test"]
Assessed = Literal["all", "part", "none"]
Event = Literal[
    "raised",  # the Alert
    "shock", "corrected", "forecast", "grown", "increased", "merged", "shrunk", "renewed", "assessment",
    "reissued",  # Updates
    "ended", "withdrawn", "retracted",  # Cancels
]  # fmt: skip

LEVELS: tuple[Level, ...] = ("notice", "elevated", "high")
WORSENING: tuple[Event, ...] = ("raised", "shock", "grown", "increased")
CLOSING: tuple[Event, ...] = ("ended", "withdrawn", "retracted")


@dataclass(frozen=True)
class Chance:
    """Earthquakes of `magnitude` or more in an area, over the horizon of one forecast.

    `rate` and `usual` are expected numbers. `clustered` holds the two chances of at least one, allowing for
    clusters; messages of Telluria 0.1 lack it, and took the earthquakes to be independent.
    """

    rate: float
    usual: float
    magnitude: float
    start_us: int
    horizon_us: int
    clustered: tuple[float, float] | None = None

    @property
    def probability(self) -> float:
        """The chance of at least one."""
        return self.clustered[0] if self.clustered else -math.expm1(-self.rate)

    @property
    def usual_probability(self) -> float:
        """The chance of at least one in ordinary times."""
        return self.clustered[1] if self.clustered else -math.expm1(-self.usual)


@dataclass(frozen=True)
class NamedShock:
    """An earthquake, and the town by which its place is told."""

    shock: Shock
    town: Town


@dataclass(frozen=True)
class ShockCorrection:
    """A shock as it was told, and as the catalogue has it now. `after` is None if it was deleted."""

    before: NamedShock
    after: NamedShock | None


@dataclass(frozen=True)
class TownShaking:
    """A town's estimated intensity (MMI) in the message's shock, and its chance of MMI VI in the week."""

    town: Town
    mmi: float
    chance: float | None = None


@dataclass(frozen=True)
class ComingAftershocks:
    """What the sequence forecast expects in the week from `start_us`."""

    start_us: int
    larger: float  # the chance of a shock as large as the main shock, or larger
    felt_magnitude: float
    low: int  # the 95% range of the number from `felt_magnitude` up
    median: int
    high: int


@dataclass(frozen=True)
class Cause:
    """The earthquakes behind a probability alert."""

    sequence: str
    zone: Zone
    told: tuple[Shock, ...]  # every shock that the alert has reported and that still stands
    subject: NamedShock  # the one that the message is about
    main: NamedShock  # the largest of the sequence
    severity: Severity
    people: int  # in the towns that the subject probably shook at MMI VI or more
    towns: tuple[TownShaking, ...]  # by risk
    news: tuple[NamedShock, ...] = ()  # the shocks that this message is the first to report, largest first
    corrections: tuple[ShockCorrection, ...] = ()
    aftershocks: ComingAftershocks | None = None
    neighbours: tuple[Shock, ...] = ()  # other large shocks on which the chance rests


@dataclass(frozen=True)
class RemainingStay:
    """How much longer a state lasted in the past: the quartiles of `count` stays that got this far."""

    count: int
    low_us: int
    median_us: int
    high_us: int


@dataclass(frozen=True)
class Vote:
    """The stations behind an advisory, or those in a digest of notices."""

    agreeing: tuple[str, ...]
    voters: int
    since_us: int  # when the last of them was flagged
    stay: RemainingStay | None = None
    signals: tuple[str, ...] = ("electric",)  # what they measure, each kind once
    caveats: tuple[tuple[str, str], ...] = ()  # a station's code, and why its state may mislead


@dataclass(frozen=True)
class ReportedProblem:
    """One problem of the health report."""

    subject: str
    detail: str  # in English
    phrase: str = "null"  # as JSON, the form of `detail` that can be translated


@dataclass(frozen=True)
class Finding:
    """What is the case. One without an area is told apart from others of its kind by `key`.

    `assessed` tells how much of the area has current data. For a probability alert, "part" means that the
    chance rests on a stale catalogue, and "none" that there is no chance to give.
    """

    kind: Kind
    level: Level
    until_us: int
    key: str = ""
    area: Area | None = None
    place: Name = Name("", "")  # noqa: RUF009 (frozen)
    districts: tuple[str, ...] = ()
    assessed: Assessed = "all"
    chance: Chance | None = None
    vote: Vote | None = None
    problems: tuple[ReportedProblem, ...] = ()
    cause: Cause | None = None
    landmark: Town | None = None  # names an area that holds no town
    next_us: int | None = None  # the next message comes by then

    @property
    def for_authorities(self) -> bool:
        """Health alerts, and notices on stations that are not trusted, stay inside the observatory."""
        return self.kind != "health" and self.level != "notice"


@dataclass(frozen=True)
class TrackRecord:
    """Earlier alerts of one kind, against the earthquakes of at least `magnitude`."""

    since_us: int
    magnitude: float
    alerts: int
    alerts_with_earthquake: int
    earthquakes: int
    hits: int
    usual_hits: float  # expected in the same places and times at the usual rate
    running: int = 0  # how many of the alerts are still in force


@dataclass(frozen=True)
class Earthquake:
    """When an earthquake struck, and its magnitude."""

    time_us: int
    magnitude: float


@dataclass(frozen=True)
class Reference:
    """An earlier message, as CAP cites it."""

    identifier: str
    sent_us: int


@dataclass(frozen=True)
class Message:
    """One step in the life of an alert."""

    identifier: str
    alert: str
    sent_us: int
    event: Event
    finding: Finding
    references: tuple[Reference, ...] = ()  # the earlier messages that it replaces
    absorbed: tuple[str, ...] = ()  # the alerts that it merges into its own
    status: Status = "Test"
    scale: str = "M"
    smallest_magnitude: float | None = None  # of the earthquakes against which the stations were tested
    record: TrackRecord | None = None
    trigger: Earthquake | None = None  # in messages of Telluria 0.1, the area's largest recent earthquake
    forecast_stations: tuple[str, ...] = ()  # the trusted stations that moved the forecast
    sources: dict[str, str] = field(default_factory=dict)  # the data, models and version behind it

    @property
    def type(self) -> Literal["Alert", "Update", "Cancel"]:
        """CAP's msgType."""
        if self.event == "raised":
            return "Alert"
        return "Cancel" if self.event in CLOSING else "Update"

    @property
    def simulated(self) -> bool:
        """Whether it rests on simulated data."""
        return self.status == "Exercise"
