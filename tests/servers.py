"""Real Kafka and InfluxDB servers for the tests, and patience."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from deploy import servers

TOKEN = "a-token-for-tests-only"
PATIENCE_S = 300


def wait_for(condition, what="the condition"):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return value


def require(name):
    if missing := servers.missing_tools(name):
        pytest.skip(f"a real {name} server needs {', '.join(missing)}")


def running(server):
    try:
        server.start()
        yield server
    finally:
        server.stop(signal.SIGKILL)


@pytest.fixture(scope="module")
def kafka(tmp_path_factory):
    require("kafka")
    server = servers.Kafka(tmp_path_factory.mktemp("kafka"), servers.free_ports(2))
    server.properties |= {  # so that a killed worker or broker is not waited for long
        "group.min.session.timeout.ms": "1000",
        "broker.session.timeout.ms": "3000",
        "broker.heartbeat.interval.ms": "500",
    }
    yield from running(server)


@pytest.fixture(scope="module")
def influxdb(tmp_path_factory):
    require("influxdb")
    yield from running(servers.InfluxDB(tmp_path_factory.mktemp("influxdb"), *servers.free_ports(1), TOKEN))


def influx_section(server, bucket):
    return f'[influxdb]\nurl = "{server.url}"\nbucket = "{bucket}"\ntoken = "{TOKEN}"\n'


def points(bucket, *measurements):
    """All that a bucket holds of some measurements, as {name: [{column: value}]} without empty cells."""

    def rows(name):
        found = bucket.query(f'SELECT * FROM "{name}"')
        cells = (zip(series["columns"], row, strict=True) for series in found for row in series["values"])
        return sorted(
            ({k: v for k, v in row if v is not None} for row in cells),
            key=lambda row: (row["time"], row.get("station", ""), row.get("cell", "")),
        )

    return {name: rows(name) for name in measurements}


def kafka_section(server, prefix, more=""):
    quick = 'partitions = 4\ncheckpoint = "2s"\nsession = "3s"\n'
    return f'[kafka]\nservers = ["{server.address}"]\nprefix = "{prefix}"\n{quick}{more}\n'


class Role:
    """A `telluria run` process. It can be killed and started again."""

    def __init__(self, folder, role, log):
        self.command = [str(Path(sys.executable).with_name("telluria")), "run", str(folder), "--role", role]
        self._log, self.process = log, None

    def start(self):
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log)
        return self

    @property
    def log(self):
        return self._log.read_text()

    @property
    def alive(self):
        return self.process is not None and self.process.poll() is None

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def stop(self):
        self.process.terminate()
        self.require_clean_end()

    def require_clean_end(self):
        assert self.process.wait(PATIENCE_S) == 0, self.log
        assert "Traceback" not in self.log, self.log

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
