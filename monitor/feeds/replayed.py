"""A finished catalogue, from files, as a source for a replay."""

from collections import Counter

from models.seismicity.catalog import Catalog
from monitor.hub.hub import Hub
from monitor.store.events import CatalogUpdate, Source, apply_update


def load_replayed(hub: Hub, catalog: Catalog, name: str | None) -> None:
    region = hub.config.region
    if not len(catalog):
        return
    scale = Counter(catalog.magnitude_type).most_common(1)[0][0] or region.scale
    source = Source(name or "files", scale, region.mc, final=True)
    with hub.store.transaction():
        apply_update(
            hub.store, CatalogUpdate(source, catalog, complete_until_us=int(catalog.time_us[-1])), hub.now_us
        )
