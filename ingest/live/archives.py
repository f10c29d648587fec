"""Waveforms on request: FDSN dataselect, and the USGS geomagnetism service."""

import json
from collections.abc import Sequence

import numpy as np
from pymseed import MiniSEEDError, MS3Record

from telluria.ingest.live.feed import SourceError
from telluria.ingest.live.records import decode_records
from telluria.ingest.live.web import Service, fdsn_time
from telluria.ingest.packets import Packet
from telluria.models.times import SECOND_US, format_time

_FILLS = (99999.0, 99999.99, 88888.0)
_ROUNDING_US = 1000  # a server that cuts records would otherwise leave out a sample at the very start


def dataselect(
    service: Service, network: str, station: str, channels: Sequence[str], start_us: int, end_us: int
) -> list[Packet]:
    """A period's records in order of time. Some servers cut them at its ends; others do not."""
    names = [name.rpartition(".") for name in channels]
    query = {
        "network": network,
        "station": station,
        "location": ",".join(sorted({location or "--" for location, _, _ in names})),
        "channel": ",".join(sorted({code for _, _, code in names})),
        "starttime": fdsn_time(start_us - _ROUNDING_US),
        "endtime": fdsn_time(end_us),
    }
    body = service.fdsn("dataselect").fetch(query)
    try:
        records = [record.record for record in MS3Record.from_buffer(body, validate_crc=False)]
    except MiniSEEDError as error:
        raise SourceError(f"the reply is not whole miniSEED: it is cut short or garbled ({error})") from None
    packets = (one.packet for record in records for one in decode_records([(0, record)]))
    return sorted(packets, key=lambda packet: packet.start_us)


def geomagnetism(
    service: Service, station: str, channels: Sequence[str], start_us: int, end_us: int
) -> list[Packet]:
    """One value a second, in mV/km. Each run of real values is a packet, so what is missing stays missing."""
    start, end = (format_time(time_us // SECOND_US * SECOND_US) for time_us in (start_us, end_us))
    query = {"id": station, "elements": ",".join(channels), "starttime": start, "endtime": end}
    body = service.fetch(query | {"sampling_period": 1, "type": "variation", "format": "json"})
    packets = []
    try:
        reply = json.loads(body) if body else {"times": [], "values": []}
        times_us = np.array([text.removesuffix("Z") for text in reply["times"]], "datetime64[us]").astype(
            np.int64
        )
        for element in reply["values"]:
            values = np.array(element["values"], np.float64).reshape(times_us.shape)
            real = np.flatnonzero(np.isfinite(values) & ~np.isin(values, _FILLS))
            for run in (
                np.split(real, np.flatnonzero(np.diff(times_us[real]) != SECOND_US) + 1) if len(real) else ()
            ):
                packets.append(Packet(station, str(element["id"]), int(times_us[run[0]]), 1.0, values[run]))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise SourceError(f"the reply is not the geomagnetism service's JSON: {error!r:.200}") from None
    return sorted(packets, key=lambda packet: packet.start_us)
