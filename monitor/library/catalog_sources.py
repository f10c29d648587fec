"""Catalogue files as the sources of a forecast: a full history, and perhaps thinner ones that carry it on."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from telluria.ingest.catalogs.files import read_catalogs
from telluria.ingest.files.options import ReadOptions
from telluria.models.errors import InputError
from telluria.models.forecast.coverage import (
    LEAST_SPAN_US,
    Coverage,
    Span,
    span_of_file,
)
from telluria.models.forecast.file_periods import RECENT_EVENTS, file_period, plausible_silence_us
from telluria.models.forecast.training import TRAINING_US
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.completeness import thin_mc, working_mc
from telluria.models.seismicity.etas.fitting import MIN_EVENTS
from telluria.models.times import SECOND_US, format_time
from telluria.monitor.config.regions import PRESETS, Region, nominal_offset
from telluria.monitor.library.catalogs import load_catalog
from telluria.monitor.notes import note

_SAME_QUALITY = 0.12  # in mean magnitude
_LEAST_MATCHES = 10
_SAME_EVENT_US = 5 * SECOND_US


def _fullest(catalogs: list[Catalog], least: float) -> Catalog:
    """Of those long enough to learn from, the one that reaches down to the smallest events."""
    usable = [events.at_least(least) for events in catalogs]
    long = [e for e in usable if len(e) >= MIN_EVENTS and e.time_us[-1] - e.time_us[0] >= LEAST_SPAN_US]
    return min(long, key=lambda e: e.magnitude[-RECENT_EVENTS:].mean(), default=max(usable, key=len))


def _is_thinner(events: Catalog, fullest: Catalog, least: float) -> bool:
    """Whether its latest events are clearly larger than those of the fullest file, for want of small ones."""
    own, usual = (c.at_least(least).magnitude[-RECENT_EVENTS:] for c in (events, fullest))
    if not len(own) or not len(usual):
        return False
    return own.mean() - usual.mean() > max(_SAME_QUALITY, 2 * usual.std() / np.sqrt(len(own)))


def _offset(thin: Catalog, full: Catalog, region: Region) -> float:
    """What to add to `thin`'s magnitudes: measured on the events in both, or else from the scales' names."""
    nearest = np.minimum(np.searchsorted(full.time_us, thin.time_us - _SAME_EVENT_US), len(full) - 1)
    same = np.abs(full.time_us[nearest] - thin.time_us) <= _SAME_EVENT_US
    if same.sum() >= _LEAST_MATCHES:
        return round(float(np.median((full.magnitude[nearest] - thin.magnitude)[same])), 2)
    return _offset_by_name(thin, region)


def _offset_by_name(events: Catalog, region: Region) -> float:
    return nominal_offset(region, _commonest_scale(events))


def _commonest_scale(events: Catalog) -> str:
    return Counter(events.magnitude_type[-RECENT_EVENTS:]).most_common(1)[0][0]


def known_from_files(
    paths: Sequence[Path],
    reading: ReadOptions,
    region: Region,
    mc: float | None,
    at_us: int | None,
    test_start: Callable[[Catalog], int] | None = None,
) -> tuple[Catalog, Coverage, Region]:
    """The events before `at_us`, or all of them, on one scale; and the region with that scale's name.

    Without `mc`, a preset has its own completeness, and a plain box takes that of the fullest file,
    from its events before `test_start` if that is given.
    """
    files = {path: load_catalog(path, reading).between(None, at_us) for path in paths}
    box = region.forecast_grid.box
    inside = {path: events for path, whole in files.items() if len(events := whole.within(box))}
    if not inside:
        before = "" if at_us is None else f" before {format_time(at_us)}"
        raise InputError(f"the catalogue has no earthquake in the region{before}")
    at_us = max(int(events.time_us[-1]) + 1 for events in inside.values()) if at_us is None else at_us
    if mc is None and region.name not in PRESETS:
        seen = (e.between(None, test_start(e)) if test_start else e for e in inside.values())
        recent = (e.between(int(e.time_us[-1]) - TRAINING_US, None) for e in seen if len(e))
        long = (e for e in recent if e.time_us[-1] - e.time_us[0] >= LEAST_SPAN_US)
        mc = min((working_mc(e.magnitude, region.mc) for e in long), default=None)
    region = region if mc is None else replace(region, mc=mc)
    fullest = _fullest(list(inside.values()), region.mc)
    full = [path for path in inside if not _is_thinner(inside[path], fullest, region.mc)]
    levels = {
        path: thin_mc(inside[path].magnitude[-RECENT_EVENTS:], region.mc)
        for path in inside
        if path not in full
    }
    catalog = files[full[0]] if len(full) == 1 else read_catalogs(full, reading).catalog.between(None, at_us)

    def span(path: Path, mc: float) -> Span:
        """It starts a lull early, so that it joins the file before unless there is a hole."""
        times_us = inside[path].time_us
        first_us = int(times_us[0]) - (plausible_silence_us(times_us) if len(inside) > 1 else 0)
        return span_of_file(path.name, mc, first_us, times_us[-RECENT_EVENTS:], at_us)

    if region.name not in PRESETS:
        region = replace(region, scale=_commonest_scale(fullest if len(fullest) else catalog) or "magnitude")
    elif offset := _offset_by_name(catalog, region):
        catalog = replace(catalog, magnitude=catalog.magnitude + offset)
        note(f"{offset:+g} is added to the magnitudes of {full[0].name}, to give {region.scale}")
    history = catalog.within(box)
    spans = [span(path, region.mc) for path in full]
    for path in sorted(levels, key=lambda path: (levels[path], path)):
        later = files[path].between(int(catalog.time_us[-1]) + _SAME_EVENT_US, None)
        if len(later):
            offset = _offset(inside[path], history, region)
            spans = [replace(earlier, presumed_us=earlier.end_us) for earlier in spans]
            spans.append(span(path, round(levels[path] + offset, 1)))
            catalog = Catalog.joined([catalog, replace(later, magnitude=later.magnitude + offset)])
            note(
                f"{path.name} is thinner than {full[0].name}, and carries on from it; "
                f"{offset:+g} is added to its magnitudes"
            )
        else:
            note(f"{path.name} is thinner than {full[0].name} and adds nothing later, so it is left out")
    return catalog, Coverage.of(spans, region.mc, at_us), region


def covered(catalog: Catalog, period: tuple[int, int], name: str) -> tuple[int, int]:
    """The part of `period` that the files reach. Time beyond them is unknown, not quiet."""
    start_us, end_us = file_period(catalog.time_us, period)
    reach = "the catalogue runs from " + " to ".join(
        format_time(t)[:10] for t in file_period(catalog.time_us)
    )
    if start_us >= end_us:
        raise InputError(f"{reach}, and so misses the {name}")
    if (start_us, end_us) != period:
        note(f"{reach}; the rest of the {name} is left out")
    return start_us, end_us
