"""A catalogue as the CSV table that every command writes."""

from typing import BinaryIO

from telluria.models.seismicity.catalog import Catalog
from telluria.monitor.reports.output import iso_times, write_csv

_PLAIN_COLUMNS = ("latitude", "longitude", "depth_km", "magnitude", "magnitude_type")


def write_catalog(events: Catalog, out: BinaryIO | None = None) -> None:
    """Write the events as CSV, by default to standard output."""
    columns = {"id": events.id, "time": iso_times(events.time_us)}
    columns |= {name: getattr(events, name) for name in _PLAIN_COLUMNS}
    write_csv(columns, [columns], out)
