PYTHON ?= python3
BIN := .venv/bin
INSTALL ?= $(BIN)/python -m pip install
UV ?= uv
# The last version that pyproject.toml allows, or the path of such a Python.
NEWEST ?= 3.14
STRICT := PYTHONWARNINGS=error::DeprecationWarning,error::FutureWarning

.PHONY: demo test test-slow test-newest test-lowest lint setup pins

demo: setup
	$(BIN)/reassess demo --out demo

test: setup
	$(BIN)/pytest -n 2 --dist loadgroup -m "not slow"

test-slow: setup
	$(BIN)/pytest -n 2 --dist loadgroup -m slow

# A small study as a Prefect flow, outside the checkout, by the installation in the folder $(1).
small-run = cd "$$(mktemp -d)" && trap 'rm -rf "$$PWD"' EXIT && export REASSESS_HOME="$$PWD/home" \
	&& "$(CURDIR)/$(1)/bin/reassess" simulate agency --people 500 \
	&& "$(CURDIR)/$(1)/bin/reassess" run agency/study.toml

# This and the next need uv.
test-newest:
	$(UV) venv --quiet --clear --python $(NEWEST) .venv/newest
	$(UV) pip install --quiet --python .venv/newest -r requirements-dev.txt -e .
	$(STRICT) .venv/newest/bin/pytest -q -p no:cacheprovider -n 2 --dist loadgroup -m "not slow"
	export $(STRICT) && $(call small-run,.venv/newest)

test-lowest:
	$(UV) venv --quiet --clear --python 3.11 .venv/lowest
	$(UV) pip install --quiet --python .venv/lowest --resolution lowest-direct \
		--reinstall-package reassess ".[dask,postgres]"
	$(call small-run,.venv/lowest)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: .venv/installed

.venv/installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --quiet -r requirements-dev.txt -e .
	touch $@

# Needs uv. Add --upgrade to move to newer versions.
pins:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet -o requirements-dev.txt
