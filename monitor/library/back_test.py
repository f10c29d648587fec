"""The back-test: a replay of the monitor's own jobs on a scratch store."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from telluria.models.forecast.file_periods import Period
from telluria.monitor.config.file import Config
from telluria.monitor.config.stations import StationSettings
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs import schedule
from telluria.monitor.jobs.alerts.schedule import EARTHQUAKE_JOB
from telluria.monitor.jobs.forecasts import schedule as forecasts
from telluria.monitor.jobs.forecasts import scoring
from telluria.monitor.jobs.job import Job, Task
from telluria.monitor.jobs.replay import replay_catalog, require_no_failure
from telluria.monitor.jobs.sequences import schedule as sequences
from telluria.monitor.jobs.stations import outside, steps, training
from telluria.monitor.library.catalog_sources import FileSource
from telluria.monitor.library.replaying import StationSeries, load_sources
from telluria.monitor.library.station_inputs import positions_of
from telluria.monitor.notes import progress
from telluria.monitor.store.database import Store

MAP_JOBS = (outside.JOB, steps.JOB, training.JOB, *forecasts.JOBS)
"""All that the gridded forecasts and the stations' trust need."""
ALERT_JOBS = (*MAP_JOBS, sequences.JOBS[0], EARTHQUAKE_JOB)
"""With those that find sequences and raise earthquake alerts."""
SEQUENCE_JOBS = (*ALERT_JOBS, *sequences.JOBS)
"""With those that forecast and score each sequence."""


@contextmanager
def back_test(
    config: Config,
    sources: Sequence[FileSource],
    period: Period,
    stations: StationSeries,
    jobs: Sequence[Job] = ALERT_JOBS,
) -> Iterator[Store]:
    """The scratch store of a monitor with this config that has lived through `period`, scored to its end.

    The jobs run in the monitor's order, and all in this process.
    """
    inline = [replace(job, heavy=False) for job in schedule.JOBS if job in jobs]
    with tempfile.TemporaryDirectory(prefix="telluria-") as folder:
        scratch = config.model_copy(update={"directory": Path(folder), "influxdb": None})
        with Hub(scratch) as hub, progress("Walking forward") as show:
            load_sources(hub, sources)
            stations.load(hub)
            replay_catalog(hub, "back-test", *period, show, inline)
            require_no_failure(hub.store)
            with hub.store.transaction():
                task = Task("", hub.now_us)
                scoring.commit(hub, task, scoring.compute(hub.store, scratch, task))
            yield hub.store


def changed(config: Config, **sections: Mapping[str, Any]) -> Config:
    """The config with other values for some settings, by section. A value of None changes nothing."""
    changes = {
        name: getattr(config, name).model_copy(update={k: v for k, v in values.items() if v is not None})
        for name, values in sections.items()
    }
    copy = config.model_copy(update=changes)
    vars(copy).pop("region", None)  # it is cached
    return copy


def with_positions(config: Config, codes: Sequence[str], given: Any) -> Config:
    """The config with a position for each of these stations: as given, or its own, or the region's."""
    stations, known = dict(config.stations), dict(config.region.stations)
    for code, own in stations.items():
        if own.latitude is not None and own.longitude is not None:
            known[code] = own.latitude, own.longitude
    region = replace(config.region, stations=known)
    for code, (latitude, longitude) in positions_of(codes, region, given or ()).items():
        place = {"latitude": latitude, "longitude": longitude}
        stations[code] = stations.get(code, StationSettings()).model_copy(update=place)
    return config.model_copy(update={"stations": stations})
