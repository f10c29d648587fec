"""The map, and what stands beside it."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from telluria.alerts.lifecycle import Alert
from telluria.alerts.wording import headline
from telluria.models.forecast.maps import HORIZONS_DAYS, MAGNITUDES, chance_of_any
from telluria.models.geography import Box
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US
from telluria.monitor.config.file import Config
from telluria.monitor.store import forecast_readers as readers
from telluria.monitor.store.alerts import open_alerts
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import complete_until, earthquakes, sources
from telluria.monitor.store.forecasts import Issue, load_issue
from telluria.monitor.store.stations import all_stations
from telluria.monitor.web.geography import outline
from telluria.monitor.web.layers import Layer, forecast_layer, span_name, stations_layer
from telluria.monitor.web.rendering import data, reading, render
from telluria.monitor.web.stations import present, status_at

router = APIRouter()

RECENT_US = 7 * DAY_US
_MOST_EVENTS = 500  # the largest are drawn
_LISTED_EVENTS = 20
_LISTED_STATIONS = 60
_LATE_US = DAY_US // 4  # after which a forecast that was due is overdue

Magnitude = Annotated[float, Query(ge=0, le=10)]


def _events(store: Store, box: Box, at_us: int, start_us: int, end_us: int) -> Catalog:
    return earthquakes(store, at_us, start_us, end_us).within(box)


def _public_alerts(store: Store) -> list[Alert]:
    return [alert for alert in open_alerts(store) if alert.finding.for_authorities]


def _overdue(store: Store, config: Config, issue: Issue) -> bool:
    return store.clock_us - issue.time_us > config.forecast.issue_every + _LATE_US


def _outlook(issue: Issue) -> dict[str, Any]:
    """The whole region's chance in the main product, or the nearest to it that the catalogue allows."""
    forecast, days = issue.forecast, HORIZONS_DAYS[1]
    magnitude = max(MAGNITUDES[1], forecast.model.magnitudes.mc)
    rates = (rate(days, magnitude).sum() for rate in (forecast.rate, forecast.usual_rate))
    chance, usual = map(chance_of_any, rates)
    return {"what": f"{issue.scale} {magnitude:g}+ in {span_name(days)}", "chance": chance, "usual": usual}


@router.get("/")
def page(request: Request) -> Response:
    with reading(request) as (store, config):
        now_us, region, issue = store.clock_us, config.region, readers.latest(store)
        recent = _events(store, region.box, now_us, now_us - RECENT_US, now_us + 1)
        mc = issue.forecast.model.magnitudes.mc if issue else region.mc
        context = {
            "issue": issue,
            "overdue": issue and _overdue(store, config, issue),
            "outlook": issue and _outlook(issue),
            "stations": [present(store, config, station) for station in all_stations(store)],
            "listed": _LISTED_STATIONS,
            "recent": recent,
            "latest": recent[-_LISTED_EVENTS:],
            "scale": region.scale,
            "complete_us": max(
                (complete_until(store, s.name, now_us) or 0 for s in sources(store)), default=0
            ),
            "alerts": [(alert, headline(alert.finding, "en")) for alert in _public_alerts(store)],
            "health": store.get("health"),
            "skill": readers.skill(store),
            "horizons": [(f"{days:g}", span_name(days)) for days in HORIZONS_DAYS],
            "magnitudes": [(f"{m:g}", f"M{m:g}+") for m in MAGNITUDES if m >= min(mc, MAGNITUDES[1])],
        }
    return render(request, "map.html", **context)


@router.get("/api/geography")
def geography(request: Request) -> Response:
    return data(outline(request.app.state.config.region.box))


def _event_marks(events: Catalog, box: Box) -> dict[str, Any]:
    largest = events.magnitude.argsort(kind="stable")[-_MOST_EVENTS:]
    return {
        "time_ms": events.time_us[largest] // 1000,
        "latitude": events.latitude[largest],
        "longitude": box.unwrap(events.longitude[largest]),
        "depth_km": events.depth_km[largest],
        "magnitude": events.magnitude[largest],
    }


def _station_marks(store: Store, config: Config, past_us: int | None) -> list[dict[str, Any]]:
    marks = []
    for station in all_stations(store):
        if station.longitude is not None:
            status = (
                status_at(store, station.code, past_us, config.monitor.silent_after)
                if past_us
                else present(store, config, station)["status"]
            )
            place = {"latitude": station.latitude, "longitude": config.region.box.unwrap(station.longitude)}
            marks.append({"code": station.code, **place, **asdict(status)})
    return marks


def _alert_rings(alerts: list[Alert], box: Box) -> dict[str, list[Any]]:
    rings: dict[str, list[Any]] = {"probability": [], "advisory": []}
    for finding in (alert.finding for alert in alerts):
        for ring in finding.area.rings() if finding.area else ():
            rings[finding.kind].append([(box.unwrap(longitude), latitude) for latitude, longitude in ring])
    return rings


def _shown_issue(store: Store, number: int | None) -> Issue | None:
    return readers.latest(store) if number is None else load_issue(store, number)


@router.get("/api/cells")
def cells(
    request: Request,
    layer: Layer = "probability",
    horizon: float = 7,
    magnitude: Magnitude = 5,
    issue: int | None = None,
) -> Response:
    """One layer of the latest forecast, or of the archive's number `issue`. Null if there is no forecast."""
    with reading(request) as (store, config):
        if layer == "stations":
            return data({"layer": layer, **stations_layer(store, config)})
        shown = _shown_issue(store, issue)
    return data(shown and {"layer": layer, **forecast_layer(shown, layer, horizon, magnitude)})


@router.get("/api/marks")
def marks(
    request: Request, issue: int | None = None, horizon: Annotated[float, Query(gt=0, le=366)] = 7
) -> Response:
    """Stations, earthquakes and alerts now, or as known when the archive's number `issue` came out."""
    with reading(request) as (store, config):
        box, now_us, newest = config.region.box, store.clock_us, readers.latest_entry(store)
        shown = _shown_issue(store, issue)
        past_us = shown.time_us if shown and issue is not None else None
        at_us = past_us or now_us
        document = {
            "issues": newest.number if newest else 0,
            "issue": shown
            and {"number": shown.number, "time_ms": shown.time_us // 1000, "basis": shown.basis},
            "past": past_us is not None,
            "scale": config.region.scale,
            "stations": _station_marks(store, config, past_us),
            "events": _event_marks(_events(store, box, at_us, at_us - RECENT_US, at_us + 1), box),
            "followed": _event_marks(
                _events(store, box, now_us, at_us + 1, at_us + round(horizon * DAY_US)), box
            ),
            "alerts": _alert_rings([] if past_us else _public_alerts(store), box),
        }
    return data(document)


@router.get("/api/cell")
def cell(
    request: Request,
    latitude: Annotated[float, Query(ge=-90, le=90)],
    longitude: Annotated[float, Query(ge=-360, le=360)],
    horizon: float = 7,
    magnitude: Magnitude = 5,
) -> Response:
    """Every forecast issued for the cell that holds a point. Null if there is none."""
    with reading(request) as (store, _):
        issue = readers.latest(store)
        if issue is None or (number := int(issue.forecast.grid.cell_of(latitude, longitude))) < 0:
            return data(None)
        time_us, chance, usual = readers.cell_history(store, number, horizon, magnitude)
    latitudes, longitudes = issue.forecast.grid.centres()
    place = f"{latitudes[number]:.2f}°, {longitudes[number]:.2f}°"
    title = f"{place}: {issue.scale} {magnitude:g}+ within {span_name(horizon)}"
    return data({"title": title, "time_ms": time_us // 1000, "chance": chance, "usual": usual})
