"""What is known about the sequences under way, and what an alert would say of one."""

from collections.abc import Callable, Collection, Iterable
from collections.abc import Sequence as Many
from dataclasses import dataclass

import numpy as np

from telluria.alerts.areas import Area
from telluria.alerts.messages import Assessed, Cause, Chance, ComingAftershocks, Finding, ShockCorrection
from telluria.alerts.places import District, Name, districts_in
from telluria.alerts.probability import Outlook, ProbabilityPolicy, cells_of_zone
from telluria.alerts.shaking import STRONG_MMI, TownsAtRisk
from telluria.models.aftershocks.forecast import SequenceForecast
from telluria.models.aftershocks.sequences import MAJOR_WITHIN, Sequence, Shock
from telluria.models.aftershocks.zones import shock_zone
from telluria.models.arrays import Ints
from telluria.models.geography import Grid, distance_km
from telluria.models.times import DAY_US

WEEK_US = 7 * DAY_US
FELT_MAGNITUDE = 3.0
_LEAST_DAMAGING_MAGNITUDE = 5.0
SMALL_REVISION, LARGE_REVISION = 0.2, 0.5  # in magnitude units
_MOVED_KM = 20.0
_MUCH_LARGER = 0.7  # magnitude units: about one unit of intensity


def differs(told: Shock, present: Shock, magnitudes: float) -> bool:
    """Whether a revision matters: by `magnitudes` or more, by 20 km, or between shallow and deep."""
    moved_km = distance_km(told.latitude, told.longitude, present.latitude, present.longitude)
    resized = abs(told.magnitude - present.magnitude) >= magnitudes - 1e-6
    return bool(resized or moved_km >= _MOVED_KM or told.deep != present.deep)


def version_in(shocks: Collection[Shock], shock: Shock) -> Shock | None:
    """Another list's report of the same earthquake."""
    same_id = (other for other in shocks if other.id == shock.id)
    return next(same_id, None) or next((other for other in shocks if shock.same_as(other)), None)


def next_update_us(since_us: int, now_us: int) -> int:
    """One, three and seven days after a shock at `since_us`, and then weekly."""
    return now_us + min(max(now_us - since_us, 0) + DAY_US, WEEK_US)


@dataclass(frozen=True)
class Estimate:
    """Where a sequence's added chance lies. With no forecast that knows of it, the area is its zone."""

    area: Area
    chance: Chance | None
    assessed: Assessed


@dataclass(frozen=True, eq=False)
class Situation:
    """Everything that the probability alerts rest on. Only the catalogue is needed; forecasts add to it."""

    now_us: int
    grid: Grid
    policy: ProbabilityPolicy
    exposure: TownsAtRisk
    sequences: Many[Sequence]  # the open ones, as the catalogue stands now
    present: Callable[[Shock], Shock | None]  # a shock as the catalogue has it now; None if it was deleted
    outlook: Outlook | None = None  # the latest forecast, unless it is overdue
    forecast_shocks: Collection[Shock] = ()  # the shocks as they were known to that forecast
    stale: bool = False  # whether its catalogue was stale
    forecast_of: Callable[[Sequence], SequenceForecast | None] = lambda _: None
    districts: tuple[District, ...] = ()

    def large(self, shock: Shock, beside: Iterable[Shock] = ()) -> bool:
        """Whether a shock is told whatever the forecast says: by its size, or by its shaking of a town.

        Shaking alone does not count in the week after a shock `beside` it that was much larger.
        """
        if shock.magnitude >= self.policy.large_magnitude - 1e-6 and not shock.deep:
            return True
        week = [other.magnitude for other in beside if abs(shock.time_us - other.time_us) < WEEK_US]
        if max(week, default=0) >= shock.magnitude + _MUCH_LARGER - 1e-6:
            return False
        return shock.magnitude >= _LEAST_DAMAGING_MAGNITUDE and self.exposure.damaging(shock)

    def recent(self, sequence: Sequence) -> list[Shock]:
        """The sequence's shocks of the past week."""
        return [shock for shock in sequence.shocks if shock.time_us > self.now_us - WEEK_US]

    def cells(self, sequence: Sequence) -> Ints:
        """The cells from which a sequence's area is chosen, without those of a large or larger neighbour."""
        least = min(sequence.main.magnitude, self.policy.large_magnitude) - 1e-6
        others = tuple(
            other.zone
            for other in self.sequences
            if other.id != sequence.id and not other.deep and other.main.magnitude >= least
        )
        return cells_of_zone(sequence.zone, self.grid, self.policy.radius_km, others)

    def _neighbours(self, sequence: Sequence, told: Many[Shock]) -> list[Shock]:
        """The forecast's shocks that outweigh the told ones, and are near enough to add to their chance."""
        largest, zone = max(shock.magnitude for shock in told), sequence.zone
        return [
            shock
            for shock in self.forecast_shocks
            if shock.magnitude > largest
            and zone.distance_km(shock.latitude, shock.longitude) <= zone.radius_km + 2 * _reach_km(shock)
        ]

    def _foreseen(self, sequence: Sequence, told: Many[Shock]) -> bool:
        """Whether the forecast knew the told shocks as they are, and rests on no larger one that is gone."""
        pairs = [(shock, version_in(self.forecast_shocks, shock)) for shock in _weighty(told)]
        pairs += [(shock, self.present(shock)) for shock in self._neighbours(sequence, told)]
        return all(other and not differs(shock, other, LARGE_REVISION) for shock, other in pairs)

    def estimate(self, sequence: Sequence, told: Many[Shock]) -> Estimate:
        """The area and the chance that an alert on these shocks of the sequence would give."""
        if self.outlook is None or not self._foreseen(sequence, told):
            return Estimate(
                Area(self.grid, tuple(cells_of_zone(sequence.zone, self.grid).tolist())), None, "none"
            )
        area = self.outlook.core(self.cells(sequence), self.policy)
        return Estimate(area, self.outlook.chance_in(area), "part" if self.stale else "all")

    def sequence_forecast(self, sequence: Sequence, told: Many[Shock]) -> SequenceForecast | None:
        """The sequence's own forecast, if it is current and knew the shocks as they are."""
        forecast = self.forecast_of(sequence)
        if forecast is None or self.now_us - forecast.time_us >= WEEK_US:
            return None
        knew = [version_in(forecast.sequence.shocks, shock) for shock in told if shock in sequence.major]
        return (
            forecast
            if all(knew) and not differs(forecast.sequence.main, sequence.main, SMALL_REVISION)
            else None
        )

    def districts_of(self, area: Area, shaking: Many[Shock] = ()) -> tuple[str, ...]:
        """The names of the districts that the area reaches, or that the shocks probably shook at MMI VI."""
        if not self.districts:
            return ()
        mask, centres = area.mask, self.grid.centres()
        for shock in shaking:
            mask |= (
                self.exposure.mmi(shock, distance_km(shock.latitude, shock.longitude, *centres)) >= STRONG_MMI
            )
        return tuple(district.name.en for district in districts_in(Area.of(self.grid, mask), self.districts))

    def finding(
        self,
        sequence: Sequence,
        told: Many[Shock],
        news: Many[Shock] = (),
        corrections: tuple[ShockCorrection, ...] = (),
    ) -> Finding:
        """What there is to say now. `told` holds all the alert's shocks, `news` those that are new."""
        exposure, estimate = self.exposure, self.estimate(sequence, told)
        news = sorted(news, key=lambda shock: -shock.magnitude)
        subject = exposure.named(max(news or told, key=lambda shock: shock.magnitude))
        forecast = self.sequence_forecast(sequence, told)
        cause = Cause(
            sequence.id,
            sequence.zone,
            tuple(sorted(told, key=lambda shock: shock.time_us)),
            subject,
            exposure.named(sequence.main),
            exposure.severity(told),
            exposure.people(subject.shock),
            exposure.by_risk(subject.shock, forecast.towns if forecast else ()),
            tuple(exposure.named(shock) for shock in news),
            corrections,
            _aftershocks(forecast) if forecast else None,
            tuple(s for s in self._neighbours(sequence, told) if estimate.chance and not version_in(told, s)),
        )
        likely = estimate.chance is not None and estimate.chance.probability >= self.policy.high_probability
        next_us = next_update_us(cause.told[-1].time_us, self.now_us)
        return Finding(
            "probability",
            "high" if likely or cause.severity in ("Severe", "Extreme") else "elevated",
            max(self.now_us + WEEK_US, next_us + DAY_US),
            area=estimate.area,
            place=Name.of(subject.town),
            districts=self.districts_of(estimate.area, told),
            assessed=estimate.assessed,
            chance=estimate.chance,
            cause=cause,
            next_us=next_us,
        )

    def share_in(self, area: Area, sequence: Sequence) -> float:
        """How much of the sequence's added chance an area holds."""
        assert self.outlook
        added = self.outlook.added(cells := self.cells(sequence))
        return (
            float(added[np.isin(cells, area.on(self.grid).cells)].sum() / added.sum()) if added.any() else 1.0
        )


def _weighty(shocks: Many[Shock]) -> list[Shock]:
    """Those without which a forecast would be far too low."""
    least = max(shock.magnitude for shock in shocks) - MAJOR_WITHIN
    return [shock for shock in shocks if shock.magnitude >= least]


def _reach_km(shock: Shock) -> float:
    return shock_zone(shock.latitude, shock.longitude, shock.depth_km, shock.magnitude).radius_km


def _aftershocks(forecast: SequenceForecast) -> ComingAftershocks:
    week = forecast.window("week")
    felt = week.count(FELT_MAGNITUDE)
    return ComingAftershocks(
        forecast.time_us, week.larger.probability, felt.magnitude, felt.low, felt.median, felt.high
    )
