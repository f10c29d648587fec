"""A small region whose earthquakes follow a known model."""

from dataclasses import replace

import numpy as np

from telluria.models.forecast.model import ForecastModel
from telluria.models.geography import Box, Grid
from telluria.models.seismicity.etas.kernels import Parameters
from telluria.models.seismicity.gutenberg_richter import GutenbergRichter
from telluria.models.times import DAY_US
from validation.plain_etas import as_etas, simulate

GRID = Grid.covering(Box(22, 24, 120, 122), 0.1)
_TRUTH = Parameters(mu=2.0, A=0.2, alpha=1.5, c=0.005, p=1.1, tau=300.0, D=3.0, q=1.7, gamma=0.9)
_BACKGROUND = _TRUTH.mu * np.arange(1, GRID.size + 1) / np.arange(GRID.size + 1).sum()
_LAW = GutenbergRichter(3.0, 1.0, bin_width=0.1, maximum=7.0)
MODEL = ForecastModel(GRID, 0, 0, _LAW, 2 * _BACKGROUND, _TRUTH, _BACKGROUND)
# The same region with ruptures, depth and tapered magnitudes, as a fit gives them.
FULL_MODEL = replace(
    MODEL,
    parameters=replace(_TRUTH, alpha=0.8, B=0.015, R=0.03, halving_km=50.0),
    magnitudes=replace(_LAW, maximum=10.0, corner=8.8, trigger_limit=7.0, upper_b_value=1.1),
)


def earthquakes(days, seed=0):
    return simulate(as_etas(MODEL), 0, days * DAY_US, np.random.default_rng(seed))
