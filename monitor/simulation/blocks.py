"""Blocks without samples, for long histories.

The worker turns a few months of simulated samples at level 1 into a stock of days. Each day of a station is
one of those, perhaps with its channels swapped or reversed, and scaled to the station's level block by block.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from telluria.ingest.packets import Packet
from telluria.models.arrays import Floats
from telluria.models.geoelectric import blocks as fields
from telluria.models.geoelectric.blocks import FIELDS, Blocks
from telluria.models.geoelectric.filtering import WARM_UP_US
from telluria.models.geoelectric.sampling import BLOCK_US, BLOCKS_A_DAY
from telluria.models.simulation import conditions
from telluria.models.simulation.scenario import Scenario
from telluria.models.simulation.signals import FULL_SCALE, texture
from telluria.models.times import DAY_US, SECOND_US
from telluria.monitor.config.stations import StationSettings
from telluria.monitor.worker.streams import stream_blocks

_STOCK_DAYS = 120
_FIRST_STOCK_DAY = 11_000  # any day that a worker accepts
_HELD_DAYS = 400  # of all stations together
_WARM_UP_BLOCKS = -(-WARM_UP_US // BLOCK_US)

_POWERS = np.zeros(FIELDS, dtype=np.int64)  # each field grows with this power of the signal's amplitude
_POWERS[[fields.MEAN, fields.FIRST, fields.SECOND, fields.PENULTIMATE, fields.LAST]] = 1
_POWERS[[fields.M2, fields.DIFF_SQUARES, fields.DIFF_PRODUCTS]] = 2
_POWERS[[fields.M3, fields.M4]] = 3, 4


class SimulatedBlocks:
    """Call it with a range of block numbers. A block is the same whatever else is asked for."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._batch_days = max(_HELD_DAYS // len(scenario.sites), 1)
        self._held: dict[str, Blocks] = {}

    def __call__(self, first: int, end: int) -> Iterator[tuple[str, Blocks]]:
        """Each station's name and its blocks from number `first` up to `end`."""
        for site in self._scenario.sites:
            held = self._held.get(site.name)
            if held is None or not held.first <= first <= end <= held.end:
                day = first // BLOCKS_A_DAY
                days = max(self._batch_days, -(-end // BLOCKS_A_DAY) - day)
                held = self._held[site.name] = self._days(site.name, day, days)
            yield site.name, held.between(first, end)

    @cached_property
    def _stock(self) -> Floats:
        """(days, blocks, channels, fields). The filter starts a day before, and stops a day after."""

        def packets() -> Iterator[Packet]:
            for day in range(_FIRST_STOCK_DAY - 1, _FIRST_STOCK_DAY + _STOCK_DAYS + 1):
                samples = texture(self._scenario, "", day, DAY_US // SECOND_US).clip(-FULL_SCALE, FULL_SCALE)
                for channel, values in zip(("LQN", "LQE"), samples, strict=True):
                    yield Packet("STOCK", channel, day * DAY_US, 1.0, values, FULL_SCALE)

        parts = [blocks for _, blocks in stream_blocks(packets(), lambda _: StationSettings())]
        first = _FIRST_STOCK_DAY * BLOCKS_A_DAY
        stock = Blocks.gathered(parts, first, first + _STOCK_DAYS * BLOCKS_A_DAY)
        return stock.values.reshape(_STOCK_DAYS, BLOCKS_A_DAY, 2, FIELDS)

    def _days(self, station: str, day: int, days: int) -> Blocks:
        scenario, first, count = self._scenario, day * BLOCKS_A_DAY, days * BLOCKS_A_DAY
        picks, turns = np.divmod(conditions.lots(scenario, station, day, days, _STOCK_DAYS * 8), 8)
        values = self._stock[picks]
        values[turns >= 4] = values[turns >= 4, :, ::-1]
        signs = 1.0 - 2 * (turns[:, None] >> [0, 1] & 1)
        level = conditions.levels(scenario, station, first, count).reshape(days, BLOCKS_A_DAY, 1)
        amplitude = level * signs[:, None]
        square = amplitude * amplitude
        powers = np.stack([np.ones_like(square), amplitude, square, square * amplitude, square * square], -1)
        values = (values * powers[..., _POWERS]).reshape(count, 2, FIELDS)
        out = conditions.outages(scenario, station, first - _WARM_UP_BLOCKS, count + _WARM_UP_BLOCKS)
        values[np.convolve(out, np.ones(_WARM_UP_BLOCKS + 1), "valid") > 0, :, fields.WARMING] = 1
        values[out[_WARM_UP_BLOCKS:]] = 0
        return Blocks(first, values)
