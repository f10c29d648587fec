"""Windows of indexes as the table that every command writes."""

from collections.abc import Callable, Iterable
from typing import Any

from telluria.models.arrays import Ints
from telluria.models.geoelectric.windows import INDEX_NAMES, Windows
from telluria.monitor.reports.output import Columns, iso_times

INDEX_HEADER = ("station", "start", "end", "coverage", *INDEX_NAMES)


def covariate_header(names: Iterable[str]) -> list[str]:
    """The two columns of each covariate."""
    return [f"{name}_{moment}" for name in names for moment in ("mean", "variance")]


def index_columns(code: str, windows: Windows, as_times: Callable[[Ints], Any] = iso_times) -> Columns:
    """One station's part of the table: the columns of INDEX_HEADER, then those of its covariates."""
    columns = [code, as_times(windows.start_us), as_times(windows.end_us), windows.coverage.round(6)]
    columns += [*windows.indexes.T, *(column for found in windows.covariates.values() for column in found.T)]
    return dict(zip([*INDEX_HEADER, *covariate_header(windows.covariates)], columns, strict=True))
