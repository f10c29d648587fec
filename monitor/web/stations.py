"""How a station is described on every page. One that cannot be assessed is never given a state."""

from dataclasses import dataclass
from typing import Any

from telluria.models.geoelectric.flags import NO_FLAG
from telluria.models.times import DAY_US
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.health.report import station_health
from telluria.monitor.store.database import Store
from telluria.monitor.store.posteriors import load_posteriors
from telluria.monitor.store.stations import Station


@dataclass(frozen=True)
class Status:
    label: str  # the state, or why there is none
    tone: str  # a class of the style sheet
    flagged: bool = False  # the state has lasted long enough to raise a flag


def _in_state(probability: float, flag: int | None) -> Status:
    """A flag stays up for a while after the posterior has turned."""
    state = int(probability > 0.5)
    if flag in (None, NO_FLAG):
        return Status(f"state {state}", f"state-{state}")
    return Status(f"state {flag}" if flag == state else f"leaving {flag}", f"state-{flag}", flagged=True)


def present(store: Store, config: Config, station: Station) -> dict[str, Any]:
    """The station's health record, with its `status` now."""
    health = station_health(store, config, station, store.clock_us)
    if health["data"] != "ok":
        status = Status(health["data"], "bad")
    elif health["state"] != "tracking" or health["probability"] is None:
        status = Status("learning" if health["state"] == "tracking" else health["state"], "none")
    else:
        flag = station.persistent_state(store.clock_us, config.monitor.silent_after)
        status = _in_state(health["probability"], flag)
    return health | {"status": status}


def status_at(store: Store, code: str, at_us: int, silent_after_us: int) -> Status:
    """From the posteriors that had been issued by a past time."""
    records = load_posteriors(store, code, at_us - DAY_US // 2, at_us)
    regimes = len(records) and store.value(
        "SELECT persistent FROM models WHERE station = ? AND number = ?", code, int(records[-1]["model"])
    )
    if not regimes or not records["valid"].any():
        return Status("not assessed", "none")
    last = records[-1]
    if at_us - last["end_us"] > last["end_us"] - last["start_us"] + silent_after_us:
        return Status("silent", "bad")
    return _in_state(last["probability"], int(last["flag"]) if last["assessed"] else None)
