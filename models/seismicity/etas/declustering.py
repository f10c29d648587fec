"""Stochastic declustering: the probability that each event is background, or the child of each other."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from telluria.models.arrays import Array, Floats, Ints
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.etas.kernels import Parameters, classes_of
from telluria.models.seismicity.etas.model import EtasModel
from telluria.models.seismicity.etas.pairs import Pairs, points, sample_pairs
from telluria.models.seismicity.etas.plane import location_step_km, shared_place_km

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
    """Pairs of earlier sources and later targets. Their weights allow for the sources' depths.

    Epicentres that are rounded, or copied from another event, never count as the very same place.
    """
    if not len(sources):
        return
    least_km2, shared_km2 = max(location_step_km(sources) ** 2 / 6, 1e-6), shared_place_km(sources) ** 2
    classes, by_depth = classes_of(sources.magnitude, mc), guide.depth_factor(sources.depth_km)
    parts = [(k, spread_km2 * 0.5 / (q - 1) + least_km2) for k, spread_km2, q in guide.parts(classes)]
    strength = np.sum([k * np.sqrt(spread_km2) for k, spread_km2 in parts], axis=0)
    at_source = np.sum([k / spread_km2 for k, spread_km2 in parts], axis=0)
    here, there = (points(c.latitude, c.longitude, c.days) for c in (sources, targets))
    spread_km2 = (strength / at_source) ** (2 / 3)
    for pairs in sample_pairs(here, strength * by_depth, spread_km2, there, tolerance, guide.c):
        pairs.distance_km2[pairs.distance_km2 == 0] = shared_km2
        np.maximum(pairs.distance_km2, least_km2, out=pairs.distance_km2)
        if guide.halving_km is not None:
            np.multiply(pairs.weight, by_depth[pairs.source], out=pairs.weight, casting="same_kind")
        yield pairs


def pair_rates(
    parameters: Parameters, mc: float, sources: Catalog, targets: Catalog, tolerance: float
) -> Iterator[tuple[Pairs, list[Array]]]:
    """Batches of pairs, and what each pair adds to its target's rate through each part of the kernel."""
    parts = parameters.parts(classes_of(sources.magnitude, mc))
    peaks = [((k * (q - 1) / (np.pi * s)).astype(np.float32), s.astype(np.float32), q) for k, s, q in parts]
    for pairs in trigger_pairs(parameters, mc, sources, targets, tolerance):
        in_time = pairs.weight * np.exp(parameters.omori.log_density(pairs.days))
        source = pairs.source
        yield (
            pairs,
            [in_time * peak[source] * (1 + pairs.distance_km2 / s[source]) ** -q for peak, s, q in peaks],
        )


def triggered_rate(
    parameters: Parameters, mc: float, sources: Catalog, targets: Catalog, tolerance: float = TOLERANCE
) -> Floats:
    """What earlier `sources` add to the rate at each target, in events a day and km²."""
    rates = np.zeros(len(targets))
    for pairs, added in pair_rates(parameters, mc, sources, targets, tolerance):
        rates += np.bincount(pairs.target, sum(added), len(rates))
    return rates


def decluster(model: EtasModel, catalog: Catalog, tolerance: float = TOLERANCE) -> Declustering:
    """Every event of `catalog` counts as a trigger, also one below the model's mc."""
    usual = model.parameters.mu * model.background.density(catalog.latitude, catalog.longitude, tolerance)
    parts = [(np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int64), np.zeros(0))]
    for pairs, added in pair_rates(model.parameters, model.magnitudes.mc, catalog, catalog, tolerance):
        parts.append((pairs.source, pairs.target, np.sum(added, axis=0)))
    parent, child, rate = map(np.concatenate, zip(*parts, strict=True))
    total = usual + np.bincount(child, rate, len(catalog))
    return Declustering(usual / total, parent, child, rate / total[child])
