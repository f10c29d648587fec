"""`telluria reprocess`."""

from typing import Annotated

import typer

from telluria.models.times import parse_time
from telluria.monitor.cli.options import Directory, Stations, new_app

app = new_app()


@app.command()
def reprocess(
    directory: Directory,
    station: Stations = None,
    start: Annotated[str | None, typer.Option(help="Only from this time.")] = None,
) -> None:
    """Compute blocks again from the archived means, with the config's gains, azimuths and epochs.

    Stop the monitor first. Posteriors, forecasts and alerts that were issued stay as they were.
    """
    from telluria.ingest.notes import note
    from telluria.models.geoelectric.sampling import BLOCK_US
    from telluria.monitor.config.file import load_config
    from telluria.monitor.hub import reprocessing
    from telluria.monitor.hub.hub import Hub
    from telluria.monitor.store.archive import mark_span
    from telluria.monitor.store.stations import chosen_stations

    since = parse_time(start) // BLOCK_US if start else 0
    with Hub(load_config(directory)) as hub:
        for found in chosen_stations(hub.store, station or ()):
            first = max(found.first_block or 0, since, reprocessing.earliest_block(found))
            if count := max((found.next_block or 0) - first, 0):
                with hub.store.transaction():
                    mark_span(hub.store, found.code, first, first + count)
                reprocessing.catch_up(hub)
            note(f"{found.code}: {count // found.sampling.step:,} blocks computed from the archive")
