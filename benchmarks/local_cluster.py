"""A real broker and a cluster's processes, for the length of a benchmark."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from deploy import servers
from telluria.monitor.config.file import Config, load_config

_PATIENCE_S = 600
_TOKEN = "a-token-for-benchmarks-only"


class LocalCluster:
    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.folder = folder
        self.roles: list[subprocess.Popen[bytes]] = []
        *kafka_ports, influxdb_port = servers.free_ports(3)
        self._kafka = servers.Kafka(folder / "kafka", kafka_ports)
        self._influxdb = servers.InfluxDB(folder / "influxdb", influxdb_port, _TOKEN)
        for server in (self._kafka, self._influxdb):
            stack.callback(server.stop, signal.SIGKILL)
            server.start()
        stack.callback(self.stop_roles)
        self._named = [("Kafka", self._kafka.process.pid), ("InfluxDB", self._influxdb.process.pid)]

    def cpu_seconds(self) -> Counter[str]:
        """The CPU time that each server, each role and this script have used so far. It needs Linux."""
        used: Counter[str] = Counter()
        children = [
            (f"{name}'s children", int(child))
            for name, pid in self._named[2:]
            for listing in Path(f"/proc/{pid}/task").glob("*/children")
            for child in listing.read_text().split()
        ]
        for name, pid in [*self._named, *children, ("this script", os.getpid())]:
            ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
            used[name] += sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
        return used

    def configure(self, settings: str) -> Config:
        common = f"""simulated = true
            region.preset = "taiwan"
            web.port = 0
            kafka.servers = ["{self._kafka.address}"]
            influxdb = {{ url = "{self._influxdb.url}", token = "{_TOKEN}" }}
        """
        (self.folder / "telluria.toml").write_text(common + settings)
        return load_config(self.folder)

    def start(self, role: str) -> int:
        """Returns the process's id."""
        command = [str(Path(sys.executable).with_name("telluria")), "run", str(self.folder), "--role", role]
        self.roles.append(process := subprocess.Popen(command))
        self._named.append((role, process.pid))
        return process.pid

    def stop_roles(self) -> None:
        for role in self.roles:
            role.terminate()
        for role in self.roles:
            role.wait()

    def wait_for(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + _PATIENCE_S
        while not condition():
            if time.monotonic() > deadline or any(role.poll() is not None for role in self.roles):
                raise SystemExit("the cluster has stalled, or one of its roles has ended")
            time.sleep(0.2)


@contextmanager
def local_cluster() -> Iterator[LocalCluster]:
    if missing := [tool for name in servers.VERSIONS for tool in servers.missing_tools(name)]:
        print(f"not run: real Kafka and InfluxDB servers need {', '.join(missing)}")
        sys.exit()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        yield LocalCluster(Path(folder), stack)
