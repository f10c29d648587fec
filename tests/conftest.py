import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(__file__).parents[2] / "shared" / "data"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"a skip is a failure in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared():
    """The folder of real data."""
    if not SHARED.is_dir():
        pytest.skip("the real data is not in ../shared/data")
    return SHARED


@pytest.fixture(scope="session")
def telluria():
    """Runs the console script. It must succeed, or with `ok=False` fail without a traceback."""

    def run(*arguments, ok=True, **options):
        command = [*run.command, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
        assert (done.returncode == 0) == ok, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    run.command = [str(Path(sys.executable).with_name("telluria"))]
    return run
