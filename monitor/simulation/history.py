"""A simulation straight into a monitor, as blocks."""

from collections.abc import Callable

from telluria.ingest.live.updates import CatalogSource, CatalogUpdate
from telluria.models.seismicity.catalog import Catalog
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.replay import replay_blocks
from telluria.monitor.simulation.blocks import SimulatedBlocks
from telluria.monitor.store.events import apply_update


def add_events(hub: Hub, catalog: Catalog, complete_until_us: int) -> None:
    """Each event counts as known from the moment it happens."""
    region = hub.config.region
    source = CatalogSource("simulation", region.scale, region.mc, final=True)
    with hub.store.transaction():
        apply_update(
            hub.store, CatalogUpdate(source, catalog, complete_until_us=complete_until_us), hub.now_us
        )


def replay_history(
    hub: Hub, blocks: SimulatedBlocks, start_us: int, end_us: int, progress: Callable[[float], None]
) -> None:
    """Run the monitor and all its jobs through a period. Run again, it goes on from where it stopped."""
    replay_blocks(hub, "simulation", start_us, end_us, blocks, progress)
