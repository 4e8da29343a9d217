# Each target makes the environment that it needs. PYTHON must be 3.11 or later.
PYTHON ?= python3
BIN = .venv/bin
CORE = $(addprefix tests/,store api client files replay testing cli/importing cli/checking)
PYTEST = $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

# Tests and benchmarks start many processes, each of which would compile Demur again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-system test-lowest test-exports lint bench

demo: .venv/.installed
	@$(BIN)/demur demo

# Each behaviour once, on SQLite. It installs nothing outside this folder.
test: .venv/.installed-dev
	$(PYTEST) -m "not system and not tools" $(ARGS)

# The store on PostgreSQL, the browsers, the faults and the installation. It installs them from apt.
test-system: .venv/.installed-dev web_widget/node_modules/.installed
	@sh tests/install-programs.sh
	$(PYTEST) -m "system and not tools" $(ARGS)

# The core tests, with each dependency at the lowest version that pyproject.toml allows.
test-lowest: .venv-lowest/.installed
	.venv-lowest/bin/pytest -n auto --maxprocesses 4 -m "not system and not tools" $(CORE) $(ARGS)

# Runs each export in the real tool, which takes minutes to install.
test-exports: .venv/.installed-dev
	$(BIN)/pytest -m tools $(ARGS)

lint: .venv/.installed-dev web_widget/node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm --prefix web_widget run check

bench: .venv/.installed-dev
	$(BIN)/python tests/benchmarks/run.py $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Demur needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e .
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e '.[dev]'
	@touch $@ .venv/.installed

.venv-lowest/.installed: pyproject.toml | $(BIN)/python
	$(PYTHON) -m venv --clear .venv-lowest
	$(PYTHON) tests/lowest_versions.py > .venv-lowest/versions.txt
	.venv-lowest/bin/python -m pip install --quiet --disable-pip-version-check -c .venv-lowest/versions.txt -e '.[test]'
	@touch $@

web_widget/node_modules/.installed: web_widget/package.json
	@sh tests/install-programs.sh
	@if command -v npm >/dev/null; then cd web_widget && npm install && touch node_modules/.installed; fi
