"""`telluria archive`."""

from typing import Annotated, Literal

import typer

from telluria.models.errors import InputError
from telluria.models.times import format_time, parse_time
from telluria.monitor.cli.options import Directory, Json, new_app
from telluria.monitor.notes import note
from telluria.monitor.reports.output import iso_times, print_json, write_csv

app = new_app()


@app.command()
def archive(
    directory: Directory,
    action: Annotated[
        Literal["list", "verify", "recompute"],
        typer.Argument(metavar="ACTION", help="list, verify or recompute."),
    ],
    hash: Annotated[
        str | None,
        typer.Option(help="For verify: a hash that you noted earlier, which must be in the chain."),
    ] = None,
    at: Annotated[
        str | None,
        typer.Option(help="For recompute: the forecast in force at this time. Default: the latest."),
    ] = None,
    number: Annotated[int | None, typer.Option(help="For recompute: the forecast's number.")] = None,
    refit: Annotated[bool, typer.Option("--refit", help="For recompute: fit its model again too.")] = False,
    json: Json = False,
) -> None:
    """List the issued forecasts, verify their hash chain, or recompute one from what was known then."""
    import numpy as np

    from telluria.monitor.jobs.forecasts.issuing import recompute
    from telluria.monitor.store.database import open_store
    from telluria.monitor.store.forecast_readers import latest, listing
    from telluria.monitor.store.forecasts import load_issue, verify

    with open_store(directory) as store, store.snapshot():
        if store.simulated:
            note("SIMULATED data.")
        if action == "list":
            names = ["number", "time", "reason", "model", "hash"]
            rows = listing(store)
            table = {name: np.array([row[k] for row in rows]) for k, name in enumerate(names)}
            return write_csv(names, [table | {"time": iso_times(table["time"])}] if rows else [])
        if action == "verify":
            count, last = verify(store, hash and hash.strip().lower())
            report = {"intact": True, "forecasts": count, "hash": last}
            text = (
                f"All {count:,} forecasts are as issued. The last hash is {last}."
                if count
                else "The archive is empty."
            )
        else:
            issue = (
                latest(store, parse_time(at) if at else None) if number is None else load_issue(store, number)
            )
            if issue is None:
                raise InputError("no forecast had been issued by then")
            difference = recompute(store, issue, refit)
            report = {
                "same": True,
                "number": issue.number,
                "time": format_time(issue.time_us),
                "largest_difference": difference,
            }
            text = (
                f"Forecast {issue.number} of {report['time']} follows from the "
                f"{issue.header['events']:,} events known then, to within {difference:.3%}."
            )
    if json:
        print_json(report)
    else:
        print(text)
