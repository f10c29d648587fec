"""The service that runs the sources inside the hub."""

import threading

from telluria.monitor.config.source_names import LINK_PREFIXES, catalog_link, refill_link, source_link
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.service import Live
from telluria.monitor.store.cursors import note_stored_data
from telluria.monitor.store.links import all_links, forget_link


def run_sources(live: Live) -> None:
    """Run each source in a thread of its own, unless a cluster's ingest role does."""
    forget_removed_links(live.hub)
    if live.intake is not None:
        from telluria.monitor.feeds.running import source_tasks
        from telluria.monitor.supervisor import Supervisor

        with live.hub.store.transaction():
            note_stored_data(live.hub.store)
        supervisor = Supervisor()  # with a stop of its own, so that a failure here reaches the hub's as one

        def relay() -> None:
            live.stop.wait()
            supervisor.stop.set()

        threading.Thread(target=relay, daemon=True).start()
        for task in source_tasks(live.config, live.intake, supervisor.stop):
            supervisor.start(task)
        supervisor.wait()


def forget_removed_links(hub: Hub) -> None:
    """A source that has left the config would otherwise be shown as failing for ever."""
    config, store = hub.config, hub.store
    present = {catalog_link(catalog.name) for catalog in config.catalogs}
    present |= {link(source.name) for source in config.sources for link in (source_link, refill_link)}
    with store.transaction():
        for name, *_ in all_links(store):
            if name.startswith(LINK_PREFIXES) and name not in present:
                forget_link(store, name)
