"""Telluria's dashboards for Grafana.

A map asks for one moment. A hidden variable holds that moment in nanoseconds, and is written with a leading
zero, so that the query is still sound while there is nothing to show.
"""

from functools import partial
from typing import Any

from telluria.models.forecast.maps import HORIZONS_DAYS, MAGNITUDES
from telluria.monitor.publishing.aftershock_dashboard import aftershock_dashboard
from telluria.monitor.publishing.dashboard_parts import ANNOTATIONS, NEWEST, REAL_OR_SIMULATED, ramp
from telluria.monitor.publishing.panels import (
    Json,
    Steps,
    chart,
    choice_variable,
    dashboard,
    geomap,
    markers,
    query_variable,
    stat,
    table,
    thresholds,
    timeline,
    value_names,
)

_BY_TIME = "GROUP BY time($__interval)"
_STATION = "station =~ /^${station:regex}$/"
_REPORTED = "time = 0${report}"
_TESTS = f"SELECT p_value, validated, gcl, r_eqs, model FROM reliability WHERE {_STATION}"
_NO_REPORT = "No recent report"

_REPORT = query_variable(
    "report", "SELECT report FROM monitor_health WHERE time > now() - 5m ORDER BY time DESC LIMIT 1"
)
_STATIONS = query_variable("station", 'SHOW TAG VALUES FROM "indexes" WITH KEY = "station"', "Station")
_FLAGS = value_names(
    {
        "-2": ("Not assessed", "#6e6e6e"),
        "-1": ("No flag", "#d8dee9"),
        "0": ("State 0", "#3b6fb0"),
        "1": ("State 1", "#fd8d3c"),
    }
)
_FLAGS_ABOUT = (
    "A flag is a state that has lasted. It is no forecast: which state is active differs from place to place."
)


def _reported(title: str, column: str, bad_from: int | None = None) -> Json:
    steps: Steps = [(None, "text")] if bad_from is None else [(None, "text"), (bad_from, "red")]
    query = f'SELECT "{column}" FROM monitor_health WHERE {_REPORTED}'
    return stat(title, query, column, noValue=_NO_REPORT, **thresholds(steps))


def _series(function: str, measurement: str, *columns: str, where: str = "$timeFilter", by: str = "") -> str:
    """A query for columns over time, with a series for each value of the tag `by`."""
    selected = ", ".join(f'{function}("{column}") AS "{column}"' for column in columns)
    groups = f'{_BY_TIME}, "{by}"' if by else _BY_TIME
    return f'SELECT {selected} FROM "{measurement}" WHERE {where} {groups} fill(null)'


def _network() -> Json:
    stations = f'SELECT ok, latitude, longitude, station, "data" FROM station_health WHERE {_REPORTED}'
    events = 'SELECT magnitude, "scale", latitude, longitude, depth_km FROM events'
    events += " WHERE $timeFilter ORDER BY time DESC"
    layers = [
        markers(
            "Earthquakes",
            f"{events} LIMIT 5000",
            "circle",
            {"fixed": "#b0b0b0"},
            {"field": "magnitude", "min": 2, "max": 12, "fixed": 4},
        ),
        markers("Stations", stations, "triangle", {"field": "ok"}, {"fixed": 9}),
    ]
    condition = (
        f'SELECT station, "data", "state", flag, age_s, availability FROM station_health WHERE {_REPORTED}'
    )
    flags = _series("last", "posteriors", "flag", by="station")
    panels = [
        REAL_OR_SIMULATED,
        *(_reported(*column) for column in (("Stations", "stations"), ("Delivering", "stations_ok"))),
        _reported("Errors", "errors", 1),
        _reported("Warnings", "warnings"),
        geomap(
            "Stations and earthquakes",
            layers,
            12,
            "A red station delivers nothing usable.",
            **thresholds([(None, "red"), (1, "green")]),
        ),
        table("Stations", condition, (12, 16), _NO_REPORT),
        timeline("Flags", flags, 12, _FLAGS_ABOUT, **_FLAGS),
        table("Latest earthquakes", f"{events} LIMIT 100", (24, 9), "-"),
    ]
    return dashboard("network", "Network overview", "30d", [_REPORT], ANNOTATIONS, panels)


def _station() -> Json:
    chosen = f"{_STATION} AND $timeFilter"
    series = partial(_series, "mean", where=chosen)

    def now(title: str, column: str, **field: Any) -> Json:
        query = f'SELECT "{column}" FROM station_health WHERE {_STATION} AND {_REPORTED}'
        return stat(title, query, column, noValue=_NO_REPORT, **field)

    flags = _series("last", "posteriors", "flag", where=chosen, by="station")
    tests = f"{_TESTS} ORDER BY time DESC LIMIT 24"
    panels = [
        REAL_OR_SIMULATED,
        *(now(*column) for column in (("Records", "data"), ("Model", "state"), ("Flag", "flag"))),
        now("Age of the data", "age_s", unit="s"),
        now("Availability, 7 days", "availability", unit="percentunit"),
        chart(
            "Probability of state 1",
            series("posteriors", "probability"),
            width=24,
            about="From the forward filter, as issued.",
            min=0,
            max=1,
        ),
        timeline("Flag", flags, 4, _FLAGS_ABOUT, **_FLAGS),
        chart("Autocorrelation C", series("indexes", "c1", "c2")),
        chart("Variance V", series("indexes", "v1", "v2"), log=True),
        chart("Skewness S", series("indexes", "s1", "s2")),
        chart("Kurtosis K", series("indexes", "k1", "k2"), log=True),
        chart("Coverage", series("indexes", "coverage"), unit="percentunit", min=0, max=1),
        chart("Age and latency", series("station_health", "age_s", "latency_s"), unit="s"),
        table(
            "Tests against the catalogue",
            tests,
            (24, 8),
            "-",
            "The shift test decides `validated`. GCL and R_EQS are the paper's.",
        ),
    ]
    return dashboard("station", "Station", "30d", [_STATIONS, _REPORT], ANNOTATIONS, panels)


def _cells(source: str, size: int, unit: str, steps: Steps, title: str, column: str, about: str) -> Json:
    """A map of one column, in squares of `size` pixels."""
    query = f'SELECT "{column}" AS "value", latitude, longitude FROM {source}'
    layer = markers(title, query, "square", {"field": "value"}, {"fixed": size})
    return geomap(title, [layer], 8, about, unit=unit, **thresholds(steps))


def _maps() -> Json:
    issue, probability = "FROM forecasts WHERE time = 0${issue}", "p_${horizon}_m${magnitude}"
    issued = "forecast_maps WHERE time = 0${issue}"
    tested = f"reliability_maps WHERE {_STATION} AND time = 0${{test}}"
    chance = partial(_cells, issued, 5, "percentunit", ramp(1e-5, 1e-4, 1e-3, 1e-2, 1e-1))
    gain = partial(_cells, issued, 5, "none", ramp(0.5, 1.5, 3, 10, 100))
    r_d = partial(_cells, tested, 14, "none", ramp(0.5, 0.7, 0.8, 0.9, 0.95))
    highest = f'SELECT max("{probability}") AS highest FROM forecast_maps WHERE $timeFilter {_BY_TIME}'
    staleness = value_names({"true": ("STALE", "red"), "false": ("Current", "text")})
    panels = [
        REAL_OR_SIMULATED,
        stat("Issued", f'SELECT "number" {issue}', "Time", unit="dateTimeFromNow", noValue="No forecast yet"),
        stat("Magnitude scale", f'SELECT "scale" {issue}', "scale", 3),
        stat("Catalogue", f"SELECT stale {issue}", "stale", 3, **staleness),
        table("It rests on", f"SELECT basis {issue}", (10, 3), "No forecast yet"),
        chance(
            "Probability of M ≥ $magnitude in $horizon",
            probability,
            about="In each cell. It is no prediction.",
        ),
        gain("Gain over the usual rate", "gain_${horizon}", about="1 is an ordinary time."),
        chance("Probability of shaking at MMI VI or more", "shaking_${horizon}", about=""),
        r_d("R_D of $station", "r_d", about="Background events, against the shifted states."),
        r_d(
            "R_D of $station, as in the paper",
            "paper_r_d",
            about="All events, against Markov paths: this test flatters any slow series.",
        ),
        table(
            "The test behind the R_D maps",
            f"{_TESTS} AND time = 0${{test}}",
            (8, 16),
            "Not tested yet",
            "A map means little unless its station is validated.",
        ),
        chart(
            "Highest probability in any cell", f"{highest} fill(none)", width=24, log=True, unit="percentunit"
        ),
    ]
    variables = [
        choice_variable("horizon", "Horizon", [f"{days:g}d" for days in HORIZONS_DAYS], "7d"),
        choice_variable("magnitude", "Magnitude", [f"{magnitude:g}" for magnitude in MAGNITUDES], "5"),
        _STATIONS,
        query_variable("issue", f"SELECT issue FROM forecasts WHERE {NEWEST}"),
        query_variable("test", f"SELECT issue FROM reliability WHERE {_STATION} AND {NEWEST}"),
    ]
    return dashboard("maps", "Probability and R_D maps", "30d", variables, ANNOTATIONS, panels)


def _skill() -> Json:
    margin = "SELECT log_ratio - log_threshold AS margin FROM trust WHERE $timeFilter GROUP BY station"
    records = "SELECT trusted, log_ratio, log_threshold, events FROM trust"
    records += " GROUP BY station ORDER BY time DESC LIMIT 1"
    panels = [
        REAL_OR_SIMULATED,
        stat(
            "Are the geoelectric stations helping?",
            "SELECT sentence FROM verdict",
            "sentence",
            20,
            noValue="Nothing has been scored yet",
        ),
        table(
            "Information gain per earthquake",
            "SELECT comparison, gain, low, high, events FROM skill",
            (24, 7),
            "Nothing has been scored yet",
            "With its 95% interval. A gain counts only if the whole interval is above zero.",
        ),
        chart(
            "Each station's evidence beyond the threshold",
            margin,
            "$tag_station",
            14,
            about="A station is trusted above zero.",
        ),
        table("Records", records, (10, 8), "No station has a record yet"),
    ]
    return dashboard("skill", "Skill", "2y", [], ANNOTATIONS, panels)


def _health() -> Json:
    problems = 'SELECT severity, "text" FROM problems WHERE time >= 0${report} AND time < 0${report} + 1s'
    record = "SELECT station, age_s, latency_s, availability, gaps, set_aside FROM station_health"
    record += f" WHERE {_REPORTED}"
    panels = [
        REAL_OR_SIMULATED,
        stat(
            "Last report",
            "SELECT last(errors) AS errors FROM monitor_health",
            "Time",
            unit="dateTimeFromNow",
            noValue="Never",
        ),
        _reported("Errors", "errors", 1),
        _reported("Warnings", "warnings"),
        _reported("Changes to publish", "outbox"),
        table("Problems", problems, (14, 9), "None listed: see how old the last report is"),
        table(
            "Sources and sinks",
            f'SELECT link, ok, "error" FROM link_health WHERE {_REPORTED}',
            (10, 9),
            _NO_REPORT,
        ),
        chart("Age of the oldest station's data", _series("max", "station_health", "age_s"), unit="s"),
        chart(
            "Unread Kafka messages",
            _series("max", "kafka_lag", "lag", by="partition"),
            "$tag_partition",
            about="Only a cluster has any.",
        ),
        table("Stations", record, (24, 12), _NO_REPORT, "Availability and gaps are over 7 days."),
    ]
    return dashboard("health", "System health", "24h", [_REPORT], ANNOTATIONS, panels)


def dashboards() -> list[Json]:
    """Every dashboard, as Grafana's JSON."""
    return [_network(), _station(), _maps(), aftershock_dashboard(), _skill(), _health()]
