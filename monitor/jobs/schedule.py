"""Every job, and each subject's problems. The live monitor, a replay and a back-test share them."""

from telluria.monitor.jobs import upkeep
from telluria.monitor.jobs.alerts import schedule as alerts
from telluria.monitor.jobs.forecasts import schedule as forecasts
from telluria.monitor.jobs.sequences import schedule as sequences
from telluria.monitor.jobs.stations import schedule as stations
from telluria.monitor.jobs.studies import schedule as studies

# A replay runs them in this order.
JOBS = (*upkeep.JOBS, *stations.JOBS, *forecasts.JOBS, *sequences.JOBS, studies.JOB, *alerts.JOBS)

# A live monitor runs these one after another whenever the catalogue changes, from the forecast to its alert.
URGENT_JOBS = tuple(job for job in JOBS if job.urgent)

PROBLEMS = (stations.problems, forecasts.problems, sequences.problems, alerts.problems)


def prepare() -> None:
    """Load and compile what the urgent jobs need, so that none of it happens after a large earthquake."""
    from telluria.ingest.towns import world_towns
    from telluria.models.forecast.warming import warm_up

    world_towns()
    warm_up()
