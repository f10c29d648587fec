"""Packets as miniSEED records, through pymseed, and the names that records carry."""

import numpy as np
from pymseed import DataEncoding, MiniSEEDError, MS3Record, nslc2sourceid

from telluria.ingest.packets import Packet
from telluria.models.errors import InputError

_ENCODINGS = {"float32": ("f", DataEncoding.FLOAT32), "float64": ("d", DataEncoding.FLOAT64)}
_LARGEST_STEIM2_STEP = 2**29 - 1


def station_and_channel(source_id: str) -> tuple[str, str]:
    """The station and the channel, with its location code if it has one, of a record's source identifier.

    >>> station_and_channel("FDSN:XX_HUZS__B_Q_1"), station_and_channel("FDSN:BP_BP02_AU_E_X_")
    (('HUZS', 'BQ1'), ('BP02', 'AU.EX'))
    """
    codes = source_id.removeprefix("FDSN:").split("_")
    if len(codes) < 4:
        return "", source_id
    _, station, location, *channel = codes
    return station, f"{location}.{''.join(channel)}" if location.strip("-") else "".join(channel)


def encode(packet: Packet, network: str = "XX", version: int = 2, record_length: int = 512) -> list[bytes]:
    """The packet as records. Whole numbers are compressed, and missing samples become gaps."""
    location, _, channel = packet.channel.rpartition(".")
    samples = np.ascontiguousarray(packet.samples)
    kind, encoding = _ENCODINGS.get(samples.dtype.name, ("i", DataEncoding.STEIM2))
    if kind == "i" and np.abs(np.diff(samples.astype(np.int64))).max(initial=0) > _LARGEST_STEIM2_STEP:
        encoding = DataEncoding.INT32
    edges = np.flatnonzero(np.diff(np.r_[False, ~np.isnan(samples), False])).tolist()
    records: list[bytes] = []
    try:
        record = MS3Record(record_length, encoding)
        record.sourceid = nslc2sourceid(network, packet.station, location, channel)
        record.formatversion, record.samprate = version, packet.rate_hz
        for first, end in zip(edges[::2], edges[1::2], strict=True):
            record.starttime = packet.time_us(first) * 1000
            records += record.generate(samples[first:end], kind)
    except (MiniSEEDError, ValueError) as error:
        raise InputError(
            f"{packet.station}.{packet.channel} cannot be written as miniSEED ({error})"
        ) from None
    return records
