"""Catalogue files as the sources of a forecast: a full history, and perhaps thinner ones that carry it on."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from telluria.ingest.catalogs.files import read_catalogs
from telluria.ingest.catalogs.same_event import matching_pairs
from telluria.ingest.files.options import ReadOptions
from telluria.ingest.live.interest import Interest
from telluria.ingest.live.updates import CatalogSource
from telluria.ingest.notes import note
from telluria.models.errors import InputError
from telluria.models.forecast.coverage import LEAST_SPAN_US, Coverage, Span
from telluria.models.forecast.file_periods import (
    RECENT_EVENTS,
    Period,
    file_period,
    file_periods,
    without_stray_rows,
)
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.completeness import thin_mc, working_mc
from telluria.models.times import format_day, format_time
from telluria.monitor.clock import wall_clock_us
from telluria.monitor.config.regions import PRESETS, Region, nominal_offset
from telluria.monitor.library.catalogs import CatalogLike, catalog_items, load_catalog

_SAME_QUALITY = 0.12  # in mean magnitude
_LEAST_EVENTS = 100  # to judge how full a file is
_LEAST_MATCHES = 10  # to measure the offset between two files' magnitudes


@dataclass(frozen=True, eq=False)
class FileSource:
    """Files of one quality: their events, on their own scale, and the periods that they cover."""

    source: CatalogSource
    events: Catalog
    periods: list[Period]


def _fullest(catalogs: list[Catalog], least: float) -> Catalog:
    """Of those long enough to learn from, the one that reaches down to the smallest events."""
    usable = [events.at_least(least) for events in catalogs]
    long = [e for e in usable if len(e) >= _LEAST_EVENTS and e.time_us[-1] - e.time_us[0] >= LEAST_SPAN_US]
    return min(long, key=lambda e: e.magnitude[-RECENT_EVENTS:].mean(), default=max(usable, key=len))


def _is_thinner(events: Catalog, fullest: Catalog, least: float) -> bool:
    """Whether its latest events are clearly larger than those of the fullest file, for want of small ones."""
    own, usual = (c.at_least(least).magnitude[-RECENT_EVENTS:] for c in (events, fullest))
    if not len(own) or not len(usual):
        return False
    return own.mean() - usual.mean() > max(_SAME_QUALITY, 2 * usual.std() / np.sqrt(len(own)))


def _commonest_scale(events: Catalog) -> str:
    scales = Counter(filter(None, events.magnitude_type[-RECENT_EVENTS:]))
    return scales.most_common(1)[0][0] if scales else ""


def _carrying_on(name: str, thin: Catalog, earlier: list[FileSource], region: Region) -> FileSource | None:
    """What a thin file adds after the earlier sources end, if anything.

    Its offset is measured on the events that it shares with the fullest, or else follows from its scale.
    """
    full, inside, end_us = earlier[0], thin.within(region.box), earlier[-1].periods[-1][1]
    scale = _commonest_scale(thin)
    own, theirs = np.array(matching_pairs(thin, full.events), dtype=np.int64).reshape(-1, 2).T
    offset = nominal_offset(region, scale)
    if len(own) >= _LEAST_MATCHES:
        apart = full.events.magnitude[theirs] + full.source.offset - thin.magnitude[own]
        offset = round(float(np.median(apart)), 2)
    later = thin[np.setdiff1d(np.flatnonzero(thin.time_us >= end_us), own)]
    periods = [(max(start_us, end_us), until_us) for start_us, until_us in file_periods(thin.time_us)]
    if not len(later):
        note(f"{name} is thinner than the rest and adds nothing later, so it is left out")
        return None
    note(f"{name} is thinner than the rest, and carries on from it; {offset:+g} is added to its magnitudes")
    mc = round(thin_mc(inside.magnitude[-RECENT_EVENTS:], region.mc) + offset, 1) - offset
    source = CatalogSource(name, scale or region.scale, round(mc, 6), offset, final=True)
    return FileSource(source, later, [period for period in periods if period[1] > end_us] or periods[-1:])


def sound_events(events: Catalog) -> Catalog:
    """The events without the rows whose date cannot be right. Those are noted."""
    events, warning = without_stray_rows(events, wall_clock_us())
    if warning:
        note(warning)
    return events


def file_sources(
    catalogs: CatalogLike,
    reading: ReadOptions,
    region: Region,
    mc: float | None,
    at_us: int | None = None,
    test_start: Callable[[Catalog], int] | None = None,
) -> tuple[list[FileSource], Region]:
    """A user's catalogues as sources, the fullest first; and the region with their completeness and scale.

    Only events before `at_us` are looked at. Without `mc`, a preset has its own completeness, and a plain box
    takes that of the fullest file, from its events before `test_start` if that is given.
    """
    items = catalog_items(catalogs)
    files = [sound_events(load_catalog(item, reading)).between(None, at_us) for item in items]
    box = region.forecast_grid.box
    inside = {k: events for k, whole in enumerate(files) if len(events := whole.within(box))}
    if not inside:
        before = "" if at_us is None else f" before {format_time(at_us)}"
        raise InputError(f"the catalogue has no earthquake in the region{before}")
    if mc is None and region.name not in PRESETS:
        from telluria.models.forecast.training import TRAINING_US  # which loads the ETAS code

        seen = (e.between(None, test_start(e)) if test_start else e for e in inside.values())
        recent = [e.between(int(e.time_us[-1]) - TRAINING_US, None) for e in seen if len(e)]
        long = [e for e in recent if e.time_us[-1] - e.time_us[0] >= LEAST_SPAN_US]
        mc = min((working_mc(e.magnitude, region.mc) for e in long or recent), default=None)
    region = region if mc is None else replace(region, mc=mc)
    fullest = _fullest(list(inside.values()), region.mc)
    thin = [k for k in inside if _is_thinner(inside[k], fullest, region.mc)]
    full = [k for k in range(len(files)) if k not in thin]
    events = files[full[0]]
    if len(full) > 1:
        merged = read_catalogs([items[k] for k in full], reading).catalog
        events = without_stray_rows(merged, wall_clock_us())[0].between(None, at_us)
    scale = _commonest_scale(fullest if len(fullest) else events)
    if offset := nominal_offset(region, scale):
        note(f"{offset:+g} is added to the catalogue's magnitudes, to give {region.scale}")
    source = CatalogSource("files", scale or region.scale, round(region.mc - offset, 6), offset, final=True)
    sources = [FileSource(source, events, file_periods(events.time_us))]
    for k in sorted(thin, key=lambda k: inside[k].magnitude[-RECENT_EVENTS:].mean()):
        name = items[k].name if isinstance(items[k], Path) else f"catalogue {k + 1}"
        sources += filter(None, [_carrying_on(name, files[k], sources, region)])
    return sources, region if region.name in PRESETS else replace(region, scale=scale or "magnitude")


def _spans(found: FileSource, region: Region) -> list[Span]:
    """As in a monitor, a source begins with the first event that matters to the region.

    Before it, a file of a wider area may have had no network there.
    """
    source, kept = found.source, Interest(found.source, region.box).kept(found.events)
    first_us = int(kept.time_us[0]) if len(kept) else found.periods[0][0]
    periods = [(min(max(start_us, first_us), end_us), end_us) for start_us, end_us in found.periods]
    return [Span(source.name, round(source.mc + source.offset, 6), *period, period[1]) for period in periods]


def known_from_files(
    catalogs: CatalogLike, reading: ReadOptions, region: Region, mc: float | None, at_us: int | None
) -> tuple[Catalog, Coverage, Region]:
    """The events before `at_us`, or all of them, on one scale; how complete they are; and the region.

    The arguments and the region are those of `file_sources`.
    """
    sources, region = file_sources(catalogs, reading, region, mc, at_us)
    catalog = Catalog.joined(
        [replace(s.events, magnitude=s.events.magnitude + s.source.offset) for s in sources]
    )
    at_us = int(catalog.time_us[-1]) + 1 if at_us is None else at_us
    spans = [span for source in sources for span in _spans(source, region)]
    spans[-1] = spans[-1].presumed_until(at_us, sources[-1].events.time_us)
    return catalog, Coverage.of(spans, region.mc, at_us), region


def covered(catalog: Catalog, period: Period, name: str) -> Period:
    """The part of `period` that the files reach. Time beyond them is unknown, not quiet."""
    start_us, end_us = file_period(catalog.time_us, period)
    first, last = map(format_day, file_period(catalog.time_us))
    if start_us >= end_us:
        raise InputError(f"the catalogue runs from {first} to {last}, and so misses the {name}")
    if (start_us, end_us) != period:
        note(f"the catalogue runs from {first} to {last}; the rest of the {name} is left out")
    return start_us, end_us
