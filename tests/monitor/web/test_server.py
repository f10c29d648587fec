import re
import socket
import subprocess

import httpx

from telluria.monitor.config.file import load_config
from telluria.monitor.reports.plots import alerts, studies
from telluria.monitor.web.server import draw_ahead
from tests.monitor.web.monitors import client_of


def test_no_reader_waits_for_a_picture_that_was_drawn_ahead(copy, monkeypatch):
    draw_ahead(load_config(copy), set())
    monkeypatch.delattr(studies, "draw")
    monkeypatch.delattr(alerts, "bulletin_maps")
    client = client_of(copy)
    pictures = re.findall(
        r'class="picture" src="(.+?)"', client.get("/studies").text + client.get("/bulletin").text
    )
    assert {path.split("/")[1] for path in pictures} == {"studies", "bulletin"}
    assert all(client.get(path).content.startswith(b"\x89PNG") for path in pictures)


def test_a_hub_whose_port_is_taken_runs_on_and_serves_once_it_is_free(tmp_path, telluria):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        (tmp_path / "telluria.toml").write_text(f'[region]\npreset = "taiwan"\n[web]\nport = {port}\n')
        hub = subprocess.Popen([*telluria.command, "run", tmp_path], stderr=subprocess.PIPE, text=True)
        refusal = next(line for line in hub.stderr if "cannot listen" in line)
    with hub:
        try:
            assert f"port {port}: Address already in use" in refusal
            assert any("the pages are at" in line for line in hub.stderr)
            assert (
                httpx.get(f"http://127.0.0.1:{port}/healthz", timeout=120, trust_env=False).json()["status"]
                == "ok"
            )
        finally:
            hub.terminate()
    assert hub.returncode == 0
