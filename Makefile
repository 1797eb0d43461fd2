PYTHON ?= python3
BIN := .venv/bin
VENV := .venv/.installed

.PHONY: run test lint bench

run: $(VENV)  ## Hand this clone off and pick it up again.
	$(BIN)/jouet handoff --no-pr
	$(BIN)/jouet pickup

test: $(VENV)
	$(BIN)/pytest -q -n auto

lint: $(VENV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)  ## `make bench ONLY=handoff` runs one.
	$(BIN)/python -m tests.bench $(ONLY)

$(VENV): pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
