"""A history's probability alerts against its earthquakes, beside a rule that needs no model."""

from collections.abc import Sequence
from typing import Any

from telluria.alerts.areas import Area
from telluria.alerts.messages import Message
from telluria.alerts.scoring import Spell, caught, exposure, spells_of
from telluria.models.geography import Grid, distance_km
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, YEAR_US

TRIVIAL_MAGNITUDE = 5.5
TRIVIAL_RADIUS_KM = 50.0
TRIVIAL_DURATION_US = 7 * DAY_US


def trivial_spells(catalog: Catalog, grid: Grid) -> list[Spell]:
    """A week's alert around each large earthquake, from the shock itself."""
    shocks = catalog.at_least(TRIVIAL_MAGNITUDE)
    centres = grid.centres()
    spells = []
    for n, start_us in enumerate(shocks.time_us.tolist()):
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


def score_alerts(
    messages: Sequence[Message],
    catalog: Catalog,
    grid: Grid,
    start_us: int,
    end_us: int,
    target_magnitude: float = 6.0,
) -> dict[str, Any]:
    """How a period's messages, and the trivial rule, covered earthquakes of `target_magnitude` or more."""
    catalog = catalog.between(start_us, end_us).within(grid.box)
    sent = [message for message in messages if start_us <= message.sent_us < end_us]
    setting, trivial = (
        (catalog.at_least(target_magnitude), grid, start_us, end_us),
        trivial_spells(catalog, grid),
    )
    return {
        "settings": {"target_magnitude": target_magnitude},
        "policy": score(spells_of(sent), len(sent), *setting),
        "trivial_rule": score(trivial, len(trivial), *setting),
    }


def describe_report(report: dict[str, Any]) -> list[str]:
    """The result of `score_alerts`, as a table."""
    target = f"M>={report['settings']['target_magnitude']:g}"
    lines = [f"{'':<36}alerts/year  messages/year  time  area-time  {target} hit  missed"]
    for key, label in (
        ("policy", "probability alerts"),
        ("trivial_rule", "trivial rule"),
    ):
        row = report[key]
        lines.append(
            f"{label:<36}{row['alerts_per_year']:>11.1f}{row['messages_per_year']:>15.1f}"
            f"{row['time_under_alert']:>6.0%}{row['area_time_under_alert']:>11.2%}"
            f"{row['hits']:>{len(target) + 6}}{row['misses']:>8}"
        )
    rule = f"a week's alert within {TRIVIAL_RADIUS_KM:g} km of any M>={TRIVIAL_MAGNITUDE:g}"
    return [*lines, f"The trivial rule is {rule}."]
