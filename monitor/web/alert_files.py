"""Alerts as files: the Atom feed, CAP documents, pictures and outlines."""

from typing import Any

import numpy as np
from fastapi import APIRouter, HTTPException, Request, Response

from telluria.alerts.cap import MEDIA_TYPE
from telluria.models.geography import Box
from telluria.models.phrase import Phrase
from telluria.monitor.store.alert_views import AlertView
from telluria.monitor.web.alert_access import is_released, named_alert, reader_for
from telluria.monitor.web.geography import bounds, event_marks, outline, with_shock
from telluria.monitor.web.rendering import data, reading, words_of
from telluria.monitor.web.view import week_before

router = APIRouter()


def _file(content: bytes | None, media_type: str) -> Response:
    if content is None:
        raise HTTPException(404, Phrase("There is no such file, or it has not been released."))
    return Response(content, media_type=media_type)


@router.get("/alerts/feed.atom")
def feed(request: Request) -> Response:
    """What authorities may read, whoever asks."""
    with reading(request) as (store, _):
        document = reader_for(request, store).feed(
            words_of(request).language, str(request.base_url).rstrip("/")
        )
    return _file(document, "application/atom+xml")


@router.get("/alerts/cap/{identifier}.xml")
def cap(request: Request, identifier: str) -> Response:
    """One message in CAP, as it was issued."""
    with reading(request) as (store, _):
        return _file(reader_for(request, store, identifier).cap(identifier), MEDIA_TYPE)


@router.get("/alerts/map/{identifier}.png")
def area_picture(request: Request, identifier: str) -> Response:
    """The map that went with one message."""
    with reading(request) as (store, _):
        return _file(
            reader_for(request, store, identifier).map(identifier, words_of(request).language), "image/png"
        )


@router.get("/bulletin/map.png")
def bulletin_picture(request: Request) -> Response:
    """The maps of the latest bulletin."""
    with reading(request) as (store, _):
        reader = reader_for(request, store)
        latest = reader.bulletin()
        return _file(reader.bulletin_map(latest) if latest else None, "image/png")


def alert_outline(alert: AlertView, box: Box) -> dict[str, Any]:
    """An advisory's line is dashed. That of an alert that is over, or not released, is grey."""
    finding = alert.latest.finding
    advisory, in_force = finding.kind == "advisory", alert.state == "open" and is_released(alert)
    tone = "muted" if not in_force else "accent" if advisory else "warn"
    return outline(finding.area.rings() if finding.area else [], box, tone, dashed=advisory)


@router.get("/api/alert")
def marks(request: Request, alert: str) -> Response:
    """One alert's area, and the earthquakes of the week before its latest message."""
    say = words_of(request)
    with reading(request) as (store, config):
        found, box = named_alert(reader_for(request, store, alert), alert), config.region.box
        events = week_before(store, config, found.latest.sent_us)
    if cause := found.latest.finding.cause:
        events = with_shock(events, cause.main.shock)
    area = alert_outline(found, box)
    longitudes, latitudes = np.concatenate(
        area["lines"] or [[[box.west, box.south], [box.east, box.north]]]
    ).T
    document = {
        "outlines": [area],
        "events": event_marks(events, say, 0 if cause else np.inf),
        "home": bounds(latitudes, longitudes, box, 0.35),
    }
    return data(request, document)
