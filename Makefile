# Every target sets up its own environment. Pass overrides as in: make figure1 ARGS="replications=5"
PYTHON ?= python3
VENV ?= .venv
ARGS ?=
DATA ?=
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: figure1 figure-a1 talk horseshoe leaderboard published real melanoma install test lint speed

figure1: $(VENV)/.base
	$(BIN)/knockbench run $@ $(ARGS)

leaderboard: $(VENV)/.rivals
	$(BIN)/knockbench run $@ $(ARGS)

published: $(VENV)/.rivals
	$(BIN)/knockbench run barber_candes $(ARGS)
	$(BIN)/knockbench run ren_barber $(ARGS)
	$(BIN)/knockbench run ipss_nonlinear $(ARGS)
	$(BIN)/python examples/published.py

# DATA is the folder of the data sets that no package has. Without it, their scenarios are skipped.
real: $(VENV)/.rivals $(VENV)/.real
	$(BIN)/knockbench run real_covariates $(if $(DATA),"scenario.folder='$(DATA)'") $(if $(ARGS),,name=real_covariates) $(ARGS)

figure-a1: $(VENV)/.base
	$(BIN)/knockbench run figure_a1 $(ARGS)

talk: $(VENV)/.base
	$(BIN)/knockbench run talk_lasso $(ARGS)
	$(BIN)/knockbench run talk_knockoffs $(ARGS)
	$(BIN)/knockbench run talk_horseshoe $(ARGS)

horseshoe: $(VENV)/.arviz
	$(BIN)/python examples/horseshoe.py $(ARGS)

melanoma: $(VENV)/.base
	$(BIN)/python examples/melanoma.py $(ARGS)

install: $(VENV)/.base

test: $(VENV)/.dev
	$(BIN)/python -m pytest -q -n 2 $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

speed: $(VENV)/.peers $(VENV)/.rivals $(VENV)/.formats
	$(BIN)/python tests/speed/run.py $(ARGS)

$(VENV)/.base: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) .
	touch $@

$(VENV)/.arviz $(VENV)/.dev $(VENV)/.formats $(VENV)/.peers $(VENV)/.real $(VENV)/.rivals: $(VENV)/.%: $(VENV)/.base
	$(INSTALL) ".[$*]"
	touch $@
