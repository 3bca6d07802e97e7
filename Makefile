# Every target sets up its own environment. Pass overrides as in: make figure1 ARGS="replications=5"
PYTHON ?= python3
VENV ?= .venv
ARGS ?=
DATA ?=
FOLDER = $(if $(DATA),"scenario.folder='$(DATA)'")
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: figure1 figure-a1 talk horseshoe leaderboard published real agreement prefilter samplers clinical
.PHONY: results docs melanoma install test lint speed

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
	$(BIN)/knockbench run real_covariates $(FOLDER) $(if $(ARGS),,name=real_covariates) $(ARGS)

agreement: $(VENV)/.real
	$(BIN)/knockbench run real_covariates $(FOLDER) methods=knockoff_consensus 'metrics=[agreement]' replications=20 name=real_agreement $(ARGS)

clinical: $(VENV)/.base
	$(BIN)/knockbench run clinical_designs $(ARGS)

samplers: $(VENV)/.deep
	$(BIN)/knockbench run $@ $(ARGS)

prefilter: $(VENV)/.base
	$(BIN)/knockbench run examples/prefilter/prefilter.yaml $(ARGS)

# Every committed file of results/ and plots/. The rivals' rows also need knockpy, and R with susieR.
results: $(VENV)/.peers
	$(if $(DATA),,$(error Give the folder of the data sets, as in: make results DATA=FOLDER))
	$(MAKE) figure1 figure-a1 talk horseshoe prefilter samplers clinical published real agreement leaderboard
	$(MAKE) docs

docs: $(VENV)/.base
	$(BIN)/python docs/api.py
	$(BIN)/python docs/tables.py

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
	$(BIN)/python benchmark/speed/run.py $(ARGS)

$(VENV)/.base: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) .
	touch $@

$(VENV)/.arviz $(VENV)/.deep $(VENV)/.dev $(VENV)/.formats $(VENV)/.peers $(VENV)/.real $(VENV)/.rivals: $(VENV)/.%: $(VENV)/.base
	$(INSTALL) ".[$*]"
	touch $@
