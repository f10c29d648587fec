"""Seeded simulation, generation by generation, of one catalogue or of many futures at once."""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np

from telluria.models.arrays import Floats, Ints
from telluria.models.errors import InputError
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.etas.kernels import class_shares, classes_of
from telluria.models.seismicity.etas.model import EtasModel
from telluria.models.seismicity.etas.plane import step_from, with_margin
from telluria.models.times import DAY_US

MAX_EVENTS = 20_000_000
DEPTH_KM = 10.0
NO_PARENT = -1


@dataclass(frozen=True, eq=False)
class Futures:
    """The events of all runs, unsorted. `parent` is a position here, or NO_PARENT if it is not here."""

    run: Ints
    days: Floats
    latitude: Floats
    longitude: Floats
    magnitude: Floats
    parent: Ints

    def catalog(self) -> Catalog:
        """The events of all runs as one catalogue."""
        time_us = np.floor(self.days * DAY_US)
        return Catalog.of(time_us, self.latitude, self.longitude, DEPTH_KM, self.magnitude)


def simulate_futures(
    model: EtasModel,
    start_us: int,
    end_us: int,
    rng: np.random.Generator,
    history: Catalog | None = None,
    runs: int = 1,
    keep: Callable[[Floats, Floats, Floats], Floats] | None = None,
) -> Futures:
    """Events in the box and its margin. `keep(days, latitude, longitude)` thins the background events."""
    parameters, law, omori = model.parameters, model.magnitudes, model.parameters.omori
    start, end, reach = start_us / DAY_US, end_us / DAY_US, with_margin(model.background.box)
    generations: list[Futures] = []
    top_class = len(class_shares(law)) - 1

    def total() -> int:
        return sum(len(generation.run) for generation in generations)

    def poisson(mean: float) -> int:
        if total() + mean > MAX_EVENTS:
            raise InputError(f"the simulation passes the limit of {MAX_EVENTS:,} events")
        return int(rng.poisson(mean))

    def children(parents: Catalog | Futures, first: int) -> Futures:
        days, classes = parents.days, classes_of(parents.magnitude, law.mc)
        if isinstance(parents, Futures):
            classes = np.minimum(classes, top_class)
        early, late = omori.share_within(start - days), omori.share_within(end - days)
        running = np.concatenate([[0], np.cumsum(parameters.productivity(classes) * (late - early))])
        count = poisson(running[-1] * (1 if isinstance(parents, Futures) else runs))
        of = np.searchsorted(running[1:], np.sort(rng.random(count)) * running[-1])
        (near_k, spread_km2, near_q), *rupture = parameters.parts(classes[of])
        q = np.full(count, near_q)
        for k, wide_km2, wide_q in rupture:
            wide = rng.random(count) * (near_k + k) < k
            spread_km2[wide], q[wide] = wide_km2[wide], wide_q
        north, east = step_from(parents.latitude[of], parents.longitude[of], spread_km2, q, rng)
        near = reach.contains(north, east)
        of = of[near]
        when = np.clip(days[of] + omori.delay_of(rng.uniform(early[of], late[of])), start, end - 1e-9)
        if isinstance(parents, Futures):
            run, parent = parents.run[of], first + of
        else:
            run, parent = rng.integers(runs, size=len(of)), np.full(len(of), NO_PARENT)
        return Futures(run, when, north[near], east[near], law.sample(len(of), rng), parent)

    count = poisson(parameters.mu * (end - start) * runs)
    days, (north, east) = rng.uniform(start, end, count), model.background.sample(count, rng)
    if keep is not None:
        kept = rng.random(count) < keep(days, north, east)
        days, north, east, count = days[kept], north[kept], east[kept], int(kept.sum())
    run, orphans = rng.integers(runs, size=count), np.full(count, NO_PARENT)
    born = Futures(run, days, north, east, law.sample(count, rng), orphans)
    if history is not None:
        born = _joined([born, children(model.triggers(history.between(None, start_us)), 0)])
    generations.append(born)
    while len(born.run):
        born = children(born, total() - len(born.run))
        generations.append(born)
    return _joined(generations)


def _joined(parts: list[Futures]) -> Futures:
    return Futures(*(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(Futures)))


def simulate(
    model: EtasModel, start_us: int, end_us: int, rng: np.random.Generator, history: Catalog | None = None
) -> Catalog:
    """One catalogue of the box and its margin, which carries on from `history`."""
    return simulate_futures(model, start_us, end_us, rng, history).catalog()
