"""How a study's command shows its report."""

from pathlib import Path

from telluria.models.plain import plain
from telluria.models.studies import Report
from telluria.monitor.jobs.studies import summaries
from telluria.monitor.reports.output import print_json


def show(study: str, report: Report, json: bool, plot: Path | None) -> None:
    """`study` names a function of both `summaries` and `plots.studies`."""
    report = plain(report)
    if json:
        print_json(report)
    else:
        print("Simulated data.\n" * report.get("simulated", False) + str(getattr(summaries, study)(report)))
    if plot:
        from telluria.monitor.reports.plots import canvas, studies

        canvas.save(studies.draw(study, report), plot)
