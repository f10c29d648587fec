"""A station's past in its present epoch, as windows and as states."""

from weakref import WeakKeyDictionary

from telluria.models.geoelectric.outside import Claims
from telluria.models.geoelectric.states import States
from telluria.models.geoelectric.station_model import StationModel
from telluria.models.geoelectric.windows import Windows
from telluria.monitor.store.archive import rewrites
from telluria.monitor.store.blocks import block_windows, with_covariates
from telluria.monitor.store.database import Store
from telluria.monitor.store.outside import given_stations, station_windows
from telluria.monitor.store.posteriors import load_posteriors
from telluria.monitor.store.stations import Station

_MOST_KEPT_WINDOWS = 3_000_000  # of all stations together, at 72 bytes each
# For each connection: the store's count of rewrites, and each station's windows as they were last read.
_kept: WeakKeyDictionary[Store, tuple[int, dict[str, Windows]]] = WeakKeyDictionary()


def past_windows(store: Store, station: Station, length_us: int) -> Windows:
    """All that are ready to use. A replay asks again each month, so only the blocks since then are read."""
    start_us, end_us = station.history_us
    if station.code in given_stations(store):
        return station_windows(store, station, length_us, start_us, end_us)
    if store not in _kept or _kept[store][0] != rewrites(store):
        _kept[store] = rewrites(store), {}
    kept = _kept[store][1]
    old = kept.pop(station.code, None)
    same = old and (old.length_us, old.first_us) == (length_us, -(-start_us // length_us) * length_us)
    if old and same and (read_us := old.first_us + len(old) * length_us) <= end_us:
        (windows,) = Windows.runs([old, block_windows(store, station, length_us, read_us, end_us)])
    else:
        windows = block_windows(store, station, length_us, start_us, end_us)
    if len(windows) + sum(map(len, kept.values())) <= _MOST_KEPT_WINDOWS:
        kept[station.code] = windows
    return with_covariates(store, station, windows)


def past_states(store: Store, station: Station, model: StationModel) -> States:
    """The whole past as a model sees it. An outside method's states are those that were issued."""
    if model.method == "outside":
        issued = load_posteriors(store, station.code)
        return Claims(issued["end_us"], issued["end_us"], issued["probability"]).states(station.bin_us)
    return States.on(model, past_windows(store, station, model.length_us))
