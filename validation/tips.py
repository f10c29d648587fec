"""Out-of-sample scores of the alarms on simulated networks, with and without a precursor."""

import numpy as np

from telluria.models.geoelectric.windows import Windows
from telluria.models.geography import Box, Grid, distance_km
from telluria.models.seismicity.catalog import Catalog
from telluria.models.studies.tips.study import AlarmStation, tips
from telluria.models.times import DAY_US

DAYS = 2557
GRID = Grid.covering(Box(22, 25, 120, 122), 0.1)
PLACES = {"SHCH": (24.1183, 121.6250), "YULI": (23.3247, 121.3181), "CHCH": (23.2197, 120.1618)}


def network(rng, precursor_share):
    """Seven years of noisy, seasonal indexes with stray bursts, and 90 shocks, a third with aftershocks.

    A share of the shocks within 50 km raise a station's indexes from 30 to 21 days before.
    """
    days = rng.uniform(0, DAYS, 90)
    latitude, longitude = rng.uniform(22.8, 24.6, 90), rng.uniform(120, 122, 90)
    stations = []
    for name, place in PLACES.items():
        season = 1 + 0.3 * np.sin(2 * np.pi * np.arange(DAYS) / 365 + rng.uniform(0, 6))
        indexes = 3 + rng.standard_t(3, (DAYS, 8)) * season[:, None]
        heralded = (distance_km(*place, latitude, longitude) < 50) & (rng.random(90) < precursor_share)
        for start in np.append(days[heralded] - 30, rng.uniform(0, DAYS, 10)).clip(0).astype(int):
            indexes[start : start + 10] += 8
        indexes[rng.random(DAYS) < 0.05] = np.nan
        stations.append(AlarmStation(name, *place, Windows(0, DAY_US, np.ones(DAYS), indexes)))
    again = np.append(np.arange(90), rng.integers(30, size=45))
    delays = np.append(np.zeros(90), 10 ** rng.uniform(-2, 1.3, 45))
    return stations, Catalog.of((days[again] + delays) * DAY_US, latitude[again], longitude[again], 10.0, 5.5)


def study(rng, precursor_share):
    return tips(*network(rng, precursor_share), (0, DAYS * DAY_US), GRID, rng)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    for share, trials in ((0.0, 100), (0.5, 20), (1.0, 20)):
        reports = [study(rng, share) for _ in range(trials)]
        score, area, p = np.array(
            [[one["test"][key] for key in ("score", "area_skill", "p_value")] for one in reports]
        ).T
        trained = np.mean([station["models"][0]["score"] for one in reports for station in one["stations"]])
        print(
            f"precursor before {share:.0%}: training score {trained:.2f}; test score {score.mean():+.3f} "
            f"± {score.std() / trials**0.5:.3f}, area skill {area.mean():.3f}, p <= 0.05 in "
            f"{(p <= 0.05).sum()}/{trials}"
        )
