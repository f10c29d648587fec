"""Stations' hidden states from their indexes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from telluria.ingest.notes import note
from telluria.models.geoelectric.alphabet import Method
from telluria.models.geoelectric.states import States
from telluria.models.geoelectric.station_model import StationModel
from telluria.models.geoelectric.training import train
from telluria.models.geoelectric.windows import Windows
from telluria.models.times import format_day
from telluria.monitor.library.arguments import public
from telluria.monitor.library.reading import as_reading
from telluria.monitor.library.station_inputs import check_settings, each_station, without_storms
from telluria.monitor.library.station_tables import TableLike, read_indexes
from telluria.monitor.library.tables import Table, utc_times

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@public
def states(
    indexes: TableLike,
    *,
    clusters: int | None = None,
    method: Method = "default",
    seed: int = 0,
    **reading: Any,
) -> Table:
    """Find each station's two hidden states in a table of indexes, given as a path or a DataFrame.

    The columns are station, start, end, filtered and smoothed. The last two are the probability of state 1,
    which has the higher variance: from the past alone, and from the whole record. Both are NaN in an invalid
    window. The table's `notes` say what was found at each station. `method="paper"` is the published recipe;
    the default takes out the daily cycle, seasons, drift, steps in gain and covariates. Without `clusters`
    there are 30, or fewer for windows of over six hours.
    """
    check_settings(method, clusters)
    series = {one.station: one for one in read_indexes(indexes, as_reading(**reading))}
    measured = [one.windows() for one in series.values()]
    network = dict(zip(series, without_storms(measured, method), strict=True))
    stormy = sum(int(a.valid.sum() - b.valid.sum()) for a, b in zip(measured, network.values(), strict=True))
    if stormy:
        note(f"{stormy:,} windows count as missing: most stations were disturbed at once, as in a storm")
    models = each_station("Training", network, lambda code: train(network[code], clusters, method, seed))
    found = []
    for code, model in models.items():
        note_findings(code, model)
        found.append((code, network[code], States.on(model, network[code])))
    table = states_table(found)
    listed = np.concatenate([series[code].listed for code in models])
    return Table.of(table[listed].reset_index(drop=True), table.draw)


def note_findings(code: str, model: StationModel) -> None:
    """Say what training found at a station, and what it could not know."""
    note(f"{code}: {model.describe()}")
    for step_us in model.steps_us:
        day, factors = format_day(step_us), model.describe_step(step_us)
        note(f"{code}: a step in gain on {day}, which multiplies V by {factors}, is allowed for")
    if model.caveat and model.method == "default":
        note(f"{code}: {model.caveat}")


def states_table(found: Sequence[tuple[str, Windows, States]]) -> Table:
    """Each station's states on its windows, in the command's columns."""

    def draw() -> "Figure":
        from telluria.monitor.reports.plots.states import draw_states

        return draw_states(found)

    codes, windows, states = zip(*found, strict=True)
    columns = {
        "station": np.repeat(np.array(codes, object), [len(one) for one in windows]),
        "start": utc_times(np.concatenate([one.start_us for one in windows])),
        "end": utc_times(np.concatenate([one.end_us for one in windows])),
        "filtered": np.concatenate([one.filtered for one in states]).round(9),
        "smoothed": np.concatenate([one.smoothed for one in states]).round(9),
    }
    if any(one.tries != 1 for one in states):
        columns["tries"] = np.repeat([round(one.tries, 6) for one in states], [len(one) for one in states])
    return Table.of(columns, draw)
