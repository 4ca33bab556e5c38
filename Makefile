PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt
# On all cores, where pip would use one. Some packages ship files that aren't meant to compile.
COMPILE := $(BIN)/python -m compileall -qq -j 0 .venv/lib tokcounts || true
REQUIREMENTS := settings.ini constraints.txt pyproject.toml setup.py
# pip provides neither llama-server nor Quarto. Your own come first; conda-forge's go in .tools/.
export PATH := $(CURDIR)/$(BIN):$(PATH):$(CURDIR)/.tools/llama/bin
ifeq ($(shell quarto --version 2>/dev/null),)
QUARTO := .tools/quarto/.ready
WITH_QUARTO := micromamba run --prefix $(CURDIR)/.tools/quarto
endif

.PHONY: install demo test lab export readme lint docs llama tools benchmark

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

readme: install $(QUARTO)
	rm -rf _proc
	$(WITH_QUARTO) $(BIN)/nbdev-readme

docs: install $(QUARTO)
	rm -rf _proc
	$(WITH_QUARTO) $(BIN)/nbdev-docs --n-workers 1
	$(BIN)/python .ci/check_links.py _docs
	$(BIN)/python .ci/check_search.py _docs

llama: .tools/llama/.ready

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
	@$(COMPILE)
	@touch $@

.venv/.all: $(REQUIREMENTS) | $(BIN)/python
	@echo "Installing tokcounts, with every extra, into .venv ..."
	$(PIP) --editable ".[local,notebook,datasets,cluster,dev]"
	@$(COMPILE)
	@touch $@ .venv/.local

.venv-tools/.ready: .ci/tools-requirements.txt
	$(PYTHON) -m venv .venv-tools
	.venv-tools/bin/python -m pip install --quiet --requirement $<
	@touch $@

.tools/quarto/.ready: PACKAGE := quarto=1.9.38
.tools/llama/.ready: PACKAGE := llama.cpp=9222=cpu*
.tools/%/.ready:
	@command -v micromamba >/dev/null || { echo "Put $* on the PATH, or install micromamba to have it fetched." >&2; exit 1; }
	micromamba create --quiet --yes --prefix $(CURDIR)/$(@D) --channel conda-forge '$(PACKAGE)'
	@touch $@
