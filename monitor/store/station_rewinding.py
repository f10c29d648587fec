"""Bringing the stations back, after the monitor's clock and their recorders were both far ahead."""

from telluria.models.geoelectric.flags import NO_FLAG
from telluria.models.geoelectric.sampling import BLOCKS_A_DAY, MAX_WINDOW_US
from telluria.models.times import DAY_US
from telluria.monitor.store.database import Store
from telluria.monitor.store.posteriors import load_posteriors, set_flag
from telluria.monitor.store.stations import all_stations, save_station


def rewind_stations(store: Store, now_us: int) -> None:
    """Delete what the stations stored after today. Those that were ahead learn again, and go on tomorrow.

    Today's samples are kept as late data. The caller has made a copy of the store.
    """
    day = now_us // DAY_US + 1
    block = day * BLOCKS_A_DAY
    for table in ("blocks", "days", "posteriors", "covariates", "votes"):
        store.run(f"DELETE FROM {table} WHERE day >= ?", day)
    for table in ("means", "disturbances"):
        store.run(f"DELETE FROM {table} WHERE block >= ?", block)
    store.run("DELETE FROM flag_changes WHERE time_us > ?", now_us)
    # An outside method's files are read again, and their rows arrive anew.
    store.run("DELETE FROM waiting_states WHERE known_us > max(time_us, ?)", now_us)
    store.run("DELETE FROM outside_dates WHERE time_us > ?", now_us)
    store.run("DELETE FROM outside_files")
    for station in all_stations(store):
        station.heard_us = station.heard_us and min(station.heard_us, now_us)
        station.newest_us = station.newest_us and min(station.newest_us, now_us)
        if station.next_block is None:
            ahead = (station.next_window_us or 0) > day * DAY_US
        elif ahead := station.next_block > block:
            if (station.first_block or 0) >= block:
                station.first_block = station.next_block = station.screened_block = None
            else:
                station.next_block = station.screened_block = block
        if ahead:
            issued = load_posteriors(store, station.code, now_us - 2 * MAX_WINDOW_US)
            station.next_window_us = int(issued["end_us"][-1]) if len(issued) else None
            station.model, station.probability, station.assessed = None, None, False
            station.unusable_since_us = None
            set_flag(store, station, NO_FLAG, now_us)
        save_station(store, station)
