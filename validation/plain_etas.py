"""ETAS simulated in plain NumPy, generation by generation, with fixed productivities.

It makes catalogues of known truth for tests and trials, and is the reference for the compiled simulation.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np

from telluria.models.arrays import Floats, Ints
from telluria.models.errors import InputError
from telluria.models.forecast.model import ForecastModel
from telluria.models.geography import KM_PER_DEGREE, Grid
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.etas.background import SMOOTHING_Q, Background
from telluria.models.seismicity.etas.kernels import class_shares, classes_of
from telluria.models.seismicity.etas.model import EtasModel
from telluria.models.times import DAY_US

MAX_EVENTS = 20_000_000
DEPTH_KM = 10.0
NO_PARENT = -1


@dataclass(frozen=True, eq=False)
class Events:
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


@dataclass(frozen=True, eq=False, kw_only=True)
class _CellBackground(Background):
    """Uniform within each cell, whose rates are `weight`."""

    grid: Grid


def as_etas(model: ForecastModel) -> EtasModel:
    """A forecast's model in the form that is simulated here."""
    background = _CellBackground(model.grid.box, weight=model.background, grid=model.grid)
    return EtasModel(model.etas, model.magnitudes, background)


def step_from(
    latitude: Floats, longitude: Floats, spread_km2: Floats, q: Floats | float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """A draw from the power-law kernel around each point. One that leaves the Earth gets latitude 99."""
    exponent = np.minimum(rng.exponential(size=len(latitude)) / (q - 1), 50)
    degrees = np.sqrt(spread_km2 * np.expm1(exponent)) / KM_PER_DEGREE
    angle = rng.uniform(0, 2 * np.pi, len(latitude))
    north = np.where(degrees < 90, latitude + degrees * np.cos(angle), 99.0)
    return north, longitude + np.minimum(degrees, 90) * np.sin(angle) / np.cos(np.radians(latitude))


def background_places(background: Background, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Random latitudes and longitudes."""
    if isinstance(background, _CellBackground):
        grid, shares = background.grid, background.weight / background.weight.sum()
        row, column = np.divmod(rng.choice(grid.size, count, p=shares), grid.columns)
        up, along = np.array([row, column]) + rng.random((2, count))
        return grid.south + up * grid.step_latitude, grid.west + along * grid.step_longitude
    box, running = background.box, np.cumsum(background.weight)
    heights = rng.uniform(np.sin(np.radians(box.south)), np.sin(np.radians(box.north)), count)
    latitude, longitude = np.degrees(np.arcsin(heights)), rng.uniform(box.west, box.east, count)
    wanted = np.flatnonzero(rng.random(count) >= background.uniform_share)
    while len(wanted):
        drawn = np.searchsorted(running, rng.random(len(wanted)) * running[-1])
        kernels = background.latitude[drawn], background.longitude[drawn], background.bandwidth_km[drawn] ** 2
        latitude[wanted], longitude[wanted] = north, east = step_from(*kernels, SMOOTHING_Q, rng)
        wanted = wanted[~box.contains(north, east)]
    return latitude, longitude


def simulate_futures(
    model: EtasModel,
    start_us: int,
    end_us: int,
    rng: np.random.Generator,
    history: Catalog | None = None,
    runs: int = 1,
    keep: Callable[[Floats, Floats, Floats], Floats] | None = None,
) -> Events:
    """Events in the box and its margin. `keep(days, latitude, longitude)` thins the background events."""
    parameters, law, omori = model.parameters, model.magnitudes, model.parameters.omori
    start, end, reach = start_us / DAY_US, end_us / DAY_US, model.background.box.widened()
    generations: list[Events] = []
    top_class = len(class_shares(law)) - 1

    def total() -> int:
        return sum(len(generation.run) for generation in generations)

    def poisson(mean: float) -> int:
        if total() + mean > MAX_EVENTS:
            raise InputError(f"the simulation passes the limit of {MAX_EVENTS:,} events")
        return int(rng.poisson(mean))

    def children(parents: Catalog | Events, first: int) -> Events:
        days, classes = parents.days, classes_of(parents.magnitude, law.mc)
        if isinstance(parents, Events):
            classes = np.minimum(classes, top_class)
        early, late = omori.share_within(start - days), omori.share_within(end - days)
        running = np.concatenate([[0], np.cumsum(parameters.productivity(classes) * (late - early))])
        count = poisson(running[-1] * (1 if isinstance(parents, Events) else runs))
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
        if isinstance(parents, Events):
            run, parent = parents.run[of], first + of
        else:
            run, parent = rng.integers(runs, size=len(of)), np.full(len(of), NO_PARENT)
        return Events(run, when, north[near], east[near], law.sample(len(of), rng), parent)

    count = poisson(parameters.mu * (end - start) * runs)
    days, (north, east) = rng.uniform(start, end, count), background_places(model.background, count, rng)
    if keep is not None:
        kept = rng.random(count) < keep(days, north, east)
        days, north, east, count = days[kept], north[kept], east[kept], int(kept.sum())
    run, orphans = rng.integers(runs, size=count), np.full(count, NO_PARENT)
    born = Events(run, days, north, east, law.sample(count, rng), orphans)
    if history is not None:
        born = _joined([born, children(model.triggers(history.between(None, start_us)), 0)])
    generations.append(born)
    while len(born.run):
        born = children(born, total() - len(born.run))
        generations.append(born)
    return _joined(generations)


def _joined(parts: list[Events]) -> Events:
    return Events(*(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(Events)))


def simulate(
    model: EtasModel, start_us: int, end_us: int, rng: np.random.Generator, history: Catalog | None = None
) -> Catalog:
    """One catalogue of the box and its margin, which carries on from `history`."""
    return simulate_futures(model, start_us, end_us, rng, history).catalog()
