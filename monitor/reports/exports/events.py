"""`export DIR events`."""

import math

from telluria.monitor.config.file import Config
from telluria.monitor.reports.catalog_table import write_catalog
from telluria.monitor.store.database import EARLIEST_US, LATEST_US, Store
from telluria.monitor.store.events import preferred_reports


def export_events(
    store: Store,
    config: Config,
    start_us: int = EARLIEST_US,
    end_us: int = LATEST_US,
    at_us: int | None = None,
    magnitude: float = -math.inf,
) -> None:
    """Write each earthquake once, as it was known at a time, with its agency's id and magnitude."""
    events = preferred_reports(store, store.clock_us if at_us is None else at_us, start_us, end_us)
    write_catalog(events.at_least(magnitude))
