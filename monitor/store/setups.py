"""The epochs with which a station's stored blocks were computed, and its periods of maintenance."""

import json
from collections.abc import Sequence

from telluria.models.geoelectric.dipoles import Dipoles
from telluria.monitor.config.stations import Epoch
from telluria.monitor.store.database import Store


def load_epochs(store: Store, code: str) -> list[Epoch]:
    """A station's epochs in time order."""
    epochs = []
    for block, setup in store.rows(
        "SELECT first_block, setup FROM epochs WHERE station = ? ORDER BY 1", code
    ):
        gains, azimuths, position = (pair and tuple(pair) for pair in json.loads(setup))
        epochs.append(Epoch(block, Dipoles(gains, azimuths), position))
    return epochs


def save_setup(
    store: Store, code: str, epochs: Sequence[Epoch], maintenance: Sequence[tuple[int, int]]
) -> None:
    """Replace a station's epochs and its periods of maintenance."""
    setups = [(e.first_block, json.dumps([e.dipoles.gains, e.dipoles.azimuths, e.position])) for e in epochs]
    store.run("DELETE FROM epochs WHERE station = ?", code)
    store.run_many("INSERT INTO epochs VALUES (?, ?, ?)", [(code, *setup) for setup in setups])
    before = store.rows("DELETE FROM maintenance WHERE station = ? RETURNING start_us, end_us", code)
    store.run_many("INSERT INTO maintenance VALUES (?, ?, ?)", [(code, *span) for span in maintenance])
    for start_us, end_us in sorted({tuple(row) for row in before} ^ set(maintenance)):
        store.changed("indexes", code, start_us, end_us)
