"""Who an earthquake probably shook, and how hard. Intensities are estimates, good to about one unit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from telluria.alerts.messages import NamedShock, Severity, TownShaking
from telluria.models.aftershocks.forecast import TownRisk
from telluria.models.aftershocks.sequences import Shock
from telluria.models.arrays import Floats
from telluria.models.forecast.intensity import intensity
from telluria.models.forecast.zones import rupture_length_km
from telluria.models.towns import Towns

STRONG_MMI = 5.5
"""From here an intensity rounds to VI, where damage begins."""
_FELT_MMI = 3.5
_LAW_REACH_KM = 300.0
_MOST_TOWNS = 5
_SEVERITIES: tuple[tuple[Severity, dict[int, int]], ...] = (
    ("Extreme", {8: 100_000, 7: 1_000_000}),
    ("Severe", {7: 1_000, 6: 1_000_000}),
    ("Moderate", {6: 1_000, 5: 1_000_000}),
)
"""A severity is reached when, at one of its intensities or more, at least that many people are shaken."""


@dataclass(frozen=True, eq=False)
class TownsAtRisk:
    """The towns of a region and its surroundings. A magnitude plus `mw_offset` is Mw."""

    towns: Towns
    mw_offset: float = 0.0

    def mmi(self, shock: Shock, away_km: Floats) -> Floats:
        """The median intensity at some distances from a shock's epicentre.

        Beyond 300 km, or half a great rupture's length, it is never strong: the law is not made for that.
        """
        depth_km = np.nan if shock.depth_km is None else shock.depth_km
        mw = shock.magnitude + self.mw_offset
        mmi, reach_km = (
            intensity(mw, away_km, depth_km)[0],
            max(_LAW_REACH_KM, float(rupture_length_km(mw)) / 2),
        )
        return np.where(away_km <= reach_km, mmi, np.minimum(mmi, STRONG_MMI - 0.1))

    def _in_towns(self, shock: Shock) -> Floats:
        return self.mmi(shock, self.towns.distances_km(shock.latitude, shock.longitude))

    def named(self, shock: Shock) -> NamedShock:
        """The shock, with the town by which to tell its place."""
        return NamedShock(shock, self.towns.landmark(shock.latitude, shock.longitude))

    def damaging(self, shock: Shock) -> bool:
        """Whether any town probably reached MMI VI."""
        at_epicentre = self.mmi(shock, np.zeros(1))[0]
        return bool(at_epicentre >= STRONG_MMI and self._in_towns(shock).max() >= STRONG_MMI)

    def people(self, shock: Shock) -> int:
        """The population of the towns that probably reached MMI VI."""
        return int(self.towns.population[self._in_towns(shock) >= STRONG_MMI].sum())

    def severity(self, shocks: Iterable[Shock]) -> Severity:
        """CAP's severity, from the strongest shaking that each town had in any of the shocks."""
        mmi = np.max([self._in_towns(shock) for shock in shocks], axis=0)
        for name, least in _SEVERITIES:
            if any(self.towns.population[mmi >= level - 0.5].sum() >= n for level, n in least.items()):
                return name
        return "Minor"

    def by_risk(self, shock: Shock, forecast: Sequence[TownRisk] = ()) -> tuple[TownShaking, ...]:
        """A few towns, by their chance of MMI VI in the week or, with no forecast, by their shaking.

        Larger towns are favoured when choosing, so that a list of hamlets does not hide a city beside them.
        """
        if risks := [risk for risk in forecast if risk.chances["week"] > 0]:
            towns, chances = Towns.of([risk.town for risk in risks]), [r.chances["week"] for r in risks]
            mmi = self.mmi(shock, towns.distances_km(shock.latitude, shock.longitude))
            chosen = _foremost(np.log10(chances), towns)
            return tuple(TownShaking(towns[n], round(float(mmi[n]), 1), chances[n]) for n in chosen)
        mmi = self._in_towns(shock)
        chosen = _foremost(mmi / 1.5, self.towns)  # one unit of MMI is about a factor of five in the chance
        return tuple(
            TownShaking(self.towns[n], round(float(mmi[n]), 1)) for n in chosen if mmi[n] >= _FELT_MMI
        )


def _foremost(log_risk: Floats, towns: Towns) -> list[int]:
    """The positions of the towns to name, the highest risk first."""
    weight = log_risk + 0.2 * np.log10(np.maximum(towns.population, 100))
    return sorted(np.argsort(-weight, kind="stable")[:_MOST_TOWNS].tolist(), key=lambda n: -log_risk[n])
