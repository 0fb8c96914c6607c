# The first that PyTorch and Numba have wheels for.
PYTHON ?= $(shell for name in python3 python3.11 python3.12 python3.13 python3.14 python; do \
	$$name -c '$(HAS_WHEELS)' 2>/dev/null && echo $$name && break; done)
HAS_WHEELS := import platform, sys; mac, _, chip = platform.mac_ver(); \
	sys.exit(not (3, 11) <= sys.version_info < (3, 15) or bool(mac) and (chip != "arm64" or int(mac.split(".")[0]) < 14))
BIN := .venv/bin
# More than the usual two cores, since the tests of faults and of the browser often wait.
PROCESSES ?= 4

.PHONY: run install bench test test-quick test-postgresql test-wheel check

# exec, so that a SIGTERM sent to make reaches the server.
run: install
	@exec $(BIN)/doubleread up --demo $(if $(PORT),--port $(PORT))

install: .venv/installed

# As nice as a models worker, which other tests would otherwise starve. They start hundreds of Python processes, so
# bytecode is cached even where the environment says not to.
test: .venv/installed-dev
	PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 nice -n 10 $(BIN)/pytest -n $(PROCESSES) --dist loadgroup --no-loadscope-reorder $(TESTS)

# What needs no browser, server or model. Without account review, to stay near three minutes.
test-quick:
	$(MAKE) test PROCESSES=2 TESTS="tests/apps --ignore tests/apps/review -m 'not weights and not tiny_model'"

test-postgresql:
	DOUBLEREAD_TEST_DATABASE=postgresql $(MAKE) test

test-wheel: .venv/installed-dev
	$(BIN)/pytest tests/test_installed.py -m installed -k wheel

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks.speed $(BENCH)

check: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	DOUBLEREAD_HOME=.venv/check-home $(BIN)/mypy
	$(BIN)/lint-imports
	DOUBLEREAD_HOME=.venv/check-home $(BIN)/doubleread makemigrations --check --dry-run

$(BIN)/pip:
	$(if $(PYTHON),,$(error Doubleread needs Python 3.11 to 3.14. A Mac needs Apple silicon and macOS 14 or newer))
	$(PYTHON) -m venv .venv

.venv/installed: requirements.txt pyproject.toml | $(BIN)/pip
	@echo "Installing into .venv. The first time takes a few minutes."
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	@touch $@
