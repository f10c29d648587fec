"""Rules of the source that neither ruff nor import-linter can hold."""

import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
RUNS_SQL = re.compile(r"\bstore\.(rows|value|run|run_many|db\.execute)\(")


def test_only_the_store_runs_sql():
    paths = [
        path for path in (ROOT / "monitor").rglob("*.py") if RUNS_SQL.search(path.read_text(encoding="utf-8"))
    ]
    assert {path.relative_to(ROOT).parts[1] for path in paths} == {"store"}


def test_no_two_classes_share_a_name():
    names = Counter(
        name
        for package in ("models", "ingest", "alerts", "monitor")
        for path in (ROOT / package).rglob("*.py")
        for name in re.findall(r"^class _?(\w+)", path.read_text(encoding="utf-8"), re.MULTILINE)
    )
    assert [name for name, count in names.items() if count > 1] == []
