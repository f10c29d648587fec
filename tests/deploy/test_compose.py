import json
import shutil
import subprocess
from pathlib import Path

import pytest

from deploy.servers import VERSIONS

DEPLOY = Path(__file__).parents[2] / "deploy"
SECRETS = ("GRAFANA_PASSWORD", "INFLUXDB_PASSWORD", "TELLURIA_INFLUXDB_TOKEN")


@pytest.fixture
def compose(tmp_path, monkeypatch):
    """Runs `docker compose config` on a copy of the file, with the secrets named in its `.env`."""
    commands = (c for c in (["docker", "compose"], ["docker-compose"]) if shutil.which(c[0]))
    command = next(
        (c for c in commands if subprocess.run([*c, "version"], capture_output=True).returncode == 0), None
    )
    if command is None:
        pytest.skip("docker compose is not installed")
    shutil.copy(DEPLOY / "compose.yaml", tmp_path)
    for name in SECRETS:
        monkeypatch.delenv(name, raising=False)

    def run(secrets):
        (tmp_path / ".env").write_text("".join(f"{name}={name}-value\n" for name in secrets))
        return subprocess.run(
            [*command, "config", "--format=json"], cwd=tmp_path, capture_output=True, text=True
        )

    return run


def test_the_compose_file_is_sound_pinned_and_closed_to_other_machines(compose):
    done = compose(SECRETS)
    assert (done.returncode, done.stderr) == (0, "")
    services = json.loads(done.stdout)["services"]
    assert {name: services[name]["image"].split(":")[1] for name in VERSIONS} == VERSIONS
    assert all(service["image"].count(".") == 2 for service in services.values() if "image" in service)
    assert {name for name, service in services.items() if "healthcheck" not in service} == {"provision"}
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", ())} == {
        "127.0.0.1"
    }
    assert [services[role]["command"][-1] for role in ("ingest", "worker", "hub")] == [
        "ingest",
        "worker",
        "hub",
    ]


def test_grafana_is_not_given_the_token_of_influxdbs_administrator(compose):
    services = json.loads(compose(SECRETS).stdout)["services"]
    assert "TELLURIA_INFLUXDB_TOKEN-value" not in json.dumps(services["grafana"])
    assert services["provision"]["environment"]["TELLURIA_INFLUXDB_TOKEN"] == "TELLURIA_INFLUXDB_TOKEN-value"
    assert services["provision"]["command"][-2:] == ["--config", "/var/lib/telluria"]


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(compose, missing):
    done = compose(name for name in SECRETS if name != missing)
    assert done.returncode != 0
    assert missing in done.stderr


def test_the_image_is_built_from_every_package():
    copied = {
        line.split()[1]
        for line in (DEPLOY / "Dockerfile").read_text().splitlines()
        if line.startswith("COPY")
    }
    packages = {path.parent.name for path in DEPLOY.parent.glob("*/__init__.py")} - {
        "tests",
        "benchmarks",
        "validation",
    }
    packages.add("src")
    assert packages <= copied
    assert {f"!{name}" for name in packages} <= set((DEPLOY / "Dockerfile.dockerignore").read_text().split())
