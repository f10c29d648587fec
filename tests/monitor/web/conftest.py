import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.monitor.web.monitors import Aftermath

SETTINGS = """
[training]
minimum_history = "120d"
refit_every = "120d"
[forecast]
refit_every = "1y"
score_every = "14d"
[web]
port = 0
"""


@pytest.fixture(scope="session")
def history(telluria, tmp_path_factory):
    """A year of three stations, of which SHCH is strongly coupled. Only read it."""
    folder = tmp_path_factory.mktemp("pages")
    (folder / "more.toml").write_text(SETTINGS)
    options = ["--as", "blocks", "--duration", "1y", "--config", folder / "more.toml"]
    stations = ["--stations", "SHCH,KUOL,FENG", "--couple", "SHCH", "--factor", 8, "--dwell", "25d"]
    telluria("simulate", folder / "monitor", *options, *stations)
    return folder / "monitor"


@pytest.fixture
def copy(history, tmp_path):
    return shutil.copytree(history, tmp_path / "monitor")


@pytest.fixture(scope="session")
def aftermath(tmp_path_factory):
    """Only read it."""
    return Aftermath.make(tmp_path_factory.mktemp("aftermath"))


@pytest.fixture
def own_aftermath(aftermath, tmp_path):
    return aftermath.copied_to(tmp_path / "aftermath")


@pytest.fixture(scope="session")
def serving(telluria):
    """Runs a command that serves the pages. Yields their address and the process."""

    @contextmanager
    def serve(*arguments):
        with subprocess.Popen(
            [*telluria.command, *map(str, arguments)], stderr=subprocess.PIPE, text=True
        ) as process:
            try:
                said = ""
                while not (address := re.search(r"pages are at (\S+)", said)):
                    line = process.stderr.readline()
                    assert line, said
                    said += line
                yield address[1], process
            finally:
                process.terminate()
                said += process.stderr.read()
            assert (process.wait(), "Traceback" in said) == (0, False), said

    return serve
