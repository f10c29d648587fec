"""One run of `simulate`, in each of its three forms."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from telluria.ingest.notes import note
from telluria.models.errors import InputError
from telluria.models.seismicity.catalog import Catalog
from telluria.models.simulation.earthquakes import earthquakes
from telluria.models.simulation.scenario import Scenario
from telluria.models.times import YEAR_US, format_day, format_time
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
    """Write a catalogue, and a miniSEED file for each channel and day, ready for a replay."""
    from telluria.ingest.miniseed import encode
    from telluria.monitor.reports.catalog_table import write_catalog
    from telluria.monitor.simulation.records import NETWORK, packets

    directory, start_us, end_us = simulation.directory, simulation.start_us, simulation.end_us
    waveforms, catalog = directory / "waveforms", directory / "catalog.csv"
    folder.keep_config(directory, simulation.config_text())
    folder.write_truth(directory, simulation.scenario, start_us, end_us)
    with catalog.open("wb") as file:
        write_catalog(simulation.events(EARLIEST_US, end_us), file)
    with progress("Simulating") as show:
        for packet in packets(simulation.scenario, start_us, end_us, simulation.rate_hz):
            if records := encode(packet, NETWORK, record_length=4096):
                (waveforms / packet.station).mkdir(parents=True, exist_ok=True)
                name = f"{packet.station}.{packet.channel}.{format_day(packet.start_us)}.mseed"
                (waveforms / packet.station / name).write_bytes(b"".join(records))
            show((packet.end_us - start_us) / (end_us - start_us))
    note(f"Next: telluria replay {directory} --waveforms {waveforms} --catalog {catalog}")


def as_blocks(simulation: Simulation) -> None:
    """Run a monitor through the period on simulated blocks, which is much faster than on samples."""
    from telluria.monitor.hub.hub import Hub
    from telluria.monitor.jobs.replay import require_no_failure
    from telluria.monitor.simulation.blocks import SimulatedBlocks
    from telluria.monitor.simulation.history import add_events, replay_history
    from telluria.monitor.supervisor import start_log

    directory, start_us, end_us = simulation.directory, simulation.start_us, simulation.end_us
    config = folder.keep_config(directory, simulation.config_text())
    complete_us = end_us if simulation.catalog is None else min(end_us, int(simulation.catalog.time_us[-1]))
    start_log()
    with Hub(config) as hub, progress("Simulating") as show:
        folder.write_truth(directory, simulation.scenario, start_us, end_us)
        add_events(hub, simulation.events(EARLIEST_US, end_us), complete_us)
        replay_history(hub, SimulatedBlocks(simulation.scenario), start_us, end_us, show)
        require_no_failure(hub.store)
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
