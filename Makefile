PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt
REQUIREMENTS := settings.ini constraints.txt pyproject.toml setup.py
# Programs that conda-forge provides and pip doesn't. Your own, on the PATH, come first.
export PATH := $(CURDIR)/$(BIN):$(PATH):$(CURDIR)/.tools/conda/bin

.PHONY: install demo test lab export readme lint docs tools benchmark

install: .venv/.all

# make demo ARGS="--model hf:HuggingFaceTB/SmolLM2-135M-Instruct", or ARGS=retrieval
demo: .venv/.local
	$(BIN)/tokcounts demo $(ARGS)

test: install
	$(BIN)/python .ci/run_tests.py $(NBS)

lab: install
	$(BIN)/jupyter lab nbs/tutorials/01_first_experiment.ipynb --ServerApp.root_dir=. $(ARGS)

export: install
	$(BIN)/ruff format --quiet
	$(BIN)/nbdev-clean
	$(BIN)/nbdev-export

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/ruff check --isolated --select F tokcounts
	$(BIN)/mypy

tools: .venv-tools/.ready

benchmark: install tools
	$(BIN)/nbdev_test nbs/performance.ipynb --flags slow --save --cell-timeout 0
	$(BIN)/nbdev-clean --fname nbs/performance.ipynb

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "tokcounts needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.local: $(REQUIREMENTS) | $(BIN)/python
	@echo "Installing tokcounts, with torch, into .venv ..."
	$(PIP) --editable ".[local]"
	@touch $@

.venv/.all: $(REQUIREMENTS) | $(BIN)/python
	@echo "Installing tokcounts, with every extra, into .venv ..."
	$(PIP) --editable ".[local,notebook,datasets,cluster,dev]"
	@touch $@ .venv/.local

.venv-tools/.ready: .ci/tools-requirements.txt
	$(PYTHON) -m venv .venv-tools
	.venv-tools/bin/python -m pip install --quiet --requirement $<
	@touch $@
