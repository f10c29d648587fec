"""Each station's condition, and what to do about it."""

from collections.abc import Iterator, Mapping
from typing import Any

from telluria.models.phrase import Phrase
from telluria.models.times import DAY_US, MINUTE_US, describe_duration, format_minute, format_second
from telluria.monitor.config.file import Config
from telluria.monitor.config.source_names import source_link
from telluria.monitor.store.database import Store
from telluria.monitor.store.health import Problem
from telluria.monitor.store.links import LinkStatus, all_links
from telluria.monitor.store.posteriors import model_in_force
from telluria.monitor.store.station_days import recent_record
from telluria.monitor.store.stations import Station, all_stations, history_needed_us

_SOURCE_PATIENCE_US = 2 * MINUTE_US


def failing_sources(store: Store, config: Config, now_us: int) -> dict[str, LinkStatus]:
    """For each station whose every source has been failing for some minutes, one of those sources."""
    failing = {
        link.name: link
        for link in all_links(store)
        if link.failing_us is not None and now_us - link.failing_us >= _SOURCE_PATIENCE_US
    }
    if not failing:
        return {}
    codes = [station.code for station in all_stations(store)]
    remote = {code for s in config.sources if s.kind != "folder" for code in s.stations or config.stations}
    feeding: dict[str, list[LinkStatus | None]] = {}
    for source in config.sources:
        if source.kind != "folder":
            own = list(source.stations or config.stations)
        else:
            own = [source.station] if source.station else [code for code in codes if code not in remote]
        for code in own:
            feeding.setdefault(code, []).append(failing.get(source_link(source.name)))
    return {code: links[0] for code, links in feeding.items() if all(links) and links[0]}


def _condition(station: Station, config: Config, source: LinkStatus | None, now_us: int) -> tuple[str, str]:
    """The station's condition in a word or two and, unless all is well, a sentence with what to do."""
    code, condition = station.code, station.condition(now_us, config.monitor.silent_after)
    if source and condition != "retired" and now_us - (station.heard_us or 0) >= _SOURCE_PATIENCE_US:
        return "source down", Phrase(
            "No data comes from station {code}, because {source} is failing. Run `telluria check`.",
            code=code,
            source=source.name,
        )
    if condition == "no data":
        return condition, Phrase(
            "Station {code} has sent no data yet. Run `telluria check`, which tries its codes.",
            code=code,
        )
    if condition == "silent":
        return condition, Phrase(
            "Station {code} has been silent since {time}. Check its power and its line, or retire it.",
            code=code,
            time=format_minute(station.newest_us or 0),
        )
    if condition == "unusable":
        return condition, Phrase(
            "Station {code} has sent no usable data since {time}: {fault}. Look at its waveform.",
            code=code,
            time=format_minute(station.unusable_since_us or 0),
            fault=station.fault,
        )
    return condition, ""


def station_problems(store: Store, config: Config, now_us: int) -> Iterator[Problem]:
    """The stations that need attention. Those of a failing source are left to that source's problem."""
    sources = failing_sources(store, config, now_us)
    for station in all_stations(store):
        condition, text = _condition(station, config, sources.get(station.code), now_us)
        if condition == "no data" and station.set_aside_why:
            text = Phrase("{a} {b}", a=text, b=station.set_aside_why)
        if text and condition != "source down":
            yield Problem(f"station:{station.code}", "warning" if condition == "no data" else "error", text)


def _model_state(store: Store, config: Config, station: Station) -> tuple[str, str, int]:
    """Whether the station is learning or tracking, a detail, and how much more data it needs."""
    if (model := model_in_force(store, station)) is None:
        needed_us = history_needed_us(store, station, config.training.minimum_history)
        if not needed_us:
            return "learning", Phrase("about to be trained"), 0
        return "learning", Phrase("needs {span} more data", span=describe_duration(needed_us)), needed_us
    number = station.model or 0
    if not model.persistent:
        return "no regimes found", Phrase("model {number} raises no flag", number=number), 0
    detail = Phrase("model {number}", number=number)
    return "tracking", Phrase("{a}. {b}", a=detail, b=model.caveat) if model.caveat else detail, 0


def station_health(
    store: Store,
    config: Config,
    station: Station,
    now_us: int,
    sources: Mapping[str, LinkStatus] | None = None,
) -> dict[str, Any]:
    """A station's condition, and its record over the last seven days. `sources` is `failing_sources`."""
    sources = failing_sources(store, config, now_us) if sources is None else sources
    condition, advice = _condition(station, config, sources.get(station.code), now_us)
    state, detail, needed_us = _model_state(store, config, station)
    flag, newest_us = station.persistent_state(now_us, config.monitor.silent_after), station.newest_us
    record = recent_record(store, station, now_us, station.silent(now_us, config.monitor.silent_after))
    return {
        "station": station.code,
        "latitude": station.latitude,
        "longitude": station.longitude,
        "data": condition,
        "advice": advice,
        "state": state,
        "detail": detail,
        "needs_days": needed_us / DAY_US,
        "model": station.model,
        "probability": station.probability if condition == "ok" else None,
        "flag": "not assessed" if flag is None else "none" if flag < 0 else f"state {flag}",
        "flag_since": format_second(station.flag_since_us) if flag in (0, 1) else None,
        "newest": format_second(newest_us),
        "age_s": newest_us and max(now_us - newest_us, 0) / 1e6,
        "latency_s": newest_us and station.heard_us and max(station.heard_us - newest_us, 0) / 1e6,
        "availability": record.availability,
        "gaps": record.gaps,
        "clipped_s": record.clipped_s,
        "last_clipped": format_second(record.last_clipped_us),
        "flat_s": record.flat_s,
        "set_aside": station.set_aside,
        "set_aside_why": station.set_aside_why,
    }
