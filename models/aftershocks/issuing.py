"""From a sequence and the catalogue to each model's forecast."""

import zlib
from collections.abc import Iterable, Iterator

import numpy as np

from telluria.models.aftershocks import etas, reasenberg_jones
from telluria.models.aftershocks.forecast import OUR_MODEL, REFERENCE_MODEL, Calm, SequenceForecast
from telluria.models.aftershocks.interface import RATE_EDGES_DAYS, Case, SequenceModel, rounded
from telluria.models.aftershocks.sequences import Sequence
from telluria.models.aftershocks.timing import next_issue_us
from telluria.models.aftershocks.towns import town_risks
from telluria.models.arrays import Floats
from telluria.models.forecast.coverage import Gaps
from telluria.models.forecast.model import ForecastModel
from telluria.models.seismicity.catalog import Catalog
from telluria.models.towns import Towns

MODELS: dict[str, SequenceModel] = {OUR_MODEL: etas.predict, REFERENCE_MODEL: reasenberg_jones.predict}

Level = tuple[float, float]
"""A rate, as one earthquake of a magnitude or more in so many days."""


def case_of(
    sequence: Sequence,
    catalog: Catalog,
    time_us: int,
    region: ForecastModel,
    gaps: Gaps = (),
    seed: int | None = None,
    runs: int | None = None,
) -> Case:
    """Events from `time_us` on are left out. The default seed follows from the sequence's id and the time."""
    seed = zlib.crc32(f"{sequence.id} {time_us}".encode()) if seed is None else seed
    runs = runs or (1000 if sequence.main.magnitude >= 6 else 500)
    return Case(sequence, catalog.between(None, time_us), time_us, region, gaps, seed, runs)


def forecast_sequence(
    case: Case, model: str = OUR_MODEL, towns: Towns | None = None, levels: Iterable[Level] = ()
) -> SequenceForecast:
    """One model's forecast. Without `levels`, it tells when aftershocks will be daily, weekly and monthly."""
    prediction, listed = MODELS[model](case), case.magnitudes[:-1].tolist()
    law, usual = case.region.magnitudes, case.usual_per_day
    return SequenceForecast(
        sequence=case.sequence,
        model=model,
        time_us=case.time_us,
        next_us=next_issue_us(case.sequence, case.time_us),
        seed=case.seed,
        mc=case.mc,
        observed=tuple((magnitude, len(case.aftershocks.at_least(magnitude))) for magnitude in listed),
        windows=prediction.windows(case.magnitudes),
        towns=town_risks(case, towns, prediction.shaking) if towns and prediction.shaking else (),
        calm=tuple(_calm(case, prediction.rates, list(levels))),
        usual_per_day=tuple((m, rounded(usual * float(law.share_above(m)))) for m in listed) if usual else (),
        parameters=tuple((name, rounded(value)) for name, value in prediction.parameters.items()),
    )


def _calm(case: Case, rates: Floats, levels: list[Level]) -> Iterator[Calm]:
    law, least = case.region.magnitudes, case.magnitudes[0]
    main = case.sequence.main.magnitude
    felt = 5.0 if main >= 7 else 4.0 if main >= 6 else float(least)
    at_mc = rates / law.share_above(least)
    for magnitude, every_days in levels or [(felt, days) for days in (1.0, 7.0, 30.0)]:
        yield Calm(magnitude, every_days, falls_under(at_mc * law.share_above(magnitude), 1 / every_days))
    if usual := case.usual_per_day:
        every_days = rounded(1 / (2 * usual * float(law.share_above(felt))))
        yield Calm(felt, every_days, falls_under(at_mc, 2 * usual), twice_usual=True)


def falls_under(rates: Floats, level: float) -> float | None:
    """The days until `rates`, which are by period, fall under `level` for good. None if they never do."""
    above = np.flatnonzero(rates > level)
    if not len(above):
        return 0.0
    if (last := above[-1]) == len(rates) - 1:
        return None
    middles = np.log((RATE_EDGES_DAYS[last : last + 2] + RATE_EDGES_DAYS[last + 1 : last + 3]) / 2)
    before, after = np.log(np.maximum(rates[last : last + 2], level / 100))
    return float(f"{np.exp(np.interp(np.log(level), [after, before], middles[::-1])):.2g}")
