from telluria.models.times import MINUTE_US
from telluria.monitor.publishing.aftershock_dashboard import aftershock_dashboard
from tests.monitor.publishing.test_dashboards import expand, variables
from tests.monitor.publishing.test_publisher import publishing, section  # noqa: F401
from tests.monitor.sequences.test_sequence_jobs import shock, tell
from tests.servers import influxdb  # noqa: F401

BOARD = aftershock_dashboard()


def shown(bucket, title):
    """The rows of the first panel whose title starts so, without their time."""
    panel = next(panel for panel in BOARD["panels"] if panel["title"].startswith(title))
    found = bucket.query(expand(panel["targets"][0]["query"], variables(BOARD, bucket)))
    return [[*series.get("tags", {}).values(), *row[1:]] for series in found for row in series["values"]]


def test_the_dashboard_shows_the_newest_forecast_and_then_that_it_is_withdrawn(tmp_path, section):  # noqa: F811
    with publishing(tmp_path, section) as (hub, bucket, publish):
        for minutes, magnitude in ((1, 5.2), (2, 5.6)):
            (entry,) = tell(hub, minutes * MINUTE_US, shock("a", magnitude, latitude=23.9, longitude=121.6))
            publish()
        week = entry.forecast.window("week")
        assert shown(bucket, "Main shock") == [[5.6]]
        assert shown(bucket, "As large or larger") == [[week.larger.probability]]
        assert shown(bucket, "Earthquakes of each")[:10:2] == [
            [f"{c.magnitude:g}", "etas", c.probability, c.median, c.low, c.high] for c in week.counts
        ]
        assert [row[1] for row in shown(bucket, "Towns")] == [town.name for town in entry.forecast.towns]
        tell(hub, 3 * MINUTE_US, withdrawn=("a",))
        publish()
        assert shown(bucket, "Sequence") == [["withdrawn"]]
