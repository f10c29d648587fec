"""What is kept of a catalogue: the region and its magnitudes, with a margin."""

from dataclasses import astuple, dataclass, replace

from telluria.ingest.catalogs.reading import Reading
from telluria.ingest.live.updates import CatalogSource, CatalogUpdate
from telluria.models.geography import Box
from telluria.models.seismicity.catalog import Catalog

MARGIN_MAGNITUDE = 1.0


@dataclass(frozen=True)
class Interest:
    """What is kept of a source: more than the region needs, so that a revision across its edge is seen."""

    source: CatalogSource
    region: Box
    delay_us: int = 0  # how long the agency may take to list an earthquake

    @property
    def box(self) -> Box:
        """The region with its margin."""
        return self.region.widened()

    @property
    def magnitude(self) -> float:
        """The least magnitude that is kept, on the source's own scale."""
        return round(self.source.mc - MARGIN_MAGNITUDE, 2)

    def kept(self, events: Catalog) -> Catalog:
        """Those of the source's events that are within the limits."""
        return events.within(self.box).at_least(self.magnitude)

    def update(
        self, reading: Reading, listed_us: tuple[int, int] | None = None, exhaustive: bool = False
    ) -> CatalogUpdate:
        """Servers filter by other magnitudes than those they show, so the limits are applied again here."""
        events = self.kept(reading.catalog)
        withdrawn = (*reading.withdrawn, *sorted({*reading.catalog.id} - {*events.id}))
        return CatalogUpdate(
            self.source,
            events,
            withdrawn,
            aliases=dict(reading.aliases),
            listed_us=listed_us,
            exhaustive=exhaustive,
            unsound=dict(reading.unsound),
            unsound_us=reading.unsound_us,
        )

    def complete(self, update: CatalogUpdate, from_us: int, until_us: int, read_us: int) -> CatalogUpdate:
        """The update, vouching for as much of a period as the agency had had time to list at `read_us`."""
        until_us = min(until_us, read_us - self.delay_us)
        if from_us > until_us:
            return update
        extent = (*astuple(self.box), self.magnitude)
        return replace(update, complete_from_us=from_us, complete_until_us=until_us, extent=extent)
