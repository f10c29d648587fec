"""The examples in the source's docstrings run, and give what they show."""

import doctest
import importlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
WITH_EXAMPLES = [
    ".".join(("telluria", *path.relative_to(ROOT).with_suffix("").parts))
    for folder in ("models", "ingest", "alerts", "monitor")
    for path in sorted((ROOT / folder).rglob("*.py"))
    if ">>>" in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_examples_hold(name):
    failed, attempted = doctest.testmod(importlib.import_module(name))
    assert attempted and not failed
