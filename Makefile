# Every target sets up its own environment. Pass overrides as in: make figure1 ARGS="replications=5"
PYTHON ?= python3
VENV ?= .venv
ARGS ?=
# The folder of the real data sets that no package has. Without it, they are downloaded.
DATA ?= $(KNOCKBENCH_DATA)
export KNOCKBENCH_DATA := $(DATA)
BIN := $(VENV)/bin
INSTALLER := -m pip install
INSTALL := $(BIN)/python $(INSTALLER) --quiet --constraint constraints.txt --editable

.PHONY: figure1 figure-a1 talk horseshoe leaderboard published real agreement prefilter samplers clinical
.PHONY: rivals ablation results docs melanoma install test checks lint speed

figure1: $(VENV)/.base
	$(BIN)/knockbench run $@ $(ARGS)

leaderboard: $(VENV)/.rivals
	$(BIN)/knockbench run $@ $(ARGS)

published: $(VENV)/.rivals
	$(BIN)/knockbench run barber_candes $(ARGS)
	$(BIN)/knockbench run ren_barber $(ARGS)
	$(BIN)/knockbench run ipss_nonlinear $(ARGS)
	$(BIN)/python examples/published.py

real: $(VENV)/.rivals $(VENV)/.real
	$(BIN)/knockbench run real_covariates $(ARGS)
	$(BIN)/knockbench run real_rivals $(ARGS)
	$(BIN)/knockbench run real_outcomes $(ARGS)

agreement: $(VENV)/.real
	$(BIN)/knockbench run real_agreement $(ARGS)

rivals: $(VENV)/.rivals $(VENV)/.real $(VENV)/.peers
	$(BIN)/knockbench run slow_rivals $(ARGS)

ablation: $(VENV)/.real
	$(BIN)/knockbench run $@ $(ARGS)

clinical: $(VENV)/.base
	$(BIN)/knockbench run clinical_designs $(ARGS)

samplers: $(VENV)/.deep
	$(BIN)/knockbench run $@ $(ARGS)

prefilter: $(VENV)/.base
	$(BIN)/knockbench run examples/prefilter/prefilter.yaml $(ARGS)

# Every committed file of results/ and plots/, but the timings of `make speed`.
# The rivals' rows also need R with susieR.
# Keep real before agreement, which reuses its results.
results: $(VENV)/.peers
	$(BIN)/knockbench run figure1 replications=40 name=figure1
	$(BIN)/knockbench run figure_a1 replications=40 name=figure_a1
	$(MAKE) talk horseshoe prefilter samplers clinical published real agreement leaderboard rivals ablation
	$(BIN)/knockbench run misspecified
	$(BIN)/knockbench run acic2017
	$(BIN)/knockbench stress knockoff_consensus fdr=0.1 name=stress_default seed=2035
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

# With worksteal, the workers start far apart in the suite, so they seldom compile the same kernels.
test: $(VENV)/.dev
	$(BIN)/python -m pytest -q -n 2 --dist worksteal $(ARGS)

# The Monte Carlo checks that are too long for the tests.
checks: $(VENV)/.dev $(VENV)/.deep
	$(BIN)/python -m pytest -q benchmark/checks $(ARGS)
	$(BIN)/python benchmark/checks/conditioning.py

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

speed: $(VENV)/.peers $(VENV)/.rivals $(VENV)/.formats
	$(BIN)/python benchmark/speed/run.py $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

# An extra brings the base with it.
$(addprefix $(VENV)/.,arviz deep dev formats peers real rivals): $(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) ".[$*]"
	touch $@ $(VENV)/.base
