"""The back-test: a replay of the monitor's own jobs on a scratch store, and a report read from that store."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, astuple, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from telluria.alerts.backtest import score_alerts
from telluria.models.errors import InputError
from telluria.models.forecast.file_periods import Period
from telluria.models.forecast.trust import log_threshold
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, YEAR_US, format_time
from telluria.monitor.config.file import Config, load_config
from telluria.monitor.config.stations import StationSettings
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.alerts.schedule import EARTHQUAKE_JOB
from telluria.monitor.jobs.forecasts import schedule as forecast_jobs
from telluria.monitor.jobs.forecasts import scoring
from telluria.monitor.jobs.job import Task
from telluria.monitor.jobs.replay import replay_catalog, require_no_failure
from telluria.monitor.jobs.stations import outside, training
from telluria.monitor.library.arguments import (
    BoxLike,
    DurationLike,
    PeriodLike,
    as_duration_us,
    as_period_us,
    as_region,
    public,
)
from telluria.monitor.library.catalog_sources import FileSource, covered, file_sources
from telluria.monitor.library.catalogs import CatalogLike
from telluria.monitor.library.reading import as_reading
from telluria.monitor.library.replaying import (
    StationSeries,
    load_sources,
    replayed_sources,
    with_own_completeness,
)
from telluria.monitor.library.results import Report, utc_times
from telluria.monitor.library.station_inputs import positions_of
from telluria.monitor.notes import progress
from telluria.monitor.reports.skill import skill_text
from telluria.monitor.store import alerts
from telluria.monitor.store.database import Store
from telluria.monitor.store.forecast_readers import listing
from telluria.monitor.store.forecasts import fit_at
from telluria.monitor.store.known_events import catalog_at
from telluria.monitor.store.scores import skill
from telluria.monitor.store.trust import Trust, trust, trust_history

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The jobs that bear on a forecast or an earthquake alert. They run in the caller's process.
_JOBS = [
    replace(job, heavy=False) for job in (outside.JOB, training.JOB, *forecast_jobs.JOBS, EARTHQUAKE_JOB)
]
_LATENCY = (
    "This back-test used the final catalogue, with no latency and no revisions; live scores can be lower."
)
_READY_STATES = (
    " The states came ready-made, so this test cannot know whether they were really foreseen or drew on later"
    " data. Give indexes instead, and the states are trained on the past only."
)


class Evaluation(Report):
    """A back-test's scores. It is a mapping of what `--json` gives, and has these tables besides.

    `stations` has each station's final record, and `trust` its record after each scoring. `archive` lists the
    forecasts with their hashes, and `messages` holds the earthquake alerts that would have been sent.
    """

    def __init__(self, document: Mapping[str, Any], store: Store) -> None:
        super().__init__(document, skill_text(document), partial(_figure, document))
        self.stations = pd.DataFrame(document["stations"])
        history = [{"station": code, **asdict(standing)} for code, standing in trust_history(store)]
        self.trust = _timed(pd.DataFrame(history, columns=["station", *Trust.__annotations__]))
        self.archive = _timed(
            pd.DataFrame(listing(store), columns=["number", "time_us", "reason", "model", "hash"])
        )
        self.messages = alerts.messages(store, topic="probability")


def _timed(table: pd.DataFrame) -> pd.DataFrame:
    times = utc_times(table["time_us"].to_numpy(np.int64))
    return table.assign(time_us=times).rename(columns={"time_us": "time"})


def _figure(document: Mapping[str, Any]) -> "Figure":
    from telluria.monitor.reports.plots.skill import draw_skill

    return draw_skill(document)


@contextmanager
def back_test(
    config: Config, sources: Sequence[FileSource], period: Period, stations: StationSeries
) -> Iterator[Store]:
    """The scratch store of a monitor with this config that has lived through `period`, scored to its end."""
    with tempfile.TemporaryDirectory(prefix="telluria-") as folder:
        scratch = config.model_copy(update={"directory": Path(folder), "influxdb": None})
        with Hub(scratch) as hub, progress("Walking forward") as show:
            load_sources(hub, sources)
            stations.load(hub)
            replay_catalog(hub, "back-test", *period, show, _JOBS)
            require_no_failure(hub.store)
            with hub.store.transaction():
                task = Task("", hub.now_us)
                scoring.commit(hub, task, scoring.compute(hub.store, scratch, task))
            yield hub.store


def _changed(config: Config, **sections: Mapping[str, Any]) -> Config:
    """The config with other values for some settings. A value of None changes nothing."""
    changes = {
        name: getattr(config, name).model_copy(update={k: v for k, v in values.items() if v is not None})
        for name, values in sections.items()
    }
    changed = config.model_copy(update=changes)
    vars(changed).pop("region", None)  # it is cached
    return changed


def _default_start_us(events: Catalog) -> int:
    first_us, end_us = int(events.time_us[0]), int(events.time_us[-1]) + 1
    return max((first_us + end_us) // 2, end_us - 10 * YEAR_US) // DAY_US * DAY_US


def _test_period(config: Config, events: Catalog, asked: Period | None) -> Period:
    period = covered(events, asked or (_default_start_us(events), int(events.time_us[-1]) + 1), "test period")
    if period[1] - period[0] < config.forecast.score_days * DAY_US:
        raise InputError("the test period is shorter than the horizon")
    if period[0] <= events.time_us[0]:
        raise InputError(
            "the test period must start after the catalogue does, to leave something to learn from"
        )
    return period


def _station_rows(store: Store, codes: Sequence[str]) -> list[dict[str, Any]]:
    first_us = {code: standing.time_us for code, standing in trust_history(store)[::-1] if standing.trusted}
    records = trust(store)
    blank = Trust(
        0, 0.0, max((r.log_threshold for r in records.values()), default=log_threshold(len(codes))), 0, 0
    )
    return [
        {
            "station": code,
            **{
                name: getattr(records.get(code, blank), name)
                for name in ("log_ratio", "log_threshold", "trusted", "days")
            },
            "first_trusted": format_time(first_us[code]) if code in first_us else None,
        }
        for code in codes
    ]


@public
def evaluate(
    catalog: CatalogLike,
    *,
    region: str | None = None,
    box: BoxLike | None = None,
    config: str | PathLike[str] | None = None,
    catalog_source: str | None = None,
    test: PeriodLike | None = None,
    magnitude: float | None = None,
    horizon: DurationLike | None = None,
    refit: DurationLike | None = None,
    mc: float | None = None,
    states: Any = None,
    indexes: Any = None,
    positions: Any = None,
    **reading: Any,
) -> Evaluation:
    """Run a monitor through a past period, and score its forecasts, its stations and its alerts.

    The monitor has the settings of the folder `config`, or else the defaults for `region` or `box`, but with
    yearly fits, which are quicker. `test` is the period; by default it is the catalogue's later half, up to
    ten years. Events of `magnitude` or more are scored, over `horizon`, and the model is fitted again after
    each `refit`. `states` or `indexes` is a table of stations to try, and `positions` maps their codes to
    latitude and longitude. States are trained from indexes on the past only.
    """
    options, asked = as_reading(**reading), as_period_us(test) if test else None
    horizon_us, refit_us = (None if given is None else as_duration_us(given) for given in (horizon, refit))
    if horizon_us is not None and (horizon_us % DAY_US or not DAY_US <= horizon_us <= 366 * DAY_US):
        raise InputError("forecasts come daily, so --horizon is a whole number of days, up to a year")
    if refit_us is not None and refit_us < DAY_US:
        raise InputError("--refit is a day or more")
    stations = StationSeries.read(states, indexes, options)
    if config is not None:
        if region or box:
            raise InputError("the config names the region, so leave out --region and --box")
        folder = Path(config).parent if Path(config).is_file() else Path(config)
        settings = _changed(load_config(folder), area={"mc": mc})
        sources = replayed_sources(settings, catalog, options, catalog_source)
    elif catalog_source is not None:
        raise InputError("--catalog-source names a catalogue of a config, so give --config too")
    else:
        start = (lambda _: asked[0]) if asked else _default_start_us
        (full, *thin), area = file_sources(catalog, options, as_region(region, box), mc, test_start=start)
        where = {"preset": region, "box": box and astuple(area.box), "mc": area.mc, "scale": area.scale}
        settings = Config.model_validate({"region": where, "forecast": {"refit_every": "1y"}})
        sources = [with_own_completeness(full, settings), *thin]
    if magnitude is not None and not settings.region.mc <= magnitude <= 9:
        raise InputError(f"only magnitudes from the completeness, {settings.region.mc:g}, to 9 can be scored")
    scored = {"score_magnitude": magnitude, "score_horizon": horizon_us, "refit_every": refit_us}
    settings = _with_positions(_changed(settings, forecast=scored), stations.codes, positions)
    period = _test_period(settings, sources[0].events, asked)

    with back_test(settings, sources, period, stations) as store:
        if (summary := skill(store)) is None:
            fit = fit_at(store)
            least = fit.model.magnitudes.mc if fit else settings.region.mc
            raise InputError(
                "no forecast could be scored. The catalogue must cover a whole horizon of the test period, "
                f"and only magnitudes from its completeness, {least:g}, can be scored"
            )
        del summary["sentence_phrase"], summary["time_us"]
        summary["sentence"] += _READY_STATES if stations.states else ""
        summary |= {"latency": _LATENCY, "stations": _station_rows(store, stations.codes)}
        messages, grid = alerts.messages(store, topic="probability"), settings.region.forecast_grid
        events = catalog_at(store, period[1])
        summary["alerts"] = score_alerts(messages, events, grid, *period, settings.alerts.magnitude)
        return Evaluation(summary, store)


def _with_positions(config: Config, codes: Sequence[str], given: Any) -> Config:
    """The config with a position for each of these stations: as given, or its own, or the region's."""
    own = {code: (s.latitude, s.longitude) for code, s in config.stations.items() if s.latitude is not None}
    region, stations = (
        replace(config.region, stations={**config.region.stations, **own}),
        dict(config.stations),
    )
    for code, (latitude, longitude) in positions_of(codes, region, given or ()).items():
        place = {"latitude": latitude, "longitude": longitude}
        stations[code] = stations.get(code, StationSettings()).model_copy(update=place)
    return config.model_copy(update={"stations": stations})
