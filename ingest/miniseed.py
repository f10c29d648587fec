"""miniSEED records to packets and back, for feeds and the simulator. Files have a faster reader."""

import numpy as np
from pymseed import DataEncoding, MiniSEEDError, MS3Record, nslc2sourceid

from telluria.ingest.packets import Packet
from telluria.ingest.recordings.seed_names import station_and_channel
from telluria.models.errors import InputError

_ENCODINGS = {"float32": ("f", DataEncoding.FLOAT32), "float64": ("d", DataEncoding.FLOAT64)}
_LARGEST_STEIM2_STEP = 2**29 - 1


def decode(data: bytes) -> list[Packet]:
    """A packet for each record of version 2 or 3. Records of text, or without samples, give none."""
    try:
        return [
            Packet(
                *station_and_channel(record.sourceid),
                (record.starttime + 500) // 1000,
                record.samprate,
                record.np_datasamples.copy(),
            )
            for record in MS3Record.from_buffer(data, unpack_data=True)
            if record.numsamples and record.sampletype != "t" and record.samprate > 0
        ]
    except (MiniSEEDError, ValueError) as error:
        raise InputError(f"the miniSEED is damaged or cut short ({error})") from None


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
