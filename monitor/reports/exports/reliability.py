"""`export DIR reliability`: the maps in force, a row for each station and each cell that has events."""

from collections.abc import Sequence

import numpy as np

from telluria.ingest.notes import note
from telluria.models.geoelectric.reliability import MAP_COLUMNS
from telluria.monitor.config.file import Config
from telluria.monitor.reports.output import Columns, iso_times, write_csv
from telluria.monitor.store.database import LATEST_US, Store
from telluria.monitor.store.reliability import Reliability, cell_counts, reliabilities
from telluria.monitor.store.stations import chosen_stations

_FIGURES = ("model", "p_value", "validated", "gcl", "r_eqs")
HEADER = (
    *("station", "issued", *_FIGURES, "latitude", "longitude", "reliable"),
    *MAP_COLUMNS,
    *(f"paper_{name}" for name in MAP_COLUMNS),
)


def export_reliability(
    store: Store, config: Config, station: Sequence[str] = (), at_us: int = LATEST_US
) -> None:
    """The maps that were in force at the time asked for, or the latest."""

    def part(found: Reliability) -> Columns:
        columns = {
            "issued": iso_times(np.full(grid.size, found.issued_us)),
            **{name: np.full(grid.size, getattr(found, name)) for name in _FIGURES},
            **dict(zip(("latitude", "longitude"), grid.centres(), strict=True)),
            "reliable": found.reliable,
            **found.maps.columns(),
            **{f"paper_{name}": values for name, values in found.paper_maps.columns().items()},
        }
        cells = found.maps.events + found.paper_maps.events > 0
        return {"station": found.station} | {name: values[cells] for name, values in columns.items()}

    grid = config.region.grid
    tested = reliabilities(store, grid, at_us)
    wanted = [tested[s.code] for s in chosen_stations(store, station) if s.code in tested]
    if not wanted:
        note("there are no reliability maps; they need a trained station, its position and a catalogue")
    write_csv(HEADER, map(part, wanted))


def export_cells(store: Store, config: Config) -> None:
    """Each cell's reliable stations, and how many of them are now flagged in its active state."""
    counts = cell_counts(store, config.region.grid, store.clock_us, config.monitor.silent_after)
    latitude, longitude = config.region.grid.centres()
    columns = {"latitude": latitude, "longitude": longitude, **vars(counts)}
    write_csv(columns, [columns])
