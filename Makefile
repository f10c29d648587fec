PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python

.PHONY: demo test lint oldest bench validate lock

demo: .venv/.runtime
	$(BIN)/telluria demo $(DEMO)

test: .venv/.dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The wheel, beside the lowest version that pyproject.toml allows of each library.
oldest: $(BIN)/uv
	rm -rf dist .venv/oldest
	$(BIN)/uv build --quiet
	$(BIN)/uv venv --quiet --python $(BIN)/python .venv/oldest
	$(BIN)/uv pip install --quiet --python .venv/oldest --resolution lowest-direct -r pyproject.toml
	$(BIN)/uv pip install --quiet --python .venv/oldest dist/*.whl pytest pytest-timeout hypothesis
	.venv/oldest/bin/pytest tests/test_library_guide.py
	.venv/oldest/bin/telluria demo .venv/oldest/demo --once

bench: .venv/.dev
	$(BIN)/python -m benchmarks $(ONLY)

validate: .venv/.dev
	$(BIN)/python -m validation $(ONLY)

LOCK := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml
lock: $(BIN)/uv
	$(LOCK) -o requirements.lock
	$(LOCK) --extra dev -c requirements.lock -o requirements-dev.lock

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/.runtime: $(BIN)/uv pyproject.toml requirements.lock src/build_towns.py
	$(INSTALL) -r requirements.lock -e .
	touch $@

.venv/.dev: .venv/.runtime requirements-dev.lock
	$(INSTALL) -r requirements-dev.lock
	touch $@
