import signal
from contextlib import contextmanager
from threading import Event

import numpy as np
import pytest

from telluria.ingest.live.updates import CatalogSource, CatalogUpdate
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, format_time
from telluria.monitor.publishing.influx import Unavailable
from telluria.monitor.publishing.lines import Measurement
from telluria.monitor.publishing.publisher import Publisher, open_bucket
from telluria.monitor.publishing.views import VIEWS, WINDOW_US
from telluria.monitor.store.blocks import load_windows
from telluria.monitor.store.events import apply_update
from telluria.monitor.store.outbox import backlog
from telluria.monitor.store.posteriors import load_posteriors
from tests.monitor.hub.monitors import FIRST, adopt_first_model, configure, feed, hub_in, regimes
from tests.servers import TOKEN, influx_section, influxdb, points  # noqa: F401

START_US = FIRST * BLOCK_US
ALL = [view.measurement.name for view in VIEWS]
NOTE = Measurement("note", "name", text=str, value=float)


@pytest.fixture
def section(influxdb, tmp_path):  # noqa: F811
    return "web.enabled = false\n" + influx_section(influxdb, tmp_path.name.strip("_"))


@contextmanager
def publishing(folder, text):
    """A hub, its bucket, and a function that works off the outbox."""
    with hub_in(folder, text) as hub, open_bucket(hub.config) as bucket:
        publisher = Publisher(hub.config, bucket, hub.store, hub.store, Event())

        def publish():
            publisher.connect()
            while publisher.step():
                pass

        yield hub, bucket, publish


def report(hub, times_us, magnitudes, ids, withdrawn=()):
    events = Catalog.of(times_us, 23.5, np.linspace(120, 122, len(ids)), 10.0, magnitudes, "ML", ids)
    hub.move_clock(max(hub.now_us + 1, START_US + 10 * DAY_US))
    with hub.store.transaction():
        apply_update(
            hub.store, CatalogUpdate(CatalogSource("agency", "ML", 3.0), events, withdrawn), hub.now_us
        )


def test_indexes_and_posteriors_are_the_stores_and_a_rebuild_gives_the_same(tmp_path, section, telluria):
    blocks = regimes(90)
    with publishing(tmp_path, section) as (hub, bucket, publish):
        feed(hub, "A", blocks, end=8001)
        adopt_first_model(hub, "A")
        for first in range(8001, 9000, 333):
            publish()
            feed(hub, "A", blocks, first, first + 333)
        publish()
        found = points(bucket, *ALL)
        windows = load_windows(hub.store, "A", WINDOW_US, START_US, START_US + 90 * DAY_US)
        records = load_posteriors(hub.store, "A")
        assert [(p["time"], p["v1"]) for p in found["indexes"]] == list(
            zip(windows.end_us * 1000, windows.indexes[:, 1], strict=True)
        )
        assert [(p["time"], p["probability"]) for p in found["posteriors"]] == list(
            zip(records["end_us"] * 1000, records["probability"], strict=True)
        )
        assert len(records) == 500

        bucket.write(["indexes,station=GONE,simulated=false coverage=1 5"])
        assert "5,001 points" in telluria("republish", tmp_path).stderr
        assert points(bucket, *ALL) == found


def test_a_window_made_invalid_keeps_no_old_index(tmp_path, section):
    with publishing(tmp_path, section) as (hub, bucket, publish):
        for code in "AB":
            feed(hub, code, regimes(1))
        publish()
    period = (
        f'["{format_time(START_US + 10 * WINDOW_US + 10**6)}", "{format_time(START_US + 12 * WINDOW_US)}"]'
    )
    with publishing(tmp_path, f"{section}[stations.A]\nmaintenance = [{period}]") as (hub, bucket, publish):
        publish()
        found = points(bucket, "indexes")["indexes"]
    assert len(found) == 100
    empty = [(p["station"], (p["time"] // 1000 - START_US) // WINDOW_US) for p in found if "v1" not in p]
    assert empty == [("A", 11), ("A", 12)]


def test_a_revised_or_deleted_event_leaves_no_stale_point(tmp_path, section):
    a, b, c = (START_US + day * DAY_US for day in (1, 2, 3))
    with publishing(tmp_path, section) as (hub, bucket, publish):
        report(hub, [a, b, b, c], [4.0, 4.1, 4.2, 4.3], ["moved", "twin1", "twin2", "deleted"])
        publish()
        assert [p["magnitude"] for p in points(bucket, "events")["events"]] == [4.0, 4.1, 4.2, 4.3]
        report(hub, [a + 5_000_000], [4.5], ["moved"], withdrawn=("deleted", "twin1"))
        publish()
        found = [(p["time"], p["magnitude"]) for p in points(bucket, "events")["events"]]
    assert found == [((a + 5_000_000) * 1000, 4.5), (b * 1000, 4.2)]


def test_a_row_stays_in_the_outbox_until_its_points_are_acknowledged(tmp_path, section, influxdb):  # noqa: F811
    with publishing(tmp_path, section) as (hub, bucket, publish):
        publish()
        feed(hub, "A", regimes(1))
        influxdb.stop(signal.SIGKILL)
        try:
            with pytest.raises(Unavailable, match="cannot be reached"):
                Publisher(hub.config, bucket, hub.store, hub.store, Event()).step()
            assert backlog(hub.store) == 1
        finally:
            influxdb.start()
        publish()
        assert backlog(hub.store) == 0
        assert len(points(bucket, "indexes")["indexes"]) == 50


def test_what_changed_while_publishing_was_off_or_the_bucket_was_lost_is_published(tmp_path, section):
    with publishing(tmp_path, section) as (hub, bucket, publish):
        publish()
    with hub_in(tmp_path) as hub:
        feed(hub, "A", regimes(1))
    with publishing(tmp_path, section) as (hub, bucket, publish):
        publish()
        assert len(points(bucket, "indexes")["indexes"]) == 50
        buckets = bucket._client.buckets_api()
        buckets.delete_bucket(buckets.find_bucket_by_name(bucket.name))
        publish()
        assert len(points(bucket, "indexes")["indexes"]) == 50


def test_a_bucket_from_an_earlier_release_is_rebuilt_without_what_was_never_released(tmp_path, section):
    with publishing(tmp_path, section) as (hub, bucket, publish):
        bucket.ensure()
        hub.store.put("published", ["me", "0123 real"])
        bucket.write(['owner,simulated=false monitor="me",build="0123 real" 0', 'alerts text="Rejected" 5'])
        publish()
        assert points(bucket, "alerts") == {"alerts": []}


def test_another_monitors_bucket_is_left_alone_until_it_is_taken_over(tmp_path, section, telluria):
    with publishing(tmp_path / "real", section) as (hub, bucket, publish):
        feed(hub, "A", regimes(1))
        publish()
    with publishing(tmp_path / "demo", f"simulated = true\n{section}") as (hub, bucket, publish):
        feed(hub, "B", regimes(1))
        with pytest.raises(Unavailable, match="belongs to another monitor"):
            publish()
        assert {(p["station"], p["simulated"]) for p in points(bucket, "indexes")["indexes"]} == {
            ("A", "false")
        }
        assert "belongs to another monitor" in telluria("check", tmp_path / "demo", ok=False).stdout
        telluria("republish", tmp_path / "demo")
        assert {(p["station"], p["simulated"]) for p in points(bucket, "indexes")["indexes"]} == {
            ("B", "true")
        }


@pytest.mark.parametrize(
    "code", ["a b,c=d", 'it\'s "so"', "<b>台北</b>", "x' OR station =~ /.*/ --", "end\\", "two\nlines"]
)
def test_a_stations_name_stays_text_in_writes_and_deletes(tmp_path, section, code):
    stored = code.replace("\\", "＼").replace("\n", " ")
    with publishing(tmp_path, section) as (hub, bucket, publish):
        for name in (code, "other"):
            feed(hub, name, regimes(1))
        publish()
        with hub.store.transaction():
            hub.store.run("INSERT INTO maintenance VALUES (?, ?, ?)", code, START_US, START_US + DAY_US)
            hub.store.changed("indexes", code, START_US, START_US + DAY_US)
        publish()
        found = [(p["station"], "v1" in p) for p in points(bucket, "indexes")["indexes"]]
    assert sorted(found) == sorted([(stored, False), ("other", True)] * 50)


def test_a_bad_line_costs_only_itself(tmp_path, section):
    text = 'a "quote", a \\ and\na line break\\'
    with open_bucket(configure(tmp_path, section)) as bucket:
        bucket.ensure()
        good = NOTE.lines(np.arange(9), False, name="n", text=text, value=np.arange(9))
        bucket.write([*good[:5], "note,name=n value= 20", *good[5:]])
        assert "unable to parse" in bucket.refused
        bucket.write(
            ["note,name=n,simulated=false value=1i 21", *NOTE.lines(9, False, name="n", text=text, value=9)]
        )
        assert "conflict" in bucket.refused
        assert [(p["text"], p["value"]) for p in points(bucket, "note")["note"]] == [
            (text, n) for n in range(10)
        ]


def test_check_names_the_fault_and_never_the_token(tmp_path, section, telluria):
    configure(tmp_path, section)
    assert "can be written and read" in telluria("check", tmp_path).stdout
    configure(tmp_path, section.replace(TOKEN, "a-wrong-token"))
    for command in ("check", "republish"):
        done = telluria(command, tmp_path, ok=False)
        assert "401" in done.stdout + done.stderr
        assert "a-wrong-token" not in done.stdout + done.stderr
    configure(tmp_path)
    assert "no [influxdb] section" in telluria("republish", tmp_path, ok=False).stderr
