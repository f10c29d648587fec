"""A finished catalogue, from files, as a source for a replay."""

from collections import Counter
from dataclasses import replace

from telluria.ingest.live.listings import Interest
from telluria.ingest.live.updates import period_of
from telluria.models.errors import InputError
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.completeness import thin_mc
from telluria.monitor.config.file import Config
from telluria.monitor.config.regions import nominal_offset
from telluria.monitor.config.source_names import source_of
from telluria.monitor.hub.hub import Hub
from telluria.monitor.notes import note
from telluria.monitor.store.events import CatalogUpdate, Source, apply_update

_LOWEST_SHARE = 0.35  # of a complete catalogue's events, at least, lie within 0.3 of its threshold


def _configured(config: Config, name: str) -> Source:
    for catalog in config.catalogs:
        if catalog.name == name:
            return replace(source_of(catalog, config.region), final=True)
    names = ", ".join(catalog.name for catalog in config.catalogs) or "none"
    raise InputError(f"the config has no catalogue called {name!r}; it has {names}")


def _estimated(config: Config, catalog: Catalog) -> Source:
    """Files of unknown origin. Magnitudes that are not the region's own kind get the offset of the USGS's."""
    region, inside = config.region, catalog.within(config.region.box)
    kinds = Counter(kind for kind in (inside if len(inside) else catalog).magnitude_type if kind)
    scale = kinds.most_common(1)[0][0] if kinds else region.scale
    offset = nominal_offset(region, scale)
    least = round(region.mc - offset, 6)
    mc = _completeness(inside, least)
    if (mc, offset) == (region.mc, 0):
        return Source("files", scale, mc, final=True)
    added = f", and {offset} is added to give {region.scale}" if offset else ""
    note(
        f"The catalogue is taken to be complete from {scale} {mc:g}{added}. "
        "To state this yourself, describe it under [[catalogs]] and give --catalog-source."
    )
    return Source(f"files from {scale} {mc:g}", scale, mc, offset, final=True)


def _completeness(events: Catalog, least: float) -> float:
    """`least`, unless too few events lie just above it. With b = 1, half of them would."""
    if len(events.at_least(least + 0.3)) <= (1 - _LOWEST_SHARE) * len(events.at_least(least)):
        return least
    return round(thin_mc(events.magnitude, least), 1)


def load_replayed(hub: Hub, catalog: Catalog, name: str | None) -> None:
    """It keeps what a live source would. Loading the same catalogue again changes nothing."""
    source = _estimated(hub.config, catalog) if name is None else _configured(hub.config, name)
    if len(catalog):
        interest = Interest(source, hub.config.region.box)
        if not len(near := catalog.within(interest.box)):
            raise InputError("the catalogue has no earthquake in or near the region")
        from_us, until_us = period_of(catalog)
        listed_us = int(catalog.time_us[0]), until_us
        update = CatalogUpdate(
            source, near.at_least(interest.magnitude), (), until_us, from_us, listed_us=listed_us
        )
        with hub.store.transaction():
            apply_update(hub.store, update, hub.now_us)
