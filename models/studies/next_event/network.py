"""The perceptron and its three naive rivals, each forecasting every event from earlier ones only."""

import math
import warnings
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.studies.next_event.oscillators import TREND_EVENTS, inputs

QUANTITIES = ("interval_days", "magnitude", "latitude", "longitude")
BASELINES = ("monte_carlo", "previous", "averages")
FIRST_SCORED = TREND_EVENTS + 20  # the first network has 20 examples
LEAST_EVENTS = 1 + FIRST_SCORED + 20  # so that 20 forecasts are scored
MOST_SCORED = 1000
MOST_EXAMPLES = 1000  # as in NCEL's worksheet
MOST_TRAININGS = 20
_WEIGHT_DECAY = 10.0


@dataclass(frozen=True, eq=False)
class WalkForward:
    """Columns follow QUANTITIES. Each forecast has one row more than `actual`: the event still to come."""

    actual: Floats
    forecasts: dict[str, Floats]

    def errors(self, method: str) -> Floats:
        """What came, less what a method had forecast."""
        return self.actual - self.forecasts[method][:-1]


def _network_forecasts(past: Floats, answers: Floats, asked: Floats, hidden: int | None, seed: int) -> Floats:
    """Train on `past` and `answers`, with scales from those alone, and answer the rows of `asked`."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor
    from sklearn.preprocessing import StandardScaler

    scale_in, scale_out = StandardScaler().fit(past), StandardScaler().fit(answers)
    # Alves's equation 6 with an allowed error of 20%, and never fewer neurons than outputs.
    hidden = hidden or max(round(0.2 * len(past) / (past.shape[1] + len(QUANTITIES))), len(QUANTITIES))
    network = MLPRegressor(
        hidden_layer_sizes=(hidden,),
        activation="tanh",
        solver="lbfgs",
        alpha=_WEIGHT_DECAY,
        max_iter=60,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(scale_in.transform(past), scale_out.transform(answers))
    forecasts = scale_out.inverse_transform(network.predict(scale_in.transform(asked)))
    return np.clip(forecasts, answers.min(axis=0), answers.max(axis=0))


def walk_forward(series: Floats, rng: np.random.Generator, hidden: int | None = None) -> WalkForward:
    """Forecast the later rows of `series`, retraining at even steps and once more for the next event."""
    features = inputs(series)
    first = max(FIRST_SCORED, len(series) - MOST_SCORED)
    step = math.ceil((len(series) - first) / MOST_TRAININGS)
    cuts = [*range(first, len(series), step), len(series), len(series) + 1]
    parts = []
    for cut, until in pairwise(cuts):
        oldest = max(TREND_EVENTS, cut - MOST_EXAMPLES)
        past, answers, asked = (
            features[oldest - 1 : cut - 1],
            series[oldest:cut],
            features[cut - 1 : until - 1],
        )
        parts.append(_network_forecasts(past, answers, asked, hidden, int(rng.integers(2**31))))
    known = np.arange(first, len(series) + 1)
    drawn = rng.integers(known[:, None], size=(len(known), len(QUANTITIES)))
    forecasts = {
        "network": np.vstack(parts),
        "monte_carlo": np.take_along_axis(series, drawn, axis=0),
        "previous": series[known - 1],
        "averages": series.cumsum(axis=0)[known - 1] / known[:, None],
    }
    return WalkForward(series[first:], forecasts)


def measures(actual: Floats, forecast: Floats) -> dict[str, float]:
    """Alves's equations 1 to 5, with Theil's U as sqrt(MSE / mean(actual²))."""
    mse = float(np.mean((actual - forecast) ** 2))
    with np.errstate(invalid="ignore", divide="ignore"):
        return {
            "mad": float(np.mean(np.abs(actual - forecast))),
            "mse": mse,
            "rmse": math.sqrt(mse),
            "theil_u": float(np.sqrt(mse / np.mean(actual**2))),
            "r": float(np.corrcoef(actual, forecast)[0, 1]),
        }


def advantage_p_value(own_errors: Floats, rival_errors: Floats) -> float:
    """Diebold-Mariano test that the first squared errors are the smaller, with Newey-West variance."""
    gain = rival_errors**2 - own_errors**2
    count, centred = len(gain), gain - gain.mean()
    lags = round(count ** (1 / 3))
    variance = np.mean(np.convolve(centred, np.ones(lags + 1)) ** 2) * (count + lags) / count / (lags + 1)
    if variance < 1e-20:
        return 1.0
    return math.erfc(gain.mean() / math.sqrt(2 * variance / count)) / 2
