"""Windows of indexes as the table that every command writes."""

from telluria.models.geoelectric.windows import INDEX_NAMES, Windows
from telluria.monitor.reports.output import Columns, iso_times

INDEX_HEADER = ("station", "start", "end", "coverage", *INDEX_NAMES)


def index_columns(code: str, windows: Windows) -> Columns:
    times = {"start": iso_times(windows.start_us), "end": iso_times(windows.end_us)}
    indexes = dict(zip(INDEX_NAMES, windows.indexes.T, strict=True))
    return {"station": code, **times, "coverage": windows.coverage.round(6), **indexes}
