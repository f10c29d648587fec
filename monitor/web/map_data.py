"""What the front page's map asks for."""

from typing import Any

from fastapi import APIRouter, Request, Response

from telluria.models.geography import Box
from telluria.models.seismicity.catalog import Catalog
from telluria.models.towns import Town
from telluria.monitor.config.file import Config
from telluria.monitor.store import forecast_readers as readers
from telluria.monitor.store.database import Store
from telluria.monitor.store.reliability import cell_counts
from telluria.monitor.web.access import viewer_of
from telluria.monitor.web.alert_access import alerts_on_the_map, reader_for
from telluria.monitor.web.alert_files import alert_outline
from telluria.monitor.web.geography import base_map, event_marks, town_marks, with_shock
from telluria.monitor.web.layers import forecast_layer, stations_layer
from telluria.monitor.web.rendering import data, reading, words_of
from telluria.monitor.web.sequence_pages import open_sequences
from telluria.monitor.web.stations import statuses
from telluria.monitor.web.view import ChosenView, PageView
from telluria.monitor.web.words import Words, landmark

router = APIRouter()

STARRED_FROM = 5.0  # the largest earthquake on the map is a star, if it has this magnitude


@router.get("/api/geography")
def geography(request: Request) -> Response:
    """The land and the towns."""
    return data(request, base_map(request.app.state.config.region.box, words_of(request).language))


@router.get("/api/cells")
def cells(request: Request, view: ChosenView) -> Response:
    """One layer of the forecast that was in force. Null if there was none."""
    say = words_of(request)
    with reading(request) as (store, config):
        view, grid = view.settled(store), config.region.grid
        if view.layer == "stations":
            counts = cell_counts(store, grid, store.clock_us, config.monitor.silent_after)
            return data(request, stations_layer(grid, counts, say))
        issue = readers.latest(store, view.at_us(store))
    return data(request, issue and forecast_layer(issue, view, say))


def _station_marks(store: Store, config: Config, view: PageView, say: Words) -> list[dict[str, Any]]:
    return [
        {
            "code": station.code,
            "latitude": station.latitude,
            "longitude": config.region.box.unwrap(station.longitude),
            "text": f"{station.code} · {say.phrase(status.label)} {say.phrase(status.caveat)}".strip(),
            "tone": status.tone,
            "flagged": status.flagged,
        }
        for station, status in statuses(store, config, view.past_us)
        if station.longitude is not None
    ]


def _towns_in_question(view: PageView, shown: list[Catalog], box: Box) -> list[Town]:
    """The towns that must be named, however small: at the chosen place, and beside each star."""
    places = [view.place] if view.place else []
    for events in (events.at_least(STARRED_FROM) for events in shown):
        places += [(events.latitude[i], events.longitude[i]) for i in events.magnitude.argsort()[-1:]]
    return [landmark(box, *place) for place in places]


@router.get("/api/marks")
def marks(request: Request, view: ChosenView) -> Response:
    """Earthquakes, stations and alerts as known at the time shown, and the earthquakes that followed."""
    say = words_of(request)
    with reading(request) as (store, config):
        view, box = view.settled(store), config.region.box
        alerts = alerts_on_the_map(reader_for(request, store, past_us=view.past_us))
        recent, followed = view.recent(store, config), view.followed(store, config)
        for lead in open_sequences(store, view.at_us(store))[:1]:
            recent = with_shock(recent, lead.sequence.main)
        document = {
            "towns": town_marks(_towns_in_question(view, [recent, followed], box), box, say.language),
            "events": event_marks(recent, say, STARRED_FROM),
            "followed": event_marks(followed, say, STARRED_FROM),
            "stations": _station_marks(store, config, view, say) if viewer_of(request).internal else [],
            "outlines": [alert_outline(alert, box) for alert in alerts],
            "place": view.place and (view.place[0], box.unwrap(view.place[1])),
        }
    return data(request, document)
