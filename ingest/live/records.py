"""The miniSEED records that a server sends, as packets.

A backlog holds many short records of each channel. Those that follow on exactly become one packet, so that
every later step handles a few long packets. libmseed is called directly, since pymseed's wrapper of each
record costs more than decoding it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from pymseed import get_error_messages
from pymseed.clib import clibmseed, ffi
from pymseed.logging import begin_operation

from telluria.ingest.live.feed import log
from telluria.ingest.miniseed import station_and_channel
from telluria.ingest.packets import Packet

Record = tuple[int, bytes]  # its sequence number, and its bytes

_FLAGS = clibmseed.MSF_UNPACKDATA | clibmseed.MSF_VALIDATECRC | clibmseed.MSF_ATENDOFFILE
_TYPES: dict[bytes, np.dtype] = {b"i": np.dtype("i4"), b"f": np.dtype("f4"), b"d": np.dtype("f8")}
_ROUNDING_NS = 700  # between two starts, each rounded to a microsecond


class Received(NamedTuple):
    """A packet, with the number and the start of the last record in it."""

    packet: Packet
    number: int
    last_start_us: int


@dataclass(slots=True)
class _JoinedRecords:
    """Records that follow on exactly."""

    kind: tuple[bytes, float, bytes]  # their source identifier, rate and type of sample
    start_ns: int
    samples: bytearray
    count: int = 0
    last: int = 0  # the position of the last among all the records
    last_start_ns: int = 0


def _runs(records: Sequence[Record]) -> tuple[list[_JoinedRecords], list[str]]:
    """The runs of the records that can be parsed, and the faults that libmseed found in any."""
    runs: list[_JoinedRecords] = []
    newest: dict[tuple[bytes, float, bytes], _JoinedRecords] = {}
    parsed, faults = ffi.new("MS3Record **"), []
    begin_operation()
    try:
        for position, (_, data) in enumerate(records):
            if clibmseed.msr3_parse(data, len(data), parsed, _FLAGS, 0):
                faults.append("it is no whole miniSEED record")
                continue
            record = parsed[0]
            start_ns, count, rate = record.starttime, record.numsamples, record.samprate
            if not (count and abs(rate) > 0 and (dtype := _TYPES.get(record.sampletype)) is not None):
                continue
            run = newest.get(kind := (ffi.string(record.sid), rate, record.sampletype))
            # At other than a whole rate, a shift within the rounding could move a sample into another bin.
            if not run or rate % 1 or abs(start_ns - run.start_ns - run.count * 1e9 / rate) > _ROUNDING_NS:
                run = newest[kind] = _JoinedRecords(kind, start_ns, bytearray())
                runs.append(run)
            run.samples += ffi.buffer(record.datasamples, count * dtype.itemsize)
            run.count, run.last, run.last_start_ns = run.count + count, position, start_ns
    finally:
        clibmseed.msr3_free(parsed)
    # Some recorders leave at zero the final value that the samples are checked against.
    failed = [text for text in get_error_messages() if "integrity" in text and not text.endswith("Xn=0")]
    return runs, failed + faults


@lru_cache(maxsize=1 << 15)
def _describe(source_id: bytes, rate: float, sample_type: bytes) -> tuple[str, str, float, np.dtype]:
    """The station, the channel, the rate in Hz and the samples' type. A negative `rate` is a period."""
    names = station_and_channel(source_id.decode("latin-1"))
    return *names, rate if rate > 0 else -1 / rate, _TYPES[sample_type]


def decode_records(records: Sequence[Record]) -> list[Received]:
    """The packets of the sound records, in the order in which their last records came.

    A damaged record is logged and left out, since a retry would not mend it.
    """
    runs, faults = _runs(records)
    if faults:
        log.warning("damaged records are set aside: %s", faults[0])
        records = [record for record in records if not _runs([record])[1]]
        runs, _ = _runs(records)
    found = []
    for run in sorted(runs, key=attrgetter("last")):
        station, channel, rate_hz, dtype = _describe(*run.kind)
        samples = np.frombuffer(run.samples, dtype)
        packet = Packet(station, channel, (run.start_ns + 500) // 1000, rate_hz, samples)
        found.append(Received(packet, records[run.last][0], (run.last_start_ns + 500) // 1000))
    return found
