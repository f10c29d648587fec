"""`telluria archive`."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from telluria.ingest.notes import note
from telluria.models.errors import InputError
from telluria.models.times import format_time, parse_time
from telluria.monitor.cli.options import Directory, Json, new_app
from telluria.monitor.reports.output import iso_times, print_json, write_csv

if TYPE_CHECKING:
    from telluria.monitor.store.database import Store

app = new_app()
Answer = tuple[dict[str, Any], str]  # as JSON, and as text


@app.command()
def archive(
    directory: Directory,
    action: Annotated[
        Literal["list", "verify", "recompute"],
        typer.Argument(metavar="ACTION", help="list, verify or recompute."),
    ],
    hash: Annotated[
        str | None,
        typer.Option(help="For verify: a hash that you noted earlier, which must be in the archive."),
    ] = None,
    at: Annotated[
        str | None,
        typer.Option(help="For recompute: the forecast in force at this time. Default: the latest."),
    ] = None,
    number: Annotated[int | None, typer.Option(help="For recompute: the forecast's number.")] = None,
    sequence_forecast: Annotated[
        int | None, typer.Option(metavar="N", help="For recompute: the number of a sequence's forecast.")
    ] = None,
    refit: Annotated[bool, typer.Option("--refit", help="For recompute: fit its model again too.")] = False,
    json: Json = False,
) -> None:
    """List the issued forecasts, verify their hash chains, or recompute one from what was known then."""
    from telluria.monitor.store.database import open_store

    choices = {"--at": at, "--number": number, "--sequence-forecast": sequence_forecast}
    chosen = [name for name, value in choices.items() if value is not None]
    if hash is not None and action != "verify":
        raise InputError("--hash is only for verify")
    if (chosen or refit) and action != "recompute":
        raise InputError(f"{chosen[0] if chosen else '--refit'} is only for recompute")
    if len(chosen) > 1:
        raise InputError(f"give {' or '.join(chosen)}, but only one of them")
    if refit and sequence_forecast is not None:
        raise InputError("--refit is only for maps, not for --sequence-forecast")
    with open_store(directory) as store, store.snapshot():
        if store.simulated:
            note("SIMULATED data.")
        if action == "list":
            return _list(store, json)
        if action == "verify":
            report, text = _verified(store, hash and hash.strip().lower())
        elif sequence_forecast is not None:
            report, text = _sequence_recomputed(store, sequence_forecast)
        else:
            report, text = _recomputed(store, number, parse_time(at) if at else None, refit)
    return print_json(report) if json else print(text)


def _list(store: "Store", as_json: bool) -> None:
    import numpy as np

    from telluria.monitor.store.forecast_readers import listing

    names, rows = ["number", "time", "reason", "model", "hash"], listing(store)
    if as_json:
        entries = [dict(zip(names, row, strict=True)) | {"time": format_time(row[1])} for row in rows]
        return print_json({"forecasts": entries})
    table = {name: np.array([row[k] for row in rows]) for k, name in enumerate(names)}
    write_csv(names, [table | {"time": iso_times(table["time"])}] if rows else [])


def _verified(store: "Store", known_hash: str | None) -> Answer:
    from telluria.monitor.store import forecasts, sequences

    (count, last), (sequence_count, sequence_last) = forecasts.verify(store), sequences.verify(store)
    if known_hash and not forecasts.has_hash(store, known_hash):
        cause = "the archive was rewritten, or is another monitor's"
        raise InputError(f"no forecast has the hash {known_hash}: {cause}")
    report = {"intact": True, "forecasts": count, "hash": last}
    lines = [f"All {count:,} forecasts are as issued. The last hash is {last}."] if count else []
    if sequence_count:
        report |= {"sequence_forecasts": sequence_count, "sequence_hash": sequence_last}
        lines.append(
            f"All {sequence_count:,} sequence forecasts are as issued. The last hash is {sequence_last}."
        )
    return report, "\n".join(lines) or "The archive is empty."


def _recomputed(store: "Store", number: int | None, at_us: int | None, refit: bool) -> Answer:
    from telluria.monitor.jobs.forecasts.issuing import recompute
    from telluria.monitor.store.forecast_readers import latest
    from telluria.monitor.store.forecasts import load_issue

    issued = latest(store, at_us) if number is None else load_issue(store, number)
    if issued is None:
        raise InputError("no forecast had been issued by then")
    difference, time = recompute(store, issued, refit), format_time(issued.time_us)
    return {"same": True, "number": issued.number, "time": time, "largest_difference": difference}, (
        f"Forecast {issued.number} of {time} follows from the {issued.header['events']:,} events known then, "
        f"to within {difference:.3%}."
    )


def _sequence_recomputed(store: "Store", number: int) -> Answer:
    from telluria.monitor.jobs.sequences.issuing import recompute
    from telluria.monitor.store.sequences import load_archived

    archived = load_archived(store, number)
    recompute(store, archived)
    time = format_time(archived.forecast.time_us)
    text = f"Sequence forecast {number} of {time} follows exactly from the events known then and its seed."
    return {"same": True, "number": number, "time": time}, text
