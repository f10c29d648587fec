"""Sources in the hub: running them, exporting events, and saying when a catalogue is stale."""

import threading
from collections.abc import Iterator
from itertools import pairwise

from telluria.models.times import format_minute
from telluria.monitor.config import Config
from telluria.monitor.features import Check, ExportOptions, Feature, Live, Problem
from telluria.monitor.feeds.names import LINK_PREFIXES, catalog_link, refill_link, source_link
from telluria.monitor.feeds.settings import EventService
from telluria.monitor.feeds.template import feeds_template
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import complete_spans, preferred_reports


def run_sources(live: Live) -> None:
    _forget_removed(live)
    if live.intake is not None:
        from telluria.monitor.feeds.running import source_tasks
        from telluria.monitor.hub.running import Supervisor

        supervisor = Supervisor()  # with a stop of its own, so that a failure here reaches the hub's as one

        def relay() -> None:
            live.stop.wait()
            supervisor.stop.set()

        threading.Thread(target=relay, daemon=True).start()
        for task in source_tasks(live.config, live.intake, supervisor.stop):
            supervisor.start(task)
        supervisor.wait()


def _forget_removed(live: Live) -> None:
    """A source that has left the config would otherwise be shown as failing for ever."""
    config, store = live.config, live.hub.store
    present = {catalog_link(catalog.name) for catalog in config.catalogs}
    present |= {link(source.name) for source in config.sources for link in (source_link, refill_link)}
    with store.transaction():
        for (name,) in store.rows("SELECT name FROM links"):
            if name.startswith(LINK_PREFIXES) and name not in present:
                store.run("DELETE FROM links WHERE name = ?", name)


def export_events(store: Store, config: Config, options: ExportOptions) -> None:
    from telluria.monitor.catalog_table import write_catalog

    events = preferred_reports(store, options.at_us or store.clock_us, options.start_us, options.end_us)
    write_catalog(events if options.magnitude is None else events.at_least(options.magnitude))


def catalog_problems(store: Store, config: Config, now_us: int) -> Iterator[Problem]:
    """Of the configured catalogues. One that has been read only by a replay is not expected to be fresh."""
    if not store.value("SELECT 1 FROM links"):
        return
    if not config.catalogs and not store.value("SELECT 1 FROM catalog_sources"):
        yield Problem("catalog", "warning", "There is no earthquake catalogue, so there is no forecast.")
    for catalog in config.catalogs:
        key, name = f"catalog:{catalog.name}", catalog_link(catalog.name)
        spans = complete_spans(store, catalog.name)
        delay_us = catalog.delay if isinstance(catalog, EventService) else 0
        if not spans:
            yield Problem(key, "warning", f"{name} is not yet known to be complete for any period.")
        elif now_us - spans[-1][1] > catalog.stale_after + delay_us:
            yield Problem(
                key, "error", f"{name} is stale: it is complete only until {format_minute(spans[-1][1])}."
            )
        elif catalog.kind in ("fdsn", "folder"):
            for (_, start_us), (end_us, _) in list(pairwise(spans))[:1]:
                yield Problem(
                    key, "warning", f"{name} lacks {format_minute(start_us)} to {format_minute(end_us)}."
                )


def checks(config: Config) -> list[Check]:
    from telluria.monitor.feeds.checks import check_feeds

    return check_feeds(config)


FEATURE = Feature(
    services=[run_sources],
    exports={"events": export_events},
    checks=checks,
    problems=catalog_problems,
    config_template=feeds_template,
)
