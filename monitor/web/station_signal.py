"""A station's waveform and spectrum beside its neighbours', for finding a bad electrode."""

from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query, Request, Response

from telluria.alerts.translation import translatable
from telluria.models.times import DAY_US
from telluria.monitor.reports.traces import Trace, station_traces
from telluria.monitor.web.charts import Axis, Chart, Series, chart_data
from telluria.monitor.web.rendering import reading, words_of
from telluria.monitor.web.station_pages import named_station
from telluria.monitor.web.view import parse_past
from telluria.monitor.web.words import Words

router = APIRouter()

_POINTS = 600
_MARKS = {
    "burst": (translatable("burst"), "bad"),
    "flat": (translatable("flat"), "warn"),
    "gap": (translatable("gap"), "none"),
    "storm": (translatable("magnetic storm"), "state-1"),
    "maintenance": (translatable("in maintenance"), "good"),
    "warm-up": (translatable("warming up"), "state-0"),
}
_STATION_TONES = ("text", "info", "warn")


def _sound_range(trace: Trace, channel: int) -> Axis:
    """The range of the values that carry no mark, so that a burst does not flatten the rest."""
    sound = trace.values[channel, (trace.marks[channel] == 0) & np.isfinite(trace.values[channel])]
    if not len(sound) or not (margin := 0.15 * np.ptp(sound)):
        return Axis()
    return Axis(range=(sound.min() - margin, sound.max() + margin))


def _waveform(trace: Trace, channel: int, time: Axis, say: Words) -> Chart:
    _, found, series = say._, trace.outline(channel, _POINTS), []
    for kind, (name, tone) in _MARKS.items():
        if spans_ms := [(start // 1000, end // 1000) for mark, start, end in found["marks"] if mark == kind]:
            starts, ends = zip(*spans_ms, strict=True)
            series.append(Series(_(name), tone, starts, (), "spans", ends))
    series.append(
        Series(
            _("as recorded"),
            f"channel-{channel + 1}",
            found["time_us"] // 1000,
            found["low"],
            "envelope",
            found["high"],
        )
    )
    return Chart(
        f"{trace.station.code} {trace.station.channel_names[channel]}",
        series,
        time,
        _sound_range(trace, channel),
    )


def _spectrum(traces: list[Trace], channel: int, say: Words) -> Chart:
    _ = say._
    title = _("Power spectrum, channel {number}", number=channel + 1)
    spectra = [
        (trace.station.code, *trace.spectrum(channel)) for trace in traces if channel < len(trace.values)
    ]
    series = [
        Series(code, tone, hz, power)
        for (code, hz, power), tone in zip(spectra, _STATION_TONES, strict=False)
        if len(hz)
    ]
    return Chart(
        title, series, Axis("log", "Hz"), Axis("log"), "" if series else _("There is too little sound data.")
    )


@router.get("/api/signal")
def signal(
    request: Request, code: str, length: Annotated[float, Query(gt=0, le=3660)] = 1, until: str = ""
) -> Response:
    """The `length` in days that ends at `until`, or at the station's newest data."""
    say = words_of(request)
    with reading(request) as (store, _):
        newest_us = named_station(store, code).newest_us
        end_us = parse_past(until) or newest_us or store.clock_us
        start_us = end_us - round(length * DAY_US)
        traces = station_traces(store, code, start_us, end_us)
    if not len(traces[0].time_us):
        return chart_data(
            request, [Chart("", note=say._("The archive holds no waveform of this station for that time."))]
        )
    time, channels = Axis("time", range=(start_us // 1000, end_us // 1000)), range(len(traces[0].values))
    waveforms = [
        _waveform(trace, channel, time, say) for trace in traces for channel in range(len(trace.values))
    ]
    return chart_data(request, [*waveforms, *(_spectrum(traces, channel, say) for channel in channels)])
