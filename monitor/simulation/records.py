"""Simulated samples as packets."""

from collections.abc import Iterator

import numpy as np

from telluria.ingest.packets import Packet
from telluria.models.errors import InputError
from telluria.models.simulation.scenario import SLOT_US, Scenario
from telluria.models.simulation.signals import FULL_SCALE, day_samples
from telluria.models.times import DAY_US, SECOND_US

NETWORK = "XX"  # the FDSN code for data that is not real
MAX_RATE_HZ = 100


def channel_names(rate_hz: float) -> tuple[str, str]:
    """The SEED codes of a north and an east dipole."""
    band = "H" if rate_hz >= 80 else "B" if rate_hz >= 10 else "M" if rate_hz > 1 else "L"
    return f"{band}QN", f"{band}QE"


def require_rate(rate_hz: float) -> None:
    """Refuse a sampling rate that the simulator cannot make."""
    if not (0.5 <= rate_hz <= MAX_RATE_HZ and (rate_hz * SLOT_US / SECOND_US).is_integer()):
        raise InputError(f"the sampling rate must be 0.5 Hz or a whole number up to {MAX_RATE_HZ}")


def day_packets(scenario: Scenario, station: str, day: int, rate_hz: float = 1.0) -> list[Packet]:
    """One packet for each channel, in mV/km."""
    samples = day_samples(scenario, station, day, rate_hz).astype(np.float32)
    return [
        Packet(station, channel, day * DAY_US, rate_hz, values, FULL_SCALE)
        for channel, values in zip(channel_names(rate_hz), samples, strict=True)
    ]


def cut(packet: Packet, start_us: int, end_us: int) -> Packet:
    """The part of a packet between two times."""
    return packet.split(start_us)[1].split(end_us)[0]


def packets(scenario: Scenario, start_us: int, end_us: int, rate_hz: float = 1.0) -> Iterator[Packet]:
    """Every station's samples from `start_us` up to `end_us`, a day at a time."""
    require_rate(rate_hz)
    for day in range(start_us // DAY_US, -(-end_us // DAY_US)):
        for site in scenario.sites:
            yield from (cut(p, start_us, end_us) for p in day_packets(scenario, site.name, day, rate_hz))
