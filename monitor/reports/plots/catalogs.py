"""A catalogue as a figure."""

from matplotlib.figure import Figure

from telluria.models.errors import InputError
from telluria.models.geography import Box
from telluria.models.seismicity.catalog import Catalog
from telluria.monitor.reports.plots.canvas import draw_coast, panels


def draw_catalog(events: Catalog) -> Figure:
    """The epicentres, and the magnitudes over time."""
    if not len(events):
        raise InputError("there is no earthquake to draw")
    figure, (places, times) = panels(1, 2, (5.5, 5))
    longitude = min(
        (events.longitude, events.longitude % 360), key=lambda degrees: degrees.max() - degrees.min()
    )
    style = {"s": 2.5 ** (events.magnitude - events.magnitude.max() + 5), "alpha": 0.4, "linewidths": 0}
    places.scatter(longitude, events.latitude, rasterized=True, **style)
    south, north, west = events.latitude.min() - 0.1, events.latitude.max() + 0.1, longitude.min() - 0.1
    draw_coast(
        places, Box(max(south, -90), min(north, 90), west, min(longitude.max() + 0.1, west + 360, 360))
    )
    places.set(xlabel="longitude", ylabel="latitude")
    times.scatter(events.time_us.astype("datetime64[us]"), events.magnitude, rasterized=True, **style)
    times.set(ylabel="magnitude")
    figure.autofmt_xdate()
    return figure
