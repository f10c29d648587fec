"""`telluria status`. It prints the report that the hub keeps in the store, so it starts at once."""

from collections.abc import Iterator
from typing import Any

from telluria.models.errors import InputError
from telluria.models.text import aligned
from telluria.models.times import describe_duration
from telluria.monitor.cli.options import Directory, Json, new_app
from telluria.monitor.reports.output import print_json
from telluria.monitor.store.database import open_store
from telluria.monitor.store.health import current_report
from telluria.monitor.store.integrity import find_damage

app = new_app()


def _duration(seconds: float | None) -> str:
    return "-" if seconds is None else describe_duration(round(seconds * 1e6))


def _station_row(station: dict[str, Any]) -> list[str]:
    faults = [f"{station['gaps']} gap{'s' * (station['gaps'] > 1)}"] if station["gaps"] else []
    if station["clipped_s"]:
        faults.append(f"{_duration(station['clipped_s'])} clipped (last burst {station['last_clipped']})")
    if station["flat_s"]:
        faults.append(f"{_duration(station['flat_s'])} flat")
    if station["set_aside"]:
        faults.append(f"{station['set_aside']} packets set aside ({station['set_aside_why']})")
    return [
        station["station"],
        station["data"],
        _duration(station["age_s"]),
        "-" if station["availability"] is None else f"{station['availability']:.1%}",
        f"{station['state']}: {station['detail']}",
        "-" if station["probability"] is None else f"{station['probability']:.2f}",
        station["flag"],
        ", ".join(faults) or "none",
    ]


def _lines(report: dict[str, Any]) -> Iterator[str]:
    running = "running" if report["running"] else "NOT RUNNING"
    if report["time"] is None:
        yield f"The monitor is {running}, and has made no report yet. Use `run` or `replay` to start it."
        return
    mark, when = "SIMULATED. " * report["simulated"], report["time"] + ", in a replay" * report["replayed"]
    yield f"{mark}The monitor of {report['region']} is {running}. As of {when}:"
    yield ""
    yield from (f"{problem['severity'].upper()}: {problem['text']}" for problem in report["problems"])
    if not report["problems"]:
        yield "The replay found no problem." if report["replayed"] else "No problems."
    if report["stations"]:
        rows = [["Station", "Data", "Age", "Available", "Model", "P(state 1)", "Flag", "Faults in 7 days"]]
        rows += map(_station_row, report["stations"])
        yield from ["", *aligned(rows), ""]
    else:
        yield from ["", "No station has sent data."]
    if not report["catalogs"]:
        yield "No catalogue has been read, so there is no forecast."
    for source in report["catalogs"]:
        until = f"until {source['complete_until']}" if source["complete_until"] else "for no period yet"
        yield f"Catalogue {source['name']}: complete from {source['scale']} {source['mc']:g}, {until}."
    yield from (f"{link['name']} works." for link in report["links"] if link["error"] is None)
    if (lag_s := report.get("replica_lag_s")) is not None:
        yield f"The replica is {_duration(lag_s)} behind."
    yield from (f"{n['time']} {n['subject']}: {n['text']}" for n in report["notices"][:10])


@app.command()
def status(directory: Directory, as_json: Json = False) -> None:
    """Show what works and what is broken."""
    with open_store(directory) as store:
        report = current_report(store)
        if damage := find_damage(store, within_s=0.3):
            raise InputError(f"the store is damaged ({damage}); restore a backup")
    if as_json:
        print_json(report)
    else:
        print("\n".join(_lines(report)).rstrip())
