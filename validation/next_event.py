"""How often NCEL beats its baselines on Poisson catalogues, and on ones with planted structure."""

import numpy as np

from telluria.models.geography import Grid
from telluria.models.seismicity.catalog import Catalog
from telluria.models.studies.next_event.study import next_event
from telluria.models.times import DAY_US

GRID = Grid(36.0, -12.0, 0.5, 0.5, 12, 12)


def catalog(rng, planted, count=300):
    """If planted: a larger event is followed by a longer wait, and epicentres and sizes go round a cycle."""
    magnitude = 5 + rng.exponential(0.43, count)
    waits = rng.exponential(40, count)
    latitude, longitude = rng.normal(39, 0.6, count), rng.normal(-9, 0.6, count)
    if planted:
        phase = 2 * np.pi * np.arange(count) / 9
        magnitude += 0.5 * (1 + np.cos(phase))
        waits = (10 + 40 * (np.roll(magnitude, 1) - 5)) * rng.gamma(5, 0.2, count)
        latitude, longitude = latitude + np.sin(phase), longitude + np.cos(phase)
    return Catalog.of(waits.cumsum() * DAY_US, latitude, longitude, 10.0, magnitude)


def wins(rng, planted):
    """Whether the network beats all baselines on the interval, magnitude, latitude and longitude."""
    events = catalog(rng, planted)
    report = next_event(events, GRID, 5.0, int(events.time_us[-1]) + 1, rng)
    return [bool(one["beats_baselines"]) for one in report["scores"].values()]


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    for planted, trials in ((False, 50), (True, 20)):
        counts = np.sum([wins(rng, planted) for _ in range(trials)], axis=0)
        print(
            f"{'planted' if planted else 'Poisson'}: wins on interval, magnitude, latitude, longitude "
            f"in {counts} of {trials}"
        )
