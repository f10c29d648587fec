"""Stochastic declustering: the probability that each event is background, or the child of each other."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from telluria.models.arrays import Floats, Ints
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.etas.kernels import Parameters, classes_of, log_space_density
from telluria.models.seismicity.etas.model import EtasModel
from telluria.models.seismicity.etas.pairs import Pairs, points, sample_pairs
from telluria.models.seismicity.etas.plane import location_step_km

TOLERANCE = 0.02


@dataclass(frozen=True, eq=False)
class Declustering:
    """`background` has a value for each event; the other columns have one for each pair.

    Strong pairs are exact. Many weak pairs are stood for by one of them, drawn at random, which carries the
    probability of all. So each event's background probability and those of its parents sum to one.
    """

    background: Floats
    parent: Ints
    child: Ints
    probability: Floats


def trigger_pairs(
    guide: Parameters, mc: float, sources: Catalog, targets: Catalog, tolerance: float
) -> Iterator[Pairs]:
    """Pairs of earlier sources and later targets. Rounded epicentres never count as the very same place."""
    classes = classes_of(sources.magnitude, mc)
    least_km2 = max(location_step_km(sources) ** 2 / 6, 1e-6)
    spread_km2 = guide.spread_km2(classes) * 0.5 / (guide.q - 1) + least_km2
    strength = guide.productivity(classes) * np.sqrt(spread_km2)
    here, there = (points(c.latitude, c.longitude, c.days) for c in (sources, targets))
    for pairs in sample_pairs(here, strength, spread_km2, there, tolerance, guide.c):
        np.maximum(pairs.distance_km2, least_km2, out=pairs.distance_km2)
        yield pairs


def _pair_rates(
    parameters: Parameters, mc: float, sources: Catalog, targets: Catalog, tolerance: float
) -> Iterator[tuple[Pairs, Floats]]:
    classes = classes_of(sources.magnitude, mc)
    productivity, spread_km2 = parameters.productivity(classes), parameters.spread_km2(classes)
    for pairs in trigger_pairs(parameters, mc, sources, targets, tolerance):
        space = log_space_density(pairs.distance_km2, spread_km2[pairs.source], parameters.q)
        density = np.exp(space + parameters.omori.log_density(pairs.days))
        yield pairs, pairs.weight * productivity[pairs.source] * density


def triggered_rate(
    parameters: Parameters, mc: float, sources: Catalog, targets: Catalog, tolerance: float = TOLERANCE
) -> Floats:
    """What earlier `sources` add to the rate at each target, in events a day and km²."""
    rates = np.zeros(len(targets))
    for pairs, added in _pair_rates(parameters, mc, sources, targets, tolerance):
        rates += np.bincount(pairs.target, added, len(rates))
    return rates


def decluster(model: EtasModel, catalog: Catalog, tolerance: float = TOLERANCE) -> Declustering:
    """Every event of `catalog` counts as a trigger, also one below the model's mc."""
    usual = model.parameters.mu * model.background.density(catalog.latitude, catalog.longitude, tolerance)
    parts = [(np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int64), np.zeros(0))]
    for pairs, added in _pair_rates(model.parameters, model.magnitudes.mc, catalog, catalog, tolerance):
        parts.append((pairs.source, pairs.target, added))
    parent, child, rate = map(np.concatenate, zip(*parts, strict=True))
    total = usual + np.bincount(child, rate, len(catalog))
    return Declustering(usual / total, parent, child, rate / total[child])
