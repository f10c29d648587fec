"""Models, tests and searches as JSON and as readable text."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from telluria.models.arrays import Array
from telluria.models.geoelectric.assessment import Assessment
from telluria.models.geoelectric.grid_search import Search, Setting
from telluria.models.geoelectric.reliability import Maps
from telluria.models.geoelectric.station_model import StationModel
from telluria.models.geography import Grid
from telluria.models.times import DAY_US, describe_duration, format_time

Report = dict[str, Any]
MAP_COLUMNS = ("events", "events_in_1", "r_f", "d", "r_d", "active_state")
CAVEAT = (
    "p is the circular-shift test; `validated` holds false discoveries across these stations to 5%.\n"
    "GCL and R_EQS are as published. Their null also passes many slow series that have no skill."
)


def describe_model(model: StationModel) -> str:
    stays = "states last {} and {} on average".format(*map(describe_duration, model.dwell_us))
    verdict = stays if model.persistent else f"no regimes found ({stays})"
    if model.evidence <= 0:
        verdict = "no regimes found (two states fit no better than one)"
    return verdict if model.converged else f"{verdict}; the training did not converge"


def map_columns(maps: Maps) -> dict[str, Array]:
    return {name: getattr(maps, name) for name in MAP_COLUMNS}


def station_report(station: str, found: Assessment, p_value: float, validated: bool, grid: Grid) -> Report:
    """A map is a list of rows, from the south, of cells from the west."""

    def shaped(columns: dict[str, Array]) -> Report:
        return {name: values.reshape(grid.rows, grid.columns) for name, values in columns.items()}

    shift, paper = found.shift, found.paper
    reliable = shift.passing & validated
    return {
        "station": station,
        "p_value": p_value,
        "validated": validated,
        "statistic": shift.statistic,
        "start": format_time(found.start_us),
        "end": format_time(found.end_us),
        "share_of_state_1": shift.maps.share,
        "background_events_near": shift.maps.events[shift.near].sum(),
        "reliable_cells": reliable.sum(),
        "maps": shaped(map_columns(shift.maps) | {"reliable": reliable}),
        "paper": {
            "gcl": paper.gcl,
            "r_eqs": paper.r_eqs,
            "events": paper.maps.events.sum(),
            "maps": shaped(map_columns(paper.maps)),
        },
    }


def _setting_report(setting: Setting) -> Report:
    model, found = setting.model, setting.assessment
    return {
        "window_days": model.length_us / DAY_US,
        "clusters": model.clusters,
        "persistent": model.persistent,
        "converged": model.converged,
        "dwell_days": [dwell_us / DAY_US for dwell_us in model.dwell_us],
        "statistic": found.shift.statistic,
        "uncorrected_p_value": found.shift.p_value,
        "gcl": found.paper.gcl,
        "r_eqs": found.paper.r_eqs,
    }


def settings_report(search: Search) -> Report:
    return {
        "p_value": search.p_value,
        "chosen": _setting_report(search.chosen),
        "paper": {"chosen": _setting_report(search.paper_choice)},
        "settings": [_setting_report(setting) for setting in search.settings],
    }


def search_report(station: str, search: Search, validated: bool, grid: Grid) -> Report:
    """The paper's figures are those of the setting that the paper would choose."""
    report = station_report(station, search.chosen.assessment, search.p_value, validated, grid)
    paper = station_report(station, search.paper_choice.assessment, search.p_value, validated, grid)["paper"]
    settings = settings_report(search)
    return report | settings | {"paper": settings["paper"] | paper}


def network_report(stations: Sequence[Report], grid: Grid) -> Report:
    return {"stations": stations, "grid": asdict(grid)}


def stations_text(stations: Sequence[Report]) -> str:
    width = max(7, *(len(s["station"]) for s in stations))
    lines = [f"{'station':<{width}}  events near       p  validated  reliable cells    GCL  R_EQS"]
    for s in stations:
        lines.append(
            f"{s['station']:<{width}}  {s['background_events_near']:>11}  {s['p_value']:6.4f}"
            f"  {'yes' if s['validated'] else 'no':>9}  {s['reliable_cells']:>14}"
            f"  {s['paper']['gcl']:5.3f}  {s['paper']['r_eqs']:5.3f}"
        )
    return "\n".join([*lines, "", CAVEAT])


def settings_text(station: Report) -> str:
    lines = [station["station"], "  window  clusters  regimes  uncorrected p    GCL  R_EQS"]
    for s in station["settings"]:
        choices = (("chosen", station["chosen"]), ("the paper's choice", station["paper"]["chosen"]))
        marks = ", ".join(mark for mark, chosen in choices if s == chosen)
        lines.append(
            f"  {s['window_days']:5.2f}d  {s['clusters']:>8}  {'yes' if s['persistent'] else 'no':>7}"
            f"  {s['uncorrected_p_value']:13.4f}  {s['gcl']:5.3f}  {s['r_eqs']:5.3f}  {marks}".rstrip()
        )
    return "\n".join(lines)
