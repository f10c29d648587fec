"""What the config's sources are called in the store and in health reports."""

from telluria.ingest.live.updates import CatalogSource
from telluria.monitor.config.regions import Region
from telluria.monitor.config.sources import CatalogFeed

LINK_PREFIXES = _SOURCE, _REFILL, _CATALOG = "Source ", "Refilling of source ", "Catalogue "


def source_link(name: str) -> str:
    """The name in health of a source of waveforms."""
    return _SOURCE + name


def refill_link(name: str) -> str:
    """The name in health of the refilling of a source's gaps."""
    return _REFILL + name


def catalog_link(name: str) -> str:
    """The name in health of a catalogue."""
    return _CATALOG + name


def source_of(catalog: CatalogFeed, region: Region) -> CatalogSource:
    """A configured catalogue as the store describes it."""
    mc = round(region.mc - catalog.offset, 6) if catalog.mc is None else catalog.mc
    return CatalogSource(catalog.name, catalog.scale or region.scale, mc, catalog.offset)
