"""A station's position, gains and azimuths over time, from StationXML."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from telluria.models.errors import InputError

_MV_PER_KM = {"v/m": 1e6, "mv/m": 1e3, "v/km": 1e3, "mv/km": 1.0, "uv/m": 1.0}


@dataclass(frozen=True)
class Calibration:
    """A station's set-up from one time on. Azimuths are in degrees east of north."""

    start_us: int
    position: tuple[float, float]
    gains: tuple[float, float] | None  # to mV/km or, where the file gives no unit of field, to its own unit
    azimuths: tuple[float, float] | None


@lru_cache(maxsize=4)
def _inventory(path: Path) -> Any:
    from obspy import read_inventory

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            return read_inventory(file, format="STATIONXML")
        except Exception as error:  # ObsPy raises many kinds
            raise InputError(f"{path} is not StationXML: {error}") from None


def _epochs(path: Path, station: str) -> dict[str, list[Any]]:
    """Each channel's epochs, by the name that its packets have."""
    sites = [site for network in _inventory(path) for site in network]
    if not any(site.code == station for site in sites):
        raise InputError(
            f"{path} has no station {station}, only {', '.join(sorted({s.code for s in sites})[:20])}"
        )
    epochs: dict[str, list[Any]] = {}
    for channel in (channel for site in sites if site.code == station for channel in site):
        epochs.setdefault(f"{channel.location_code}.{channel.code}".lstrip("."), []).append(channel)
    return epochs


def channel_names(path: Path, station: str) -> list[str]:
    """The station's channels, named as its packets are."""
    return sorted(_epochs(path, station))


def _start_us(channel: Any) -> int:
    return channel.start_date.ns // 1000 if channel.start_date else 0


def _gain(channel: Any) -> float | None:
    sensitivity = channel.response and channel.response.instrument_sensitivity
    if not sensitivity or not sensitivity.value:
        return None
    return float(f"{_MV_PER_KM.get(str(sensitivity.input_units).lower(), 1.0) / sensitivity.value:.7g}")


def _both(first: float | None, second: float | None) -> tuple[float, float] | None:
    return None if first is None or second is None else (first, second)


def read_calibrations(path: Path, station: str, channels: Sequence[str]) -> list[Calibration]:
    """One for each change, in order. What an epoch does not state stays as it was."""
    epochs = _epochs(path, station)
    if missing := [name for name in channels if name not in epochs]:
        raise InputError(
            f"{path} has no channel {missing[0]} at {station}, only {', '.join(sorted(epochs)) or 'none'}"
        )
    histories = [sorted(epochs[name], key=_start_us) for name in channels]
    found: list[Calibration] = []
    for start_us in sorted({_start_us(epoch) for history in histories for epoch in history}):
        pair = [[h[0], *(epoch for epoch in h if _start_us(epoch) <= start_us)][-1] for h in histories]
        position = (round(pair[0].latitude, 5), round(pair[0].longitude, 5))
        gains = _both(*map(_gain, pair))
        azimuths = _both(*(None if epoch.azimuth is None else round(epoch.azimuth, 2) for epoch in pair))
        if found:
            gains, azimuths = gains or found[-1].gains, azimuths or found[-1].azimuths
        if not found or (position, gains, azimuths) != (
            found[-1].position,
            found[-1].gains,
            found[-1].azimuths,
        ):
            found.append(Calibration(start_us, position, gains, azimuths))
    return found
