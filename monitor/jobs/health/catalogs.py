"""Whether the catalogues are fresh and whole."""

from collections.abc import Iterator
from itertools import pairwise

from telluria.models.phrase import Phrase
from telluria.models.times import format_minute
from telluria.monitor.config.file import Config
from telluria.monitor.config.source_names import catalog_link
from telluria.monitor.config.sources import EventService
from telluria.monitor.jobs.health.machinery import STARTED
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import complete_spans
from telluria.monitor.store.health import Problem


def catalog_problems(store: Store, config: Config, now_us: int) -> Iterator[Problem]:
    """Of the configured catalogues. One that has been read only by a replay is not expected to be fresh."""
    if not store.get(STARTED):
        return
    if not (config.catalogs or config.simulated):  # the demo hands its earthquakes straight to the hub
        yield Problem(
            "catalog",
            "warning",
            Phrase("No new earthquake can be heard of. Add a catalogue under [[catalogs]]."),
        )
    for catalog in config.catalogs:
        key, name = f"catalog:{catalog.name}", catalog_link(catalog.name)
        spans = complete_spans(store, catalog.name)
        delay_us = catalog.delay if isinstance(catalog, EventService) else 0
        if not spans:
            yield Problem(
                key,
                "warning",
                Phrase(
                    "{name} is not yet known to be complete for any period. Wait, or run `telluria check`.",
                    name=name,
                ),
            )
        elif now_us - spans[-1][1] > catalog.stale_after + delay_us:
            yield Problem(
                key,
                "error",
                Phrase(
                    "{name} is stale: it is complete only until {time}. Check it, or save a new export.",
                    name=name,
                    time=format_minute(spans[-1][1]),
                ),
            )
        elif catalog.kind in ("fdsn", "folder"):
            for (_, start_us), (end_us, _) in list(pairwise(spans))[:1]:
                yield Problem(
                    key,
                    "warning",
                    Phrase(
                        "{name} lacks {start} to {end}. If it is a folder, save an export of that time.",
                        name=name,
                        start=format_minute(start_us),
                        end=format_minute(end_us),
                    ),
                )
