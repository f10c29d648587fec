import numpy as np

from telluria.models.geoelectric.storms import storm_windows
from telluria.models.times import HOUR_US, parse_time
from tests.monitor.hub.monitors import blocks_with
from tests.monitor.worker.streams import WINDOW_US, blocks_of, packets_of


def test_a_real_storm_is_missing_and_the_calm_after_it_is_not(shared):
    start_us = parse_time("2017-09-07")
    network = []
    for code in ("ESK", "HAD", "LER"):
        samples = np.array(
            [np.loadtxt(shared / f"geoelectric/storms/07-09_09_2017/{code}E{c}.txt") for c in "xy"]
        )
        quiet = samples[:, :1320]  # the storm began at 23:00; the hours before stand for earlier days
        before = np.hstack([quiet, quiet[:, :-121:-1]] * 5)
        packets = packets_of(
            np.hstack([before, samples]), 1 / 60, start_us=start_us - before.shape[1] * 60_000_000
        )
        network.append(blocks_of(packets).windows(WINDOW_US))
    hours = np.unique(
        [t for w, mask in zip(network, storm_windows(network), strict=True) for t in w.end_us[mask]]
    )
    hours = (hours - start_us) / HOUR_US
    assert len(hours) >= 10
    assert hours.min() > 23 and hours.max() < 50
    assert not any(mask.any() for mask in storm_windows(network[:2]))


def test_a_storm_in_the_quiet_hours_of_a_strong_daily_cycle():
    variance = np.tile(6.0 ** -np.cos(np.arange(100) * np.pi / 50), 20)
    variance[1502:1510] *= 20
    network = [blocks_with(variance, seed).windows(WINDOW_US) for seed in range(4)]
    assert [np.flatnonzero(mask).tolist() for mask in storm_windows(network)] == [[751, 752, 753, 754]] * 4
