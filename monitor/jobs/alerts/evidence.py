"""What the store knows, in the terms that the policies take."""

from dataclasses import dataclass, replace

import numpy as np

from telluria.alerts.advisory import FIRM_TRUST, Voter, confirmed
from telluria.alerts.messages import Earthquake, Message, TrackRecord
from telluria.alerts.probability import Outlook
from telluria.alerts.scoring import track_record
from telluria.models.arrays import Floats
from telluria.models.geography import Grid
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, format_time
from telluria.monitor.config.file import Config
from telluria.monitor.store import alerts as records
from telluria.monitor.store import events
from telluria.monitor.store import forecast_readers as forecasts
from telluria.monitor.store.database import Store
from telluria.monitor.store.reliability import latest_run, reliabilities
from telluria.monitor.store.stations import Station, find_station, stays

WEEK_US = 7 * DAY_US
_LATE_US = DAY_US // 2  # past its schedule, a forecast is stale


@dataclass(frozen=True)
class Present:
    """The latest forecast."""

    number: int
    outlook: Outlook
    stale: bool


def present_forecast(store: Store, config: Config, now_us: int) -> Present | None:
    if (issue := forecasts.latest(store, now_us)) is None:
        return None
    stale = issue.stale or now_us - issue.time_us > config.forecast.issue_every + _LATE_US
    return Present(issue.number, Outlook.of(issue.forecast, config.alerts.magnitude), stale)


def trusted_stations(store: Store) -> set[str]:
    return {code for code, trust in forecasts.trust(store).items() if trust.trusted}


def _gain_in_state_1(store: Store, station: Station, grid: Grid) -> Floats | None:
    """By cell, from the station's scored forecasts. None if its states have since changed their meaning."""
    from telluria.models.forecast.gain import in_rings, ring_gains, rings_of
    from telluria.models.forecast.trust import EVIDENCE_SHAPE
    from telluria.monitor.jobs.forecasts.shadows import load_records

    record = load_records(store)[station.code]
    if record.meaning_us != station.flags_from_us or station.latitude is None or station.longitude is None:
        return None
    evidence = np.frombuffer(record.evidence).reshape(EVIDENCE_SHAPE)[:1]
    gains = ring_gains(evidence, np.ones(1), np.full(1, 0.5))
    return in_rings(gains, rings_of(grid, station.latitude, station.longitude))[0]


def voters(store: Store, config: Config, now_us: int) -> list[Voter]:
    """The trusted stations that have a map. Trust stands in for the map's own validation of the station."""
    found, grid = [], config.region.grid
    for code, trust in forecasts.trust(store).items():
        if not trust.trusted:
            continue
        station, tested = find_station(store, code), reliabilities(store, grid, now_us, code).get(code)
        if (
            not (station and station.model and tested)
            or (gain := _gain_in_state_1(store, station, grid)) is None
        ):
            continue
        past_us = tuple(
            stay.end_us - stay.start_us
            for stay in stays(store, code, now_us)
            if stay.end_us and stay.state == station.flag and stay.start_us >= (station.flags_from_us or 0)
        )
        state = station.persistent_state(now_us, config.monitor.silent_after)
        active_state = confirmed(tested.maps.active_state, gain)
        since_us, firm = station.flag_since_us or now_us, trust.ratio >= FIRM_TRUST * trust.threshold
        found.append(Voter(code, state, since_us, active_state, tested.passing, past_us, firm))
    return found


def earthquakes(store: Store, config: Config, start_us: int, now_us: int, magnitude: float) -> Catalog:
    return events.earthquakes(store, now_us, start_us, least_magnitude=magnitude).within(config.region.box)


def largest(catalog: Catalog) -> Earthquake | None:
    if not len(catalog):
        return None
    at = catalog.magnitude.argmax()
    return Earthquake(int(catalog.time_us[at]), float(catalog.magnitude[at]))


def record_of(store: Store, config: Config, topic: str, now_us: int) -> TrackRecord | None:
    """From the first alert of the topic on."""
    if not (earlier := records.messages(store, "topic = ? AND sent_us < ?", topic, now_us)):
        return None
    start_us, magnitude = earlier[0].sent_us, config.alerts.magnitude
    return track_record(
        earlier, earthquakes(store, config, start_us, now_us, magnitude), magnitude, start_us, now_us
    )


def with_context(store: Store, config: Config, message: Message) -> Message:
    """The message with its track record, and the data, models and version behind it."""
    from telluria.monitor.version import VERSION

    finding, now_us, region = message.finding, message.sent_us, config.region
    sources = {"version": VERSION}
    if finding.vote:
        stations = (find_station(store, code) for code in finding.vote.agreeing)
        sources["models"] = "; ".join(f"{s.code} model {s.model}" for s in stations if s and s.model)
    if finding.area and finding.vote:
        sources["reliability_run"] = str(latest_run(store, now_us))
    if finding.chance and (issue := forecasts.latest(store, now_us)):
        sources["forecast"] = f"{issue.number} of {format_time(issue.time_us)}, hash {issue.hash}"
        message = replace(message, forecast_stations=tuple(issue.trusted))
    message = replace(message, scale=region.scale, smallest_magnitude=region.mc, sources=sources)
    if not finding.area or message.type == "Cancel":
        return message
    recent = earthquakes(store, config, now_us - WEEK_US, now_us, region.mc)
    trigger = largest(recent[finding.area.contains(recent.latitude, recent.longitude)])
    return replace(message, record=record_of(store, config, finding.kind, now_us), trigger=trigger)
