"""How the parts of the monitor plug into the hub. Each part's `feature` module has one FEATURE."""

import importlib
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from fastapi import APIRouter

    from telluria.ingest.live.intake import Intake
    from telluria.monitor.config import Config
    from telluria.monitor.hub.hub import Hub
    from telluria.monitor.regions import Region
    from telluria.monitor.store.database import Store

# In a replay, jobs run in this order.
_PARTS = ("hub", "feeds", "stations", "forecasting", "studies", "alerting", "publishing", "cluster", "web")


@dataclass(frozen=True)
class Task:
    """One piece of a job's work. It may go to another process, so `detail` must pickle."""

    key: str  # such as a station's code
    at_us: int  # use only what was known by then
    detail: Any = None


@dataclass(frozen=True)
class Job:
    """Work that is found from the store, never from a tick, so that a missed run is caught up.

    `due` and `compute` only read. `commit` writes, in one transaction with the record of the run.
    """

    name: str
    due: Callable[["Store", "Config", int], Iterable[Task]]
    compute: Callable[["Store", "Config", Task], Any]
    commit: Callable[["Hub", Task, Any], None]
    heavy: bool = True  # computed in other processes, so `compute` is a module's function
    only_at_end: bool = False  # a replay runs it once, after its last step
    poll_s: float = 10.0  # how often a live monitor asks what is due
    wakes: Callable[["Store", "Config", int, int], Iterable[int]] | None = None  # more stops for a replay


@dataclass(frozen=True)
class Problem:
    key: str  # stays the same while the problem lasts, like `station:HUAL`
    severity: Literal["warning", "error"]
    text: str


@dataclass(frozen=True)
class Check:
    subject: str
    ok: bool
    text: str


@dataclass(frozen=True)
class ExportOptions:
    start_us: int
    end_us: int
    stations: Sequence[str]  # empty for all
    out: Path | None
    format: str
    at_us: int | None
    horizon_us: int | None
    magnitude: float | None
    window_us: int


@dataclass(frozen=True)
class Live:
    """What a service gets. It runs in a thread until `stop` is set; if it raises, the monitor exits."""

    config: "Config"
    hub: "Hub"
    stop: threading.Event
    intake: "Intake | None"  # None in a cluster's hub, where the ingest role runs the sources


@dataclass(frozen=True)
class Feature:
    """Keep a feature's module quick to import: heavy libraries load inside its functions."""

    jobs: Sequence[Job] = ()
    services: Sequence[Callable[[Live], None]] = ()
    exports: Mapping[str, Callable[["Store", "Config", ExportOptions], None]] = field(default_factory=dict)
    checks: Callable[["Config"], Iterable[Check]] | None = None
    problems: Callable[["Store", "Config", int], Iterable[Problem]] | None = None
    pages: Callable[["Config"], "APIRouter"] | None = None
    config_template: Callable[["Region"], str] | None = None


@cache
def features() -> tuple[Feature, ...]:
    return tuple(importlib.import_module(f"telluria.monitor.{part}.feature").FEATURE for part in _PARTS)
