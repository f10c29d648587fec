"""What the store knows, in the terms that the policies take."""

from dataclasses import dataclass, replace

import numpy as np

from telluria.alerts.advisory import FIRM_TRUST, VotingStation, confirmed
from telluria.alerts.messages import Earthquake, Message, TrackRecord
from telluria.alerts.probability import Outlook
from telluria.alerts.scoring import track_record
from telluria.alerts.situation import WEEK_US
from telluria.models.arrays import Floats
from telluria.models.geography import Grid
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, format_time
from telluria.monitor.config.file import Config
from telluria.monitor.store import events
from telluria.monitor.store import forecast_readers as forecasts
from telluria.monitor.store.alert_views import Visibility, visible_messages
from telluria.monitor.store.database import Store
from telluria.monitor.store.posteriors import state_caveat
from telluria.monitor.store.reliability import latest_run, reliabilities
from telluria.monitor.store.stations import Station, find_station, stays
from telluria.monitor.store.trust import load_records, trust

_LATE_US = DAY_US // 2  # past its schedule, a forecast no longer counts


@dataclass(frozen=True)
class PresentForecast:
    """The latest forecast, and whether its catalogue was stale."""

    number: int
    outlook: Outlook
    stale: bool


def present_forecast(store: Store, config: Config, now_us: int) -> PresentForecast | None:
    """The latest forecast, unless the next is overdue, its week has passed, or it is for another region."""
    issue = forecasts.latest(store, now_us)
    if issue is None or issue.forecast.grid != config.region.forecast_grid:
        return None
    if now_us - issue.time_us >= min(config.forecast.issue_every + _LATE_US, WEEK_US):
        return None
    return PresentForecast(issue.number, Outlook(issue.forecast, config.alerts.magnitude), issue.stale)


def trusted_stations(store: Store) -> set[str]:
    """The codes of the stations that are trusted now."""
    return {code for code, record in trust(store).items() if record.trusted}


def _gain_in_state_1(store: Store, station: Station, grid: Grid) -> Floats | None:
    """By cell, from the station's scored forecasts. None if its states have since changed their meaning."""
    from telluria.models.forecast.gain import in_rings, ring_gains, rings_of
    from telluria.models.forecast.trust import EVIDENCE_SHAPE

    record = load_records(store)[station.code]
    if record.meaning_us != station.flags_from_us or station.latitude is None or station.longitude is None:
        return None
    evidence = np.frombuffer(record.evidence).reshape(EVIDENCE_SHAPE)[:1]
    gains = ring_gains(evidence, np.ones(1), np.full(1, 0.5))
    return in_rings(gains, rings_of(grid, station.latitude, station.longitude))[0]


def voters(store: Store, config: Config, now_us: int) -> list[VotingStation]:
    """The trusted stations that have a map. Trust stands in for the map's own validation of the station."""
    found, grid = [], config.region.grid
    for code, record in trust(store).items():
        if not record.trusted:
            continue
        station, tested = find_station(store, code), reliabilities(store, grid, now_us, code).get(code)
        if not (station and station.model and tested):
            continue
        gain = _gain_in_state_1(store, station, grid)
        if gain is None or station.condition(now_us, config.monitor.silent_after) == "retired":
            continue
        past_us = tuple(
            stay.end_us - stay.start_us
            for stay in stays(store, code, now_us)
            if stay.end_us and stay.state == station.flag and stay.start_us >= (station.flags_from_us or 0)
        )
        state = station.persistent_state(now_us, config.monitor.silent_after)
        active_state = confirmed(tested.maps.active_state, gain)
        since_us, firm = station.flag_since_us or now_us, record.ratio >= FIRM_TRUST * record.threshold
        found.append(
            VotingStation(
                code,
                state,
                since_us,
                active_state,
                tested.passing,
                past_us,
                firm,
                station.kind,
                state_caveat(store, station),
            )
        )
    return found


def earthquakes(store: Store, config: Config, start_us: int, now_us: int, magnitude: float) -> Catalog:
    """The region's earthquakes of `magnitude` or more since `start_us`."""
    return events.earthquakes(store, now_us, start_us, least_magnitude=magnitude).within(config.region.box)


def largest(catalog: Catalog) -> Earthquake | None:
    """The catalogue's largest earthquake, if it has any."""
    if not len(catalog):
        return None
    at = catalog.magnitude.argmax()
    return Earthquake(int(catalog.time_us[at]), float(catalog.magnitude[at]))


def record_of(store: Store, config: Config, topic: str, now_us: int) -> TrackRecord | None:
    """The track record of a topic's released alerts, from the first one on."""
    if not (earlier := visible_messages(store, Visibility(at_us=now_us - 1), topic=topic)):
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
    if finding.cause and finding.cause.aftershocks:
        issued = format_time(finding.cause.aftershocks.start_us)
        sources["sequence_forecast"] = f"{finding.cause.sequence} of {issued}"
    if finding.area and finding.vote:
        sources["reliability_run"] = str(latest_run(store, now_us))
    if finding.chance and (issue := forecasts.latest(store, now_us)):
        sources["forecast"] = f"{issue.number} of {format_time(issue.time_us)}, hash {issue.hash}"
        message = replace(message, forecast_stations=tuple(issue.trusted))
    message = replace(message, scale=region.scale, smallest_magnitude=region.mc, sources=sources)
    if not finding.area or message.type == "Cancel":
        return message
    return replace(message, record=record_of(store, config, finding.kind, now_us))
