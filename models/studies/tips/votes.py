"""The joint map: a vote among the stations' best models. It is not a probability."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from telluria.models.arrays import Floats, Ints
from telluria.models.geography import distance_km
from telluria.models.studies.tips.alarms import BEST_MODELS, RADII_KM, Model, alarm_days

COMBINATIONS = 500


@dataclass(frozen=True, eq=False)
class Voter:
    """A station, its departures on the network's days, and its best models."""

    latitude: float
    longitude: float
    sizes: Floats
    models: list[Model]


@njit(cache=True)
def _votes(alarms: Floats, weights: Floats, radii_km: Floats, distances_km: Floats, picks: Ints) -> Floats:
    """Σ weight x alarm / Σ weight over the models in reach, averaged over the combinations that have any."""
    days = alarms.shape[2]
    out = np.empty((days, len(distances_km)))
    ayes, voices = np.empty((2, days))
    for place, distances in enumerate(distances_km):
        near = np.flatnonzero(distances <= RADII_KM[-1])
        total, counted = np.zeros(days), np.zeros(days)
        for pick in picks[: len(picks) if len(near) else 0]:
            ayes[:], voices[:] = 0.0, 0.0
            for station in near:
                rank = pick[station]
                if distances[station] <= radii_km[station, rank]:
                    for day, alarm in enumerate(alarms[station, rank]):
                        ayes[day] += weights[station, rank] * (alarm == 1)
                        voices[day] += weights[station, rank] * (alarm >= 0)
            for day in range(days):
                if voices[day] > 0:
                    total[day] += ayes[day] / voices[day]
                    counted[day] += 1
        out[:, place] = total / np.where(counted > 0, counted, np.nan)
    return out


def joint_votes(
    voters: Sequence[Voter], latitude: Floats, longitude: Floats, days: range, rng: np.random.Generator
) -> Floats:
    """The vote from 0 to 1 for each day and place; NaN where no model speaks.

    Each combination draws one model from each station, and weights it by its training hit rate.
    """
    voters = [voter for voter in voters if voter.models]
    alarms = np.zeros((len(voters), BEST_MODELS, len(days)))
    weights, radii_km = np.zeros((2, len(voters), BEST_MODELS))
    distances_km = np.empty((len(latitude), len(voters)))
    for station, voter in enumerate(voters):
        distances_km[:, station] = distance_km(latitude, longitude, voter.latitude, voter.longitude)
        for rank, model in enumerate(voter.models):
            alarms[station, rank] = alarm_days(model, voter.sizes, days.stop)[days.start :]
            weights[station, rank], radii_km[station, rank] = model.hit_rate, model.radius_km
    choices = np.array([len(voter.models) for voter in voters], dtype=np.int64)
    return _votes(
        alarms, weights, radii_km, distances_km, rng.integers(choices, size=(COMBINATIONS, len(voters)))
    )
