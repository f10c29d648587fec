"""The list of earthquake sequences, and one sequence's page."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, HTTPException, Query, Request, Response

from telluria.models.aftershocks.forecast import SequenceForecast
from telluria.models.aftershocks.scoring import WindowOutcome, outcomes
from telluria.models.aftershocks.sequences import Sequence
from telluria.models.phrase import Phrase
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, HOUR_US, MINUTE_US
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import earthquakes
from telluria.monitor.store.sequences import forecasts_of, latest_forecast, sequence_at, sequences_at
from telluria.monitor.web.charts import Axis, Chart, Series, chart_data
from telluria.monitor.web.geography import bounds, event_marks, outline, town_marks
from telluria.monitor.web.paging import PageNumber, page_of
from telluria.monitor.web.rendering import data, reading, render, words_of
from telluria.monitor.web.view import ChosenView
from telluria.monitor.web.words import Words

router = APIRouter()

_OVERDUE_US = 15 * MINUTE_US  # after the time that a forecast named for the next
_MOST_FORECASTS, _MOST_STEPS = 40, 400  # in one chart

WindowName = Literal["day", "week", "month", "year"]
Size = Annotated[float | None, Query(ge=-2, le=10)]


@dataclass(frozen=True)
class SequenceOutlook:
    """A sequence and its newest forecast, as they stood at `at_us`."""

    sequence: Sequence
    forecast: SequenceForecast | None
    at_us: int

    @property
    def magnitudes(self) -> list[float]:
        """Those that are forecast."""
        return [count.magnitude for count in self.forecast.windows[0].counts] if self.forecast else []

    @property
    def counted(self) -> float:
        """The magnitude from which earthquakes are counted by default: 4, where the catalogue holds those."""
        least = min(4, self.sequence.main.magnitude - 2)
        least = max(least, self.forecast.mc - 1e-6) if self.forecast else least
        return next((magnitude for magnitude in self.magnitudes if magnitude >= least), least)

    @property
    def damaging(self) -> float | None:
        """The largest forecast magnitude, up to 6, that lies clearly below the main shock's."""
        most = min(6, self.sequence.main.magnitude - 0.5)
        return max(
            (magnitude for magnitude in self.magnitudes if self.counted < magnitude <= most), default=None
        )

    @property
    def overdue(self) -> bool:
        """Whether the next forecast should have come by now."""
        next_us = self.forecast and self.forecast.next_us
        return self.sequence.status == "open" and bool(next_us and self.at_us > next_us + _OVERDUE_US)

    @property
    def outdated(self) -> bool:
        """Whether the main shock has changed since the forecast was made."""
        return bool(
            self.forecast and abs(self.forecast.sequence.main.magnitude - self.sequence.main.magnitude) > 0.25
        )

    def events(self, store: Store, least_magnitude: float = -np.inf) -> Catalog:
        """The earthquakes in the zone since the sequence began."""
        start_us, end_us = self.sequence.first.time_us, min(self.at_us, self.sequence.ends_us) + 1
        return self.sequence.zone.events(earthquakes(store, self.at_us, start_us, end_us, least_magnitude))


def _urgency(outlook: SequenceOutlook) -> tuple[bool, float]:
    """A new shock that has no forecast yet comes first. Then the one with the most large shocks ahead."""
    if outlook.forecast is None:
        return outlook.at_us - outlook.sequence.latest.time_us < HOUR_US, 0
    return False, outlook.forecast.window("week").count(5.0).mean


def open_sequences(store: Store, at_us: int) -> list[SequenceOutlook]:
    """The sequences that were under way, the most pressing first."""
    found = [
        SequenceOutlook(one, latest_forecast(store, one.id, at_us), at_us)
        for one in sequences_at(store, at_us)
    ]
    return sorted(found, key=_urgency, reverse=True)


def _named(store: Store, id: str, at_us: int) -> SequenceOutlook:
    if (sequence := sequence_at(store, id, at_us)) is None:
        raise HTTPException(404, Phrase("The monitor knew no such sequence at that time."))
    return SequenceOutlook(sequence, latest_forecast(store, id, at_us), at_us)


@router.get("/sequences")
def listing(request: Request, page: PageNumber = 1) -> Response:
    """The sequences that are under way, and the earlier ones."""
    with reading(request) as (store, _):
        under_way = open_sequences(store, store.clock_us)
        ended = [one for one in sequences_at(store, store.clock_us, ended=True) if one.status != "open"]
    return render(request, "sequences.html", under_way=under_way, ended=page_of(ended, page))


@router.get("/sequences/{id}")
def detail(
    request: Request, id: str, view: ChosenView, window: WindowName = "week", size: Size = None
) -> Response:
    """`window` and `size` choose which forecast counts are set beside what came."""
    with reading(request) as (store, _):
        view = view.settled(store)
        outlook = _named(store, id, view.at_us(store))
    size = size if size in outlook.magnitudes else outlook.counted
    return render(request, "sequence.html", outlook=outlook, view=view, window=window, size=size)


@router.get("/api/sequences/{id}/marks")
def marks(request: Request, id: str, view: ChosenView) -> Response:
    """The zone, the rupture's line, the earthquakes so far and the towns most at risk."""
    say = words_of(request)
    with reading(request) as (store, config):
        outlook, box = _named(store, id, view.at_us(store)), config.region.box
        events = outlook.events(store)
    zone, risks = outlook.sequence.zone, outlook.forecast.towns[:8] if outlook.forecast else ()
    outlines = [outline([zip(*zone.outline(), strict=True)], box, "accent", dashed=True)]
    if zone.length_km:
        outlines.append(outline([zip(*zone.ends(), strict=True)], box, "accent"))
    document: dict[str, Any] = {
        "events": event_marks(events, say, -np.inf),
        "outlines": outlines,
        "towns": town_marks((risk.town for risk in risks), box, say.language),
        "home": bounds(*zone.outline(), box, 0.12),
    }
    return data(request, document)


def _count_chart(outlook: SequenceOutlook, events: Catalog, window: str, size: float, say: Words) -> Chart:
    """The count so far, and where the newest forecast expects it to be."""
    _, forecast = say._, outlook.forecast
    kept = np.unique(np.linspace(0, len(events) - 1, min(len(events), _MOST_STEPS)).astype(int))
    end_us = min(outlook.at_us, outlook.sequence.ends_us)
    time_ms = np.array([outlook.sequence.first.time_us, *events.time_us[kept], end_us]) // 1000
    series = [Series(_("count so far"), "text", time_ms, [0, *(kept + 1).tolist(), len(events)], "steps")]
    if forecast and outlook.sequence.status == "open":
        before = int(np.searchsorted(events.time_us, forecast.time_us))
        ahead = [one for one in forecast.windows if one.days <= forecast.window(window).days]
        ends_ms = (forecast.time_us + np.array([0, *(one.days for one in ahead)]) * DAY_US) // 1000
        counts = [one.count(size) for one in ahead]
        low, median, high = before + np.array([(0, 0, 0), *((c.low, c.median, c.high) for c in counts)]).T
        series = [
            Series(_("95% range"), "info", ends_ms, low, "band", high),
            Series(_("median"), "info", ends_ms, median, dashed=True),
            *series,
        ]
    return Chart(_("{size} since the first shock", size=say.at_least(size)), series)


def _record_chart(record: list[WindowOutcome], main_us: int, title: str, say: Words) -> Chart:
    """Each forecast's range, and the count that came. They are spaced evenly, not by time."""
    _ = say._
    if not record:
        return Chart(title, note=_("No forecast has been issued yet."))
    finished = np.array([one.finished for one in record])
    low, high, came = np.array([(one.low, one.high, one.came) for one in record], dtype=np.float64).T
    order = np.arange(len(record)) + 1
    series = [
        Series(_("95% range"), "info", order, low, "ranges", high),
        Series(_("came"), "text", order, np.where(finished, came, np.nan), "dots"),
        Series(_("came so far"), "warn", order, np.where(finished, np.nan, came), "dots"),
    ]
    note = _("None of these forecasts has run its time yet.")
    if settled := [one.covered for one in record if one.finished or one.came > one.high]:
        note = _(
            "Of the forecasts shown, {all} can be judged so far. The count lay in the range in {held}.",
            held=sum(settled),
            all=len(settled),
        )
    lags_us = [one.time_us - main_us for one in record]
    ticks = [(i + 1.0, "−" * (lag_us < 0) + say.duration(abs(lag_us))) for i, lag_us in enumerate(lags_us)]
    x = Axis(title=_("issued this long after the main shock"), range=(0, len(record) + 1), ticks=ticks)
    return Chart(title, series, x, note=note)


@router.get("/api/sequences/{id}/charts")
def charts(
    request: Request, id: str, view: ChosenView, window: WindowName = "week", size: Size = None
) -> Response:
    """The count so far, against the ranges that were forecast."""
    say = words_of(request)
    with reading(request) as (store, _config):
        outlook = _named(store, id, at_us := view.at_us(store))
        size = size if size is not None and size in outlook.magnitudes else outlook.counted
        first_us = outlook.sequence.first.time_us
        forecasts = [
            one
            for one in forecasts_of(store, id, at_us)
            if size in SequenceOutlook(one.sequence, one, at_us).magnitudes
        ]
        catalog = earthquakes(store, at_us, first_us, outlook.sequence.ends_us + 366 * DAY_US, size)
        events = outlook.events(store, size)
    shown = forecasts[:: -(len(forecasts) // _MOST_FORECASTS + 1)][::-1]
    found = (one for forecast in shown for one in outcomes(forecast, catalog, at_us, window))
    record = [one for one in found if one.count.magnitude == size]
    days = outlook.forecast.window(window).days if outlook.forecast else 7
    title = say._("{size} in the {span} after each forecast", size=say.at_least(size), span=say.days(days))
    return chart_data(
        request,
        [
            _count_chart(outlook, events, window, size, say),
            _record_chart(record, outlook.sequence.main.time_us, title, say),
        ],
    )
