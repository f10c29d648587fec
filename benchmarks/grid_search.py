"""One station's whole grid search over seven years, beside a scikit-learn, hmmlearn and NumPy script.

Both sides train 28 settings from 15 sticky starts, and run both tests. The script is spared the scaling of
the indexes and the declustering, and is timed in full.
"""

import time

import numpy as np
from scipy import fft
from sklearn.cluster import KMeans

from benchmarks.baum_welch import library_model
from telluria.models.geoelectric.alphabet import default_scaling
from telluria.models.geoelectric.grid_search import CLUSTERS, LENGTHS_US, grid_search
from telluria.models.geoelectric.reliability import NULL_PATHS
from telluria.models.geoelectric.training import RESTARTS, TOLERANCE_PER_WINDOW, sticky_starts
from validation import state_series as series


def script_states(features, clusters, length_us, random):
    """The filtered and smoothed states of the best restart, and its chances of leaving each state."""
    symbols = KMeans(clusters, n_init=1, random_state=0).fit_predict(features)[:, None]
    starts, tolerance = sticky_starts(clusters, length_us, random), TOLERANCE_PER_WINDOW * len(symbols)
    models = [library_model(starts, i, n_iter=30, tol=tolerance).fit(symbols) for i in range(RESTARTS)]
    best = max(models, key=lambda model: model.monitor_.history[-1])
    _, _, smoothed, filtered, _ = best._fit_scaling(symbols)
    return filtered[:, 1] > 0.5, smoothed[:, 1] > 0.5, best.transmat_[[0, 1], [1, 0]]


def _d(in_1, total, share):
    return np.abs(in_1 * (1 - share) / (in_1 * (1 - share) + (total - in_1) * share + 1e-300) - 0.5)


def script_gcl(state, leave, window, cell, random):
    total = np.bincount(cell)
    d = [_d(np.bincount(cell, state[window]), total, state.mean())]
    for _ in range(NULL_PATHS):
        stays = random.geometric(leave, (int(len(state) * leave.max()) + 50, 2)).ravel()[random.integers(2) :]
        ends = np.minimum(stays.cumsum(), len(state))
        first = len(stays) % 2
        share = np.diff(ends, prepend=0)[1 - first :: 2].sum() / len(state)
        d.append(_d(np.bincount(cell, (np.searchsorted(ends, window, "right") + first) % 2), total, share))
    r_eqs = (d > np.quantile(d[1:], 0.95, axis=0, method="inverted_cdf")) @ total
    return (r_eqs[1:] < r_eqs[0]).mean()


def script_shifts(state, window, cell, near):
    """The statistic under every shift, and each cell's R_D, by one FFT for each cell."""
    spectrum, share, statistic, r_d = fft.rfft(state), state.mean(), 0, {}
    for one in np.unique(cell):
        counts = np.bincount(window[cell == one], minlength=len(state))
        in_1, total = np.rint(fft.irfft(spectrum * fft.rfft(counts).conj(), len(state))), counts.sum()
        d = _d(in_1, total, share)
        r_d[one] = (d < d[0]).mean()
        statistic = statistic + near[one] * (in_1 - total * share) ** 2 / total
    return statistic, r_d


def script_setting(features, clusters, length_us, nearby, random):
    filtered, smoothed, leave = script_states(features, clusters, length_us, random)
    events = nearby.events
    window = (events.time_us - series.START_US) // length_us
    script_gcl(smoothed, leave, window, events.cell, random)
    scored = events.background & (window > 0)
    statistic, _ = script_shifts(filtered, window[scored] - 1, events.cell[scored], nearby.near)
    return filtered, (statistic >= statistic[0]).mean()


def recovered(state, level):
    agreement = (state == (level[:: len(level) // len(state)] > 0)).mean()
    return max(agreement, 1 - agreement)


if __name__ == "__main__":
    random = np.random.default_rng(0)
    level = series.markov(random)
    windows_of = series.indexes_of(level, random)
    windows = {length_us: windows_of(length_us) for length_us in LENGTHS_US}
    features = {length_us: default_scaling(w)[0].features(w).T.copy() for length_us, w in windows.items()}
    nearby = series.nearby_events("YULI", series.coupled(series.real_catalog(), "YULI", level, random))
    grid_search(windows.get, nearby, lengths_us=LENGTHS_US[-1:])

    began = time.process_time()
    search = grid_search(windows.get, nearby)
    between = time.process_time()
    script = [script_setting(features[w], q, w, nearby, random) for w in LENGTHS_US for q in CLUSTERS]
    ours_s, theirs_s = between - began, time.process_time() - between

    ours = [
        (s.model.filter(windows[s.model.length_us]) > 0.5, s.assessment.shift.p_value)
        for s in search.settings
    ]
    print("28 settings, 7 years, 15 restarts, both tests; CPU time")
    for name, seconds, results in (("script", theirs_s, script), ("Telluria", ours_s, ours)):
        shares = [recovered(state, level) for state, _ in results]
        chosen = shares[np.argmin([p_value for _, p_value in results])]
        print(f"{name:<9}{seconds:6.1f} s   true state: mean {np.mean(shares):.2%}, chosen {chosen:.2%}")
    print(f"{theirs_s / ours_s:.0f} times as fast (target: 10)")
