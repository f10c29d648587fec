"""A station's past in its present epoch, as windows and as states."""

from telluria.models.geoelectric.outside import Claims
from telluria.models.geoelectric.states import States
from telluria.models.geoelectric.station_model import StationModel
from telluria.models.geoelectric.windows import Windows
from telluria.monitor.store.database import Store
from telluria.monitor.store.outside import station_windows
from telluria.monitor.store.posteriors import load_posteriors
from telluria.monitor.store.stations import Station


def past_windows(store: Store, station: Station, length_us: int) -> Windows:
    """All that are ready to use."""
    return station_windows(store, station.code, length_us, *station.history_us)


def past_states(store: Store, station: Station, model: StationModel) -> States:
    """The whole past as a model sees it. An outside method's states are those that were issued."""
    if model.method == "outside":
        issued = load_posteriors(store, station.code)
        return Claims(issued["end_us"], issued["end_us"], issued["probability"]).states(station.bin_us)
    return States.on(model, past_windows(store, station, model.length_us))
