"""Advisories against the truth: whole monitors on simulated networks, with a threefold coupling or none."""

import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np

from telluria.alerts.scoring import spells_of
from telluria.models.geography import distance_km
from telluria.models.simulation.earthquakes import earthquakes
from telluria.models.times import DAY_US, YEAR_US, parse_time
from telluria.monitor.config.file import parse_config
from telluria.monitor.config.regions import preset
from telluria.monitor.hub.hub import Hub
from telluria.monitor.simulation.blocks import SimulatedBlocks
from telluria.monitor.simulation.folder import config_text
from telluria.monitor.simulation.history import add_events, replay_history
from telluria.monitor.simulation.networks import scenario_of
from telluria.monitor.store import alerts as records
from telluria.monitor.store.database import Store

TAIWAN = preset("taiwan")
START_US = parse_time("2012")
COUPLED = "SHCH"
NETWORK = [COUPLED, "FENL", "YULI", "CHCH"]
PERSISTENCE_US = 14 * DAY_US
_STEP_US = DAY_US // 24


def network(seed, coupled, stations=NETWORK):
    return scenario_of(TAIWAN, START_US - 3 * YEAR_US, stations, [COUPLED] * coupled, seed=seed)


def run_monitor(directory, scenario, end_us):
    text = config_text(TAIWAN, scenario, "[training]\nsearch = false")
    (directory / "telluria.toml").write_text(text)
    with Hub(parse_config(text, directory)) as hub:
        add_events(hub, earthquakes(scenario, scenario.start_us, end_us), end_us)
        replay_history(hub, SimulatedBlocks(scenario), START_US, end_us, lambda share: None)


def compare(messages, scenario, end_us):
    """From the first advisory on. Delays are in days, and NaN for a true spell that got no advisory."""
    grid, start_us = TAIWAN.grid, messages[0].sent_us
    times_us = np.arange(start_us, end_us, _STEP_US)
    under = np.zeros((len(times_us), grid.size), dtype=bool)
    for spell in spells_of(messages):
        under[(spell.start_us <= times_us) & (times_us < spell.end_us)] |= spell.area.mask
    away_km = distance_km(*TAIWAN.stations[COUPLED], *grid.centres())
    coupled, beyond = away_km <= scenario.radius_km, away_km > scenario.radius_km + 25  # half a diagonal
    on = under[:, coupled].any(1)

    starts, ends, flaps = [], [], 0
    for from_us, until_us in pairwise([*scenario.switches_us(COUPLED, end_us), end_us]):
        active = bool(scenario.state(COUPLED, from_us + 1))
        right = on[(from_us <= times_us) & (times_us < until_us)] == active
        settled = on[(from_us + PERSISTENCE_US <= times_us) & (times_us < until_us)] == active
        flaps += int((settled[:-1] & ~settled[1:]).sum())
        if from_us >= start_us and until_us - from_us >= PERSISTENCE_US and not right[0]:
            (starts if active else ends).append(right.argmax() * _STEP_US / DAY_US if right.any() else np.nan)
    return {
        "starts": starts,
        "ends": ends,
        "flaps": flaps,  # ends in an active spell, or starts in a quiet one, after the persistence time
        "covered": under[on][:, coupled].mean(),  # of the coupled cells, while an advisory is in force
        "covered_last": under[on][-1, coupled].mean(),
        "outside": under[:, beyond].sum() / under.sum(),  # of the area-time
        "alerts": sum(message.event == "raised" for message in messages),
        "messages": len(messages),
    }


def study(directory, seed, coupled, years):
    scenario, end_us = network(seed, coupled), START_US + years * 365 * DAY_US
    run_monitor(directory, scenario, end_us)
    with Store(directory) as store:
        advisories = records.messages(store, topic="advisory")
        notices = len(records.messages(store, topic="notice"))
    if not advisories:
        return f"no advisory; {notices} notices to operators"
    found = compare(advisories, scenario, end_us)
    return (
        f"first after {(advisories[0].sent_us - START_US) / YEAR_US:.1f} years; "
        f"{found['alerts']} advisories, "
        f"{found['messages']} messages, {found['flaps']} flaps; {found['covered']:.0%} of the coupled cells "
        f"({found['covered_last']:.0%} at the end), {found['outside']:.0%} of area-time elsewhere;\n"
        f"    days to start {np.round(found['starts'], 1)}, to end {np.round(found['ends'], 1)}"
    )


if __name__ == "__main__":
    for seed, coupled in ((11, True), (12, True), (13, True), (14, True), (15, False), (16, False)):
        with tempfile.TemporaryDirectory() as folder:
            print(
                f"seed {seed}, {'coupled' if coupled else 'unrelated'}:",
                study(Path(folder), seed, coupled, 5),
                flush=True,
            )
