"""A user's catalogues, from files, DataFrames and ObsPy, as arrays of events."""

from typing import Any

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.ingest.notes import note
from telluria.models.seismicity.catalog import Catalog
from telluria.monitor.library.arguments import BoxLike, as_region
from telluria.monitor.library.reading import as_items

CatalogLike = Any  # a path, a DataFrame, an ObsPy Catalog or `Earthquakes`; or a list of those


def catalog_items(sources: CatalogLike) -> list[Any]:
    """A user's catalogues as a list of paths, DataFrames, ObsPy Catalogs and arrays of events."""
    items = as_items(sources)
    return [item.events if isinstance(getattr(item, "events", None), Catalog) else item for item in items]


def load_catalog(sources: CatalogLike, options: ReadOptions = DEFAULT) -> Catalog:
    """The earthquakes of a user's catalogues, each once. What was left out is noted."""
    from telluria.ingest.catalogs.files import read_catalogs

    items = catalog_items(sources)
    if len(items) == 1 and isinstance(items[0], Catalog):
        return items[0]
    reading = read_catalogs(items, options)
    for text in reading.notes:
        note(text)
    return reading.catalog


def load_part(
    sources: CatalogLike, options: ReadOptions, region: str | None, box: BoxLike | None, least: float | None
) -> Catalog:
    """As `load_catalog`, but only within the region or box, and from the magnitude `least`, where given."""
    inside = None if region is None and box is None else as_region(region, box).box
    events = load_catalog(sources, options)
    if inside:
        events = events.within(inside)
    return events if least is None else events.at_least(least)
