"""Named series of one station, such as rain or air pressure, each whole in memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from telluria.ingest.files.options import DEFAULT, EVERY_STATION, ReadOptions
from telluria.ingest.recordings.waveforms import read_waveforms
from telluria.models.arrays import Floats, Ints
from telluria.models.times import SECOND_US


@dataclass(frozen=True, eq=False)
class Series:
    """Values by rising time. NaN is a missing value."""

    time_us: Ints
    values: Floats


def read_series(
    items: Iterable[Any], options: ReadOptions = DEFAULT, *, names: Sequence[str]
) -> dict[str, Series]:
    """The channels or columns called `names`, from whatever `read_waveforms` takes."""
    options = replace(options, station=options.station or "series", channels={EVERY_STATION: tuple(names)})
    packets = list(read_waveforms(items, replace(options, covariates={})))
    found = {}
    for name in names:
        own = [packet for packet in packets if packet.channel == name]
        times = [
            p.start_us + np.rint(np.arange(len(p.samples)) * SECOND_US / p.rate_hz).astype(int) for p in own
        ]
        time_us, first = np.unique(np.concatenate(times), return_index=True)
        found[name] = Series(time_us, np.concatenate([p.samples for p in own], dtype=np.float64)[first])
    return found
