"""The simulated network of a region."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from telluria.models.errors import InputError
from telluria.models.geography import KM_PER_DEGREE, wrap_longitude
from telluria.models.simulation.scenario import Belt, Scenario, SimulatedStation
from telluria.monitor.config.regions import Region

MAX_STATIONS = 9999

# A sketch of where Taiwan's earthquakes fall, at about the real rate of ML >= 3.
_TAIWAN_BELTS = (
    Belt((23.85, 121.55), (24.45, 121.85), 12, 0.40),  # Hualien
    Belt((22.70, 121.15), (23.85, 121.55), 11, 0.30),  # the Longitudinal Valley
    Belt((24.45, 121.90), (24.10, 122.90), 25, 0.26),  # the Ryukyu trench
    Belt((24.80, 121.90), (24.90, 122.70), 9, 0.08),  # the Okinawa trough
    Belt((22.70, 120.55), (24.30, 120.95), 18, 0.22),  # the western foothills
    Belt((21.30, 121.10), (22.70, 121.35), 35, 0.14),  # the southern seas
)


def _diagonal_belt(region: Region) -> Belt:
    box = region.box
    narrowest_km = KM_PER_DEGREE * min(box.north - box.south, box.east - box.west)
    return Belt((box.south, box.west), (box.north, box.east), narrowest_km / 10, 1.4)


def _positions(region: Region, count: int | None) -> dict[str, tuple[float, float]]:
    """The region's own stations first, then made-up ones in the middle of its box."""
    count = (len(region.stations) or 20) if count is None else count
    if count > MAX_STATIONS:
        raise InputError(f"{count:,} stations are more than the limit of {MAX_STATIONS:,}")
    box = region.box
    positions = dict(list(region.stations.items())[:count])
    shares = np.random.default_rng(0).uniform(0.25, 0.75, (count, 2))
    for number, (up, along) in enumerate(shares.tolist()[len(positions) :], len(positions) + 1):
        longitude = float(wrap_longitude(box.west + along * (box.east - box.west)))
        positions[f"S{number:04}"] = (round(box.south + up * (box.north - box.south), 4), round(longitude, 4))
    return positions


def scenario_of(
    region: Region,
    start_us: int,
    stations: int | Sequence[str] | None = None,
    coupled: Sequence[str] = (),
    **settings: Any,
) -> Scenario:
    """`stations` is a number, or codes of the region's stations. `settings` are fields of `Scenario`."""
    if stations is None or isinstance(stations, int):
        positions = _positions(region, stations)
    else:
        positions = _positions(region, None)
        _require(stations, positions)
        positions = {name: positions[name] for name in stations}
    if not positions:
        raise InputError("a network needs at least one station")
    _require(coupled, positions)
    sites = tuple(SimulatedStation(name, *position, name in coupled) for name, position in positions.items())
    belts = _TAIWAN_BELTS if region.name == "taiwan" else (_diagonal_belt(region),)
    return Scenario(region.box, sites, belts, start_us, mc=region.mc, scale=region.scale, **settings)


def _require(names: Sequence[str], positions: dict[str, tuple[float, float]]) -> None:
    if unknown := [name for name in names if name not in positions]:
        raise InputError(f"there is no station {unknown[0]!r}; there are {', '.join(list(positions)[:30])}")
