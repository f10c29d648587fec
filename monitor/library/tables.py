"""The library's tables: DataFrames that can draw their command's figure."""

from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.plotting import PlotAccessor

from telluria.models.arrays import Ints
from telluria.monitor.library.results import Draw, saved


def utc_times(time_us: Ints) -> pd.DatetimeIndex:
    """A column of times for a table."""
    return pd.DatetimeIndex(time_us.astype("datetime64[us]"), tz="UTC")


class _TablePlot(PlotAccessor):
    """`plot()` and `plot(path=...)` give Telluria's figure. Any other call is pandas' own."""

    def __call__(self, *arguments: Any, path: str | PathLike[str] | None = None, **options: Any) -> Any:
        if len(arguments) == 1 and not options and Path(arguments[0]).suffix:
            path, arguments = arguments[0], ()
        if arguments or options:
            return super().__call__(*arguments, **options)
        return saved(self._parent.draw(), path)


class Table(pd.DataFrame):
    """A DataFrame with a command's columns, its `notes`, and its figure under `plot()`.

    Whatever is derived or unpickled from it is a plain DataFrame.
    """

    _metadata = ["draw", "notes"]  # noqa: RUF012

    @classmethod
    def of(cls, columns: Any, draw: Draw) -> "Table":
        """A table from a DataFrame or a mapping of columns."""
        table = cls(columns)
        table.draw, table.notes = draw, ()
        return table

    @property
    def plot(self) -> _TablePlot:
        """Called with no argument or with a file's path, this draws the command's figure."""
        return _TablePlot(self)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return pd.DataFrame, (pd.DataFrame(self),)
