"""The magnitude test on catalogues with known truth: its size, its power, and what hidden aftershocks do."""

import math

import numpy as np
from scipy.stats import rankdata

from telluria.models.geography import Box
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.completeness import mc_after_shocks
from telluria.models.seismicity.etas.background import Background
from telluria.models.seismicity.etas.kernels import Parameters
from telluria.models.seismicity.etas.model import EtasModel
from telluria.models.seismicity.gutenberg_richter import GutenbergRichter
from telluria.models.studies.block_model import Fault, block_catalog
from telluria.models.studies.magnitudes.study import magnitude_test
from telluria.models.times import DAY_US, YEAR_US
from validation.plain_etas import simulate_futures

BOX = Box(42, 44, 12, 14)
LAW = GutenbergRichter(2.0, 1.0, bin_width=0.1, maximum=7.0)
TRUTH = EtasModel(Parameters(1.0, 0.26, 1.7, 0.005, 1.15, math.inf, 1.0, 1.8, 0.8), LAW, Background(BOX))


def etas_catalog(rng, copying=0.0, mainshock=None):
    """600 days of ETAS. A share `copying` of the offspring take the rank of their trigger among triggers."""
    history = mainshock and Catalog.of([-1], 43.0, 13.0, 10.0, mainshock)
    made = simulate_futures(TRUTH, 0, 600 * DAY_US, rng, history)
    offspring = np.flatnonzero(made.parent >= 0)
    ranks = rankdata(made.magnitude[made.parent[offspring]], method="ordinal") - 1
    copied = np.sort(made.magnitude[offspring])[ranks]
    made.magnitude[offspring] = np.where(
        rng.random(len(offspring)) < copying, copied, made.magnitude[offspring]
    )
    return Catalog.joined([history, made.catalog()]) if history else made.catalog()


def with_early_aftershocks_hidden(catalog):
    return catalog[catalog.magnitude >= mc_after_shocks(catalog, LAW.mc)]


def p_values(catalog, thresholds, rng):
    """For each threshold: on all triggered events, and on those at times of completeness."""
    rows = magnitude_test(catalog, BOX, thresholds, rng)["thresholds"]
    return [[row[key]["p_value"] if row[key] else np.nan for key in ("all", "complete")] for row in rows]


def _rejected(label, catalogs, thresholds, rng):
    found = np.array([p_values(catalog, thresholds, rng) for catalog in catalogs])
    for threshold, column in zip(thresholds, found.transpose(1, 0, 2), strict=True):
        rejected, tested = (column <= 0.05).sum(axis=0), np.isfinite(column).sum(axis=0)
        print(
            f"{label}, M >= {threshold}: {rejected[0]}/{tested[0]} rejected; in complete times "
            f"{rejected[1]}/{tested[1]}",
            flush=True,
        )


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    _rejected("independent (target 5%)", (etas_catalog(rng) for _ in range(400)), [2.0], rng)
    for share in (0.1, 0.3):
        _rejected(
            f"{share:.0%} copy their trigger", (etas_catalog(rng, share) for _ in range(40)), [2.0], rng
        )
    hidden = (with_early_aftershocks_hidden(etas_catalog(rng, mainshock=7.0)) for _ in range(40))
    _rejected("early aftershocks hidden", hidden, [2.0, 2.5, 3.0, 3.5], rng)
    blocks = block_catalog(Box(42, 44, 12, 13.1), 0, 20 * YEAR_US, 2.0, 2000, rng, Fault(1000, 400))
    for row in magnitude_test(blocks, Box(42, 44, 12, 13.1), [2.0, 2.5, 3.0, 3.5], rng)["thresholds"]:
        found = row["all"]
        print(
            f"block model, M >= {row['threshold']}: {row['events']} events, correlation "
            f"{found['correlation']:+.3f}, p {found['p_value']:.3f}"
        )
