"""Packets, in any order and with repeats, into the bins of a station's two channels."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from telluria.ingest.packets import Packet
from telluria.models.arrays import Array, Floats
from telluria.models.geoelectric.resampling import add_samples, divide


def channel_pair(names: Iterable[str]) -> list[str]:
    """Channel 1 and channel 2: north before east, otherwise by name. One that is not known yet is empty.

    >>> channel_pair(["LQE", "LQN"]), channel_pair(["ey_mV", "ex_mV"]), channel_pair(["BQ2"])
    (['LQN', 'LQE'], ['ex_mV', 'ey_mV'], ['', 'BQ2'])
    """
    pair = sorted(names)
    if len(pair) == 1:
        return ["", *pair] if pair[0].upper().endswith(("E", "2", "Y")) else [*pair, ""]
    as_north = re.sub("east", "north", pair[0].lower()).replace("ew", "ns").replace("e", "n")
    return pair[::-1] if as_north == pair[1].lower().replace("e", "n") else pair


def binned(
    packets: Sequence[Packet], pair: Sequence[str], first_bin: int, bins: int, bin_us: int
) -> tuple[Floats, Array]:
    """The means and sample counts (2, bins) from `first_bin` on. Samples outside them are ignored."""
    sums, counts = np.zeros((2, bins)), np.zeros((2, bins), np.uint16)
    origin_us = first_bin * bin_us
    for row, channel in enumerate(pair):
        seen_us = -np.inf
        for packet in sorted((p for p in packets if p.channel == channel), key=lambda p: p.start_us):
            start_us, rate_hz, limit = (
                packet.start_us - origin_us,
                float(packet.rate_hz),
                float(packet.full_scale),
            )
            samples = np.require(packet.samples, requirements=["C", "W"])
            add_samples(samples, start_us, rate_hz, limit, seen_us, bin_us, sums[row], counts[row])
            seen_us = max(seen_us, float(packet.time_us(len(samples) - 1) - origin_us))
        divide(sums[row], counts[row])
    return sums, counts
