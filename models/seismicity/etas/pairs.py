"""Sums over all pairs of events, from about a hundred weighted pairs for each event.

The sources sit in a k-d tree over space and time. For each target the tree is walked from its strongest
branch. A branch that could add more than `tolerance` times the sum so far is opened. From any other, one
event is drawn in proportion to its strength, and weighted to stand for the whole branch. So strong pairs are
exact, the weighted sum of any kernel is unbiased, and the cost is of order N log N.

The latest sources before a target are taken one by one, outside the tree. Any branch that held one of them
might add a great deal, so without this every branch that spans the target's time would be opened.

The walk is guided by strength / (spread + r²)^1.5 / (delay + c), whose tails are about as heavy as any that
is fitted. The guide sets only the noise. The draws are a fixed sequence, so equal input gives equal pairs.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numba import njit

from telluria.models.arrays import Array, Floats, Ints
from telluria.models.geography import EARTH_RADIUS_KM
from telluria.models.seismicity.etas.parallel import in_threads

_PAIRS_AT_ONCE, _TARGETS_AT_ONCE = 300_000, 1024
_TIME = 3
_LATEST = 16  # sources, and one more for each 4,000 in the catalogue


@dataclass(frozen=True, eq=False)
class Pairs:
    """Pairs in order of `target`. `weight` is the number of like pairs that each stands for."""

    source: Array
    target: Array
    weight: Array
    days: Array
    distance_km2: Array


def points(latitude: Floats, longitude: Floats, days: Floats) -> Floats:
    """Rows of x, y, z in km from the Earth's centre, and time."""
    up, along = np.radians(latitude), np.radians(longitude)
    flat = EARTH_RADIUS_KM * np.cos(up)
    return np.column_stack([flat * np.cos(along), flat * np.sin(along), EARTH_RADIUS_KM * np.sin(up), days])


def sample_pairs(
    sources: Floats,
    strength: Floats,
    spread_km2: Floats,
    targets: Floats,
    tolerance: float,
    c_days: float | None,
    apart_days: float = 0.0,
) -> Iterator[Pairs]:
    """Pairs in batches, none closer in time than `apart_days`.

    With `c_days`, the sources are in time order, and each must come before its target.
    With None, the guide leaves time out.
    """
    if not len(sources):
        return
    causal = c_days is not None
    listed = np.column_stack([sources, spread_km2, strength])
    order, ranges = (
        np.arange(len(sources), dtype=np.int32),
        np.zeros((2 * len(sources) - 1, 4), dtype=np.int64),
    )
    boxes = np.empty((len(ranges), 10))
    _build(listed, causal, order, order.copy(), ranges)
    _summarise(listed[order], ranges, boxes)
    ends, running = (
        np.searchsorted(sources[:, _TIME], targets[:, _TIME]),
        np.append(0, strength[order].cumsum()),
    )
    rule = tolerance, c_days or 0.0, apart_days

    def batches_from(first: int) -> list[Pairs]:
        some, batches = targets[: first + _TARGETS_AT_ONCE], []
        while first < len(some):
            ids = np.empty((2, _PAIRS_AT_ONCE + len(sources)), dtype=np.int32)
            values = np.empty((3, ids.shape[1]), dtype=np.float32)
            first, count = _walk(
                listed, order, running, ranges, boxes, some, ends, first, causal, rule, ids, values
            )
            batches.append(Pairs(ids[0, :count].astype(np.intp), ids[1, :count], *values[:, :count]))
        return batches

    for batches in in_threads(batches_from, range(0, len(targets), _TARGETS_AT_ONCE)):
        yield from batches


@njit(cache=True, nogil=True)
def _build(sources: Floats, split_time: bool, order: Array, spare: Array, ranges: Ints) -> None:
    """Put `order` in the tree's order, and fill `ranges` with each node's first, end, left child and depth.

    A node's sources are sorted along its longest axis, and halved. The merge sort is written out, because
    NumPy's takes seconds to compile.
    """
    ranges[0, 1], free = len(sources), 1
    for node in range(len(ranges)):
        first, end, depth = ranges[node, 0], ranges[node, 1], ranges[node, 3]
        if end - first == 1:
            continue
        axis, longest = _TIME, 0.0
        for candidate in range(0 if split_time and depth % 3 == 0 else 3):
            low, high = np.inf, -np.inf
            for at in range(first, end):
                low, high = min(low, sources[order[at], candidate]), max(high, sources[order[at], candidate])
            if high - low > longest:
                axis, longest = candidate, high - low
        width = 1
        while width < end - first:
            for start in range(first, end, 2 * width):
                middle, stop = min(start + width, end), min(start + 2 * width, end)
                left, right = start, middle
                for at in range(start, stop):
                    if right == stop or (
                        left < middle and sources[order[left], axis] <= sources[order[right], axis]
                    ):
                        spare[at], left = order[left], left + 1
                    else:
                        spare[at], right = order[right], right + 1
            for at in range(first, end):
                order[at] = spare[at]
            width *= 2
        ranges[node, 2], middle = free, (first + end) // 2
        ranges[free, 0], ranges[free, 1], ranges[free, 3] = first, middle, depth + 1
        ranges[free + 1, 0], ranges[free + 1, 1], ranges[free + 1, 3] = middle, end, depth + 1
        free += 2


@njit(cache=True, nogil=True)
def _summarise(tree: Floats, ranges: Ints, boxes: Floats) -> None:
    """Each node's least x, y, z, time and spread; its greatest x, y, z and time; and its total strength."""
    for node in range(len(ranges) - 1, -1, -1):
        first, left = ranges[node, 0], ranges[node, 2]
        for k in range(5):
            boxes[node, k] = min(boxes[left, k], boxes[left + 1, k]) if left else tree[first, k]
        for k in range(4):
            boxes[node, 5 + k] = max(boxes[left, 5 + k], boxes[left + 1, 5 + k]) if left else tree[first, k]
        boxes[node, 9] = boxes[left, 9] + boxes[left + 1, 9] if left else tree[first, 5]


@njit(inline="always", error_model="numpy", fastmath=True)
def _bound(boxes: Floats, node: int, at: tuple, causal: bool, c_days: float, cut_days: float) -> float:
    """The most that a node's sources up to `cut_days` can add to the guide's sum."""
    if causal and boxes[node, _TIME] > cut_days:
        return 0.0
    km2 = boxes[node, 4]
    for k in range(3):
        km2 += max(boxes[node, k] - at[k], at[k] - boxes[node, 5 + k], 0.0) ** 2
    delay = at[_TIME] - min(boxes[node, 5 + _TIME], cut_days) + c_days if causal else 1.0
    return boxes[node, 9] / (km2 * np.sqrt(km2) * delay)


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def _walk(
    sources: Floats,
    order: Array,
    running: Floats,
    ranges: Ints,
    boxes: Floats,
    targets: Floats,
    ends: Ints,
    target: int,
    causal: bool,
    rule: tuple[float, float, float],
    ids: Array,
    values: Array,
) -> tuple[int, int]:
    """Fill `ids` and `values` from `target` on. Returns the next target and the number of pairs.

    `ends` holds the number of sources before each target.
    """
    tolerance, c_days, apart_days = rule
    nodes, bounds, count = np.empty(128, dtype=np.int64), np.empty(128), 0  # a stack of nodes to visit
    while target < len(targets) and count < _PAIRS_AT_ONCE:
        at = (targets[target, 0], targets[target, 1], targets[target, 2], targets[target, 3])
        state = np.uint64(target + 1) * np.uint64(0x9E3779B97F4A7C15)
        latest = ends[target] if causal else 0
        cut = max(latest - _LATEST - len(sources) // 4000, 0) if causal else len(sources)
        cut_days = sources[max(cut - 1, 0), _TIME]
        nodes[0], bounds[0] = 0, _bound(boxes, 0, at, causal, c_days, cut_days)
        top, total = int(cut > 0), 0.0
        while top or latest > cut:
            if latest > cut:
                latest -= 1
                source, strength = latest, sources[latest, 5]
            else:
                top -= 1
                node, bound = nodes[top], bounds[top]
                if bound == 0:
                    continue
                first, end, left = ranges[node, 0], ranges[node, 1], ranges[node, 2]
                if left and bound > tolerance * total:
                    one = _bound(boxes, left, at, causal, c_days, cut_days)
                    other = _bound(boxes, left + 1, at, causal, c_days, cut_days)
                    nodes[top], bounds[top] = left + (one > other), min(one, other)
                    nodes[top + 1], bounds[top + 1] = left + (one <= other), max(one, other)
                    top += 2
                    continue
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                strength = boxes[node, 9]
                drawn = running[first] + strength * np.int64(state >> np.uint64(11)) * 2.0**-53
                size = end - first
                while size > 1:
                    half = size >> 1
                    first += half * (running[np.uint64(first + half)] <= drawn)
                    size -= half
                source = order[first]
                if source >= cut:
                    continue
            days = at[_TIME] - sources[source, _TIME]
            if abs(days) <= apart_days:
                continue
            km2 = 0.0
            for k in range(3):
                km2 += (at[k] - sources[source, k]) ** 2
            wide = km2 + sources[source, 4]
            total += strength / (wide * np.sqrt(wide) * (days + c_days if causal else 1.0))
            ids[0, count], ids[1, count] = source, target
            values[0, count], values[1, count], values[2, count] = strength / sources[source, 5], days, km2
            count += 1
        target += 1
    return target, count
