"""Builds and starts a real Kafka broker and a real InfluxDB server on loopback, without Docker.

    python deploy/servers.py build
    TELLURIA_INFLUXDB_TOKEN=... python deploy/servers.py start FOLDER

Kafka needs Java and Maven. InfluxDB needs Go, Rust, a C compiler and pkg-config, and its first build takes
minutes. Builds are kept in $XDG_CACHE_HOME/telluria (~/.cache/telluria). Only the standard library is used.
"""

import argparse
import base64
import contextlib
import fcntl
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterable
from pathlib import Path

VERSIONS = {"kafka": "4.3.1", "influxdb": "2.9.1"}
TOOLS = {"kafka": ["java", "mvn"], "influxdb": ["go", "cargo", "cc", "pkg-config"]}
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "telluria"
START_TIMEOUT_S = 300

POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>local</groupId><artifactId>broker</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>{version}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version>
    </dependency>
  </dependencies>
</project>
"""


def _build_kafka(work: Path) -> Path:
    (work / "pom.xml").write_text(POM.format(version=VERSIONS["kafka"]))
    copy = ["dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=libs"]
    subprocess.run(["mvn", "--batch-mode", "--quiet", *copy], cwd=work, check=True)
    return work / "libs"


def _build_influxdb(work: Path) -> Path:
    # `go install` refuses InfluxDB's `replace` lines, so it is built from an empty module. InfluxData's
    # pkg-config builds Flux's Rust library on demand, with the installed compiler, not the one Flux pins.
    package = "github.com/influxdata/influxdb/v2/cmd/influxd"
    tools = {"GOBIN": str(work), "PKG_CONFIG": str(work / "pkg-config")}
    environment = {"RUSTUP_TOOLCHAIN": "stable", **os.environ, **tools}
    for step in (
        ["install", "github.com/influxdata/pkg-config@v0.3.0"],
        ["mod", "init", "influxbuild"],
        ["get", f"{package}@v{VERSIONS['influxdb']}"],
        ["build", "-tags", "sqlite_foreign_keys,sqlite_json", "-ldflags=-s", "-o", "influxd", package],
    ):
        subprocess.run(["go", *step], cwd=work, env=environment, check=True)
    return work / "influxd"


def _built(name: str) -> Path:
    return CACHE / f"{name}-{VERSIONS[name]}"


def missing_tools(name: str) -> list[str]:
    """The programs that must be installed before server `name` can be built and run."""
    runtime = ["java"] if name == "kafka" else []
    return [tool for tool in (runtime if _built(name).exists() else TOOLS[name]) if not shutil.which(tool)]


def build(name: str) -> Path:
    """The cached build of `kafka` or `influxdb`, made now if there is none."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not _built(name).exists():
            with tempfile.TemporaryDirectory(dir=CACHE) as work:
                {"kafka": _build_kafka, "influxdb": _build_influxdb}[name](Path(work)).rename(_built(name))
    return _built(name)


def free_ports(count: int) -> list[int]:
    """Ports below the range that outgoing connections use, so that none is taken while its server is down."""
    ports: set[int] = set()
    while len(ports) < count:
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", 20_000 + secrets.randbelow(12_000)))
            ports.add(probe.getsockname()[1])
    return list(ports)


class Server:
    """A process that keeps its data in `folder`, and can be killed and started again on the same port."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder.resolve()
        self.log = self.folder / "server.log"
        self.process: subprocess.Popen[bytes] | None = None

    def _launch(self, command: list[str], ready: Callable[[], bool]) -> None:
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)
        deadline = time.monotonic() + START_TIMEOUT_S
        while not ready():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop(signal.SIGKILL)
                raise RuntimeError(f"the server did not start:\n{self.log.read_text()[-2000:]}")
            time.sleep(0.2)

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        """Send the signal, and wait until the process has ended."""
        if self.process:
            self.process.send_signal(how)
            self.process.wait()


class Kafka(Server):
    """One node that is both broker and controller. Its `properties` may be changed before it starts."""

    def __init__(self, folder: Path, ports: Iterable[int]) -> None:
        super().__init__(folder)
        self.address, controller = (f"127.0.0.1:{port}" for port in ports)
        # With a first byte of its own choice, the id never starts with "-", like an option.
        self.cluster_id = base64.urlsafe_b64encode(b"M" + secrets.token_bytes(15)).decode().rstrip("=")
        self.properties = {
            "process.roles": "broker,controller",
            "node.id": "1",
            "controller.quorum.bootstrap.servers": controller,
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{controller}",
            "log.dirs": str(self.folder / "data"),
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": "1",
            "offsets.topic.num.partitions": "2",
            "group.initial.rebalance.delay.ms": "0",
        }

    def join(self, first: "Kafka", node_id: int) -> None:
        """Make this node, before it starts, one more broker in the cluster that `first` controls."""
        self.cluster_id, quorum = first.cluster_id, "controller.quorum.bootstrap.servers"
        self.properties |= {
            "process.roles": "broker",
            "node.id": str(node_id),
            quorum: first.properties[quorum],
        }
        self.properties["listeners"] = f"PLAINTEXT://{self.address}"

    def start(self) -> None:
        """Start the node, and wait until it serves."""
        config = self.folder / "server.properties"
        config.write_text("".join(f"{name}={value}\n" for name, value in self.properties.items()))
        java = ["java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", f"{build('kafka')}/*"]
        if not (self.folder / "data" / "meta.properties").exists():
            storage = ["kafka.tools.StorageTool", "format", f"--cluster-id={self.cluster_id}"]
            storage += ["--standalone"] * ("controller" in self.properties["process.roles"])
            done = subprocess.run([*java, *storage, "--config", str(config)], capture_output=True, text=True)
            if done.returncode:
                raise RuntimeError(f"Kafka's storage could not be formatted:\n{done.stderr[-2000:]}")
        self._launch([*java, "kafka.Kafka", str(config)], lambda: b"Server started" in self.log.read_bytes())


class InfluxDB(Server):
    """Set up at its first start with the organisation `telluria` and an all-access `token`."""

    org = "telluria"

    def __init__(self, folder: Path, port: int, token: str) -> None:
        super().__init__(folder)
        self.address = f"127.0.0.1:{port}"
        self.url = f"http://{self.address}"
        self.token = token

    def _setup(self, document: dict[str, str] | None = None) -> dict[str, bool]:
        body = json.dumps(document).encode() if document else None
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"{self.url}/api/v2/setup", body, timeout=60) as reply:
            return json.load(reply)

    def _ready(self) -> bool:
        try:
            if self._setup()["allowed"]:
                account = {"username": "admin", "password": secrets.token_urlsafe(), "token": self.token}
                self._setup({**account, "org": self.org, "bucket": "scratch"})
        except OSError:
            return False
        return True

    def start(self) -> None:
        """Start the server, and wait until it is set up."""
        paths = [f"--bolt-path={self.folder}/influxd.bolt", f"--engine-path={self.folder}/engine"]
        quiet = ["--reporting-disabled", "--ui-disabled"]
        self._launch(
            [str(build("influxdb")), f"--http-bind-address={self.address}", *paths, *quiet], self._ready
        )


def _serve(folder: Path, kafka_port: int, influxdb_port: int, token: str) -> None:
    kafka = Kafka(folder / "kafka", (kafka_port, kafka_port + 1))
    influxdb = InfluxDB(folder / "influxdb", influxdb_port, token)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.ExitStack() as running, contextlib.suppress(KeyboardInterrupt):
        for server in (kafka, influxdb):
            running.callback(server.stop)
            server.start()
        print(f"Kafka is at {kafka.address} and InfluxDB at {influxdb.url}. Ctrl-C stops both.", flush=True)
        signal.pause()


def main() -> None:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("build", help="build what is not in the cache")
    start = commands.add_parser("start", help="run both servers until interrupted")
    start.add_argument("folder", type=Path, help="where the servers keep their data")
    start.add_argument("--kafka-port", type=int, default=9092, help="the controller takes the next one")
    start.add_argument("--influxdb-port", type=int, default=8086, help="InfluxDB's HTTP port")
    arguments = parser.parse_args()
    if missing := [tool for name in VERSIONS for tool in missing_tools(name)]:
        sys.exit(f"install these first: {', '.join(missing)}")
    if arguments.command == "build":
        for name in VERSIONS:
            print(build(name))
    elif token := os.environ.get("TELLURIA_INFLUXDB_TOKEN"):
        _serve(arguments.folder, arguments.kafka_port, arguments.influxdb_port, token)
    else:
        sys.exit("set TELLURIA_INFLUXDB_TOKEN to a long random text; it becomes InfluxDB's token")


if __name__ == "__main__":
    main()
