"""What a policy would have sent over a history, beside a rule that needs no model."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from telluria.alerts.areas import Area
from telluria.alerts.lifecycle import Alert, follow_areas
from telluria.alerts.messages import Message
from telluria.alerts.probability import Outlook, ProbabilityPolicy, survey_outlook
from telluria.alerts.scoring import Spell, caught, exposure, spells_of
from telluria.models.errors import InputError
from telluria.models.geography import Grid, distance_km
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, YEAR_US

TRIVIAL_MAGNITUDE = 5.5
TRIVIAL_RADIUS_KM = 50.0
TRIVIAL_DURATION_US = 7 * DAY_US


def trivial_spells(catalog: Catalog, grid: Grid, issues_us: Sequence[int] | None = None) -> list[Spell]:
    """A week's alert around each large earthquake: from the shock itself, or from the next of `issues_us`."""
    shocks = catalog.at_least(TRIVIAL_MAGNITUDE)
    starts_us = shocks.time_us
    if issues_us is not None:
        following = np.searchsorted(issues_us, starts_us, side="right")
        starts_us = np.asarray(issues_us)[following[following < len(issues_us)]]
    centres = grid.centres()
    spells = []
    for n, start_us in enumerate(starts_us.tolist()):
        near = distance_km(shocks.latitude[n], shocks.longitude[n], *centres) <= TRIVIAL_RADIUS_KM
        spells.append(Spell(str(n), start_us, start_us + TRIVIAL_DURATION_US, Area.of(grid, near)))
    return spells


def score(
    spells: Sequence[Spell], messages: int, targets: Catalog, grid: Grid, start_us: int, end_us: int
) -> dict[str, Any]:
    """Shares of time are of the whole period, and shares of area-time of the whole grid, sea included."""
    hit, successful = caught(spells, targets)
    anywhere_us, area_time = exposure(spells, grid, end_us)
    alerts, span_us = len({spell.alert for spell in spells}), end_us - start_us
    return {
        "alerts": alerts,
        "alerts_per_year": alerts * YEAR_US / span_us,
        "messages_per_year": messages * YEAR_US / span_us,
        "time_under_alert": anywhere_us / span_us,
        "area_time_under_alert": area_time / span_us / float(grid.areas_km2().sum()),
        "earthquakes": len(targets),
        "hits": int(hit.sum()),
        "misses": int((~hit).sum()),
        "alerts_with_earthquake": len(successful),
    }


@dataclass(eq=False)
class PolicyTrial:
    """Runs the monitor's own life cycle over forecasts, given in time order."""

    policy: ProbabilityPolicy = field(default_factory=ProbabilityPolicy)
    messages: list[Message] = field(default_factory=list)
    _alerts: list[Alert] = field(default_factory=list)
    _issues_us: list[int] = field(default_factory=list)
    _grid: Grid | None = None

    def add(self, outlook: Outlook) -> None:
        self._grid = outlook.grid
        self._issues_us.append(int(outlook.issued_us))
        changes = follow_areas(self._alerts, survey_outlook(outlook, self.policy), self._issues_us[-1])
        self._alerts = changes.open_after(self._alerts)
        self.messages += changes.messages

    def report(self, catalog: Catalog, end_us: int, target_magnitude: float = 6.0) -> dict[str, Any]:
        """The scores from the first forecast up to `end_us`."""
        grid, issues_us = self._grid, self._issues_us
        if grid is None or issues_us[0] >= end_us:
            raise InputError("the period holds no forecast on which to try the alert policy")
        catalog = catalog.between(issues_us[0], end_us).within(grid.box)
        setting = (catalog.at_least(target_magnitude), grid, issues_us[0], end_us)
        at_once, waiting = trivial_spells(catalog, grid), trivial_spells(catalog, grid, issues_us)
        return {
            "settings": asdict(self.policy) | {"target_magnitude": target_magnitude},
            "policy": score(spells_of(self.messages), len(self.messages), *setting),
            "trivial_rule": score(at_once, len(at_once), *setting),
            "trivial_rule_at_issue_times": score(waiting, len(waiting), *setting),
        }


def describe_report(report: dict[str, Any]) -> list[str]:
    target = f"M>={report['settings']['target_magnitude']:g}"
    lines = [f"{'':<36}alerts/year  messages/year  time  area-time  {target} hit  missed"]
    for key, label in (
        ("policy", "probability alerts"),
        ("trivial_rule", "trivial rule"),
        ("trivial_rule_at_issue_times", "trivial rule, at the same issues"),
    ):
        row = report[key]
        lines.append(
            f"{label:<36}{row['alerts_per_year']:>11.1f}{row['messages_per_year']:>15.1f}"
            f"{row['time_under_alert']:>6.0%}{row['area_time_under_alert']:>11.2%}"
            f"{row['hits']:>{len(target) + 6}}{row['misses']:>8}"
        )
    rule = f"a week's alert within {TRIVIAL_RADIUS_KM:g} km of any M>={TRIVIAL_MAGNITUDE:g}"
    return [*lines, f"The trivial rule is {rule}."]
