"""`/metrics` as a real Prometheus scrapes it, with a token."""

import json
import shutil
import subprocess
from contextlib import suppress

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from deploy.servers import free_ports
from telluria.monitor.hub.hub import Hub
from telluria.monitor.hub.workers import EmbeddedIntake
from telluria.monitor.jobs.health.report import publish
from tests.ingest.live.rig import START, ramp
from tests.monitor.hub.monitors import configure
from tests.servers import wait_for

TOKEN = "a-token-for-prometheus-only"


def test_prometheus_stores_every_sample_and_needs_its_token(serving, tmp_path):
    if not shutil.which("prometheus"):
        pytest.skip("this needs a real prometheus")
    person = f'{{name = "Prometheus", role = "operator", token = "{TOKEN}"}}'
    config = configure(
        tmp_path / "monitor", f'[web]\nport = 0\nvisitors_see = "nothing"\npeople = [{person}]'
    )
    name = 'Source "花蓮" \\ 1'
    with Hub(config, lambda: START + 2000 * 10**6) as hub:
        EmbeddedIntake(hub).packets(ramp(0, 2000))
        hub.link(name, "down")
        publish(hub)
    with serving("view", config.directory) as (address, _):
        scrape = {
            "scrape_interval": "5s",
            "static_configs": [{"targets": [httpx.URL(address).netloc.decode()]}],
        }
        jobs = [
            scrape | {"job_name": "telluria", "authorization": {"credentials": TOKEN}},
            scrape | {"job_name": "visitor"},
        ]
        (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": jobs}))
        own = f"127.0.0.1:{free_ports(1)[0]}"

        def query(text):
            with suppress(httpx.HTTPError, ValueError):
                return httpx.get(f"http://{own}/api/v1/query", params={"query": text}).json()["data"][
                    "result"
                ]
            return []

        command = ["prometheus", f"--web.listen-address={own}", "--log.level=error"]
        with subprocess.Popen(command, cwd=tmp_path) as prometheus:
            try:
                wait_for(
                    lambda: query('up{job="telluria"} == 1') and query('up{job="visitor"}'), "two scrapes"
                )
                stored, unseen = (
                    query(f'{{job="{job}", __name__=~"telluria_.*"}}') for job in ("telluria", "visitor")
                )
            finally:
                prometheus.kill()
        served = httpx.get(
            httpx.URL(address).join("/metrics"), headers={"Authorization": f"Bearer {TOKEN}"}
        ).text

    expected = {
        frozenset({"__name__": sample.name, **sample.labels}.items()): sample.value
        for family in text_string_to_metric_families(served)
        for sample in family.samples
        if sample.name.startswith("telluria_")
    }
    found = {
        frozenset((k, v) for k, v in row["metric"].items() if k not in ("job", "instance")): float(
            row["value"][1]
        )
        for row in stored
    }
    assert found == expected and not unseen
    assert found[frozenset({("__name__", "telluria_link_up"), ("name", name)})] == 0
    assert frozenset({("__name__", "telluria_station_data_age_seconds"), ("station", "AAA")}) in found
