"""Walk forward through a network's days: search on the past, alarm the next period, and score it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from telluria.models.arrays import Floats, Ints
from telluria.models.errors import InputError
from telluria.models.forecast.molchan import molchan
from telluria.models.geoelectric.windows import INDEX_NAMES, Windows
from telluria.models.geography import Grid, distance_km
from telluria.models.phrase import Phrase
from telluria.models.seismicity.catalog import Catalog
from telluria.models.studies import Report
from telluria.models.studies.next_event.study import strongest_each_day
from telluria.models.studies.tips.alarms import LEAST_TARGETS, RADII_KM, alarm_days, best_models, departures
from telluria.models.studies.tips.votes import Voter, joint_votes
from telluria.models.times import DAY_US, format_time

FIRST_TRAINING_DAYS = 730
_COLUMNS = [INDEX_NAMES.index(name) for name in ("s1", "k1", "s2", "k2")]
_SHIFTS = 999


@dataclass(frozen=True, eq=False)
class AlarmStation:
    """A station's place and its daily indexes."""

    name: str
    latitude: float
    longitude: float
    days: Windows  # windows of one day


@dataclass(frozen=True, eq=False)
class ScoredPeriod:
    """One test period: the votes on each of its days at each target's place, and each target's day."""

    votes: Floats
    day: Ints


def score(periods: Sequence[ScoredPeriod], rng: np.random.Generator) -> Report | None:
    """Molchan scores over the targets that had a vote; None without any. A vote of a half is an alarm.

    Each target's day is ranked among the days at its own place, so knowing where earthquakes happen earns
    nothing. The p-value shifts each period's targets together, which keeps their clusters.
    """
    votes, hits, weights = [], [], []
    shifted = np.zeros(_SHIFTS + 1)  # the first is not shifted
    for period in periods:
        offsets = np.append(0, rng.integers(len(period.votes), size=_SHIFTS))
        for series, day in zip(period.votes.T, period.day, strict=True):
            judged = np.isfinite(series)
            if not judged.any():
                continue
            ordered = np.sort(series[judged])
            above = np.searchsorted(ordered, series, "left") + np.searchsorted(ordered, series, "right")
            shifted += np.where(judged, above / len(ordered) - 1, 0)[(day + offsets) % len(series)]
            if judged[day]:
                votes.append(series[judged])
                hits.append((np.arange(len(series)) == day)[judged])
                weights.append(np.full(len(ordered), 1 / len(ordered)))
    if not votes:
        return None
    vote, hit, weight = np.concatenate(votes).round(2), np.concatenate(hits), np.concatenate(weights)
    curve = molchan(vote, hit, weight)
    hit_rate, alarmed = np.mean(vote[hit] >= 0.5), np.average(vote >= 0.5, weights=weight)
    return {
        "targets": len(votes),
        "hit_rate": hit_rate,
        "alarmed_share": alarmed,
        "score": hit_rate - alarmed,
        "area_skill": curve.area_skill,
        "p_value": np.mean(shifted >= shifted[0] - 1e-9),
        "molchan": {"alarmed": curve.alarmed, "missed": curve.missed},
    }


def span_us(stations: Sequence[AlarmStation]) -> tuple[int, int]:
    """From the first station's first day to the end of the newest one."""
    if not any(station.days.valid.any() for station in stations):
        raise InputError(Phrase("no station with a known position has a whole day of data"))
    return min(one.days.first_us for one in stations), max(int(one.days.end_us[-1]) for one in stations)


def tips(
    stations: Sequence[AlarmStation],
    catalog: Catalog,
    known_us: tuple[int, int],
    grid: Grid,
    rng: np.random.Generator,
    magnitude: float = 5.0,
    predicted_days: int = 1,
    step_days: int = 365,
) -> Report:
    """Scores out of sample, and the models and joint map for the day after the newest record.

    The catalogue is complete over `known_us`; days outside it are neither trained on nor scored.
    """
    origin, end = (time_us // DAY_US for time_us in span_us(stations))
    today = end - origin

    first, last = max(known_us[0] // DAY_US - origin, 0), min(known_us[1] // DAY_US - origin, today)
    if last - first < FIRST_TRAINING_DAYS:
        raise InputError(
            Phrase(
                "the search needs {needed} days that both the records and the catalogue cover, "
                "and there are {count}",
                needed=FIRST_TRAINING_DAYS,
                count=int(max(last - first, 0)),
            )
        )
    targets = catalog.at_least(magnitude).between((origin + first) * DAY_US, (origin + last) * DAY_US)
    target_day = targets.time_us // DAY_US - origin
    sizes, nearest_km = np.full((len(stations), today, 4), np.nan), np.full((len(stations), today), np.inf)
    in_reach = np.zeros(len(targets), dtype=bool)
    for row, station in enumerate(stations):
        sizes[row, station.days.start_us // DAY_US - origin] = departures(station.days.indexes[:, _COLUMNS])
        apart_km = distance_km(station.latitude, station.longitude, targets.latitude, targets.longitude)
        np.minimum.at(nearest_km[row], target_day, apart_km)
        in_reach |= apart_km <= RADII_KM[-1]
    scored = strongest_each_day(targets[in_reach])  # so that a swarm does not count as many hits

    def trained_until(day: int) -> list[Voter]:
        return [
            Voter(
                one.latitude, one.longitude, own, best_models(own[first:day], near[first:day], predicted_days)
            )
            for one, own, near in zip(stations, sizes, nearest_km, strict=True)
        ]

    joint: list[ScoredPeriod] = []
    single: list[list[ScoredPeriod]] = [[] for _ in stations]
    for start in range(first + FIRST_TRAINING_DAYS, last, step_days):
        period, voters = range(start, min(start + step_days, last)), trained_until(start)
        due = scored.between((origin + start) * DAY_US, (origin + period.stop) * DAY_US)
        votes = joint_votes(voters, due.latitude, due.longitude, period, rng)
        joint.append(ScoredPeriod(votes, due.time_us // DAY_US - origin - start))
        for periods, voter, near in zip(single, voters, nearest_km, strict=True):
            for model in voter.models[:1]:
                days = np.flatnonzero(near[start : period.stop] <= model.radius_km)
                alarms = alarm_days(model, voter.sizes, period.stop)[start:]
                periods.append(ScoredPeriod(np.tile(alarms[:, None], len(days)), days))

    def described(row: int, voter: Voter) -> Report:
        station = stations[row]
        if voter.models:
            alarm = alarm_days(voter.models[0], voter.sizes, today + 1)[today]
            status = "no recent data" if np.isnan(alarm) else "alarm" if alarm else "no alarm"
        else:
            enough = (nearest_km[row] <= RADII_KM[-1]).sum() >= LEAST_TARGETS
            status = "no model fits" if enough else "too few targets"
        return {
            "station": station.name,
            "latitude": station.latitude,
            "longitude": station.longitude,
            "status": status,
            "test": score(single[row], rng),
            "models": [asdict(model) for model in voter.models],
        }

    voters = trained_until(last)
    return {
        "day": format_time((origin + today) * DAY_US),
        "least_magnitude": magnitude,
        "trained_until": format_time((origin + last) * DAY_US),
        "test_periods": len(joint),
        "test": score(joint, rng),
        "stations": [described(row, voter) for row, voter in enumerate(voters)],
        "map": {
            "grid": asdict(grid),
            "vote": joint_votes(voters, *grid.centres(), range(today, today + 1), rng)[0],
        },
    }
