"""The stations' jobs and problems."""

from collections.abc import Iterator

from telluria.monitor.config.file import Config
from telluria.monitor.jobs.health.problem import Problem
from telluria.monitor.jobs.stations import mapping, outside, steps, training
from telluria.monitor.store.database import Store
from telluria.monitor.store.stations import all_stations


def problems(store: Store, config: Config, now_us: int) -> Iterator[Problem]:
    """Stations that have a model but cannot be tested."""
    for code in (s.code for s in all_stations(store) if s.model is not None and s.latitude is None):
        text = f"Station {code} is not tested against earthquakes. Give its position in the config."
        yield Problem(f"position:{code}", "warning", text)


JOBS = (outside.READING_JOB, outside.JOB, steps.JOB, training.JOB, mapping.JOB)
