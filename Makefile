PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL ?= $(BIN)/python -m pip install
UV ?= uv

.PHONY: demo test test-slow test-flow test-lowest lint setup pins

demo: setup
	$(BIN)/reassess demo --out demo

test: setup
	$(BIN)/pytest -n 2 --dist loadgroup -m "not slow"

test-slow: setup
	$(BIN)/pytest -n 2 --dist loadgroup -m slow

# A small study as a Prefect flow, outside the checkout, by the installation in the folder $(1).
small-run = cd "$$(mktemp -d)" && trap 'rm -rf "$$PWD"' EXIT && export REASSESS_HOME="$$PWD/home" \
	&& "$(abspath $(1))/bin/reassess" simulate agency --people 500 \
	&& "$(abspath $(1))/bin/reassess" run agency/study.toml

test-flow: setup
	$(call small-run,$(VENV))

# Needs uv.
test-lowest:
	$(UV) venv --quiet --clear --python 3.11 $(VENV)/lowest
	$(UV) pip install --quiet --python $(VENV)/lowest --resolution lowest-direct \
		--reinstall-package reassess ".[dask,postgres]"
	$(call small-run,$(VENV)/lowest)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: $(VENV)/installed

$(VENV)/installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --quiet -r requirements-dev.txt -e .
	touch $@

# Needs uv. Add --upgrade to move to newer versions.
pins:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet -o requirements-dev.txt
