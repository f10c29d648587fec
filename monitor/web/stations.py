"""How a station is described on every page. One that cannot be assessed is never given a state."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from telluria.models.geoelectric.flags import NO_FLAG
from telluria.models.phrase import Phrase
from telluria.models.times import DAY_US
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.health.stations import failing_sources, station_health
from telluria.monitor.store.database import Store
from telluria.monitor.store.links import LinkStatus
from telluria.monitor.store.posteriors import ModelRecord, load_model, load_posteriors, model_in_force
from telluria.monitor.store.stations import Station, all_stations


@dataclass(frozen=True)
class Status:
    """A station's condition in a word or two."""

    label: str  # the state, or why there is none
    tone: str  # a class of the style sheet; "bad" means that it needs repair
    flagged: bool = False  # the state has lasted long enough to raise a flag
    caveat: str = ""  # a sentence on why the state may mislead


_TONES = {
    "good": [Phrase("ok")],
    "bad": [Phrase("no data"), Phrase("silent"), Phrase("source down"), Phrase("unusable")],
    "none": [
        *(Phrase("warming up"), Phrase("in maintenance"), Phrase("retired"), Phrase("learning")),
        *(Phrase("tracking"), Phrase("no regimes found"), Phrase("not assessed")),
    ],
}
_CONDITIONS: dict[str, Status] = {
    word: Status(word, tone) for tone, words in _TONES.items() for word in words
}


def condition(word: str) -> Status:
    """How to show a word of the health report, on a station's data or on its model."""
    return _CONDITIONS.get(word) or Status(word, "bad")


@lru_cache(maxsize=4096)
def _caveat(record: ModelRecord) -> str:
    return record.model.caveat


def _in_state(probability: float, flag: int | None, caveat: str) -> Status:
    """A flag stays up for a while after the posterior has turned."""
    state = int(probability > 0.5)
    if flag in (None, NO_FLAG):
        return Status(Phrase("state {state}", state=state), f"state-{state}", False, caveat)
    if flag == state:
        return Status(Phrase("state {state}, flagged", state=state), f"state-{state}", True, caveat)
    return Status(Phrase("leaving state {state}", state=1 - state), f"state-{flag}", True, caveat)


def _status_now(
    store: Store, config: Config, station: Station, now_us: int, sources: Mapping[str, LinkStatus]
) -> Status:
    """`sources` holds the stations whose sources fail. Only they need the slow, whole health record."""
    silent_after_us = config.monitor.silent_after
    data = station.condition(now_us, silent_after_us)
    if station.code in sources:
        data = station_health(store, config, station, now_us, sources)["data"]
    if data != "ok":
        return condition(data)
    if (model := model_in_force(store, station)) and not model.persistent:
        return condition("no regimes found")
    if model is None or station.probability is None:
        return condition("learning")
    return _in_state(station.probability, station.persistent_state(now_us, silent_after_us), model.caveat)


def present(store: Store, config: Config, stations: list[Station]) -> list[dict[str, Any]]:
    """Each station's health record, with its `status` now."""
    now_us = store.clock_us
    sources = failing_sources(store, config, now_us)
    return [
        station_health(store, config, station, now_us, sources)
        | {"status": _status_now(store, config, station, now_us, sources)}
        for station in stations
    ]


def _status_at(store: Store, station: Station, at_us: int, silent_after_us: int) -> Status:
    """From the posteriors that had been issued by a past time."""
    look_back_us = max(DAY_US // 2, 3 * station.sampling.window_us)
    records = load_posteriors(store, station.code, at_us - look_back_us, at_us)
    if not records["valid"].any():
        return condition("not assessed")
    last = records[-1]
    if not (model := load_model(store, station.code, int(last["model"]))).persistent:
        return condition("no regimes found")
    if at_us - last["end_us"] > last["end_us"] - last["start_us"] + silent_after_us:
        return condition("silent")
    return _in_state(last["probability"], int(last["flag"]) if last["assessed"] else None, _caveat(model))


def statuses(store: Store, config: Config, past_us: int | None) -> list[tuple[Station, Status]]:
    """Every station that was not retired, with its status at a past time or, without one, now."""
    at_us = past_us or store.clock_us
    stations = [s for s in all_stations(store) if s.retired_us is None or s.retired_us > at_us]
    if past_us:
        return [(s, _status_at(store, s, past_us, config.monitor.silent_after)) for s in stations]
    sources = failing_sources(store, config, at_us)
    return [(s, _status_now(store, config, s, at_us, sources)) for s in stations]
