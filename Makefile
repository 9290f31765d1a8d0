PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo lint test test-full lock

install: $(INSTALLED)

$(INSTALLED): pyproject.toml requirements.lock
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable '.[aws,gcp,teachers,dev]'
	touch $@

demo: install
	$(BIN)/tagmill demo

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest -m 'not slow'

test-full: lint
	$(BIN)/pytest

# Records the installed versions. A local label such as +cpu names one build, so it is left off.
lock:
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+.*//' > requirements.lock
