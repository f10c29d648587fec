"""The dashboard of one earthquake sequence."""

from telluria.models.aftershocks.forecast import LARGER_SHOCK_NOTE, MAGNITUDES, OUR_MODEL, WINDOWS
from telluria.monitor.publishing.dashboard_parts import ANNOTATIONS, NEWEST, REAL_OR_SIMULATED, ramp
from telluria.monitor.publishing.panels import (
    Json,
    chart,
    choice_variable,
    dashboard,
    geomap,
    markers,
    query_variable,
    stat,
    table,
    thresholds,
    value_names,
)

_SEQUENCE = '"sequence" =~ /^${sequence:regex}$/'
_ISSUED = f"{_SEQUENCE} AND time = 0${{issue}}"
_WINDOW = "\"window\" = '${window}'"
_OURS = f"model = '{OUR_MODEL}'"
_IN_ORDER = "GROUP BY magnitude, model"  # rows of one time have no order, but series are sorted by their tags
_NONE = "No forecast yet"
_DESCENDING = 2  # Grafana's code for sorting a variable's values from Z to A, which puts the newest first
_NO_NEXT: Json = {"noValue": "None", **value_names({"0": ("None", "text")})}
_STATUSES = {
    "open": ("Under way", "orange"),
    "over": ("Over", "text"),
    "merged": ("Joined a larger one", "text"),
    "withdrawn": ("WITHDRAWN", "red"),
}


def _headline() -> list[Json]:
    now, issued = (
        f"FROM sequences WHERE {_SEQUENCE} AND {NEWEST}",
        f"FROM aftershock_forecasts WHERE {_ISSUED}",
    )
    larger = f"FROM aftershocks WHERE {_ISSUED} AND {_OURS} AND {_WINDOW} AND magnitude = 'larger'"
    return [
        REAL_OR_SIMULATED,
        stat("Sequence", f"SELECT status {now}", "status", noValue="None yet", **value_names(_STATUSES)),
        stat("Main shock's magnitude", f"SELECT magnitude {now}", "magnitude", decimals=1),
        stat(
            "As large or larger in a $window",
            f"SELECT probability {larger}",
            "probability",
            unit="percentunit",
        )
        | {"description": str(LARGER_SHOCK_NOTE)},
        stat("Issued", f'SELECT "number" {issued}', "Time", unit="dateTimeFromNow", noValue=_NONE),
        stat("Next", f"SELECT next_ms {issued}", "next_ms", unit="dateTimeFromNow", **_NO_NEXT),
        table("It rests on", f"SELECT basis {issued}", (24, 3), _NONE),
    ]


def aftershock_dashboard() -> Json:
    """The newest forecast before the end of the time range, how it changed, and each model's record."""
    counts = f"FROM aftershocks WHERE {_ISSUED} AND {_WINDOW}"
    history = f"FROM aftershocks WHERE {_SEQUENCE} AND {_WINDOW} AND $timeFilter"
    towns = f"FROM aftershock_towns WHERE {_ISSUED}"
    shaking = markers(
        "Towns",
        f'SELECT "shaking_${{window}}" AS "value", town, population, latitude, longitude {towns}',
        "square",
        {"field": "value"},
        {"fixed": 8},
    )
    main = f"SELECT magnitude, latitude, longitude FROM sequences WHERE {_SEQUENCE} AND {NEWEST}"
    record = "SELECT sequences, forecasts, came, expected, covered, log_score"
    panels = [
        *_headline(),
        table(
            "Earthquakes of each magnitude or more in a $window",
            f"SELECT probability, median, low, high {counts} {_IN_ORDER}",
            (12, 16),
            _NONE,
            "The chance of at least one, and the median and 95% range of the count. Ours is `etas`.",
            percent="probability",
        ),
        geomap(
            "Chance of MMI VI or more in a $window",
            [shaking, markers("Main shock", main, "star", {"fixed": "#ffffff"}, {"fixed": 12})],
            12,
            "From earthquakes that are still to come.",
            **thresholds(ramp(0.001, 0.01, 0.05, 0.2, 0.5)),
        ),
        chart(
            "Chance of M ≥ $magnitude in a $window, as issued",
            f"SELECT probability {history} AND magnitude = '${{magnitude}}' GROUP BY model",
            "$tag_model",
            unit="percentunit",
            min=0,
            max=1,
        ),
        chart(
            "Number of M ≥ $magnitude in a $window: median and 95% range",
            f"SELECT low, median, high {history} AND magnitude = '${{magnitude}}' AND {_OURS}",
        ),
        table(
            "Towns",
            f'SELECT town, population, main_mmi, "shaking_${{window}}" AS shaking {towns} GROUP BY "rank"',
            (12, 12),
            "No town is near",
            "`main_mmi` is what the main shock probably caused. Towns: GeoNames (geonames.org), CC BY 4.0.",
            percent="shaking",
        ),
        table(
            "Each model's record for a $window, over all sequences",
            f"{record} FROM aftershock_skill WHERE {_WINDOW} {_IN_ORDER}",
            (12, 12),
            "Nothing has been scored yet",
            "`covered` should be near 95%. A higher `log_score` is better.",
            percent="covered",
        ),
    ]
    listed = query_variable("sequence", 'SHOW TAG VALUES FROM "sequences" WITH KEY = "sequence"', "Sequence")
    variables = [
        listed | {"sort": _DESCENDING},
        choice_variable("window", "Within a", list(WINDOWS), "week"),
        choice_variable("magnitude", "Magnitude", [f"{magnitude:g}" for magnitude in MAGNITUDES], "5"),
        query_variable("issue", f"SELECT issue FROM aftershock_forecasts WHERE {_SEQUENCE} AND {NEWEST}"),
    ]
    return dashboard("aftershocks", "Aftershocks", "7d", variables, ANNOTATIONS, panels)
