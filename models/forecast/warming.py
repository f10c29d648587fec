"""Compiles the forecast's loops ahead of need."""

import numpy as np

from telluria.models.forecast.issuing import issue
from telluria.models.forecast.simulating import simulate
from telluria.models.forecast.training import train
from telluria.models.geography import Box, Grid
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US


def warm_up() -> None:
    """Fit, issue and simulate a tiny region, so that nothing is compiled or imported after a large shock."""
    days, north, east, size = np.random.default_rng(0).random((4, 150))
    catalog = Catalog.of(
        100 * DAY_US * days, north / 2, east / 2, 10.0, np.append(3 - np.log10(size[1:]), 6.5)
    )
    model = train(catalog, Grid.covering(Box(0, 0.5, 0, 0.5), 0.1), 3.0, 100 * DAY_US)
    issue(model, catalog, 100 * DAY_US).shaking(7.0)
    simulate(model, catalog, 100 * DAY_US, 1.0, 3.0, runs=2).tally(np.array([3.0]), np.array([1.0]))
