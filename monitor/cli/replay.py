"""`telluria replay`."""

from pathlib import Path
from typing import Annotated

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.models.errors import InputError
from telluria.models.times import format_minute, format_second, parse_time
from telluria.monitor.cli.inputs import reads_waveforms
from telluria.monitor.cli.options import Directory, ListCommand, new_app

app = new_app()
Paths = list[Path] | None
CatalogName = Annotated[
    str | None, typer.Option(metavar="NAME", help="The config's catalogue that the files are from.")
]
States = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Stations' ready states, as `telluria states` writes them."),
]
Indexes = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Stations' indexes. Their states are trained on the past only."),
]


@app.command(cls=ListCommand)
@reads_waveforms
def replay(
    directory: Directory,
    waveforms: Annotated[Paths, typer.Option(metavar="PATH...", help="Waveform files or folders.")] = None,
    catalog: Annotated[Paths, typer.Option(metavar="PATH...", help="Catalogue files or folders.")] = None,
    catalog_source: CatalogName = None,
    states: States = None,
    indexes: Indexes = None,
    start: Annotated[str | None, typer.Option(help="Leave out waveforms before this time.")] = None,
    end: Annotated[str | None, typer.Option(help="Stop at this time.")] = None,
    reading: ReadOptions = DEFAULT,
) -> None:
    """Send history through the live path. It can be stopped and run again, and it sends no message.

    The replay covers the time of the waveforms. With none, it covers --start to --end, or just the
    catalogue's last moment.
    """
    from telluria.ingest.notes import note
    from telluria.monitor.clock import wall_clock_us
    from telluria.monitor.config.file import load_config
    from telluria.monitor.config.folder import is_simulated
    from telluria.monitor.hub.hub import Hub
    from telluria.monitor.jobs.replay import replay_catalog, require_no_failure
    from telluria.monitor.jobs.replay_files import replay_files
    from telluria.monitor.library.replaying import (
        StationSeries,
        let_sources_carry_on,
        load_sources,
        replayed_sources,
    )
    from telluria.monitor.notes import progress
    from telluria.monitor.supervisor import start_log

    config = load_config(directory)
    if not waveforms and not catalog:
        raise InputError("give --waveforms, --catalog or both")
    start_us, end_us = (None if text is None else parse_time(text) for text in (start, end))
    if start_us is not None and end_us is not None and start_us >= end_us:
        raise InputError("--end must come after --start")
    now_us = wall_clock_us()
    if max(start_us or 0, end_us or 0) > now_us:
        raise InputError(
            f"a replay cannot go into the future, and it is now {format_minute(now_us)}: "
            "the monitor's clock would never come back"
        )
    sources = replayed_sources(config, catalog, reading, catalog_source) if catalog else []
    stations = StationSeries.read(states, indexes, reading)
    start_log()
    with Hub(config) as hub, progress("Replaying") as show:
        simulated = next(filter(is_simulated, [*(waveforms or ()), *(catalog or ())]), None)
        if simulated and not hub.store.simulated:
            if hub.store.clock_us:
                raise InputError(f"{simulated} is simulated, and {directory} holds real data; use a new one")
            with hub.store.transaction():
                hub.store.put("simulated", True)
            note(f"{simulated} is simulated, so {directory} is now marked as simulated, for good.")
        load_sources(hub, sources)
        stations.load(hub)
        if waveforms:
            replay_files(hub, waveforms, reading, start_us, end_us, show)
        else:
            end_us = end_us or min(max(int(sources[-1].events.time_us[-1]), start_us or 0) + 1, now_us)
            start_us = start_us or end_us
            replay_catalog(
                hub, f"catalog {sum(len(s.events) for s in sources)} from {start_us}", start_us, end_us, show
            )
        let_sources_carry_on(hub, sources)
        note(f"Replayed up to {format_second(hub.now_us)}. See `telluria status {directory}`.")
        require_no_failure(hub.store)
