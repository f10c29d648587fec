"""Forecasts in the monitor: refit, issue and score."""

from collections.abc import Iterator

from telluria.models.errors import InputError
from telluria.models.times import DAY_US, HOUR_US, describe_duration, format_time
from telluria.monitor.config import Config
from telluria.monitor.features import ExportOptions, Feature, Job, Problem
from telluria.monitor.forecasting import issuing, refitting, scoring
from telluria.monitor.forecasting.formats import check_request, write_forecast
from telluria.monitor.forecasting.readers import latest, latest_entry
from telluria.monitor.forecasting.settings import TEMPLATE
from telluria.monitor.output import note
from telluria.monitor.store.database import Store


def _why_none(store: Store) -> str:
    failed = store.get(refitting.TOO_THIN)
    return failed["cause"] if failed else "it needs 30 days of complete catalogue, and then a first fit"


def _problems(store: Store, config: Config, now_us: int) -> Iterator[Problem]:
    last = latest_entry(store)
    if last is None:
        if store.value("SELECT count(*) FROM catalog_sources"):
            yield Problem("forecast", "warning", f"There is no forecast yet: {_why_none(store)}.")
    elif (age_us := now_us - last.time_us) > config.forecast.issue_every + HOUR_US:
        yield Problem("forecast", "error", f"The latest forecast is {describe_duration(age_us)} old.")


def _export(store: Store, config: Config, options: ExportOptions) -> None:
    magnitude = 5.0 if options.magnitude is None else options.magnitude
    horizon_days = 7.0 if options.horizon_us is None else options.horizon_us / DAY_US
    check_request(options.format, magnitude)
    issue = latest(store, options.at_us)
    if issue is None:
        late = options.at_us is not None and latest_entry(store)
        raise InputError(
            "no forecast had been issued by then" if late else f"there is no forecast yet: {_why_none(store)}"
        )
    if options.at_us is not None and options.at_us >= issue.time_us + horizon_days * DAY_US > issue.time_us:
        raise InputError(f"no forecast was in force then; the one before is of {format_time(issue.time_us)}")
    about = {name: issue.header[name] for name in ("scale", "basis", "stale", "simulated", "version")}
    write_forecast(issue.forecast, horizon_days, magnitude, options.format, about | {"hash": issue.hash})
    note(
        f"Forecast {issue.number}, of {issue.scale} {magnitude:g} or more in the {horizon_days:g} days from "
        f"{format_time(issue.time_us)}. {issue.basis}"
    )


FEATURE = Feature(
    jobs=(
        Job("fit forecast model", refitting.due, refitting.compute, refitting.commit),
        Job(scoring.NAME, scoring.due, scoring.compute, scoring.commit, poll_s=60),
        Job(
            "issue forecast",
            issuing.due,
            issuing.compute,
            issuing.commit,
            heavy=False,
            poll_s=2,
            wakes=issuing.wakes,
        ),
    ),
    exports={"forecast": _export},
    problems=_problems,
    config_template=lambda region: TEMPLATE,
)
