"""The stations' jobs and problems."""

from collections.abc import Iterator

from telluria.models.phrase import Phrase
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.stations import mapping, outside, outside_files, steps, training
from telluria.monitor.store.database import Store
from telluria.monitor.store.health import Problem
from telluria.monitor.store.stations import all_stations


def problems(store: Store, config: Config, now_us: int) -> Iterator[Problem]:
    """Stations that have a model but cannot be tested, and outside tables that cannot be read."""
    yield from outside_files.problems(store, config)
    for code in (station.code for station in all_stations(store, "model IS NOT NULL AND latitude IS NULL")):
        text = Phrase(
            "Station {code} is not tested against earthquakes. Give its position in the config.", code=code
        )
        yield Problem(f"position:{code}", "warning", text)


JOBS = (outside_files.JOB, outside.JOB, steps.JOB, training.JOB, mapping.JOB)
