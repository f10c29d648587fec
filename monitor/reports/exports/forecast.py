"""`export DIR forecast`."""

from telluria.ingest.notes import note
from telluria.models.errors import InputError
from telluria.models.times import DAY_US, format_time
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.forecasts.schedule import why_none
from telluria.monitor.reports.forecast_formats import check_request, write_forecast
from telluria.monitor.store.database import Store
from telluria.monitor.store.forecast_readers import latest, latest_entry


def export_forecast(
    store: Store,
    config: Config,
    at_us: int | None = None,
    horizon_us: int = 7 * DAY_US,
    magnitude: float = 5.0,
    format: str = "csv",
) -> None:
    """Write the map that was in force at a time; by default the latest, for magnitude 5 and a week."""
    horizon_days = horizon_us / DAY_US
    check_request(format, magnitude)
    issue = latest(store, at_us)
    if issue is None:
        late = at_us is not None and latest_entry(store)
        raise InputError(
            "no forecast had been issued by then" if late else f"there is no forecast yet: {why_none(store)}"
        )
    if at_us is not None and at_us >= issue.time_us + horizon_us > issue.time_us:
        raise InputError(f"no forecast was in force then; the one before is of {format_time(issue.time_us)}")
    about = {name: issue.header[name] for name in ("scale", "basis", "stale", "simulated", "version")}
    write_forecast(issue.forecast, horizon_days, magnitude, format, about | {"hash": issue.hash})
    note(
        f"Forecast {issue.number}, of {issue.scale} {magnitude:g} or more in the {horizon_days:g} days from "
        f"{format_time(issue.time_us)}. {issue.basis}"
    )
