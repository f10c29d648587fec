"""One run of `simulate`, in each of its three forms."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from telluria.ingest.notes import note
from telluria.models.errors import InputError
from telluria.models.seismicity.catalog import Catalog
from telluria.models.simulation.earthquakes import earthquakes
from telluria.models.simulation.scenario import Scenario
from telluria.models.times import YEAR_US, format_time
from telluria.monitor.config.regions import Region
from telluria.monitor.notes import progress
from telluria.monitor.simulation import folder
from telluria.monitor.store.database import EARLIEST_US

MAX_SERVED_SAMPLES = 100_000_000  # the servers keep what they serve in memory


@dataclass(frozen=True)
class Simulation:
    """What `telluria simulate` was asked for."""

    directory: Path
    region: Region
    scenario: Scenario
    start_us: int  # of the stations' records; the earthquakes start earlier
    end_us: int
    rate_hz: float
    catalog: Catalog | None  # stands in for the scenario's own earthquakes
    settings: str  # more tables for the config

    def events(self, start_us: int, end_us: int) -> Catalog:
        """The earthquakes of a period: the given catalogue's, or simulated ones."""
        if self.catalog is None:
            return earthquakes(self.scenario, start_us, end_us)
        return self.catalog.between(start_us, end_us)

    def config_text(self, sources: str = "") -> str:
        """The config of a monitor of this network."""
        return folder.config_text(self.region, self.scenario, sources, self.settings)


def as_files(simulation: Simulation) -> None:
    """Write waveforms and a catalogue, ready for a replay."""
    from telluria.monitor.simulation.files import CATALOG_FILE, WAVEFORMS, write_events, write_waveforms

    directory, scenario, period = (
        simulation.directory,
        simulation.scenario,
        (simulation.start_us, simulation.end_us),
    )
    folder.keep_config(directory, simulation.config_text())
    folder.write_truth(directory, scenario, *period)
    write_events(directory, simulation.events(EARLIEST_US, simulation.end_us))
    with progress("Simulating") as show:
        write_waveforms(directory, scenario, *period, simulation.rate_hz, show)
    inputs = f"--waveforms {directory / WAVEFORMS} --catalog {directory / CATALOG_FILE}"
    note(f"Next: telluria replay {directory} {inputs}")


def as_blocks(simulation: Simulation) -> None:
    """Run a monitor through the period on simulated blocks, which is much faster than on samples."""
    from telluria.monitor.hub.hub import Hub
    from telluria.monitor.simulation.blocks import SimulatedBlocks
    from telluria.monitor.simulation.history import add_events, replay_history, require_no_failed_job
    from telluria.monitor.supervisor import start_log

    directory, scenario, period = (
        simulation.directory,
        simulation.scenario,
        (simulation.start_us, simulation.end_us),
    )
    config = folder.keep_config(directory, simulation.config_text())
    events = simulation.events(EARLIEST_US, simulation.end_us)
    complete_until_us = simulation.end_us
    if simulation.catalog is not None:
        complete_until_us = min(complete_until_us, int(simulation.catalog.time_us[-1]))
    start_log()
    with Hub(config) as hub, progress("Simulating") as show:
        folder.write_truth(directory, scenario, *period)
        add_events(hub, events, complete_until_us)
        replay_history(hub, SimulatedBlocks(scenario), *period, show)
    require_no_failed_job(directory)
    note(f"Simulated up to {format_time(hub.now_us)}. See `telluria status {directory}`.")


def as_servers(simulation: Simulation, speed: float, seedlink_port: int, fdsn_port: int) -> None:
    """Serve the network through local SeedLink and FDSN servers, until a signal comes."""
    from telluria.monitor.simulation.broadcast import Broadcast, sources_text
    from telluria.monitor.simulation.serving.fdsn import FdsnServer
    from telluria.monitor.simulation.serving.seedlink import SeedLinkServer
    from telluria.monitor.supervisor import Supervisor

    directory, scenario, start_us = simulation.directory, simulation.scenario, simulation.start_us
    supervisor = Supervisor()
    broadcast = Broadcast(scenario, simulation.events, start_us, simulation.rate_hz)
    holdings = broadcast.holdings
    with SeedLinkServer(holdings, seedlink_port) as seedlink, FdsnServer(holdings, fdsn_port) as fdsn:
        broadcast.send_until(simulation.end_us)
        folder.write_truth(directory, scenario, start_us, simulation.end_us + 10 * YEAR_US)
        sources = sources_text(scenario, start_us, simulation.rate_hz, seedlink.address, fdsn.url)
        folder.keep_config(directory, simulation.config_text(sources))
        note(f"SeedLink at {seedlink.address}, FDSN at {fdsn.url}. Next: telluria run {directory}")
        supervisor.start(partial(broadcast.follow, speed, supervisor.stop))
        supervisor.wait()


def require_servable(scenario: Scenario, duration_us: int, rate_hz: float) -> None:
    """Refuse a simulation with more samples than its servers can hold in memory."""
    samples = 2 * len(scenario.sites) * rate_hz * max(duration_us / 1e6, 86_400)
    if samples > MAX_SERVED_SAMPLES:
        raise InputError(
            f"the servers would hold {samples:,.0f} samples, and the limit is {MAX_SERVED_SAMPLES:,}; "
            "lower --duration, --stations or --rate"
        )
