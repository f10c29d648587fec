import copy
import json
import re
import time
from contextlib import closing
from threading import Event

import pytest
import yaml

from telluria.models.simulation.earthquakes import earthquakes
from telluria.models.times import DAY_US, parse_time
from telluria.monitor.config.file import load_config
from telluria.monitor.config.regions import preset
from telluria.monitor.publishing.dashboards import dashboards
from telluria.monitor.publishing.influx import Bucket, Unavailable
from telluria.monitor.publishing.publisher import Publisher, open_bucket
from telluria.monitor.publishing.views import VIEWS
from telluria.monitor.simulation.blocks import SimulatedBlocks
from telluria.monitor.simulation.history import add_events, replay_history
from telluria.monitor.simulation.networks import scenario_of
from telluria.monitor.store.database import Store
from telluria.monitor.store.forecast_readers import latest
from tests.monitor.hub.monitors import hub_in
from tests.monitor.publishing.grafana_schema import dashboard_faults
from tests.servers import TOKEN, Role, influx_section, influxdb, kafka, kafka_section, wait_for  # noqa: F401

BOARDS = dashboards()
EACH = pytest.mark.parametrize("board", BOARDS, ids=lambda board: board["uid"])
START_US, END_US = parse_time("2020-01"), parse_time("2020-09")
SETTINGS = """simulated = true
[web]
enabled = false
[training]
minimum_history = "120d"
refit_every = "60d"
search = false
[forecast]
issue_every = "14d"
refit_every = "1y"
score_every = "14d"
significant_magnitude = 6.0
[alerts]
health_after = "0s"
"""


def counts(bucket):
    names = [view.measurement.name for view in VIEWS]
    return {
        name: [series["values"] for series in bucket.query(f'SELECT count(*) FROM "{name}"')]
        for name in names
    }


@pytest.fixture(scope="module")
def folder(tmp_path_factory, influxdb, kafka):  # noqa: F811
    """Eight months of two stations, published change by change."""
    folder = tmp_path_factory.mktemp("monitor")
    scenario = scenario_of(preset("taiwan"), parse_time("2018"), ["SHCH", "YULI"], ["SHCH"], dwell_days=20)
    text = SETTINGS + influx_section(influxdb, "boards") + kafka_section(kafka, "boards")
    with hub_in(folder, text) as hub, open_bucket(hub.config) as bucket:
        publisher = Publisher(hub.config, bucket, hub.store, hub.store, Event())
        publisher.rebuild(lambda share: None)
        add_events(hub, earthquakes(scenario, scenario.start_us, END_US), END_US)
        replay_history(hub, SimulatedBlocks(scenario), START_US, END_US, lambda share: None)
        while publisher.step():
            pass
    return folder


@pytest.fixture(scope="module")
def bucket(folder):
    """That bucket, while a live hub reports its health."""
    with open_bucket(load_config(folder)) as bucket, Role(folder, "hub", folder / "hub.log"):
        for measurement in ("kafka_lag", "link_health", "alerts WHERE kind = 'health'"):
            wait_for(lambda m=measurement: bucket.query(f"SELECT * FROM {m} LIMIT 1"), measurement)
        yield bucket


def test_a_rebuild_gives_every_measurement_as_it_was(folder, telluria):
    with open_bucket(load_config(folder)) as bucket:
        before = counts(bucket)
        assert all(before.values())
        telluria("republish", folder)
        assert counts(bucket) == before


def expand(query, values):
    """Fill in a query as Grafana does."""
    macros = {"timeFilter": f"time >= {START_US // 1000}ms and time <= now()", "__interval": "1d"}
    values = {**macros, "__to": str(time.time_ns() // 10**6), **values}
    return re.sub(r"\$\{(\w+)(?::regex)?\}|\$(\w+)", lambda match: values[match[1] or match[2]], query)


def variables(board, bucket):
    values = {}
    for variable in board["templating"]["list"]:
        if variable["type"] == "custom":
            values[variable["name"]] = variable["current"]["value"]
        else:
            found = bucket.query(expand(variable["query"], values))
            values[variable["name"]] = found[0]["values"][0][1] if found else ""
    return values


def needed(panel, target):
    """The columns that a panel's options name."""
    options = panel["options"]
    if panel["type"] == "stat":
        return {options["reduceOptions"]["fields"].strip("/^$").replace("Time", "time")}
    if panel["type"] == "geomap":
        (layer,) = (layer for layer in options["layers"] if layer["filterData"]["options"] == target["refId"])
        styles = [
            part["field"]
            for part in layer["config"]["style"].values()
            if isinstance(part, dict) and "field" in part
        ]
        return {layer["location"]["latitude"], layer["location"]["longitude"], *styles}
    return {"time"}


def filled(found):
    return {
        name
        for s in found
        for row in s["values"]
        for name, v in zip(s["columns"], row, strict=True)
        if v is not None
    }


@EACH
def test_every_panels_query_gives_the_columns_that_it_needs(board, bucket):
    values = variables(board, bucket)
    assert all(values.values())
    for panel in board["panels"]:
        for target in panel["targets"]:
            found = bucket.query(expand(target["query"], values))
            assert found, f"{panel['title']} shows nothing"
            assert needed(panel, target) | set(found[0]["columns"]) <= filled(found), panel["title"]
            assert set(re.findall(r"\$tag_(\w+)", target.get("alias", ""))) <= found[0].get("tags", {}).keys()


def test_annotations_have_their_text_and_tags(bucket):
    for annotation in BOARDS[0]["annotations"]["list"]:
        target = annotation["target"]
        assert filled(bucket.query(expand(target["query"], {}))) == {
            "time",
            target["textColumn"],
            target["tagsColumn"],
        }


def test_every_choice_of_map_is_the_latest_forecasts(bucket, folder):
    (board,) = (board for board in BOARDS if board["uid"] == "telluria-maps")
    query = next(panel for panel in board["panels"] if panel["type"] == "geomap")["targets"][0]["query"]
    values = variables(board, bucket)
    with Store(folder) as store:
        forecast = latest(store, int(values["issue"]) // 1000).forecast
    assert forecast.time_us > END_US - 14 * DAY_US
    horizons, magnitudes = (variable["query"].split(",") for variable in board["templating"]["list"][:2])
    for horizon in horizons:
        for magnitude in magnitudes:
            (series,) = bucket.query(expand(query, values | {"horizon": horizon, "magnitude": magnitude}))
            expected = zip(
                forecast.probability(float(horizon[:-1]), float(magnitude)),
                *forecast.grid.centres(),
                strict=True,
            )
            assert {tuple(row[1:]) for row in series["values"]} == set(expected)


@EACH
def test_a_new_monitor_shows_empty_panels_and_no_error(board, influxdb, tmp_path):  # noqa: F811
    with hub_in(tmp_path, influx_section(influxdb, "empty")) as hub, open_bucket(hub.config) as bucket:
        bucket.ensure()
        values = variables(board, bucket)
        assert not any(
            bucket.query(expand(t["query"], values)) for panel in board["panels"] for t in panel["targets"]
        )


@EACH
def test_a_dashboard_fits_grafanas_schema(board):
    assert dashboard_faults(board) == []


def test_the_schema_check_finds_faults():
    board = copy.deepcopy(BOARDS[0])
    panel = board["panels"][0]
    board["refresh"], panel["titel"], panel["options"]["colorMode"] = 60, "", "loud"
    del panel["gridPos"]["w"]
    assert [fault.rsplit(".")[-1] for fault in dashboard_faults(board)] == [
        "refresh: 60 is no str",
        "w is missing",
        "titel is unknown",
        "colorMode: 'loud' is no choice",
    ]


def test_the_provisioning_files_lead_to_the_dashboards_and_their_source(telluria, tmp_path):
    telluria("dashboards", tmp_path)
    (source,) = yaml.safe_load((tmp_path / "datasources/telluria.yaml").read_text())["datasources"]
    (provider,) = yaml.safe_load((tmp_path / "dashboards/telluria.yaml").read_text())["providers"]
    boards = [
        json.loads(path.read_text("utf-8")) for path in (tmp_path / provider["options"]["path"]).iterdir()
    ]
    assert {board["uid"] for board in boards} == {board["uid"] for board in BOARDS}
    assert {panel["datasource"]["uid"] for board in boards for panel in board["panels"]} == {source["uid"]}


def test_grafanas_token_reads_every_panel_and_can_change_nothing(telluria, tmp_path, folder, bucket):
    def token():
        telluria("dashboards", tmp_path, "--config", folder)
        (source,) = yaml.safe_load(file.read_text())["datasources"]
        assert (source["url"], source["database"]) == (bucket.url, bucket.name)
        return source["secureJsonData"]["httpHeaderValue1"].removeprefix("Token ")

    file = tmp_path / "datasources/telluria.yaml"
    telluria("dashboards", tmp_path)  # an earlier file, which anyone may read
    first, before = token(), counts(bucket)
    assert first != TOKEN and first == token() and file.stat().st_mode & 0o777 == 0o640
    with closing(Bucket(bucket.url, "telluria", bucket.name, first)) as reader:
        for board in BOARDS:
            values = variables(board, reader)
            assert all(
                reader.query(expand(t["query"], values)) for p in board["panels"] for t in p["targets"]
            )
        for change in (lambda: reader.query('DELETE FROM "indexes"'), lambda: reader.write(["indexes v1=1"])):
            with pytest.raises(Unavailable):
                change()
    assert counts(bucket) == before
    file.write_text(file.read_text().replace(first, "revoked"))
    assert token() not in (first, "revoked")
