"""Alerts against the earthquakes that followed them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from telluria.alerts.areas import Area
from telluria.alerts.messages import Message, TrackRecord
from telluria.models.arrays import Bools
from telluria.models.geography import Grid
from telluria.models.seismicity.catalog import Catalog


@dataclass(frozen=True)
class Spell:
    """The time for which one message put one area under alert."""

    alert: str
    start_us: int
    end_us: int
    area: Area
    usual_per_us: float = 0.0  # the usual rate of earthquakes in the area


def spells_of(messages: Iterable[Message]) -> list[Spell]:
    """A message is in force until it expires or the next one replaces it. Give them in time order."""
    spells: list[Spell] = []
    latest: dict[str, int] = {}
    usual: dict[str, float] = {}
    for message in messages:
        for alert in (message.alert, *message.absorbed):
            if (at := latest.pop(alert, None)) is not None:
                spells[at] = replace(spells[at], end_us=min(spells[at].end_us, message.sent_us))
        found, alert = message.finding, message.alert
        if found.chance:
            usual[alert] = found.chance.usual / found.chance.horizon_us
        if message.type != "Cancel" and found.area:
            latest[alert] = len(spells)
            spells.append(Spell(alert, message.sent_us, found.until_us, found.area, usual.get(alert, 0.0)))
    return spells


def caught(spells: Iterable[Spell], targets: Catalog) -> tuple[Bools, set[str]]:
    """Which earthquakes fell inside an alert issued before them, and which alerts caught one."""
    hit = np.zeros(len(targets), dtype=bool)
    successful = set()
    for spell in spells:
        during = slice(*np.searchsorted(targets.time_us, [spell.start_us, spell.end_us], side="right"))
        if during.start < during.stop:
            inside = spell.area.contains(targets.latitude[during], targets.longitude[during])
            hit[during] |= inside
            if inside.any():
                successful.add(spell.alert)
    return hit, successful


def exposure(spells: Iterable[Spell], grid: Grid, end_us: int) -> tuple[int, float]:
    """The time with an alert anywhere (µs) and the area-time under alert (km² µs). Overlaps count once."""
    cell_km2 = grid.areas_km2()
    covered_us = np.full(grid.size, np.iinfo(np.int64).min)
    anywhere_us, area_time = 0, 0.0
    for spell in sorted(spells, key=lambda spell: spell.start_us):
        cells, stop_us = list(spell.area.cells), min(spell.end_us, end_us)
        anywhere_us += max(0, stop_us - max(spell.start_us, int(covered_us.max())))
        added_us = np.maximum(0, stop_us - np.maximum(spell.start_us, covered_us[cells]))
        area_time += float(added_us @ cell_km2[cells])
        covered_us[cells] = np.maximum(covered_us[cells], stop_us)
    return anywhere_us, area_time


def track_record(
    messages: Sequence[Message], catalog: Catalog, magnitude: float, start_us: int, end_us: int
) -> TrackRecord:
    """The record from `start_us` to `end_us`. Every figure counts the same alerts, running ones included."""
    spells = spells_of(messages)
    targets = catalog.between(start_us, end_us).at_least(magnitude)
    hit, successful = caught(spells, targets)
    alerts = {spell.alert for spell in spells}
    running = {spell.alert for spell in spells if spell.end_us >= end_us}
    usual = sum(spell.usual_per_us * max(0, min(spell.end_us, end_us) - spell.start_us) for spell in spells)
    return TrackRecord(
        start_us, magnitude, len(alerts), len(successful), len(targets), int(hit.sum()), usual, len(running)
    )
