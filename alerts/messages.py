"""What an alert says: findings, and the messages that report them."""

from dataclasses import dataclass, field
from typing import Literal

from telluria.alerts.areas import Area
from telluria.alerts.places import Name

Kind = Literal["advisory", "probability", "health"]
Level = Literal["notice", "elevated", "high"]
Status = Literal["Actual", "Exercise", "Test"]
Assessed = Literal["all", "part", "none"]
Event = Literal[
    "raised",  # the Alert
    "grown", "increased", "merged", "shrunk", "renewed", "assessment", "reissued",  # Updates
    "ended", "withdrawn",  # Cancels
]  # fmt: skip

LEVELS: tuple[Level, ...] = ("notice", "elevated", "high")
WORSENING: tuple[Event, ...] = ("raised", "grown", "increased")


@dataclass(frozen=True)
class Chance:
    """Expected numbers of earthquakes in an area, over the horizon of one forecast."""

    rate: float
    usual: float
    magnitude: float
    start_us: int
    horizon_us: int


@dataclass(frozen=True)
class Stay:
    """How much longer a state lasted in the past: the quartiles of `count` stays that got this far."""

    count: int
    low_us: int
    median_us: int
    high_us: int


@dataclass(frozen=True)
class Vote:
    """The stations behind an advisory."""

    agreeing: tuple[str, ...]
    voters: int
    since_us: int
    stay: Stay | None = None


@dataclass(frozen=True)
class Fault:
    subject: str
    detail: str


@dataclass(frozen=True)
class Finding:
    """What is the case. One without an area is told apart from others of its kind by `key`."""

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
    problems: tuple[Fault, ...] = ()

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


@dataclass(frozen=True)
class Earthquake:
    time_us: int
    magnitude: float


@dataclass(frozen=True)
class Reference:
    identifier: str
    sent_us: int


@dataclass(frozen=True)
class Message:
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
    trigger: Earthquake | None = None  # the largest recent earthquake in the area
    forecast_stations: tuple[str, ...] = ()  # the trusted stations that moved the forecast
    sources: dict[str, str] = field(default_factory=dict)  # the data, models and version behind it

    @property
    def type(self) -> Literal["Alert", "Update", "Cancel"]:
        if self.event == "raised":
            return "Alert"
        return "Cancel" if self.event in ("ended", "withdrawn") else "Update"

    @property
    def simulated(self) -> bool:
        return self.status == "Exercise"
