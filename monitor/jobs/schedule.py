"""Every job, and each subject's problems. The live monitor, a replay and a back-test share them."""

from telluria.monitor.jobs import upkeep
from telluria.monitor.jobs.alerts import schedule as alerts
from telluria.monitor.jobs.forecasts import schedule as forecasts
from telluria.monitor.jobs.stations import schedule as stations
from telluria.monitor.jobs.studies import schedule as studies

# A replay runs them in this order.
JOBS = (*upkeep.JOBS, *stations.JOBS, *forecasts.JOBS, studies.JOB, *alerts.JOBS)

PROBLEMS = (stations.problems, forecasts.problems, alerts.problems)
