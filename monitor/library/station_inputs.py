"""What the commands on users' files share: positions, the catalogue's reach, storms and threads."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

from telluria.models.errors import InputError
from telluria.models.geoelectric.assessment import Trial
from telluria.models.geoelectric.reliability import Events
from telluria.models.geoelectric.shift_test import RADIUS_KM, cells_near
from telluria.models.geoelectric.storms import FEWEST_STATIONS, storm_windows
from telluria.models.geoelectric.windows import Windows
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.completeness import working_mc
from telluria.models.times import format_time
from telluria.monitor.config.regions import LATER_STATIONS, PRESETS, Region
from telluria.monitor.notes import note

Position = tuple[float, float]
_PLAUSIBLE_SILENCE = 20  # mean intervals between events


def every_core() -> ThreadPoolExecutor:
    """The heavy kernels release the GIL, and memory is that of one task for each core."""
    return ThreadPoolExecutor(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None)


def without_storms(network: Sequence[Windows], method: str) -> Sequence[Windows]:
    if method == "paper" or len(network) < FEWEST_STATIONS:
        return network
    return [windows.without(mask) for windows, mask in zip(network, storm_windows(network), strict=True)]


def _position(text: str) -> tuple[str, Position]:
    station, _, place = text.rpartition("=")
    try:
        latitude, longitude = map(float, place.split(","))
    except ValueError:
        station = ""
    if not station.strip() or not (abs(latitude) <= 90 and abs(longitude) <= 360):
        raise InputError(f"{text!r} is not a position; write STATION=LATITUDE,LONGITUDE: YULI=23.32,121.32")
    return station.strip(), (latitude, longitude)


def positions_of(stations: Iterable[str], region: Region, given: Iterable[str]) -> dict[str, Position]:
    """From `--position`, or else the region's own stations."""
    known = {code.upper(): place for code, place in (LATER_STATIONS | dict(region.stations)).items()}
    known |= {code.upper(): place for code, place in map(_position, given)}
    positions = {}
    for station in stations:
        if station.upper() not in known:
            raise InputError(f"the position of {station} is not known; give --position {station}=LAT,LON")
        positions[station] = known[station.upper()]
        if not cells_near(region.grid, *positions[station]).any():
            raise InputError(
                f"{station} is over {RADIUS_KM:g} km from the region; is its latitude given first?"
            )
    return positions


def common_period(catalog: Catalog, period: tuple[int, int]) -> tuple[int, int]:
    """The part of the stations' `period` that a catalogue file covers.

    A file does not say what it covers, so an implausible silence at either end is taken to lie outside it.
    """
    if not len(catalog):
        raise InputError("the catalogue holds no earthquakes")
    first_us, last_us = catalog.time_us[[0, -1]].tolist()
    margin_us = _PLAUSIBLE_SILENCE * (last_us - first_us) // len(catalog) or period[1] - period[0]
    start_us, end_us = max(period[0], first_us - margin_us), min(period[1], last_us + margin_us)
    reach = f"the catalogue runs from {format_time(first_us)[:10]} to {format_time(last_us)[:10]}"
    if start_us >= end_us:
        own = " to ".join(format_time(time_us)[:10] for time_us in period)
        raise InputError(f"{reach} and the stations from {own}: they have no time in common")
    if (start_us, end_us) != period:
        note(f"{reach}; the stations' time beyond it is left out")
    return start_us, end_us


def trials_of(
    catalog: Catalog,
    region: Region,
    mc: float | None,
    positions: dict[str, Position],
    period: tuple[int, int],
    seed: int,
) -> dict[str, Trial]:
    covered = common_period(catalog, period)
    if mc is None and region.name not in PRESETS:
        mc = working_mc(catalog.between(*covered).within(region.box).magnitude, region.mc)
        note(f"events from magnitude {mc:g} are used; --mc sets another")
    mc = region.mc if mc is None else mc
    events = Events.of(catalog.at_least(mc), region.grid)
    if not len(events.cell):
        raise InputError(f"the catalogue has no event of magnitude {mc:g} or more in the region")
    return {
        station: Trial(events, *covered, cells_near(region.grid, *place), seed)
        for station, place in positions.items()
    }


def report_failures(failures: Sequence[str], stations: int) -> None:
    """A station with too little data is left out with a note, unless all are."""
    if len(failures) == stations:
        raise InputError(failures[0])
    for failure in failures:
        note(f"{failure}; it is left out")
