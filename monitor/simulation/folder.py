"""A simulation's folder: its config, its truth, and the mark that tells it from a real monitor's."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from telluria.models.errors import InputError
from telluria.models.plain import plain
from telluria.models.simulation.scenario import Scenario
from telluria.models.simulation.signals import FULL_SCALE
from telluria.monitor.config.file import Config, load_config, parse_config
from telluria.monitor.config.folder import CONFIG_FILE, MARK_FILE
from telluria.monitor.config.regions import PRESETS, Region
from telluria.monitor.reports.output import Columns, iso_times, write_csv

TRUTH_FILE = "truth.csv"


def recorded(directory: Path) -> dict[str, Any] | None:
    """What a folder was simulated from, or None if it is new or empty. Any other folder is refused."""
    if not directory.exists() or not any(directory.iterdir()):
        return None
    try:
        mark = json.loads((directory / MARK_FILE).read_text(encoding="utf-8"))
    except (FileNotFoundError, ValueError):
        mark = None
    if not isinstance(mark, dict) or (
        (directory / CONFIG_FILE).exists() and not load_config(directory).simulated
    ):
        raise InputError(f"{directory} is not a simulation's folder, and is left as it is; name a new one")
    return mark


def reserve(directory: Path, scenario: Scenario, **recipe: Any) -> None:
    """Mark a new folder as this simulation's, or make sure that it already is."""
    mark = plain({**recipe, "scenario": asdict(scenario)})
    if (found := recorded(directory)) is None:
        directory.mkdir(parents=True, exist_ok=True)
        (directory / MARK_FILE).write_text(json.dumps(mark, indent=1), encoding="utf-8")
    elif found != mark:
        raise InputError(f"{directory} holds another simulation; repeat its options, or name a new folder")


def config_text(region: Region, scenario: Scenario, *more: str) -> str:
    """A config for the simulated network, followed by `more` tables."""
    box, known = region.box, PRESETS.get(region.name)
    lines = ["# A simulated network. `telluria init` writes a config with every setting explained."]
    lines += ["simulated = true", "", "[region]", *([f'preset = "{region.name}"'] if known else [])]
    if known is None or known.box != box:
        lines.append(f"box = [{box.south}, {box.north}, {box.west}, {box.east}]")
    for site in scenario.sites:
        lines += ["", f"[stations.{site.name}]", f"latitude = {site.latitude}"]
        lines += [f"longitude = {site.longitude}", f"full_scale = {FULL_SCALE}"]
    return "\n\n".join(["\n".join(lines), *(text.strip() for text in more if text)]) + "\n"


def keep_config(directory: Path, text: str) -> Config:
    """Write the config, unless there is one: the user may have added to it."""
    if not (directory / CONFIG_FILE).exists():
        parse_config(text, directory)
        (directory / CONFIG_FILE).write_text(text, encoding="utf-8")
    return load_config(directory)


def write_truth(directory: Path, scenario: Scenario, start_us: int, end_us: int) -> None:
    """Each station's true states, a row for each stay."""

    def stays(station: str) -> Columns:
        switches_us = scenario.switches_us(station, end_us)
        edges_us = np.r_[start_us, switches_us[switches_us > start_us], end_us]
        times = {"start": iso_times(edges_us[:-1]), "end": iso_times(edges_us[1:])}
        return {"station": station, **times, "state": scenario.state(station, edges_us[:-1])}

    with (directory / TRUTH_FILE).open("wb") as file:
        write_csv(("station", "start", "end", "state"), (stays(site.name) for site in scenario.sites), file)
