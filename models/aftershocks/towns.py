"""The towns that a sequence threatens, and how they were probably shaken already."""

from collections.abc import Callable
from dataclasses import astuple

import numpy as np

from telluria.models.aftershocks.forecast import WINDOWS, TownRisk
from telluria.models.aftershocks.interface import Case, rounded
from telluria.models.aftershocks.sequences import Shock
from telluria.models.aftershocks.zones import LONG_RUPTURE_MAGNITUDE
from telluria.models.arrays import Floats
from telluria.models.forecast.intensity import USUAL_DEPTH_KM, intensity, shaking_chance
from telluria.models.forecast.triggering import rupture_of
from telluria.models.forecast.zones import Capsule
from telluria.models.geography import Box
from telluria.models.seismicity.catalog import Catalog
from telluria.models.towns import Towns

NEARBY_KM = 150.0
"""Towns farther than this outside the zone are not listed."""


def _depth_km(shock: Shock) -> float:
    return USUAL_DEPTH_KM if shock.depth_km is None else shock.depth_km


def threatened(case: Case, towns: Towns) -> Towns:
    """A third are the towns nearest to the sequence. The others have the most people at risk."""
    zone, main = case.sequence.zone, case.sequence.main
    box = zone.bounds(NEARBY_KM, Box(-90, 90, -180, 180))
    in_band = np.flatnonzero((box.south <= towns.latitude) & (towns.latitude <= box.north))
    towns = towns.select(in_band[box.contains(towns.latitude[in_band], towns.longitude[in_band])])
    away_km = zone.distance_km(towns.latitude, towns.longitude)
    near = np.flatnonzero(away_km <= zone.radius_km + NEARBY_KM)
    large_aftershock = max(main.magnitude + case.region.mw_offset - 1, 4.5)
    people = towns.population[near] * shaking_chance(large_aftershock, away_km[near], _depth_km(main))
    count = 30 if main.magnitude >= 6 else 12
    nearest = near[np.argsort(away_km[near], kind="stable")[: count // 3]]
    chosen = dict.fromkeys([*nearest.tolist(), *near[np.argsort(-people, kind="stable")[:count]].tolist()])
    return towns.select(np.array(list(chosen)[:count], dtype=np.int64))


def past_intensity(case: Case, shock: Shock, towns: Towns) -> Floats:
    """The MMI that `shock` probably caused in each town. Distance counts from a long rupture's line."""
    source = Capsule(shock.latitude, shock.longitude, 0.0)
    if shock.magnitude >= LONG_RUPTURE_MAGNITUDE:
        alone = Catalog.of(
            [shock.time_us], shock.latitude, shock.longitude, _depth_km(shock), shock.magnitude
        )
        source = rupture_of(case.region, case.catalog, case.time_us, alone, case.gaps)
    away_km = source.distance_km(towns.latitude, towns.longitude)
    mean, _ = intensity(shock.magnitude + case.region.mw_offset, away_km, _depth_km(shock))
    return np.clip(mean, 1, 10).round(1)


def town_risks(case: Case, towns: Towns, shaking: Callable[[Floats, Floats], Floats]) -> tuple[TownRisk, ...]:
    """The threatened towns by the week's chance of MMI VI, which `shaking` gives by window and site."""
    towns, main, latest = threatened(case, towns), case.sequence.main, case.sequence.latest
    if not len(towns):
        return ()
    chances = shaking(towns.latitude, towns.longitude).T.tolist()
    away_km = towns.distances_km(main.latitude, main.longitude).round(1).tolist()
    mmi = {shock: past_intensity(case, shock, towns).tolist() for shock in {main, latest}}
    risks = [
        TownRisk(
            *astuple(town),
            distance_km=away_km[index],
            main_mmi=mmi[main][index],
            latest_mmi=mmi[latest][index],
            chances=dict(zip(WINDOWS, map(rounded, chances[index]), strict=True)),
        )  # type: ignore[misc]
        for index, town in enumerate(towns)
    ]
    return tuple(sorted(risks, key=lambda risk: (-risk.chances["week"], risk.distance_km)))
