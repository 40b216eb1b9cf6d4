# Each target sets up the virtual environment that it needs, once.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check
TORCH := torch==2.13.0

.PHONY: chat test lint test-rasa bench install install-train

chat: install
	@$(BIN)/subtext chat $(ARGS)

test: $(VENV)/.dev
	$(BIN)/pytest $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-rasa: $(VENV)/.dev
	tests/rasa/run.sh $(BIN)/python

bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks.reply_speed
	$(BIN)/python -m benchmarks.serving
	$(BIN)/python -m benchmarks.training_speed
	$(BIN)/python -m benchmarks.pipeline

install: $(VENV)/.plain
install-train: $(VENV)/.train

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Subtext needs Python 3.11 or newer: make PYTHON=python3.11")'
	@$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/.plain: pyproject.toml | $(BIN)/python
	@echo "Installing Subtext into $(VENV) ..." >&2
	@$(INSTALL) -e . >&2
	@touch $@

# On Linux, PyPI's torch brings several gigabytes of CUDA libraries. Take it only with a GPU.
$(VENV)/.torch: | $(BIN)/python
	if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then \
		$(INSTALL) --no-deps --retries 1 --index-url https://download.pytorch.org/whl/cpu $(TORCH) \
			|| echo "No CPU build of torch was found; taking the larger one from PyPI." >&2; \
	fi
	@touch $@

$(VENV)/.train $(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: pyproject.toml $(VENV)/.torch
	$(INSTALL) -e '.[$*]'
	@touch $@ $(VENV)/.plain
