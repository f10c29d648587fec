"""What a map's address chooses: the layer, the time and the place."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

from fastapi import Depends, Query, Request

from telluria.models.errors import InputError
from telluria.models.phrase import Phrase
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, format_time, parse_time
from telluria.monitor.config.file import Config
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import earthquakes
from telluria.monitor.web.access import viewer_of
from telluria.monitor.web.rendering import address, words_of

Layer = Literal["probability", "gain", "shaking", "stations"]


def week_before(store: Store, config: Config, at_us: int) -> Catalog:
    """The region's earthquakes of the 7 days before a time, as they were known then."""
    return earthquakes(store, at_us, at_us - 7 * DAY_US, at_us + 1).within(config.region.box)


@dataclass(frozen=True)
class PageView:
    """`past_us` is None for the present. `place` is a latitude and a longitude."""

    layer: Layer
    horizon_days: float
    magnitude: float
    past_us: int | None
    place: tuple[float, float] | None
    language: str

    def at_us(self, store: Store) -> int:
        """The time that is shown."""
        return store.clock_us if self.past_us is None else min(self.past_us, store.clock_us)

    def settled(self, store: Store) -> "PageView":
        """The view as it can be shown: no time is later than now, and the past has no layer of stations."""
        if self.past_us is None or self.past_us >= store.clock_us:
            return replace(self, past_us=None)
        return replace(self, layer="probability") if self.layer == "stations" else self

    def address(self, path: str, **changes: object) -> str:
        """The address of data for this view."""
        query = {
            "layer": self.layer,
            "horizon": f"{self.horizon_days:g}",
            "magnitude": f"{self.magnitude:g}",
            "at": self.past_us and format_time(self.past_us),
            "place": self.place and "{:.4f},{:.4f}".format(*self.place),
            "language": self.language,
        }
        return address(path, **query | changes)

    def recent(self, store: Store, config: Config) -> Catalog:
        """The earthquakes of the week before the time shown, as they were known then."""
        return week_before(store, config, self.at_us(store))

    def followed(self, store: Store, config: Config) -> Catalog:
        """The earthquakes of the chosen size that came within the horizon, as they are known now."""
        at_us = self.at_us(store)
        end_us = at_us + round(self.horizon_days * DAY_US)
        return earthquakes(store, store.clock_us, at_us + 1, end_us, self.magnitude).within(config.region.box)


def parse_place(text: str) -> tuple[float, float] | None:
    """A latitude and a longitude in degrees, or None if `text` is something else.

    >>> parse_place("23.98, 121.6"), parse_place("Hualien"), parse_place("95 10")
    ((23.98, 121.6), None, None)
    """
    try:
        latitude, longitude = map(float, text.replace(",", " ").replace("，", " ").replace("°", " ").split())
    except ValueError:
        return None
    return (latitude, longitude) if abs(latitude) <= 90 and abs(longitude) <= 360 else None


def parse_past(at: str) -> int | None:
    """The time in an address, or None if it has none."""
    try:
        at_us = parse_time(at) if at else None
    except InputError:
        at_us = 0
    if at_us is not None and at_us <= 0:
        raise InputError(Phrase("Write a time after 1970, like 2024-04-03 or 2024-04-03T23:58Z."))
    return at_us


def _view(
    request: Request,
    layer: Layer = "probability",
    horizon: Annotated[float, Query(gt=0, le=366)] = 7,
    magnitude: Annotated[float, Query(ge=0, le=10)] = 5,
    at: str = "",
    place: str = "",
) -> PageView:
    if (point := parse_place(place)) is None and place:
        raise InputError(Phrase("Write a place as its latitude and longitude, like 23.98,121.6."))
    if layer == "stations" and not viewer_of(request).internal:
        layer = "probability"
    return PageView(layer, horizon, magnitude, parse_past(at), point, words_of(request).language)


ChosenView = Annotated[PageView, Depends(_view)]
