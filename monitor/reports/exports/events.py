"""`export DIR events`."""

from telluria.monitor.config.file import Config
from telluria.monitor.reports.exports.options import ExportOptions
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import preferred_reports


def export_events(store: Store, config: Config, options: ExportOptions) -> None:
    """Write each earthquake once, as it was known at a time, with its agency's id and magnitude."""
    from telluria.monitor.reports.catalog_table import write_catalog

    events = preferred_reports(store, options.at_us or store.clock_us, options.start_us, options.end_us)
    write_catalog(events if options.magnitude is None else events.at_least(options.magnitude))
