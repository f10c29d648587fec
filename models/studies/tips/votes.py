"""The joint map: a vote among the stations' best models. It is not a probability."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.geography import distance_km
from telluria.models.studies.tips.alarms import AlarmModel, alarm_days

COMBINATIONS = 500


@dataclass(frozen=True, eq=False)
class Voter:
    """A station, its departures on the network's days, and its best models."""

    latitude: float
    longitude: float
    sizes: Floats
    models: list[AlarmModel]


def joint_votes(
    voters: Sequence[Voter], latitude: Floats, longitude: Floats, days: range, rng: np.random.Generator
) -> Floats:
    """The vote from 0 to 1 for each day and place; NaN where no model in reach can be judged.

    Each combination draws one model from each station, and weights it by its training hit rate. Its vote
    is the alarmed share of the weight. The result is the mean over the combinations that have a vote.
    """
    voters = [voter for voter in voters if voter.models]
    votes = np.full((len(days), len(latitude)), np.nan)
    if not voters:
        return votes
    counts = np.array([len(voter.models) for voter in voters])
    models = [(voter, model) for voter in voters for model in voter.models]
    alarms = np.array([alarm_days(model, voter.sizes, days.stop)[days.start :] for voter, model in models])
    alarmed, judged = np.nan_to_num(alarms), np.isfinite(alarms).astype(np.float64)
    drawn = np.zeros((COMBINATIONS, len(models)), dtype=bool)
    picks = rng.integers(counts, size=(COMBINATIONS, len(voters))) + counts.cumsum() - counts
    np.put_along_axis(drawn, picks, True, axis=1)
    weights = drawn * np.array([model.hit_rate for _, model in models])
    distances_km = [distance_km(latitude, longitude, voter.latitude, voter.longitude) for voter in voters]
    in_reach = [model.radius_km for _, model in models] >= np.repeat(distances_km, counts, axis=0).T
    for place in np.flatnonzero(in_reach.any(axis=1)):
        near = in_reach[place]
        in_favour, cast = weights[:, near] @ alarmed[near], weights[:, near] @ judged[near]
        voting = np.count_nonzero(cast, axis=0)
        np.divide(in_favour, cast, out=in_favour, where=cast > 0)
        np.divide(in_favour.sum(axis=0), voting, out=votes[:, place], where=voting > 0)
    return votes
