"""The stations' jobs and problems."""

from collections.abc import Iterator

from telluria.monitor.config.file import Config
from telluria.monitor.jobs.health.problem import Problem
from telluria.monitor.jobs.stations import mapping, training
from telluria.monitor.store.database import Store


def problems(store: Store, config: Config, now_us: int) -> Iterator[Problem]:
    for (code,) in store.rows("SELECT code FROM stations WHERE model IS NOT NULL AND latitude IS NULL"):
        text = f"Station {code} has no position in the config, so it is not tested against earthquakes."
        yield Problem(f"position:{code}", "warning", text)


JOBS = (training.JOB, mapping.JOB)
