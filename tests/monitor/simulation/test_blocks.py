from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from telluria.models.geoelectric.blocks import Blocks
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.simulation import conditions
from telluria.models.simulation.scenario import Faults
from telluria.models.times import DAY_US
from telluria.monitor.config.regions import preset
from telluria.monitor.config.stations import StationSettings
from telluria.monitor.simulation.blocks import SimulatedBlocks
from telluria.monitor.simulation.networks import scenario_of
from telluria.monitor.simulation.records import packets
from telluria.monitor.worker.streams import stream_blocks

DAY, DAYS = 15_400, 90
FIRST, END = 100 * DAY, 100 * (DAY + DAYS)
FAULTS = replace(Faults(), outages_per_year=12)
SCENARIO = scenario_of(preset("taiwan"), DAY * DAY_US, ["YULI"], dwell_days=10, faults=FAULTS)


@pytest.fixture(scope="module")
def source():
    return SimulatedBlocks(SCENARIO)


@pytest.fixture(scope="module")
def both(source):
    """The same station's windows, through samples and straight as blocks."""
    stream = stream_blocks(
        packets(SCENARIO, DAY * DAY_US, (DAY + DAYS) * DAY_US), lambda _: StationSettings()
    )
    raw = Blocks.gathered([blocks for _, blocks in stream], FIRST, END)
    return [blocks.windows(2 * BLOCK_US) for blocks in (raw, dict(source(FIRST, END))["YULI"])]


def test_every_index_has_the_distribution_that_samples_give_it(both):
    raw, quick = (windows.indexes[windows.valid] for windows in both)
    assert stats.ks_2samp(raw, quick).statistic.max() < 0.04


def test_v_follows_the_same_states_storms_and_hours(both):
    raw, quick = (np.log(windows.indexes[:, 1]).reshape(DAYS, 50) for windows in both)
    assert np.nanmean(raw - quick, axis=0).std() < 0.25
    assert np.ma.corrcoef(*(np.ma.masked_invalid(v).mean(axis=1) for v in (raw, quick)))[0, 1] > 0.9


def test_outages_and_their_warm_up_spoil_the_same_windows(both):
    out = conditions.outages(SCENARIO, "YULI", FIRST, END - FIRST).reshape(-1, 2).any(axis=1)
    spoiled = np.convolve(out, np.ones(8))[: len(out)] > 0
    assert spoiled.any()
    for windows in both:
        assert not windows.valid[spoiled].any()
        assert windows.valid[~spoiled].mean() > 0.97


def test_a_block_is_the_same_whatever_else_is_asked_for(source):
    whole = dict(source(FIRST, END))["YULI"]
    dict(source(END + 90_000, END + 90_001))
    part = dict(source(FIRST + 7_237, FIRST + 7_411))["YULI"]
    np.testing.assert_array_equal(part.values, whole.between(part.first, part.end).values)
