"""`export DIR indexes`, `states` and `health`."""

from collections.abc import Sequence

import numpy as np

from telluria.models.geoelectric.flags import NO_FLAG
from telluria.models.geoelectric.sampling import BLOCK_US, FAST
from telluria.models.times import DAY_US
from telluria.monitor.config.file import Config
from telluria.monitor.reports.index_table import INDEX_HEADER, covariate_header, index_columns
from telluria.monitor.reports.output import Columns, iso_times, write_csv
from telluria.monitor.store.blocks import load_days, load_windows
from telluria.monitor.store.database import EARLIEST_US, LATEST_US, Store
from telluria.monitor.store.posteriors import load_posteriors
from telluria.monitor.store.stations import Station, chosen_stations


def export_indexes(
    store: Store,
    config: Config,
    station: Sequence[str] = (),
    start_us: int = EARLIEST_US,
    end_us: int = LATEST_US,
    window_us: int | None = None,
) -> None:
    """The stations' windows. A station that cannot have the length asked for has its default."""

    def part(one: Station) -> Columns:
        length_us = one.sampling.window_for(window_us)
        first_us = max((one.first_block or 0) * BLOCK_US // length_us * length_us, start_us)
        windows = load_windows(store, one.code, length_us, first_us, min(one.history_us[1], end_us))
        return {
            **dict.fromkeys(covariates, np.full(len(windows), np.nan)),
            **index_columns(one.code, windows),
        }

    if window_us is not None:
        FAST.require(window_us)
    stations = [one for one in chosen_stations(store, station) if one.first_block is not None]
    covariates = covariate_header(sorted({name for one in stations for name in one.covariates}))
    write_csv([*INDEX_HEADER, *covariates], map(part, stations))


def export_states(
    store: Store,
    config: Config,
    station: Sequence[str] = (),
    start_us: int = EARLIEST_US,
    end_us: int = LATEST_US,
) -> None:
    """The posteriors as they were issued. There is none for an invalid window."""

    def part(code: str) -> Columns:
        records = load_posteriors(store, code, start_us, end_us)
        return {
            "station": code,
            "start": iso_times(records["start_us"]),
            "end": iso_times(records["end_us"]),
            "filtered": np.where(records["valid"], records["probability"], np.nan),
            "flag": np.where(records["flag"] == NO_FLAG, np.nan, records["flag"]),
            "assessed": records["assessed"].copy(),
            "model": records["model"].copy(),
        }

    header = ("station", "start", "end", "filtered", "flag", "assessed", "model")
    write_csv(header, (part(one.code) for one in chosen_stations(store, station)))


def export_health(
    store: Store,
    config: Config,
    station: Sequence[str] = (),
    start_us: int = EARLIEST_US,
    end_us: int = LATEST_US,
) -> None:
    """Each station's days, in seconds measured, lost to bursts and flat."""

    def part(code: str) -> Columns:
        days = load_days(store, code, start_us // DAY_US, (end_us - 1) // DAY_US)
        day, *shares, gaps = days.T
        seconds = (np.rint(share * BLOCK_US / 1e6) for share in shares)
        return dict(
            zip(header, (code, iso_times(day.astype(np.int64) * DAY_US), *seconds, gaps), strict=True)
        )

    header = ("station", "start", "measured_s", "clipped_s", "flat_s", "gaps")
    write_csv(header, (part(one.code) for one in chosen_stations(store, station)))
