"""A simulation as files."""

from collections.abc import Callable
from pathlib import Path

from telluria.ingest.miniseed import encode
from telluria.models.seismicity.catalog import Catalog
from telluria.models.simulation.scenario import Scenario
from telluria.models.times import to_datetime
from telluria.monitor.reports.catalog_table import write_catalog
from telluria.monitor.simulation.records import NETWORK, packets

WAVEFORMS = "waveforms"
CATALOG_FILE = "catalog.csv"


def write_events(directory: Path, catalog: Catalog) -> None:
    """Write the simulation's catalogue file."""
    with (directory / CATALOG_FILE).open("wb") as file:
        write_catalog(catalog, file)


def write_waveforms(
    directory: Path,
    scenario: Scenario,
    start_us: int,
    end_us: int,
    rate_hz: float,
    progress: Callable[[float], None],
) -> None:
    """A miniSEED file for each channel and day, in a folder for each station."""
    for packet in packets(scenario, start_us, end_us, rate_hz):
        if records := encode(packet, NETWORK, record_length=4096):
            folder = directory / WAVEFORMS / packet.station
            folder.mkdir(parents=True, exist_ok=True)
            name = f"{packet.station}.{packet.channel}.{to_datetime(packet.start_us):%Y-%m-%d}.mseed"
            (folder / name).write_bytes(b"".join(records))
        progress((packet.end_us - start_us) / (end_us - start_us))
