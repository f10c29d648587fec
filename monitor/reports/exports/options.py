"""What `export` was asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    pass


@dataclass(frozen=True)
class ExportOptions:
    """The command's options, parsed. None stands for an option that was not given."""

    start_us: int
    end_us: int
    stations: Sequence[str]  # empty for all
    out: Path | None
    format: str
    at_us: int | None
    horizon_us: int | None
    magnitude: float | None
    window_us: int | None
    plot: Path | None = None
