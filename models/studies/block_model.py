"""A fault as two layers of blocks: a brittle one that slips, over a ductile one that creeps.

After Petrillo, Lippiello, Landes and Rosso (2020). A brittle block bears the stress f + g: f from the
plate and its neighbours, g from the ductile layer. It slips when that reaches its strength, which is then
drawn afresh. In units of one slip's stress on a neighbour, with coupling Θ and dissipation ε:

    the block:         f -= 4        g -= 4 Θ
    each neighbour:    f += 1 - ε    g += Θ

Afterslip then takes every g to zero, as g ∝ δ = 1 - λ ln(1 + t / c). That reloads the blocks that slipped,
and brings aftershocks. Once δ is zero, the plate loads all blocks alike until the next sequence starts.
"""

import heapq
import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from telluria.models.arrays import Bools, Floats, Ints
from telluria.models.errors import InputError
from telluria.models.geography import Box, wrap_longitude
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, YEAR_US

MAX_BLOCKS = 4_000_000
MAX_EVENTS = 20_000_000
WARM_UP_LOAD = 15.0  # the mean event size has settled well before this
ONSET_DAYS = 0.001  # c
AFTERSLIP_DAYS = 365.0  # when δ reaches zero, which sets λ
LEAST_SLIPS = 10  # smaller events are shaped by the lattice


@dataclass(frozen=True)
class Fault:
    """The lattice, whose edges absorb stress, and its constants."""

    length: int = 1000
    width: int = 400
    coupling: float = 0.5  # Θ; zero leaves one layer, and no aftershocks
    dissipation: float = 0.008  # ε
    disorder: float = 5.0  # the standard deviation of the strengths

    def __post_init__(self) -> None:
        if min(self.length, self.width) < 10 or self.length * self.width > MAX_BLOCKS:
            raise InputError(f"a lattice has at least 10 blocks a side, and at most {MAX_BLOCKS:,} in all")
        if not (0 <= self.coupling <= 2 and 0.001 <= self.dissipation <= 0.1 and 0 < self.disorder <= 20):
            raise InputError("coupling is 0 to 2, dissipation 0.001 to 0.1, and disorder above 0 to 20")


SMALL_FAULT = Fault(250, 100)


@dataclass(frozen=True, eq=False)
class Ruptures:
    """Events in the order of the model's steps. Those of one sequence share a `load`."""

    load: Floats  # the plate's stress on each block since the record began
    afterslip: Floats  # 1 - δ: zero for the event that starts a sequence
    slips: Ints  # the seismic moment
    along: Ints  # the first block to slip
    across: Ints

    @property
    def delay_days(self) -> Floats:
        """Time since the sequence began: c (exp((1 - δ) / λ) - 1)."""
        return ONSET_DAYS * np.expm1(self.afterslip * math.log1p(AFTERSLIP_DAYS / ONSET_DAYS))


@njit(cache=True)
def _set_leaf(tree: Floats, block: int, value: float) -> None:
    """`tree` is a binary tree of minima, with the blocks as its second half."""
    node = len(tree) // 2 + block
    tree[node] = value
    while node > 1:
        least = min(tree[node], tree[node ^ 1])
        node >>= 1
        if tree[node] == least:
            break
        tree[node] = least


@njit(cache=True)
def _least_leaf(tree: Floats) -> int:
    node = 1
    while node < len(tree) // 2:
        node = 2 * node + (tree[2 * node + 1] < tree[2 * node])
    return node - len(tree) // 2


@njit(cache=True)
def _run(
    inside: Bools,
    stride: int,
    constants: tuple[float, float, float],
    count: int,
    rng: np.random.Generator,
) -> Floats:
    """Rows of (load, afterslip, slips, block). `inside` marks the blocks within a rim that never slips."""
    coupling, dissipation, disorder = constants
    size = len(inside)
    strength = disorder * rng.standard_normal(size)
    # Strength less f, without the plate's load.
    spare = np.where(inside, (4 + disorder) * rng.random(size), np.inf)
    creep = np.zeros(size)  # g / δ
    tree = np.full(2 * size, np.inf)
    for block in range(size):
        _set_leaf(tree, block, spare[block])
    last_event, last_sequence = np.full(size, -1), np.full(size, -1)
    in_event, in_sequence, unstable = np.empty(size, np.int64), np.empty(size, np.int64), [0][:0]
    rows, kept, event = np.empty((count, 4)), 0, 0
    while kept < count:
        load, sequence, in_sequence_count = tree[1], event, 0
        waiting = [(-1.0, _least_leaf(tree))]  # (-δ at which it fails, block)
        while waiting and kept < count:
            key, origin = heapq.heappop(waiting)
            delta = -key
            if event > sequence and not (creep[origin] < 0 and (load - spare[origin]) / creep[origin] == key):
                continue  # a later slip has changed this block
            slips, in_event_count, step = 0, 0, coupling / delta
            unstable.append(origin)
            while unstable:
                block = unstable.pop()
                if slips and spare[block] - load - creep[block] * delta > 0:
                    continue
                slips += 1
                fresh = disorder * rng.standard_normal()
                spare[block] += 4 + fresh - strength[block]
                strength[block] = fresh
                creep[block] -= 4 * step
                for other in (block, block - 1, block + 1, block - stride, block + stride):
                    if other != block:
                        spare[other] -= 1 - dissipation
                        creep[other] += step
                    if spare[other] - load - creep[other] * delta <= 0:
                        unstable.append(other)
                    if last_event[other] != event:
                        last_event[other] = event
                        in_event[in_event_count] = other
                        in_event_count += 1
            for block in in_event[:in_event_count]:
                if spare[block] < load and creep[block] < 0:
                    heapq.heappush(waiting, ((load - spare[block]) / creep[block], block))
                if last_sequence[block] != sequence:
                    last_sequence[block] = sequence
                    in_sequence[in_sequence_count] = block
                    in_sequence_count += 1
            event += 1
            if load > WARM_UP_LOAD and slips >= LEAST_SLIPS:
                rows[kept] = load - WARM_UP_LOAD, 1 - delta, float(slips), float(origin)
                kept += 1
        for block in in_sequence[:in_sequence_count]:
            creep[block] = 0.0
            _set_leaf(tree, block, spare[block])
    return rows


def ruptures(fault: Fault, count: int, rng: np.random.Generator) -> Ruptures:
    """The first `count` events of at least LEAST_SLIPS slips, once the fault has forgotten its start."""
    if not 1 <= count <= MAX_EVENTS:
        raise InputError(f"the block model makes 1 to {MAX_EVENTS:,} events, not {count:,}")
    inside = np.pad(np.ones((fault.width, fault.length), dtype=np.bool_), 1)
    constants = (float(fault.coupling), float(fault.dissipation), float(fault.disorder))
    rows = _run(inside.ravel(), fault.length + 2, constants, count, rng)
    load, afterslip, slips, block = rows.T
    across, along = np.divmod(block.astype(np.int64), fault.length + 2)
    return Ruptures(load, afterslip, slips.astype(np.int64), along - 1, across - 1)


def block_catalog(
    box: Box,
    start_us: int,
    end_us: int,
    mc: float,
    events_per_year: float,
    rng: np.random.Generator,
    fault: Fault = SMALL_FAULT,
) -> Catalog:
    """The model's events as earthquakes, with the lattice stretched over `box` from south to north.

    A magnitude is mc + (2/3) log10(slips / LEAST_SLIPS), the count of slips being spread over its unit
    step. The plate's speed is what gives about `events_per_year`.
    """
    first_us = start_us - round(AFTERSLIP_DAYS * DAY_US)  # earlier sequences reach into the period
    count = max(round(events_per_year * (end_us - first_us) / YEAR_US), 1)
    made = ruptures(fault, count, rng)
    elapsed_us = made.load / made.load[-1] * (end_us - first_us) + made.delay_days * DAY_US
    return Catalog.of(
        first_us + elapsed_us.astype(np.int64),
        box.south + (made.along + rng.random(count)) / fault.length * (box.north - box.south),
        wrap_longitude(box.west + (made.across + rng.random(count)) / fault.width * (box.east - box.west)),
        10.0,
        mc + 2 / 3 * np.log10((made.slips + rng.random(count)) / LEAST_SLIPS),
        id=np.char.add("block", np.arange(count).astype(str)),
    ).between(start_us, end_us)
