"""Earthquake catalogues from files, DataFrames and ObsPy."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.ingest.notes import note
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import format_day
from telluria.monitor.library.arguments import BoxLike, as_region, public
from telluria.monitor.library.reading import as_items, as_reading
from telluria.monitor.library.results import Result

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

CatalogLike = Any  # a path, a DataFrame, an ObsPy Catalog or `Earthquakes`; or a list of those


@dataclass(eq=False, repr=False)
class Earthquakes(Result):
    """Earthquakes in time order, each once. `events` holds their columns as arrays."""

    events: Catalog

    def __len__(self) -> int:
        return len(self.events)

    def __str__(self) -> str:
        if not len(events := self.events):
            return "No earthquakes."
        first, last = (format_day(time_us) for time_us in events.time_us[[0, -1]])
        sizes = f"{events.magnitude.min():g} to {events.magnitude.max():g}"
        count = f"{len(events):,} earthquakes" if len(events) > 1 else "1 earthquake"
        return f"{count} from {first} to {last}, of magnitude {sizes}."

    def to_frame(self) -> "pd.DataFrame":
        """The columns id, time (UTC), latitude, longitude, depth_km, magnitude and magnitude_type."""
        import pandas as pd

        from telluria.monitor.library.results import utc_times

        names = ("latitude", "longitude", "depth_km", "magnitude", "magnitude_type")
        columns = {name: getattr(self.events, name) for name in names}
        return pd.DataFrame({"id": self.events.id, "time": utc_times(self.events.time_us), **columns})

    def _draw(self) -> "Figure":
        from telluria.monitor.reports.plots.catalogs import draw_catalog

        return draw_catalog(self.events)


def catalog_items(sources: CatalogLike) -> list[Any]:
    """A user's catalogues as a list of paths, DataFrames, ObsPy Catalogs and arrays of events."""
    return [item.events if isinstance(item, Earthquakes) else item for item in as_items(sources)]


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


@public
def read_catalog(
    *sources: CatalogLike,
    region: str | None = None,
    box: BoxLike | None = None,
    min_magnitude: float | None = None,
    **reading: Any,
) -> Earthquakes:
    """Read catalogues into one: earthquakes only, each once, in UTC and by time.

    A source is a file in any format, a folder, an archive, a DataFrame or an ObsPy Catalog. `region`, `box`
    and `min_magnitude` keep a part. `reading` takes `columns`, `time_zone`, `day_order`, `encoding` and
    `skip_damaged`.
    """
    inside = None if region is None and box is None else as_region(region, box).box
    events = load_catalog(sources, as_reading(**reading))
    if inside:
        events = events.within(inside)
    return Earthquakes(events if min_magnitude is None else events.at_least(min_magnitude))
