import socket
import subprocess

import httpx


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
