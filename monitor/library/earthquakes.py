"""The library's `read_catalog`, and its result."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import format_day
from telluria.monitor.library.arguments import BoxLike, public
from telluria.monitor.library.catalogs import CatalogLike, load_part
from telluria.monitor.library.reading import as_reading
from telluria.monitor.library.results import Result
from telluria.monitor.library.tables import utc_times

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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

    def to_frame(self) -> pd.DataFrame:
        """The columns id, time (UTC), latitude, longitude, depth_km, magnitude and magnitude_type."""
        names = ("latitude", "longitude", "depth_km", "magnitude", "magnitude_type")
        columns = {name: getattr(self.events, name) for name in names}
        return pd.DataFrame({"id": self.events.id, "time": utc_times(self.events.time_us), **columns})

    def _draw(self) -> "Figure":
        from telluria.monitor.reports.plots.catalogs import draw_catalog

        return draw_catalog(self.events)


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
    return Earthquakes(load_part(sources, as_reading(**reading), region, box, min_magnitude))
