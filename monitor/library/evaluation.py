"""`evaluate`: a back-test, and its report, which is read from the back-test's store."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, astuple
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from telluria.alerts.backtest import score_alerts
from telluria.models.errors import InputError
from telluria.models.forecast.file_periods import Period
from telluria.models.forecast.maps import ForecastMaps
from telluria.models.forecast.scoring import Scoreboard
from telluria.models.forecast.trust import log_threshold
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, YEAR_US, format_time, parse_duration
from telluria.monitor.config.file import Config, load_config
from telluria.monitor.library.arguments import (
    BoxLike,
    DurationLike,
    PeriodLike,
    as_period_us,
    as_region,
    public,
)
from telluria.monitor.library.back_test import ALERT_JOBS, SEQUENCE_JOBS, back_test, changed, with_positions
from telluria.monitor.library.catalog_sources import covered, file_sources
from telluria.monitor.library.catalogs import CatalogLike
from telluria.monitor.library.own_forecasts import forecast_files, score_own
from telluria.monitor.library.reading import as_reading
from telluria.monitor.library.replaying import (
    StationSeries,
    replayed_sources,
    with_own_completeness,
)
from telluria.monitor.library.results import Report
from telluria.monitor.library.tables import utc_times
from telluria.monitor.reports.skill import skill_text
from telluria.monitor.store import alerts
from telluria.monitor.store.database import Store
from telluria.monitor.store.forecast_readers import archive, listing
from telluria.monitor.store.forecasts import fit_at, load_issue
from telluria.monitor.store.known_events import catalog_at
from telluria.monitor.store.scores import load_scores, skill
from telluria.monitor.store.sequence_scores import scoreboard
from telluria.monitor.store.trust import Trust, trust, trust_history

if TYPE_CHECKING:
    from matplotlib.figure import Figure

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


def _scored_forecasts(store: Store) -> Iterator[ForecastMaps]:
    scores = load_scores(store)
    starts_us = set(scores.board.windows[:, 0].tolist()) if scores else set()
    return (
        load_issue(store, entry.number).forecast for entry in archive(store) if entry.time_us in starts_us
    )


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
    forecasts: Sequence[PathLike | str] | PathLike | str = (),
    aftershocks: bool = False,
    **reading: Any,
) -> Evaluation:
    """Run a monitor through a past period, and score its forecasts, its stations and its alerts.

    The monitor has the settings of the folder `config`, or else the defaults for `region` or `box`, but with
    yearly fits, which are quicker. `test` is the period; by default it is the catalogue's later half, up to
    ten years. Events of `magnitude` or more are scored, over `horizon`, and the model is fitted again after
    each `refit`. `states` or `indexes` is a table of stations to try, and `positions` maps their codes to
    latitude and longitude. States are trained from indexes on the past only.

    Each of `forecasts` is a file or folder of your own gridded forecasts in CSEP's format, to score beside
    ours. With `aftershocks`, each sequence is forecast too, by every model, which takes much longer.
    """
    options, asked = as_reading(**reading), as_period_us(test) if test else None
    horizon_us, refit_us = (None if given is None else parse_duration(given) for given in (horizon, refit))
    if horizon_us is not None and (horizon_us % DAY_US or not DAY_US <= horizon_us <= 366 * DAY_US):
        raise InputError("forecasts come daily, so --horizon is a whole number of days, up to a year")
    if refit_us is not None and refit_us < DAY_US:
        raise InputError("--refit is a day or more")
    stations = StationSeries.read(states, indexes, options)
    if config is not None:
        if region or box:
            raise InputError("the config names the region, so leave out --region and --box")
        folder = Path(config).parent if Path(config).is_file() else Path(config)
        settings = changed(load_config(folder), area={"mc": mc})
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
    settings = with_positions(changed(settings, forecast=scored), stations.codes, positions)
    period = _test_period(settings, sources[0].events, asked)

    paths = [Path(path) for path in ([forecasts] if isinstance(forecasts, str | PathLike) else forecasts)]
    own = {str(path): forecast_files(path, settings.forecast.score_days) for path in paths}

    with back_test(
        settings, sources, period, stations, SEQUENCE_JOBS if aftershocks else ALERT_JOBS
    ) as store:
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
        for key, more in (("alerts", 0), ("alerts_for_larger", 1)):
            summary[key] = score_alerts(messages, events, grid, *period, settings.alerts.magnitude + more)
        scoring = summary["magnitude"], summary["horizon_days"]
        summary["own_forecasts"] = {
            name: score_own(name, files, _scored_forecasts(store), events, Scoreboard(*scoring))
            for name, files in own.items()
        }
        summary["aftershocks"] = [asdict(standing) for standing in scoreboard(store)]
        return Evaluation(summary, store)
