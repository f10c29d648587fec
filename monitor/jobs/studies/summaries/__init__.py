"""Each study's report in sentences and tables, for the terminal and the page alike."""

from telluria.models.studies import Report
from telluria.monitor.jobs.studies.summaries import magnitude_test, next_event, regimes, tips
from telluria.monitor.jobs.studies.summaries.tables import Summary

_STUDIES = {"regimes": regimes, "next_event": next_event, "magnitude_test": magnitude_test, "tips": tips}


def summarize(study: str, report: Report) -> Summary:
    """The summary of a report of the study that is named."""
    return _STUDIES[study].summarize(report)
