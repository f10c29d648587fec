"""A clustered catalogue whose background follows the states of the coupled stations."""

from functools import lru_cache

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.geography import KM_PER_DEGREE, distance_km, wrap_longitude
from telluria.models.seismicity.catalog import Catalog
from telluria.models.simulation.scenario import Scenario
from telluria.models.times import DAY_US

B_VALUE = 1.0
BRANCHING_RATIO = 0.55
LARGEST = 7.6
_BETA = B_VALUE * np.log(10)
_ALPHA = 1.6  # offspring grow as exp(alpha (m - mc))
_OMORI_C_DAYS, _OMORI_P = 0.01, 1.15
_SPREAD_KM2, _SPREAD_GROWTH, _SPREAD_Q = 3.0, 0.9, 1.9
_TERM_US = 30 * DAY_US  # background events are drawn a term at a time, each with all its descendants
_SEQUENCE_TERMS = 12  # a sequence is cut off after this many terms


def _magnitudes(random: np.random.Generator, mc: float, count: int) -> Floats:
    """Gutenberg-Richter, from `mc` to `LARGEST`."""
    return mc - np.log1p(random.random(count) * np.expm1(-_BETA * (LARGEST - mc))) / _BETA


def _moved(latitude: Floats, longitude: Floats, north_km: Floats, east_km: Floats) -> tuple[Floats, Floats]:
    along = KM_PER_DEGREE * np.cos(np.radians(latitude))
    return latitude + north_km / KM_PER_DEGREE, longitude + east_km / along


def rate_factor(scenario: Scenario, time_us: Floats, latitude: Floats, longitude: Floats) -> Floats:
    """The true background rate over its long-run mean. The nearest coupled station in range decides."""
    factor, nearest_km = np.ones(len(time_us)), np.full(len(time_us), scenario.radius_km)
    for site in scenario.sites:
        if site.coupled:
            away_km = distance_km(site.latitude, site.longitude, latitude, longitude)
            own = 2 * scenario.factor ** scenario.state(site.name, time_us) / (1 + scenario.factor)
            factor = np.where(away_km <= nearest_km, own, factor)
            nearest_km = np.minimum(away_km, nearest_km)
    return factor


def _background(scenario: Scenario, term: int, random: np.random.Generator) -> Floats:
    """Rows of time, latitude and longitude: drawn at twice the mean rate, then thinned."""
    rates = np.array([belt.per_day for belt in scenario.belts])
    belt = np.repeat(np.arange(len(rates)), random.poisson(2 * rates * _TERM_US / DAY_US))
    start, end = np.array([(b.start, b.end) for b in scenario.belts])[belt].transpose(1, 2, 0)
    width_km = np.array([b.width_km for b in scenario.belts])[belt]
    on_line = start + random.random(len(belt)) * (end - start)
    latitude, longitude = _moved(*on_line, *random.normal(0, width_km, (2, len(belt))))
    time_us = scenario.start_us + (term + random.random(len(belt))) * _TERM_US
    kept = 2 * random.random(len(belt)) < rate_factor(scenario, time_us, latitude, longitude)
    return np.array([time_us, latitude, longitude])[:, kept]


def _offspring(parents: Floats, excess: Floats, random: np.random.Generator) -> Floats:
    """The direct aftershocks of events `excess` above mc, by the ETAS laws."""
    productivity = BRANCHING_RATIO * (1 - _ALPHA / _BETA) * np.exp(_ALPHA * excess)
    parent = np.repeat(np.arange(len(excess)), random.poisson(productivity))
    late, far, turn = random.random((3, len(parent)))
    longest = 1 + (_SEQUENCE_TERMS * _TERM_US / DAY_US) / _OMORI_C_DAYS
    delay_days = _OMORI_C_DAYS * ((1 - late * (1 - longest ** (1 - _OMORI_P))) ** (1 / (1 - _OMORI_P)) - 1)
    spread_km2 = _SPREAD_KM2 * np.exp(_SPREAD_GROWTH * excess[parent])
    away_km = np.sqrt(spread_km2 * ((1 - far) ** (1 / (1 - _SPREAD_Q)) - 1))
    time_us, latitude, longitude = parents[:, parent]
    place = _moved(
        latitude, longitude, away_km * np.cos(2 * np.pi * turn), away_km * np.sin(2 * np.pi * turn)
    )
    return np.array([time_us + delay_days * DAY_US, *place])


@lru_cache(maxsize=2 * _SEQUENCE_TERMS)
def _families(scenario: Scenario, term: int) -> Catalog:
    random = scenario.random("earthquakes", term)
    last_us = scenario.start_us + (term + _SEQUENCE_TERMS) * _TERM_US
    generation = _background(scenario, term, random)
    parts: list[Catalog] = []
    while generation.size:
        magnitude = _magnitudes(random, scenario.mc, generation.shape[1])
        depth_km = np.minimum(random.gamma(3, 5, len(magnitude)), 50)
        kind = "a" if parts else "b"
        ids = [f"sim{term}{kind}{len(parts)}n{number}" for number in range(len(magnitude))]
        time_us, latitude, longitude = generation
        columns = (
            latitude.round(4),
            wrap_longitude(longitude).round(4),
            depth_km.round(1),
            magnitude.round(2),
        )
        parts.append(Catalog.of(time_us // 1000 * 1000, *columns, scenario.scale, ids))
        generation = _offspring(generation, magnitude - scenario.mc, random)
        generation = generation[:, (generation[0] < last_us) & (np.abs(generation[1]) < 89)]
    return Catalog.joined(parts).within(scenario.box)


def earthquakes(scenario: Scenario, start_us: int, end_us: int) -> Catalog:
    """The events from `start_us` up to `end_us`, the same however a period is split."""
    first, last = ((time_us - scenario.start_us) // _TERM_US for time_us in (start_us, end_us))
    terms = range(max(first - _SEQUENCE_TERMS, 0), last + 1)
    return Catalog.joined([_families(scenario, term).between(start_us, end_us) for term in terms])
