"""Each study on the monitor's own region and store, through the same functions as the commands."""

import json
import math
from dataclasses import replace

import numpy as np

from telluria.models.errors import InputError
from telluria.models.phrase import Phrase
from telluria.models.plain import plain
from telluria.models.seismicity.catalog import Catalog
from telluria.models.studies import Report
from telluria.models.studies.magnitudes.study import magnitude_test
from telluria.models.studies.next_event.study import next_event
from telluria.models.studies.regimes.study import regimes, whole_years
from telluria.models.studies.tips.study import tips
from telluria.models.times import DAY_US, format_time
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.studies.stored import (
    LONGEST_HISTORY_US,
    complete_period,
    least_magnitude,
    stored_stations,
)
from telluria.monitor.jobs.studies.summaries import summarize
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import earthquakes, sources


def _for_regimes(store: Store, config: Config, at_us: int) -> Catalog:
    """Every earthquake, since any source has a year's largest. Only true mb and Ms are left to convert."""
    events = earthquakes(store, at_us)
    if config.region.scale.lower() == "mw" and not any(source.offset for source in sources(store)):
        return events
    return replace(events, magnitude_type=np.full(len(events), config.region.scale, dtype=object))


def _report(name: str, store: Store, config: Config, at_us: int) -> Report:
    region, magnitude, rng = config.region, config.studies.magnitude, np.random.default_rng(0)
    mc = max(region.mc, least_magnitude(store))
    needed = {"regimes": math.inf, "magnitude_test": mc}.get(name, magnitude)
    start_us, end_us = complete_period(store, at_us, needed)
    if name == "regimes":
        events = _for_regimes(store, config, at_us)
        report = regimes(events, region.box, whole_years(events, end_us), region.segments, rng)
    elif name == "next_event":  # an event counts as soon as it is known, before its time is complete
        events = earthquakes(store, at_us, start_us).within(region.box)
        # Time in which the catalogue was stale does not count as time without an event.
        heard_us = min(at_us, max([end_us + DAY_US, *events.time_us[-1:].tolist()]))
        report = next_event(events, region.forecast_grid, magnitude, heard_us + 1, rng)
    elif name == "magnitude_test":
        events = earthquakes(store, at_us, max(start_us, end_us - LONGEST_HISTORY_US), end_us)
        report = magnitude_test(events, region.box, [round(mc + step, 2) for step in (0, 0.5, 1)], rng)
    else:
        stations = stored_stations(store, at_us)
        events = earthquakes(store, at_us, start_us, end_us, magnitude)
        report = tips(stations, events, (start_us, end_us), region.forecast_grid, rng, magnitude)
    simulated = store.simulated or config.simulated
    return report | {"scale": region.scale, "complete_until": format_time(end_us), "simulated": simulated}


def run_study(name: str, store: Store, config: Config, at_us: int) -> tuple[str, str | None]:
    """The finding in words, and the report as JSON. Too little data is a finding, with no report."""
    try:
        report = plain(_report(name, store, config, at_us))
    except InputError as error:
        return Phrase("Not available: {cause}.", cause=error.args[0]), None
    return summarize(name, report).finding, json.dumps(report)
