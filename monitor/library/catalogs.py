"""Earthquake catalogues from files."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.monitor.notes import note

if TYPE_CHECKING:
    from telluria.models.seismicity.catalog import Catalog


def load_catalog(paths: Path | Iterable[Path], options: ReadOptions = DEFAULT) -> "Catalog":
    """The earthquakes of files and folders, each once. What was left out is noted on standard error."""
    from telluria.ingest.catalogs.files import read_catalogs

    reading = read_catalogs([paths] if isinstance(paths, Path) else paths, options)
    for text in reading.notes:
        note(text)
    return reading.catalog
