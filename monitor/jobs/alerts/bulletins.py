"""The weekly bulletin's job. Each bulletin is stored as issued."""

from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING

from telluria.alerts.areas import Area
from telluria.alerts.bulletin import Bulletin
from telluria.alerts.places import REGIONS, Name
from telluria.alerts.situation import WEEK_US
from telluria.models.times import from_datetime, to_datetime
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.alerts import evidence
from telluria.monitor.jobs.alerts.issuing import issuer_of, mark_of, status_of
from telluria.monitor.jobs.job import Job, Task
from telluria.monitor.store import alerts as records
from telluria.monitor.store.alert_outbox import queue
from telluria.monitor.store.alert_views import Visibility, visible_alerts, visible_messages
from telluria.monitor.store.alerts import find_bulletin
from telluria.monitor.store.database import Store
from telluria.monitor.store.forecast_readers import latest_entry
from telluria.monitor.store.stations import all_stations

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub

_HOUR = 9  # on Mondays, local time


def _due(store: Store, config: Config, now_us: int) -> list[Task]:
    local = to_datetime(now_us).astimezone(issuer_of(config).zone) - timedelta(hours=_HOUR)
    monday = (local - timedelta(days=local.weekday())).replace(hour=_HOUR, minute=0, second=0, microsecond=0)
    if (last := find_bulletin(store, at_us=now_us)) and last.issued_us >= from_datetime(monday):
        return []
    return [Task("", now_us)] if latest_entry(store, now_us) else []


def _commit(hub: "Hub", task: Task, _: None) -> None:
    """Authorities read it, so it leaves out alerts that await approval, and the stations' states."""
    store, config, now_us = hub.store, hub.config, task.at_us
    region, present = config.region, evidence.present_forecast(store, config, now_us)
    in_force = visible_alerts(store, Visibility(), now_us, open_only=True)
    recent = visible_messages(store, Visibility(), since_us=now_us - WEEK_US)
    whole = Area.whole(region.forecast_grid)
    week = evidence.earthquakes(store, config, now_us - WEEK_US, now_us, region.mc)
    stations = all_stations(store)
    bulletin = Bulletin(
        identifier=f"bulletin-{to_datetime(now_us):%Y%m%dT%H%M%S}",
        issued_us=now_us,
        status=status_of(store, config, hub.replaying),
        region=REGIONS.get(region.name, Name(region.name, region.name)),
        scale=region.scale,
        forecast=present.number if present else 0,
        chance=present.outlook.chance_in(whole) if present and not present.stale else None,
        in_force=tuple(alert.latest.finding for alert in in_force),
        raised=sum(message.event == "raised" for message in recent),
        smallest_magnitude=region.mc,
        earthquakes=tuple(
            zip(week.latitude.tolist(), week.longitude.tolist(), week.magnitude.tolist(), strict=True)
        ),
        largest=evidence.largest(week),
        stations=len(stations),
        reporting=sum(station.condition(now_us, config.monitor.silent_after) == "ok" for station in stations),
        trusted=len(evidence.trusted_stations(store)),
        record=evidence.record_of(store, config, "probability", now_us),
    )
    bulletin = replace(bulletin, identifier=f"{bulletin.identifier}-{mark_of(bulletin)}")
    records.save_bulletin(store, bulletin)
    for recipient in () if hub.replaying else config.alerts.recipients:
        if "bulletin" in recipient.route.kinds:
            queue(store, recipient.name, bulletin.identifier, "bulletin", "", now_us)


JOB = Job("bulletin", _due, lambda *_: None, _commit, heavy=False, only_at_end=True, poll_s=30)
