"""Whether the catalogues are fresh and whole."""

from collections.abc import Iterator
from itertools import pairwise

from telluria.models.times import format_minute
from telluria.monitor.config.file import Config
from telluria.monitor.config.source_names import catalog_link
from telluria.monitor.config.sources import EventService
from telluria.monitor.jobs.health.problem import Problem
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import complete_spans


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
