"""The log-likelihood, sum of ln rate(t_j, x_j) less the integral of the rate, and its gradient.

Each pair is reduced once to a delay bin, a magnitude-and-distance bin and a weight. An evaluation then
fills two small tables with the kernels and spends two look-ups on a pair. The same pass adds up each bin's
share of the events, from which the gradient follows without touching the pairs again.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numba import njit

from telluria.models.arrays import Array, Floats
from telluria.models.geography import Box
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.etas.declustering import trigger_pairs, triggered_rate
from telluria.models.seismicity.etas.kernels import (
    DELAYS,
    Parameters,
    classes_of,
    delay_nodes,
    log_space_density,
)
from telluria.models.seismicity.etas.model import EtasModel
from telluria.models.seismicity.etas.parallel import MOST_THREADS, in_threads
from telluria.models.seismicity.etas.plane import ladder_inside
from telluria.models.seismicity.resolution import with_times_of_day
from telluria.models.times import DAY_US

_LOG_KM2 = np.linspace(math.log(1e-6), math.log(2e8), 512)
_KM2 = np.exp(_LOG_KM2)
_BLIND_REACH = 300  # a blind period costs a source that is this many of its lengths older next to nothing
_LOW_BITS = np.uint32(len(DELAYS) - 1)
NO_PERIODS = (np.zeros(0), np.zeros(0))

_Batch = tuple[Array, Array, Array, Array, Array]  # the first five arguments of `_add_pairs`


class Exposure:
    """How much of each source's offspring would fall in the box and the period, outside blind periods."""

    def __init__(
        self, sources: Catalog, box: Box, start: float, end: float, blind: tuple[Floats, Floats] = NO_PERIODS
    ) -> None:
        days, (opens, closes) = sources.days, (np.clip(edge, start, end) for edge in blind)
        self.days = end - start - float((closes - opens).sum())

        def term(first: int, last: int, until: float, sign: int) -> tuple[Array, ...]:
            """Where in the Omori table to find the shares of some sources' offspring before `until`."""
            node, part = delay_nodes(until - days[first:last])
            source, signs = np.arange(first, last, dtype=np.uint32), np.full(len(node), sign, dtype=np.int8)
            return source, node.astype(np.uint16), part.astype(np.float32), signs

        terms = [term(0, len(days), end, 1), term(0, len(days), start, -1)]
        for opened, closed in zip(opens, closes, strict=True):
            first, last = np.searchsorted(days, [opened - _BLIND_REACH * (closed - opened), closed])
            terms += [term(first, last, closed, -1), term(first, last, opened, 1)]
        self._source, self._node, self._part, self._sign = map(np.concatenate, zip(*terms, strict=True))
        self.inside = ladder_inside(box, sources.latitude, sources.longitude)

    def slopes(
        self, omori_table: Floats, offspring: Floats, classes: Array, by_depth: Floats
    ) -> tuple[Floats, Floats]:
        """The expected offspring is linear in each table, `offspring` being by class and rung: its slopes."""
        time_slopes, space_slopes = np.zeros_like(omori_table), np.zeros_like(offspring)
        by_source = self.inside, classes, by_depth, np.zeros(len(classes))
        terms = self._source, self._node, self._part, self._sign
        _slopes(*terms, *by_source, omori_table, offspring, time_slopes, space_slopes)
        return time_slopes, space_slopes


class Likelihood:
    """Of `targets`, given `sources`. `density` is the background's at each target, and may be replaced."""

    def __init__(
        self,
        sources: Catalog,
        targets: Catalog,
        mc: float,
        exposure: Exposure,
        density: Floats,
        guide: Parameters,
        tolerance: float,
    ) -> None:
        self.exposure, self.density = exposure, density
        self._classes = classes_of(sources.magnitude, mc)
        self._by_depth = guide.depth_factor(sources.depth_km)
        self._class_count = int(self._classes.max()) + 1
        self._batches: list[_Batch] = []
        for pairs in trigger_pairs(guide, mc, sources, targets, tolerance):
            node, part = delay_nodes(pairs.days)
            ring = np.rint((np.log(pairs.distance_km2) - _LOG_KM2[0]) / (_LOG_KM2[1] - _LOG_KM2[0]))
            space = self._classes[pairs.source] * len(_LOG_KM2) + np.clip(ring, 0, len(_LOG_KM2) - 1)
            firsts = np.flatnonzero(np.diff(pairs.target, prepend=-1, append=-1))
            packed = _with_low_bits(pairs.weight, (node + (part > 0.5)).astype(np.uint32))
            self._batches.append(
                (pairs.target[firsts[:-1]], firsts, space.astype(np.uint16), packed, packed.view(np.float32))
            )

    def _space(self, parameters: Parameters) -> Floats:
        """The offspring per km², by part of the kernel, class and distance."""
        parts = parameters.parts(np.arange(self._class_count)[:, None])
        return np.array([k * np.exp(log_space_density(_KM2, spread_km2, q)) for k, spread_km2, q in parts])

    def rates(self, parameters: Parameters) -> tuple[Floats, Floats, Floats]:
        """The rate at each target, and the expected number of targets due to each delay and space bin."""
        time, parts = np.exp(parameters.omori.log_density(DELAYS)), self._space(parameters)
        space = parts.sum(axis=0).ravel()
        rates = parameters.mu * self.density

        def shares_of(batches: list[_Batch]) -> Floats:
            shares = np.zeros(len(time) + len(space))
            for batch in batches:
                _add_pairs(*batch, time, space, rates, shares[: len(time)], shares[len(time) :])
            return shares

        groups = [self._batches[k::MOST_THREADS] for k in range(min(len(self._batches), MOST_THREADS))]
        shares = np.sum(list(in_threads(shares_of, groups or [[]])), axis=0)
        by_time, by_space = np.split(shares, [len(time)])
        return rates, by_time, parts * (by_space / space).reshape(self._class_count, -1)

    def with_gradient(self, parameters_at: Callable[[Floats], Parameters], x: Floats) -> tuple[float, Floats]:
        """The log-likelihood at `parameters_at(x)`, and its gradient in x."""
        here, count = parameters_at(x), self._class_count
        rates, by_time, by_space = self.rates(here)
        time_slopes, space_slopes = self.exposure.slopes(
            here.omori.table, here.offspring(count), self._classes, self._by_depth
        )
        background, classes = float((here.mu * self.density / rates).sum()), np.arange(count)
        # The slopes of the sum of ln rate in ln k, in ln s and in q, for each part of the kernel.
        slopes = []
        for shares, (_, spread_km2, q) in zip(by_space, here.parts(classes), strict=True):
            scaled, by_class = _KM2 / spread_km2[:, None], shares.sum(axis=1)
            in_spread = q * (shares * scaled / (1 + scaled)).sum(axis=1) - by_class
            slopes.append((by_class, in_spread, by_class.sum() / (q - 1) - (shares * np.log1p(scaled)).sum()))

        def time_part(p: Parameters) -> float:
            return float(by_time @ p.omori.log_density(DELAYS) - time_slopes @ p.omori.table)

        def space_part(p: Parameters) -> float:
            total = background * math.log(p.mu) - p.mu * self.exposure.days
            for (in_k, in_spread, in_q), (k, spread_km2, q) in zip(slopes, p.parts(classes), strict=True):
                total += in_k @ np.log(k) + in_spread @ np.log(spread_km2) + in_q * q
            return float(total - (space_slopes * p.offspring(count)).sum())

        # With the shares and slopes held fixed, these parts have the log-likelihood's gradient.
        gradient, step = np.zeros(len(x)), 1e-5
        for k, nudge in enumerate(step * np.eye(len(x))):
            up, down = parameters_at(x + nudge), parameters_at(x - nudge)
            part = space_part if (up.c, up.p, up.tau) == (down.c, down.p, down.tau) else time_part
            gradient[k] = (part(up) - part(down)) / (2 * step)
        expected = here.mu * self.exposure.days + time_slopes @ here.omori.table
        return float(np.log(rates).sum() - expected), gradient


def _with_low_bits(weight: Array, time_bin: Array) -> Array:
    """The bits of the float32 nearest to each weight whose last 11 bits are the time bin.

    The pairs are most of a fit's memory, and this takes a quarter off. A weight moves by 0.012% at most.
    """
    return (weight.view(np.uint32) + len(DELAYS) // 2 - time_bin) & ~_LOW_BITS | time_bin


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _add_pairs(
    targets: Array,
    firsts: Array,
    space_bin: Array,
    packed: Array,
    weight: Array,
    time: Floats,
    space: Floats,
    rates: Floats,
    by_time: Floats,
    by_space: Floats,
) -> None:
    for k in range(len(targets)):
        first, end = np.uint64(firsts[k]), np.uint64(firsts[k + 1])
        rate = rates[targets[k]]
        for pair in range(first, end):
            rate += weight[pair] * time[packed[pair] & _LOW_BITS] * space[space_bin[pair]]
        rates[targets[k]] = rate
        for pair in range(first, end):
            share = weight[pair] * time[packed[pair] & _LOW_BITS] * space[space_bin[pair]] / rate
            by_time[packed[pair] & _LOW_BITS] += share
            by_space[space_bin[pair]] += share


@njit(cache=True, fastmath=True)
def _slopes(
    source: Array,
    node: Array,
    part: Array,
    sign: Array,
    inside: Array,
    classes: Array,
    by_depth: Floats,
    shares: Floats,
    table: Floats,
    offspring: Floats,
    time_slopes: Floats,
    space_slopes: Floats,
) -> None:
    """`shares` is room for each source's share in the period, and then for its offspring in the box."""
    for term in range(len(source)):
        below, above = table[node[term]], table[node[term] + 1]
        shares[source[term]] += sign[term] * (below + part[term] * (above - below))
    for event in range(len(classes)):
        size, in_period, in_box = np.uint64(classes[event]), shares[event] * by_depth[event], 0.0
        for rung in range(inside.shape[1]):
            in_box += offspring[size, rung] * inside[event, rung]
            space_slopes[size, rung] += in_period * inside[event, rung]
        shares[event] = in_box * by_depth[event]
    for term in range(len(source)):
        signed = sign[term] * shares[source[term]]
        time_slopes[node[term]] += signed - part[term] * signed
        time_slopes[node[term] + 1] += part[term] * signed


@dataclass(frozen=True)
class Score:
    """The events that came in a period, the number that the model expected, and their log-likelihood."""

    events: int
    expected: float
    log_likelihood: float


def score(model: EtasModel, catalog: Catalog, start_us: int, end_us: int, tolerance: float = 0.003) -> Score:
    """The log-likelihood of all events in the box and period, each given those before it, in days and km²."""
    parameters, mc, box = model.parameters, model.magnitudes.mc, model.background.box
    sources = with_times_of_day(model.triggers(catalog).between(None, end_us), end_us)
    targets = sources.between(start_us, None).within(box)
    rates = parameters.mu * model.background.density(targets.latitude, targets.longitude, tolerance)
    rates += triggered_rate(parameters, mc, sources, targets, tolerance)
    exposure = Exposure(sources, box, start_us / DAY_US, end_us / DAY_US)
    classes = classes_of(sources.magnitude, mc)
    offspring = parameters.offspring(int(classes.max(initial=0)) + 1)
    by_depth = parameters.depth_factor(sources.depth_km)
    time_slopes, _ = exposure.slopes(parameters.omori.table, offspring, classes, by_depth)
    expected = float(parameters.mu * exposure.days + time_slopes @ parameters.omori.table)
    return Score(len(targets), expected, float(np.log(rates).sum()) - expected)
