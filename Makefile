PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint docs benchmarks studies

demo: .venv/with-core
	$(BIN)/edgewise demo --output demo.html --overwrite

test: .venv/with-test
	$(BIN)/pytest -n auto

lint: .venv/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/with-core
	$(BIN)/python docs/build_reference.py

benchmarks: .venv/with-benchmark
	$(BIN)/python benchmarks/run.py
	$(BIN)/python benchmarks/scaling.py
	$(BIN)/python benchmarks/scaling.py --commands

studies: .venv/with-core
	for study in studies/[a-z]*.py; do $(BIN)/python $$study || exit; done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(if $(filter core,$*),,[$*])"
	touch $@
