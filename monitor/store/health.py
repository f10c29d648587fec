"""The stored health report, and whether it still holds. Importing this loads nothing heavy."""

from dataclasses import dataclass
from typing import Any, Literal

from telluria.models.phrase import Phrase, stored
from telluria.models.times import MINUTE_US
from telluria.monitor.clock import uptime_us
from telluria.monitor.store.database import Store
from telluria.monitor.store.lock import hub_is_running

STALLED_AFTER_US = 2 * MINUTE_US

Condition = Literal["running", "stalled", "stopped"]

_LIVE_PROBLEMS = "live_problems"
_NO_REPORT: dict[str, Any] = {"time": None, "replayed": False, "problems": []} | {
    name: [] for name in ("stations", "catalogs", "links", "jobs", "notices")
}


@dataclass(frozen=True)
class Problem:
    """Something that is broken. Its text says what is wrong, and then what to do."""

    key: str  # stays the same while the problem lasts, like `station:HUAL`
    severity: Literal["warning", "error"]
    text: str

    def document(self) -> dict[str, Any]:
        """The problem as JSON, with a form of its text that can be translated."""
        return {"key": self.key, "severity": self.severity, "text": self.text, "phrase": stored(self.text)}


def save_report(store: Store, report: dict[str, Any], replayed: bool) -> None:
    """Keep the hub's report. A live one is stamped with the machine's uptime, which no clock step changes."""
    store.put("health", report | {"replayed": replayed})
    store.put(_LIVE_PROBLEMS, [] if replayed else report["problems"])
    if not replayed:
        store.put("health_uptime_us", uptime_us())


def live_problems(store: Store) -> list[dict[str, Any]]:
    """The report's problems, without reading its list of stations. A replay has no present, and so none."""
    return store.get(_LIVE_PROBLEMS, [])


def hub_condition(store: Store) -> Condition:
    """Whether a hub holds the store, and still reports."""
    if not hub_is_running(store.directory):
        return "stopped"
    age_us = uptime_us() - store.get("health_uptime_us", 0)
    return "running" if 0 <= age_us <= STALLED_AFTER_US or _replayed(store) else "stalled"


def _replayed(store: Store) -> bool:
    return store.value("SELECT json_extract(value, '$.replayed') FROM facts WHERE key = 'health'") != 0


def current_report(store: Store) -> dict[str, Any]:
    """The latest report, for people. A live monitor that no longer works is its first problem."""
    report, condition = {"simulated": store.simulated} | store.get("health", _NO_REPORT), hub_condition(store)
    if condition != "running" and not report["replayed"]:
        text = (
            Phrase("The monitor is not running, so no earthquake is heard of. Start it with `telluria run`.")
            if condition == "stopped"
            else Phrase("The monitor has stopped reporting. Look at its log, and restart it.")
        )
        report["problems"] = [Problem("monitor", "error", text).document(), *report["problems"]]
    return report | {"running": condition != "stopped", "hub": condition}
