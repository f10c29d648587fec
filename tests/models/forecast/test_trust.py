import numpy as np
import pytest

from telluria.models.forecast.gain import RATIOS, combined, excess, ring_gains, rings_of
from telluria.models.forecast.issuing import issue
from telluria.models.forecast.trust import Records, ShadowPeriod, Shadows
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import HOUR_US
from tests.models.forecast.worlds import GRID, MODEL

RINGS = rings_of(GRID, [23.0, 23.1], [121.0, 121.1])
NOBODY = np.zeros(0, dtype=np.int64)


def test_the_gain_is_one_without_evidence_and_averages_one_with_it():
    evidence, usual = np.zeros((2, 3, len(RATIOS))), np.full(2, 0.5)
    assert ring_gains(evidence, np.array([0.0, 1.0]), usual) == pytest.approx(1)
    evidence[:, 1, -2] = 900
    quiet, active = ring_gains(evidence, np.array([0.0, 1.0]), np.full(2, 0.3))
    assert 0.7 * quiet + 0.3 * active == pytest.approx(1)
    assert active / quiet == pytest.approx([RATIOS[-2], RATIOS[-2], 1])


def test_a_quiet_station_lowers_the_background_and_not_the_aftershocks():
    shock, nothing = Catalog.of([0], 23.0, 121.0, 10, 6.5), Catalog.joined([])
    quiet = combined(RINGS[:1], np.full((1, 3), 0.25))[None]
    after, before = (issue(MODEL, events, HOUR_US, (7.0,)) for events in (shock, nothing))
    assert before.with_gains(quiet).rates / before.rates == pytest.approx(np.where(RINGS[:1] < 3, 0.25, 1))
    assert after.with_gains(quiet).rates - before.with_gains(quiet).rates == pytest.approx(
        after.rates - before.rates
    )
    assert combined(RINGS[[0, 0]], np.full((2, 3), 0.25)) == pytest.approx(quiet[0])


def test_a_record_is_the_log_likelihood_ratio_of_the_two_rates():
    rng = np.random.default_rng(0)
    shadows = Shadows(np.array([0.9, 0.1]), np.array([0.5, 0.4]), rng.uniform(0.5, 2, (2, 3)), NOBODY)
    cells, triggered = rng.integers(GRID.size, size=40), rng.exponential(0.01, 40)
    usual = MODEL.background[cells]
    records = Records.blank(2).after(
        shadows, RINGS, ShadowPeriod(1.0, MODEL.background, cells, usual / (usual + triggered))
    )

    def plain(gain):
        return (
            np.log((gain[cells] * usual + triggered) / (usual + triggered)).sum()
            - (gain - 1) @ MODEL.background
        )

    for k in range(2):
        assert records.log_ratio[k] == pytest.approx(plain(np.append(shadows.gains[k], 1)[RINGS[k]]))
        shift = excess(shadows.state, shadows.usual)[k, 5]
        assert records.evidence[k, 0, 1, 5] == pytest.approx(plain(1 + shift * (RINGS[k] <= 1)))


def test_a_copy_of_a_trusted_station_earns_nothing_from_the_same_earthquakes():
    rings, gains = RINGS[[0, 0]], np.full((2, 3), 1.5)
    cells = np.random.default_rng(0).choice(np.flatnonzero(rings[0] < 3), 150)
    period = ShadowPeriod(1.0, np.where(rings[0] < 3, 100 / (rings[0] < 3).sum(), 0), cells, np.ones(150))
    alike, behind = (
        Records.blank(2).after(Shadows(np.ones(2), np.full(2, 0.5), gains, leaders), rings, period).log_ratio
        for leaders in (NOBODY, np.array([0]))
    )
    assert alike[0] == alike[1] == pytest.approx(behind[0]) and alike[0] > 10 and behind[1] < -10


def test_a_drift_in_the_background_is_not_credited_to_a_slow_station():
    rng, records, inside = np.random.default_rng(0), Records.blank(1), np.flatnonzero(RINGS[0] < 3)
    background = np.where(RINGS[0] < 3, 1 / len(inside), 0)
    for _ in range(2000):
        state, usual = np.ones(1), np.full(1, 0.5)
        shadows = Shadows(state, usual, ring_gains(records.evidence[:, 0], state, usual), NOBODY)
        cells = rng.choice(inside, rng.poisson(1.4))
        records = records.after(shadows, RINGS[:1], ShadowPeriod(1.0, background, cells, np.ones(len(cells))))
    assert records.log_ratio[0] < 2  # a gain of 1.4 would have earned 140
