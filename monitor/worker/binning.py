"""Packets, in any order and with repeats, into the bins of a station's channels."""

from collections.abc import Sequence

import numpy as np

from telluria.ingest.packets import Packet
from telluria.models.arrays import Array, Floats
from telluria.models.geoelectric.resampling import add_samples, divide


def binned(
    packets: Sequence[Packet], channels: Sequence[str], first_bin: int, bins: int, bin_us: int
) -> tuple[Floats, Array]:
    """The means and sample counts (channels, bins) from `first_bin` on. Samples outside them are ignored."""
    sums, counts = np.zeros((len(channels), bins)), np.zeros((len(channels), bins), np.uint16)
    origin_us = first_bin * bin_us
    for channel, own_sums, own_counts in zip(channels, sums, counts, strict=True):
        seen_us = -np.inf
        for packet in sorted((p for p in packets if p.channel == channel), key=lambda p: p.start_us):
            samples = packet.samples if packet.samples.flags.carray else packet.samples.copy()
            start_us, rate_hz = packet.start_us - origin_us, float(packet.rate_hz)
            add_samples(
                samples, start_us, rate_hz, float(packet.full_scale), seen_us, bin_us, own_sums, own_counts
            )
            seen_us = max(seen_us, float(packet.time_us(len(samples) - 1) - origin_us))
        divide(own_sums, own_counts)
    return sums, counts
