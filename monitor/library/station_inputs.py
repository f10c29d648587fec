"""What the commands on users' files share: positions, storms and threads."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from typing import TypeVar

from telluria.ingest.notes import note
from telluria.models.errors import InputError
from telluria.models.geoelectric.shift_test import RADIUS_KM, cells_near
from telluria.models.geoelectric.storms import FEWEST_STATIONS, storm_windows
from telluria.models.geoelectric.windows import Windows
from telluria.monitor.config.regions import LATER_STATIONS, Region
from telluria.monitor.notes import progress

_Found = TypeVar("_Found")
Position = tuple[float, float]
PositionsLike = Mapping[str, Position] | Iterable[str] | None  # or texts such as "YULI=23.32,121.32"


def every_core() -> ThreadPoolExecutor:
    """The heavy kernels release the GIL, and memory is that of one task for each core."""
    return ThreadPoolExecutor(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None)


def without_storms(network: Sequence[Windows], method: str) -> Sequence[Windows]:
    """The stations' windows, less those in which most were disturbed at once. The paper keeps them."""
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


def positions_of(stations: Iterable[str], region: Region, given: PositionsLike) -> dict[str, Position]:
    """From `--position`, or else the region's own stations."""
    if isinstance(given, Mapping):
        given = [f"{code}={','.join(map(str, place))}" for code, place in given.items()]
    known = {code.upper(): place for code, place in (LATER_STATIONS | dict(region.stations)).items()}
    for code, place in map(_position, [given] if isinstance(given, str) else given or ()):
        known[code.upper()] = place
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


def check_settings(method: str, clusters: int | None = None) -> None:
    """Refuse what the commands' options would refuse."""
    if method not in ("default", "paper"):
        raise InputError(f"the method is default or paper, not {method!r}")
    if clusters is not None and not (isinstance(clusters, Integral) and 2 <= clusters <= 500):
        raise InputError(f"the number of clusters is from 2 to 500, not {clusters!r}")


def each_station(label: str, codes: Collection[str], work: Callable[[str], _Found]) -> dict[str, _Found]:
    """`work` for each station, on every core. One that fails is left out with a note, unless all do."""
    found, failures = {}, []
    with every_core() as pool, progress(label) as show:
        for done, (code, future) in enumerate([(code, pool.submit(work, code)) for code in codes], 1):
            try:
                found[code] = future.result()
            except InputError as error:
                failures.append(f"{code}: {error}")
            show(done / len(codes))
    if not found:
        raise InputError(failures[0])
    for failure in failures:
        note(f"{failure}; it is left out")
    return found
