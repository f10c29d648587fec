"""ObsPy's traces as pieces, from memory or from a file in a format that ObsPy reads."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from telluria.ingest.files.input_file import InputFile
from telluria.ingest.files.obspy_files import read_with_obspy
from telluria.ingest.notes import note
from telluria.ingest.packets import Packet
from telluria.ingest.recordings.pieces import LoadRequest, Piece, Spool, StoredBytes
from telluria.models.arrays import Array

# How ObsPy's text formats begin: SLIST and TSPAIR, GSE, Seismic Handler, K-NET, SAC and CSS.
TEXT_SIGNATURE = re.compile(
    rb"TIMESERIES |(.*\n){0,20}WID[12] |DELTA: |43981 |Origin Time  \s+\d"
    rb"|(([ -][ \d-]{2}[ \d.eE+-]{12}){5}\r?\n){14}|.{0,250} [stfi][48] .*\.w "
)


def _samples(trace: Any) -> Array:
    data = trace.data
    if np.ma.is_masked(data):
        return data.astype(np.float64).filled(np.nan)
    small = np.can_cast(data.dtype, np.int32)
    return np.asarray(data, np.int32 if small else np.float32 if data.dtype.char == "f" else np.float64)


def _load(empty: Packet, samples: Callable[[], Array], request: LoadRequest) -> list[Packet]:
    return [
        replace(empty, station=request.station, channel=request.channels[empty.channel], samples=samples())
    ]


def _stored_samples(stored: StoredBytes, kind: Any) -> Array:
    return stored.read(0, stored.size).view(kind).copy()


def survey_traces(traces: Iterable[Any], spool: Spool | None = None, name: str = "") -> Iterator[Piece]:
    """A piece for each trace. With a `spool`, the samples wait there instead of in memory."""
    for trace in traces:
        stats = trace.stats
        if not (len(trace) and trace.data.dtype.kind in "iuf" and 1e-6 < stats.sampling_rate < 1e6):
            continue
        channel = f"{stats.location.strip('- ')}.{stats.channel}".lstrip(".") or "value"
        start_us = (stats.starttime.ns + 500) // 1000
        empty = Packet(stats.station, channel, start_us, float(stats.sampling_rate), np.empty(0))
        samples = partial(_samples, trace)
        if spool:
            values = samples()
            samples = partial(_stored_samples, spool.add(name, values.tobytes()), values.dtype)
        yield Piece(
            stats.station,
            f"{stats.network}.{stats.station}",
            (channel,),
            start_us,
            empty.time_us(len(trace)),
            empty.rate_hz,
            partial(_load, empty, samples),
        )


def survey(source: InputFile, spool: Spool) -> list[Piece] | None:
    """The pieces of a file, or None if ObsPy does not know its format."""
    if (found := read_with_obspy(source, "waveform")) is None:
        return None
    stream, notes = found
    for text in notes:
        note(text)
    return list(survey_traces(stream, spool, source.name))
