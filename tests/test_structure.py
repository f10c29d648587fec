"""Rules of the source that neither ruff nor import-linter can hold."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
RUNS_SQL = re.compile(r"\bstore\.(rows|value|run|run_many|db\.execute)\(")


def test_only_the_store_runs_sql():
    paths = [
        path for path in (ROOT / "monitor").rglob("*.py") if RUNS_SQL.search(path.read_text(encoding="utf-8"))
    ]
    assert {path.relative_to(ROOT).parts[1] for path in paths} == {"store"}
