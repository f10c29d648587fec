"""`telluria simulate`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.models.errors import InputError
from telluria.models.times import DAY_US, MINUTE_US, YEAR_US, parse_duration, parse_time
from telluria.monitor.cli.inputs import reads_tables
from telluria.monitor.cli.options import BoxText, ListCommand, RegionName, Seed, new_app

if TYPE_CHECKING:
    from telluria.models.seismicity.catalog import Catalog
    from telluria.models.simulation.scenario import Scenario

app = new_app()

_LEAD_IN_US = 3 * YEAR_US  # of earthquakes before the stations start, so that a forecast can be made at once
_LONGEST_US = 100 * YEAR_US


class Form(StrEnum):
    """How the simulated data is handed over."""

    files = "files"
    servers = "servers"
    blocks = "blocks"


class Seismicity(StrEnum):
    """What makes the simulated earthquakes."""

    clustered = "clustered"
    blocks = "blocks"


_DURATIONS = {Form.files: "3d", Form.servers: "6h", Form.blocks: "2y"}


def _codes(text: str) -> list[str]:
    return [code.strip().upper() for code in text.split(",") if code.strip()]


def _period(
    form: Form, start: str | None, duration: str | None, earlier_start_us: int | None
) -> tuple[int, int]:
    """Servers start by default so as to end their backlog now, or where they started in an earlier run."""
    from telluria.monitor.clock import wall_clock_us

    now_us = wall_clock_us() // MINUTE_US * MINUTE_US
    duration_us = parse_duration(duration or _DURATIONS[form])
    if not MINUTE_US <= duration_us <= _LONGEST_US:
        raise InputError("--duration must lie between a minute and 100 years")
    if form is Form.servers and start is None:
        return earlier_start_us or now_us - duration_us, now_us
    start_us = parse_time(start or "2012")
    if start_us < parse_time("1975"):
        raise InputError("--start must be in 1975 or later")
    if form is not Form.blocks and start_us + duration_us > now_us:
        raise InputError(
            "the period ends in the future, and a monitor sets such samples aside; start earlier"
        )
    return start_us, start_us + duration_us


def _block_model(scenario: "Scenario", end_us: int, lattice: str) -> "Catalog":
    from dataclasses import replace

    import numpy as np

    from telluria.models.studies.block_model import Fault, block_catalog

    along, _, down = lattice.lower().partition("x")
    if not (along.isdecimal() and down.isdecimal()):
        raise InputError(f"{lattice!r} is not a lattice; write it like 250x100")
    fault, random = Fault(int(along), int(down)), scenario.random("block model")
    events = block_catalog(scenario.box, scenario.start_us, end_us, scenario.mc, 1200, random, fault)
    return replace(events, magnitude_type=np.full(len(events), scenario.scale, dtype=object))


@app.command(cls=ListCommand)
@reads_tables
def simulate(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder for the simulation.")],
    form: Annotated[
        Form,
        typer.Option(
            "--as", help="Files, local SeedLink and FDSN servers, or blocks straight into a monitor."
        ),
    ] = Form.files,
    region: RegionName = None,
    box: BoxText = None,
    start: Annotated[
        str | None, typer.Option(help="When the stations start. [default: 2012; servers: so as to reach now]")
    ] = None,
    duration: Annotated[
        str | None,
        typer.Option(
            help="How long they record; for servers, the backlog. [default: 3d; servers: 6h; blocks: 2y]"
        ),
    ] = None,
    stations: Annotated[
        str | None, typer.Option(help="A number, or codes like YULI,SHCH. [default: 20]")
    ] = None,
    couple: Annotated[
        str, typer.Option(help="Stations whose state sets the rate of earthquakes nearby.")
    ] = "",
    factor: Annotated[float, typer.Option(help="How much higher that rate is in state 1.")] = 3.0,
    radius: Annotated[float, typer.Option(min=0, metavar="KM", help="How far the coupling reaches.")] = 50.0,
    dwell: Annotated[str, typer.Option(help="How long a state lasts on average.")] = "61d",
    variance_ratio: Annotated[float, typer.Option(help="How much larger V is in state 1.")] = 4.0,
    clean: Annotated[
        bool, typer.Option("--clean", help="Leave out every fault, and the daily cycle.")
    ] = False,
    rate: Annotated[float, typer.Option(metavar="HZ", help="Samples a second.")] = 1.0,
    catalog: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH...", help="A real catalogue, in place of simulated earthquakes."),
    ] = None,
    seismicity: Annotated[
        Seismicity,
        typer.Option(help="Simulate earthquakes by the ETAS laws, or with the two-layer block model."),
    ] = Seismicity.clustered,
    lattice: Annotated[str, typer.Option(help="The block model's size.")] = "250x100",
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="TOML tables to add to the config.")
    ] = None,
    speed: Annotated[
        float, typer.Option(min=0, max=1e6, help="Servers: times real time, until the present is reached.")
    ] = 1.0,
    seedlink_port: Annotated[
        int, typer.Option(min=0, max=65535, help="Servers: 0 takes any free port.")
    ] = 18000,
    fdsn_port: Annotated[int, typer.Option(min=0, max=65535, help="Servers: 0 takes any free port.")] = 18080,
    seed: Seed = 0,
    reading: ReadOptions = DEFAULT,
) -> None:
    """Make a network and a catalogue with known truth. The region is Taiwan unless another is given.

    DIR gets a ready config, and the true states in truth.csv.
    """
    from telluria.ingest.files.text import read_text
    from telluria.models.simulation.scenario import CLEAN, Faults
    from telluria.monitor.config.file import parse_config
    from telluria.monitor.library.arguments import as_region
    from telluria.monitor.library.catalogs import load_catalog
    from telluria.monitor.simulation import folder, simulation
    from telluria.monitor.simulation.networks import scenario_of
    from telluria.monitor.simulation.records import require_rate

    if (catalog is not None) + (seismicity is Seismicity.blocks) + bool(couple) > 1:
        raise InputError(
            "--couple, --catalog and --seismicity blocks each decide the earthquakes; give only one"
        )
    require_rate(rate)
    place = as_region(region or (None if box else "taiwan"), box)
    start_us, end_us = _period(form, start, duration, (folder.recorded(directory) or {}).get("start_us"))
    scenario = scenario_of(
        place,
        start_us - _LEAD_IN_US,
        None if stations is None else int(stations) if stations.isdecimal() else _codes(stations),
        _codes(couple),
        seed=seed,
        dwell_days=parse_duration(dwell) / DAY_US,
        variance_ratio=variance_ratio,
        factor=factor,
        radius_km=radius,
        faults=CLEAN if clean else Faults(),
    )
    events = None
    if catalog:
        if not len(events := load_catalog(catalog, reading)):
            raise InputError("the catalogue holds no earthquake")
    elif seismicity is Seismicity.blocks:
        events = _block_model(scenario, start_us + _LEAD_IN_US if form is Form.servers else end_us, lattice)
    settings = read_text(config) if config else ""
    run = simulation.Simulation(directory, place, scenario, start_us, end_us, rate, events, settings)
    parse_config(run.config_text(), directory)
    if form is Form.servers:
        simulation.require_servable(scenario, end_us - start_us, rate)
    folder.reserve(
        directory,
        scenario,
        form=form.value,
        start_us=start_us,
        end_us=end_us if form is Form.files else None,
        rate_hz=rate,
        given_events=None if events is None else len(events),
        settings=settings,
    )
    if form is Form.files:
        simulation.as_files(run)
    elif form is Form.blocks:
        simulation.as_blocks(run)
    else:
        simulation.as_servers(run, speed, seedlink_port, fdsn_port)
