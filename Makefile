# `make install`, `make demo` and `make test` work from a bare clone: they create .venv and install what is missing.

PYTHON ?= python3
BIN := .venv/bin
# Many tests wait for a process or a socket, so it takes more workers than cores to keep two cores busy.
WORKERS ?= 4

.PHONY: install demo test bench lint constraints

install: system-demo .venv/installed

demo: system-demo .venv/installed
	$(BIN)/quakeshade demo

test: system-test $(if $(filter --shared,$(PYTEST_ARGS)),system-shared) .venv/installed-dev
	$(BIN)/pytest --numprocesses $(WORKERS) --dist loadfile --no-loadscope-reorder $(PYTEST_ARGS)

# Quakeshade and CesiumJS, back to back. Leave the machine otherwise idle.
bench: system-bench .venv/installed
	npm install --silent --prefix build/bench cesium@1.140.0 playwright-core@1.66.1
	$(BIN)/python -m benchmarks.drawing build/bench

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports

# After changing a dependency: pin what a fresh install now resolves to.
constraints:
	rm -rf build/pins && $(PYTHON) -m venv build/pins && build/pins/bin/pip install --quiet '.[dev]'
	build/pins/bin/pip freeze --exclude quakeshade > constraints.txt

system-%:
	@scripts/system-packages $*

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Quakeshade needs Python 3.11: make PYTHON=python3.11")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/system-packages venv $(PYTHON)
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@ .venv/installed
