"""The three papers' studies of catalogues, and GEMSTIP-style alarms."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from numpy.random import default_rng

from telluria.models.errors import InputError
from telluria.models.forecast.file_periods import file_period
from telluria.models.plain import plain
from telluria.models.times import DAY_US, format_day, parse_duration, parse_time
from telluria.monitor.config.folder import CONFIG_FILE
from telluria.monitor.jobs.studies.summaries import summarize
from telluria.monitor.library.arguments import (
    BoxLike,
    DurationLike,
    PeriodLike,
    TimeLike,
    as_box,
    as_period_us,
    as_region,
    public,
)
from telluria.monitor.library.catalogs import CatalogLike, load_catalog
from telluria.monitor.library.reading import as_items, as_reading
from telluria.monitor.library.results import Report


def _report(study: str, found: Mapping[str, Any]) -> Report:
    def draw() -> Any:
        from telluria.monitor.reports.plots import studies

        return studies.draw(study, document)

    document = plain(found)
    mark = "Simulated data.\n" if document.get("simulated") else ""
    return Report(document, f"{mark}{summarize(study, document)}", draw)


def _years(years: str | tuple[int, int]) -> range:
    text = "/".join(map(str, years)) if isinstance(years, tuple | list) else str(years)
    match = re.fullmatch(r"(\d{1,4}) *[/-] *(\d{1,4})", text.strip())
    if not match or int(match[1]) > int(match[2]):
        raise InputError(f"{text!r} is not a span of years; write the first and the last, like 1970/2022")
    return range(int(match[1]), int(match[2]) + 1)


@public
def regimes(
    catalog: CatalogLike,
    *,
    region: str | None = None,
    box: BoxLike | None = None,
    years: str | tuple[int, int] | None = None,
    segments: Mapping[str, BoxLike] | None = None,
    decluster: bool = False,
    seed: int = 0,
    **reading: Any,
) -> Report:
    """Fit Gaussians, mixtures and hidden Markov models to annual maximum magnitudes, and choose by BIC.

    `years` is the first and the last; by default, the catalogue's whole years. `segments` names parts of the
    region that are fitted as well. With `decluster`, each year's largest main shock is taken.
    """
    from telluria.models.studies.regimes import study

    area, span = as_region(region, box), _years(years) if years else None
    parts = {name: as_box(edges) for name, edges in segments.items()} if segments else area.segments
    events = load_catalog(catalog, as_reading(**reading))
    return _report(
        "regimes",
        study.regimes(
            events, area.box, span or study.whole_years(events), parts, default_rng(seed), decluster
        ),
    )


@public
def next_event(
    catalog: CatalogLike,
    *,
    region: str | None = None,
    box: BoxLike | None = None,
    magnitude: float = 5.0,
    since: TimeLike | None = None,
    at: TimeLike | None = None,
    hidden: int | None = None,
    seed: int = 0,
    **reading: Any,
) -> Report:
    """Forecast the next event's time, magnitude and epicentre with NCEL, scored beside naive baselines.

    It uses the events of `magnitude` or more from `since` up to `at`, by default the catalogue's end.
    `hidden` is the number of hidden neurons, from 1 to 200.
    """
    from telluria.models.studies.next_event import study

    area = as_region(region, box)
    if hidden is not None and not 1 <= hidden <= 200:
        raise InputError(f"a network has 1 to 200 hidden neurons, not {hidden}")
    events = load_catalog(catalog, as_reading(**reading)).between(parse_time(since) if since else None, None)
    if not len(events):
        raise InputError("the catalogue has no events" + (f" since {since}" if since else ""))
    first_us, end_us = file_period(events.time_us)
    at_us = parse_time(at) if at else end_us
    if file_period(events.time_us, (first_us, at_us))[1] < at_us:
        raise InputError(f"the catalogue ends on {format_day(end_us)}, too long before {at}")
    inside = events.within(area.box)
    return _report(
        "next_event",
        study.next_event(inside, area.forecast_grid, magnitude, at_us, default_rng(seed), hidden),
    )


def _magnitudes(thresholds: str | Sequence[float]) -> list[float]:
    try:
        values = [
            float(part) for part in (thresholds.split(",") if isinstance(thresholds, str) else thresholds)
        ]
    except (TypeError, ValueError):
        values = [math.nan]
    if not all(-5 <= value <= 10 for value in values):
        raise InputError(f"{thresholds!r} is not a list of magnitudes; write it like 1.5,2,2.5,3")
    return values


@public
def magnitude_test(
    catalog: CatalogLike,
    *,
    region: str | None = None,
    box: BoxLike | None = None,
    period: PeriodLike | None = None,
    thresholds: str | Sequence[float] = (),
    seed: int = 0,
    **reading: Any,
) -> Report:
    """Test whether magnitudes depend on their triggers', with pairs weighted by stochastic declustering.

    The test is made from each of `thresholds` up; by default, in steps of 0.5 around the completeness.
    """
    from telluria.models.studies.magnitudes import study

    area, levels = as_region(region, box), _magnitudes(thresholds)
    start_us, end_us = as_period_us(period) if period else (None, None)
    events = load_catalog(catalog, as_reading(**reading)).between(start_us, end_us)
    return _report("magnitude_test", study.magnitude_test(events, area.box, levels, default_rng(seed)))


def _days(duration: DurationLike, name: str, least: int, most: int) -> int:
    days = round(parse_duration(duration) / DAY_US)
    if not least <= days <= most:
        raise InputError(f"--{name} is {least} to {most} days, not {duration}")
    return days


@public
def tips(
    source: Any,
    catalog: CatalogLike = None,
    *,
    region: str | None = None,
    box: BoxLike | None = None,
    positions: Mapping[str, tuple[float, float]] | Sequence[str] = (),
    magnitude: float = 5.0,
    alarm: DurationLike = "1d",
    step: DurationLike = "1y",
    seed: int = 0,
    **reading: Any,
) -> Report:
    """Search 756,000 alarm rules on each station's daily skewness and kurtosis, and score them out of sample.

    `source` is a monitor's folder, waveforms, or daily indexes. An alarm lasts `alarm`, for events of
    `magnitude` or more, and the search is repeated every `step`. A monitor has its own catalogue and
    positions.
    """
    from telluria.models.studies.tips import study
    from telluria.monitor.config.file import load_config
    from telluria.monitor.jobs.studies.stored import complete_period, stored_stations
    from telluria.monitor.library.catalog_sources import covered
    from telluria.monitor.library.daily_files import read_days
    from telluria.monitor.library.station_inputs import positions_of, without_storms
    from telluria.monitor.store.database import Store
    from telluria.monitor.store.events import earthquakes

    options, days = as_reading(**reading), (_days(alarm, "alarm", 1, 365), _days(step, "step", 30, 3650))
    items = as_items(source)
    first = next(iter(items), None)
    if isinstance(first, Path) and (first / CONFIG_FILE).is_file():
        if items[1:] or positions:
            raise InputError("a monitor's folder stands alone, and its config gives the positions")
        config = load_config(first)
        area = as_region(region, box) if region or box else config.region
        with Store(first) as store, store.snapshot():
            stations, simulated = stored_stations(store, store.clock_us), store.simulated or config.simulated
            if catalog is None:
                known_us = complete_period(store, store.clock_us, magnitude)
                events = earthquakes(store, store.clock_us, *known_us, magnitude)
    elif catalog is None:
        raise InputError("give --catalog PATH, since the source is not a monitor's folder")
    else:
        area, network, simulated = as_region(region, box), read_days(items, options), False
        places, calm = positions_of(network, area, positions), without_storms([*network.values()], "default")
        stations = [
            study.AlarmStation(code, *places[code], own) for code, own in zip(network, calm, strict=True)
        ]
    if catalog is not None:
        events = load_catalog(catalog, options)
        known_us = covered(events, study.span_us(stations), "stations' time")
    found = study.tips(stations, events, known_us, area.forecast_grid, default_rng(seed), magnitude, *days)
    return _report("tips", found | {"simulated": simulated})
