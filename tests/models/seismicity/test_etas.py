import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import dblquad, quad

from telluria.models.errors import InputError
from telluria.models.geography import KM_PER_DEGREE, Box, distance_km
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.etas.background import Background
from telluria.models.seismicity.etas.declustering import decluster, trigger_pairs, triggered_rate
from telluria.models.seismicity.etas.fitting import MAX_BRANCHING, FitOptions, ParameterSearch, fit_etas
from telluria.models.seismicity.etas.kernels import (
    SYMBOLS,
    Omori,
    Parameters,
    class_shares,
    ladder_weights,
    log_space_density,
)
from telluria.models.seismicity.etas.likelihood import Exposure, Likelihood, score
from telluria.models.seismicity.etas.model import EtasModel
from telluria.models.seismicity.etas.plane import area_km2, ladder_inside
from telluria.models.seismicity.gutenberg_richter import GutenbergRichter
from telluria.models.times import DAY_US
from validation import etas_published
from validation.plain_etas import NO_PARENT, background_places, simulate, simulate_futures

BOX = Box(22, 24, 120, 122)
TRUTH = Parameters(mu=1.5, A=0.25, alpha=1.4, c=0.005, p=1.1, tau=300.0, D=1.5, q=1.7, gamma=0.9)
MODEL = EtasModel(TRUTH, GutenbergRichter(3.0, 1.0, bin_width=0.1), Background(BOX))
END_US = 2500 * DAY_US


@pytest.fixture(scope="module")
def catalog():
    return simulate(MODEL, 0, END_US, np.random.default_rng(0))


def plain_rates(p, events):
    """What each event (column) adds to the rate at each other (row)."""
    m, days = np.round(events.magnitude - 3, 1), events.days[:, None] - events.days
    km = distance_km(events.latitude[:, None], events.longitude[:, None], events.latitude, events.longitude)
    total = quad(lambda u: (1 + math.exp(u) / p.c) ** -p.p * math.exp(u - math.exp(u) / p.tau), -20, 12)[0]
    time = np.where(days > 0, (1 + abs(days) / p.c) ** -p.p * np.exp(-abs(days) / p.tau) / total, 0)
    s = p.D * np.exp(p.gamma * m)
    return p.A * np.exp(p.alpha * m) * time * (p.q - 1) / (np.pi * s) * (1 + km**2 / s) ** -p.q


@pytest.mark.parametrize(("p", "tau"), [(0.8, 100.0), (1.0, 1e4), (1.2, math.inf)])
def test_the_omori_law_integrates_to_its_distribution_function(p, tau):
    omori = Omori(0.01, p, tau)
    for days in (0.003, 2.0, 500.0):
        area = quad(lambda u: math.exp(u + omori.log_density(np.exp(u))), -25, math.log(days))[0]
        assert omori.share_within(days) == pytest.approx(area, rel=1e-3)
    assert omori.share_within(1e6) == pytest.approx(1 if tau < math.inf else 1 - 1e8**-0.2, rel=1e-4)


@pytest.mark.parametrize(("spread_km2", "q"), [(4.0, 1.3), (400.0, 1.6), (900.0, 3.0)])
def test_the_ladder_gives_the_share_of_a_kernel_inside_a_box(spread_km2, q):
    box, size = Box(0, 0.5, 0, 0.5), 0.5 * KM_PER_DEGREE
    area = dblquad(
        lambda x, y: np.exp(log_space_density(x * x + y * y, spread_km2, q)), -5, size - 5, -20, size - 20
    )
    inside = ladder_inside(box, np.array([5 / KM_PER_DEGREE]), np.array([20 / KM_PER_DEGREE]))
    assert (inside * ladder_weights(np.array([spread_km2]), q)).sum() == pytest.approx(area[0], abs=0.003)


def test_sampled_pairs_give_the_sum_over_all_pairs(catalog):
    events = catalog[:1500]
    exact = plain_rates(TRUTH, events).sum(axis=1)[1:]
    assert triggered_rate(TRUTH, 3.0, events, events, 0.0)[1:] == pytest.approx(exact, rel=2e-3)
    errors = np.log(triggered_rate(TRUTH, 3.0, events, events)[1:] / exact)
    assert abs(errors.mean()) < 0.002 and errors.std() < 0.03


def test_the_pairs_of_an_event_grow_far_slower_than_the_catalogue(catalog):
    def pairs_each(events):
        return sum(len(p.days) for p in trigger_pairs(TRUTH, 3.0, events, events[-300:], 0.02)) / 300

    assert pairs_each(catalog) < 8**0.6 * pairs_each(catalog[: len(catalog) // 8]) < len(catalog) / 10


def test_the_likelihood_is_the_plain_one_and_its_gradient_is_its_slope(catalog):
    sources, start_us, end_us = catalog.between(None, 400 * DAY_US), 50 * DAY_US, 400 * DAY_US
    wanted = (sources.time_us >= start_us) & BOX.contains(sources.latitude, sources.longitude)
    scored = score(MODEL, catalog, start_us, end_us)
    rates = TRUTH.mu / area_km2(BOX) + plain_rates(TRUTH, sources).sum(axis=1)[wanted]
    assert scored.log_likelihood + scored.expected == pytest.approx(np.log(rates).sum(), abs=0.5)
    density = np.full(wanted.sum(), 1 / area_km2(BOX))
    likelihood = Likelihood(
        sources, sources[wanted], 3.0, Exposure(sources, BOX, 50, 400), density, TRUTH, 0.01
    )
    search = ParameterSearch(class_shares(MODEL.magnitudes), True, TRUTH)
    value, gradient = likelihood.with_gradient(search.parameters_at, search.x)
    assert value == pytest.approx(scored.log_likelihood, abs=2)
    up, down = (
        [likelihood.with_gradient(search.parameters_at, x)[0] for x in search.x + h * np.eye(9)]
        for h in (1e-4, -1e-4)
    )
    assert gradient == pytest.approx(np.subtract(up, down) / 2e-4, rel=1e-3, abs=1e-3)


def test_the_integral_of_the_rate_is_the_number_of_events(catalog):
    scored = score(MODEL, catalog, 0, END_US, tolerance=1.0)
    assert abs(scored.events - scored.expected) < 3 * math.sqrt(scored.events)


def test_a_blind_period_takes_its_own_exposure_out(catalog):
    sources = catalog.between(None, 100 * DAY_US)
    classes, one = np.zeros(len(sources), dtype=np.int64), ladder_weights(np.array([1.0]), 1.7)

    def offspring(*period):
        slopes = Exposure(sources, BOX, *period).slopes(
            TRUTH.omori.table, one, classes, np.ones(len(sources))
        )
        return slopes[0] @ TRUTH.omori.table

    assert offspring(10, 100, (np.array([40.0]), np.array([45.0]))) == pytest.approx(
        offspring(10, 40) + offspring(45, 100)
    )


@pytest.mark.parametrize("smoothed", [False, True])
def test_a_fit_recovers_the_parameters_of_a_simulation(catalog, smoothed):
    fit = fit_etas(catalog, BOX, 3.0, 100 * DAY_US, END_US, FitOptions(smoothed=smoothed))
    assert fit.converged
    for name in SYMBOLS:
        value, truth = getattr(fit.model.parameters, name), getattr(TRUTH, name)
        if smoothed and name == "tau":  # a smoothed background takes over some of the oldest aftershocks
            assert truth / 3 < value < truth
            continue
        assert abs(value - truth) < 3.5 * fit.errors[name], name
        assert fit.errors[name] < (1.0 if name == "tau" else 0.2) * truth, name
    assert fit.model.magnitudes.b_value == pytest.approx(1.0, abs=0.04)
    warm = fit_etas(catalog, BOX, 3.0, 100 * DAY_US, END_US, FitOptions(smoothed=smoothed), TRUTH)
    assert warm.model.branching_ratio == pytest.approx(fit.model.branching_ratio, abs=0.02)


def test_a_smoothed_background_finds_a_source_and_integrates_to_one():
    spot = Background(BOX, np.array([23.5]), np.array([120.5]), np.array([15.0]), np.ones(1))
    catalog = simulate(replace(MODEL, background=spot), 0, 800 * DAY_US, np.random.default_rng(1))
    found = fit_etas(catalog, BOX, 3.0, 30 * DAY_US, 800 * DAY_US).model.background
    north, east = background_places(Background(BOX), 40_000, np.random.default_rng(2))
    density, near = found.density(north, east, 0.1), distance_km(23.5, 120.5, north, east) < 30
    assert density.mean() * area_km2(BOX) == pytest.approx(1, abs=0.05)
    assert density[near].sum() == pytest.approx(spot.density(north, east)[near].sum(), rel=0.15)


def test_declustering_gives_each_events_true_chance_of_being_background():
    events = simulate_futures(MODEL, 0, 500 * DAY_US, np.random.default_rng(3))
    order, catalog = np.argsort(events.days, kind="stable"), events.catalog()
    found, inside = decluster(MODEL, catalog), BOX.contains(catalog.latitude, catalog.longitude)
    assert found.background + np.bincount(found.child, found.probability, len(catalog)) == pytest.approx(1)
    assert (catalog.time_us[found.parent] < catalog.time_us[found.child]).all()
    orphan = (events.parent == NO_PARENT)[order]
    for group in (inside & (found.background > 0.5), inside & (found.background <= 0.5)):
        assert found.background[group].mean() == pytest.approx(orphan[group].mean(), abs=0.04)
    sure = found.probability > 0.9
    assert (events.parent[order[found.child[sure]]] == order[found.parent[sure]]).mean() > 0.9


def test_a_simulation_is_seeded_and_has_the_branching_ratio():
    one, again = (simulate(MODEL, 0, 50 * DAY_US, np.random.default_rng(5)) for _ in range(2))
    assert np.array_equal(one.time_us, again.time_us)
    brief = replace(MODEL, parameters=replace(TRUTH, alpha=0.8, tau=1.0, q=3.0))
    events = simulate_futures(brief, 0, 20_000 * DAY_US, np.random.default_rng(5))
    assert (events.parent != NO_PARENT).mean() == pytest.approx(brief.branching_ratio, abs=0.01)
    with pytest.raises(InputError, match="limit"):
        simulate(replace(MODEL, parameters=replace(TRUTH, mu=1e9)), 0, DAY_US, np.random.default_rng(0))


def test_only_a_growing_catalogue_gets_a_branching_ratio_above_one():
    explosive = replace(MODEL, parameters=replace(TRUTH, mu=0.3, A=1.2, alpha=0.5, c=5.0, tau=50.0))
    catalog = simulate(explosive, 0, 150 * DAY_US, np.random.default_rng(1))
    fit = fit_etas(catalog, BOX, 3.0, 0, 150 * DAY_US, FitOptions(smoothed=False))
    assert explosive.branching_ratio > 1.1 and fit.model.branching_ratio > 1
    steady = fit_etas(simulate(MODEL, 0, 300 * DAY_US, np.random.default_rng(1)), BOX, 3.0, 0, 300 * DAY_US)
    assert steady.model.branching_ratio <= MAX_BRANCHING


def test_rounded_epicentres_and_the_date_line_do_not_upset_a_fit(catalog):
    events, end_us = catalog.between(None, 600 * DAY_US), 600 * DAY_US
    plain = fit_etas(events, BOX, 3.0, 0, end_us).model
    moved = replace(events, longitude=(events.longitude + 59 + 180) % 360 - 180)
    across = fit_etas(moved, Box(22, 24, 179, 181), 3.0, 0, end_us).model
    assert across.branching_ratio == pytest.approx(plain.branching_ratio, abs=0.02)
    rounded = replace(events, latitude=events.latitude.round(1), longitude=events.longitude.round(1))
    coarse = fit_etas(rounded, BOX, 3.0, 0, end_us).model
    assert coarse.parameters.D > 1 and coarse.branching_ratio == pytest.approx(plain.branching_ratio, abs=0.2)


def test_too_few_events_are_refused(catalog):
    for events in (catalog[:50], Catalog.joined([])):
        with pytest.raises(InputError, match="too few events"):
            fit_etas(events, BOX, 3.0, 0, END_US)


def test_san_jacinto_reproduces_the_published_score_and_beats_it(shared):
    scores = etas_published.san_jacinto()
    assert scores["published parameters"] == pytest.approx(-4.2656, abs=0.02)
    assert scores["uniform"] > scores["published parameters"] and scores["default"] > -4.2656 + 0.1


def test_italy_and_iran_land_near_jalilians_parameters(shared):
    italy, (_, iran, events) = etas_published.italy(), etas_published.iran()
    for name, published in etas_published.ITALY.items():
        assert abs(getattr(italy.model.parameters, name) - published) < 1.5 * italy.errors[name], name
        assert getattr(iran, name) == pytest.approx(
            etas_published.IRAN[name], rel=0.05, abs=0.03 * (name == "gamma")
        )
    assert events == 695
