"""What several dashboards share."""

from telluria.monitor.publishing.panels import Steps, annotation, stat, value_names

NEWEST = "time <= ${__to}ms ORDER BY time DESC LIMIT 1"
_RAMP = ("#2c3e6b", "#3b6fb0", "#41b6c4", "#ffffb2", "#fd8d3c", "#e31a1c")
REAL_OR_SIMULATED = stat(
    "Data",
    'SELECT "data" FROM "owner"',
    "data",
    **value_names({"simulated": ("SIMULATED", "orange"), "real": ("Real", "text")}),
)
ANNOTATIONS = (
    annotation(
        "Alerts",
        "SELECT \"text\", kind AS tags FROM alerts WHERE $timeFilter AND kind != 'health'",
        "red",
        True,
    ),
    annotation(
        "Health alerts",
        "SELECT \"text\", kind AS tags FROM alerts WHERE $timeFilter AND kind = 'health'",
        "yellow",
        False,
    ),
)


def ramp(*limits: float) -> Steps:
    """Six colours from cold to hot, parted at five limits."""
    return list(zip((None, *limits), _RAMP, strict=True))
