PYTHON ?= python3
BIN := .venv/bin
# Storm's cluster daemons listen on every interface, so they only ever run inside this.
ISOLATED := scripts/isolated

.PHONY: demo test test-all lint chaos bench pins

demo: .venv/installed
	@scripts/system-packages redis
	@$(BIN)/wordstorm run examples/hello --once --index demo --reattach
	@echo; $(BIN)/wordstorm top --index demo
	@echo; $(BIN)/wordstorm export inverted --index demo -n 1
	@echo
	@echo "The index stays in wordstorm's private Redis. To ask it more:"
	@echo "  source $(BIN)/activate"
	@echo "  wordstorm docs tom"
	@echo "  $$($(BIN)/python -c 'from wordstorm.runtime.private_redis import *; print(command_line_client())') -u \"\$$(wordstorm url)\" ZSCORE 'wordstorm:{demo}:counts' hello"
	@echo "To watch a folder of your own, with a live page:"
	@echo "  wordstorm run FOLDER --web"

test: .venv/tools
	$(BIN)/pytest -q -n 3 --dist worksteal -m 'not slow'

test-all: test
	@scripts/system-packages firefox systemd
	$(BIN)/pytest -q -n 2 --dist worksteal -m slow
ifeq ($(shell uname),Linux)
	$(ISOLATED) $(BIN)/pytest -q tests/cluster/test_*.py
else
	@echo "The cluster tests were not run: they need Linux's network namespaces."
endif

lint: .venv/developing
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

chaos: .venv/tools
	$(ISOLATED) $(BIN)/python tests/chaos.py $(ARGS)

bench: .venv/tools
	$(BIN)/python benchmarks/run.py $(ARGS)

pins: .venv/developing
	$(BIN)/uv pip compile -q pyproject.toml --group dev --universal --python-version 3.11 \
		--generate-hashes --no-annotate --custom-compile-command "make pins" -o requirements-dev.txt

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	@echo "Installing wordstorm into .venv"
	@PYTHON=$(PYTHON) scripts/system-packages venv
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --disable-pip-version-check uv
	@$(BIN)/uv pip install --quiet --python .venv --compile-bytecode --constraint requirements-dev.txt --editable .
	@touch $@

.venv/developing: .venv/installed requirements-dev.txt
	$(BIN)/uv pip install --quiet --python .venv --compile-bytecode --require-hashes -r requirements-dev.txt
	@touch $@

# Everything is fetched here, because there is no network inside the namespace.
.PHONY: .venv/tools
.venv/tools: .venv/developing
	@scripts/system-packages redis chromium writers
	@$(BIN)/python -c 'from wordstorm.runtime import launcher, programs; programs.redis_server(print); launcher.Launcher(print)'
