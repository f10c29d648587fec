"""Tests and searches as JSON and as readable text."""

from collections.abc import Sequence
from typing import Any

from telluria.models.arrays import Array
from telluria.models.geoelectric.assessment import Assessment
from telluria.models.geoelectric.grid_search import Search
from telluria.models.geography import Grid
from telluria.models.times import format_time

Document = dict[str, Any]
CAVEAT = (
    "p is the circular-shift test; `validated` holds false discoveries across these stations to 5%.\n"
    "GCL and R_EQS are as published. Their null also passes many slow series that have no skill."
)


def station_report(station: str, found: Assessment, p_value: float, validated: bool, grid: Grid) -> Document:
    """A map is a list of rows, from the south, of cells from the west."""

    def shaped(columns: dict[str, Array]) -> Document:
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
        "maps": shaped(shift.maps.columns() | {"reliable": reliable}),
        "paper": {
            "gcl": paper.gcl,
            "r_eqs": paper.r_eqs,
            "events": paper.maps.events.sum(),
            "maps": shaped(paper.maps.columns()),
        },
    }


def search_report(station: str, search: Search, validated: bool, grid: Grid) -> Document:
    """The paper's figures are those of the setting that the paper would choose."""
    report = station_report(station, search.chosen.assessment, search.p_value, validated, grid)
    paper = station_report(station, search.paper_choice.assessment, search.p_value, validated, grid)["paper"]
    settings = search.summary()
    return report | settings | {"paper": settings["paper"] | paper}


def stations_text(stations: Sequence[Document]) -> str:
    """A line for each station's report."""
    width = max(7, *(len(s["station"]) for s in stations))
    lines = [f"{'station':<{width}}  events near       p  validated  reliable cells    GCL  R_EQS"]
    for s in stations:
        lines.append(
            f"{s['station']:<{width}}  {s['background_events_near']:>11}  {s['p_value']:6.4f}"
            f"  {'yes' if s['validated'] else 'no':>9}  {s['reliable_cells']:>14}"
            f"  {s['paper']['gcl']:5.3f}  {s['paper']['r_eqs']:5.3f}"
        )
    return "\n".join([*lines, "", CAVEAT])


def settings_text(station: Document) -> str:
    """A line for each setting of a station's search."""
    lines = [station["station"], "  window  clusters  regimes  uncorrected p    GCL  R_EQS"]
    for s in station["settings"]:
        choices = (("chosen", station["chosen"]), ("the paper's choice", station["paper"]["chosen"]))
        marks = ", ".join(mark for mark, chosen in choices if s == chosen)
        lines.append(
            f"  {s['window_days']:5.2f}d  {s['clusters']:>8}  {'yes' if s['persistent'] else 'no':>7}"
            f"  {s['uncorrected_p_value']:13.4f}  {s['gcl']:5.3f}  {s['r_eqs']:5.3f}  {marks}".rstrip()
        )
    return "\n".join(lines)
