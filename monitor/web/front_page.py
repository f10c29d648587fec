"""The front page: the map, and what stands beside it. All of it is as of the time that the address names."""

from dataclasses import dataclass
from typing import Any, Literal

from fastapi import APIRouter, Request, Response

from telluria.models.forecast.maps import HORIZONS_DAYS, MAGNITUDES
from telluria.models.geography import distance_km
from telluria.models.times import DAY_US, HOUR_US, MINUTE_US
from telluria.monitor.config.file import Config
from telluria.monitor.store import forecast_readers as readers
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import complete_until, sources
from telluria.monitor.store.forecasts import IssuedForecast
from telluria.monitor.store.health import current_report
from telluria.monitor.store.stations import Station
from telluria.monitor.web.access import viewer_of
from telluria.monitor.web.alert_access import reader_for
from telluria.monitor.web.alert_pages import headlines
from telluria.monitor.web.places import place_report
from telluria.monitor.web.rendering import reading, render, words_of
from telluria.monitor.web.sequence_pages import open_sequences
from telluria.monitor.web.stations import Status, statuses
from telluria.monitor.web.view import ChosenView, PageView

router = APIRouter()

LATE_US = 6 * HOUR_US  # after which a forecast that was due, or a catalogue, is marked as behind
_NEAR_STATION_KM = 40


@dataclass(frozen=True)
class ForecastTimes:
    """The times of the first forecast and of those around the one that is shown."""

    first_us: int
    earlier_us: int | None
    later_us: int | None
    now_us: int

    def slider(self, at_us: int) -> dict[str, int]:
        """The attributes of a slider in minutes. It moves by days, or by hours over a short archive."""
        step_us = DAY_US if self.now_us - self.first_us > 10 * DAY_US else HOUR_US
        first_us, last_us = (-(-time_us // step_us) * step_us for time_us in (self.first_us, self.now_us))
        values = {
            "min": first_us,
            "max": last_us,
            "step": step_us,
            "value": at_us if at_us < self.now_us else last_us,
        }
        return {name: time_us // MINUTE_US for name, time_us in values.items()}


def _timeline(store: Store, at_us: int) -> ForecastTimes | None:
    first_us, earlier_us, later_us = readers.neighbours(store, at_us)
    return None if first_us is None else ForecastTimes(first_us, earlier_us, later_us, store.clock_us)


def _outlook(issue: IssuedForecast, view: PageView) -> tuple[float, float]:
    """The chance anywhere in the region, and the usual chance."""
    arguments = view.horizon_days, view.magnitude, slice(None)
    return issue.forecast.area_probability(*arguments), issue.forecast.usual_area_probability(*arguments)


def _near(stations: list[tuple[Station, Status]], place: tuple[float, float]) -> dict[str, Status]:
    located = [
        (float(distance_km(*place, station.latitude, station.longitude)), station.code, status)
        for station, status in stations
        if station.latitude is not None and station.longitude is not None
    ]
    return {code: status for km, code, status in sorted(located)[:3] if km <= _NEAR_STATION_KM}


def _staff_parts(store: Store, config: Config, view: PageView) -> dict[str, Any]:
    stations = sorted(statuses(store, config, view.past_us), key=lambda pair: pair[1].tone != "bad")
    return {
        "stations": {station.code: status for station, status in stations},
        "near_stations": _near(stations, view.place) if view.place else {},
        "health": current_report(store),
    }


@router.get("/")
def page(request: Request, view: ChosenView, span: Literal["month", "year", "all"] = "month") -> Response:
    """`span` is that of the chosen place's history."""
    say = words_of(request)
    with reading(request) as (store, config):
        view = view.settled(store)
        at_us = view.at_us(store)
        issue = readers.latest(store, at_us)
        mc = issue.forecast.model.magnitudes.mc if issue else config.region.mc
        complete_us = max(
            (complete_until(store, source.name, at_us) or 0 for source in sources(store)), default=0
        )
        context = {
            "view": view,
            "span": span,
            "at_us": at_us,
            "issue": issue,
            "overdue": issue and at_us - issue.time_us > config.forecast.issue_every + LATE_US,
            "outlook": issue and _outlook(issue, view),
            "timeline": _timeline(store, at_us),
            "place": view.place and place_report(store, config, issue, view, say),
            "sequences": open_sequences(store, at_us),
            "alerts": headlines(reader_for(request, store, past_us=view.past_us), say.language),
            "recent": view.recent(store, config),
            "followed": view.followed(store, config),
            "days_since": (store.clock_us - at_us) / DAY_US,
            "complete_us": complete_us,
            "catalog_behind": at_us - complete_us > LATE_US,
            "horizons": HORIZONS_DAYS,
            "magnitudes": sorted({view.magnitude, *(m for m in MAGNITUDES if m >= min(mc, MAGNITUDES[1]))}),
            "stations": {},
            "near_stations": {},
        }
        if viewer_of(request).internal:
            context |= _staff_parts(store, config, view)
    return render(request, "front.html", **context)
