from html import unescape

from telluria.alerts.places import Name
from telluria.monitor.publishing.publisher import open_bucket
from tests.alerts.cases import FOLDED, HOSTILE
from tests.monitor.alerting.desk import Desk
from tests.servers import influx_section, influxdb, points  # noqa: F401


def test_names_stay_text_in_influxdb(tmp_path, telluria, influxdb):  # noqa: F811
    with Desk(tmp_path, influx_section(influxdb, "annotations")) as desk:
        raised = desk.start(place=Name(HOSTILE, HOSTILE))
        desk.tell(raised, "ended")
    telluria("republish", tmp_path)
    with open_bucket(desk.config) as bucket:
        found = points(bucket, "alerts")["alerts"]
    assert [(point["type"], point["area"]) for point in found] == [("Alert", FOLDED), ("Cancel", FOLDED)]
    assert "<" not in found[0]["text"] and unescape(found[0]["text"]).endswith(FOLDED)
