PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
DEMO := build/demo
# An installed package has its bytecode, and starts sooner for it.
COMPILE := $(BIN)/python -m compileall -q mrclassify jobs mappers reducers

.PHONY: help setup demo test test-install lint bench bench-wide bench-scale clean

help:  ## List these targets
	@grep -h '^[a-z-]*:.*##' $(MAKEFILE_LIST) | sed 's/:.*## /\t/' | expand -t 16

$(READY)-to-demo: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[plots]'
	$(COMPILE)
	touch $@

$(READY): setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(COMPILE)
	touch $@-to-demo $@

$(READY)-to-bench: $(READY)
	$(BIN)/pip install --quiet --editable '.[bench]'
	touch $@

setup: $(READY)  ## Install everything into .venv

demo: $(READY)-to-demo  ## Train, show, predict and choose k on the tables in data/
	@mkdir -p $(DEMO)
	$(BIN)/mrclassify nb-train data/penguins.csv --target species -o $(DEMO)/model.json
	$(BIN)/mrclassify nb-show $(DEMO)/model.json
	$(BIN)/mrclassify nb-predict data/new_penguins.csv --model $(DEMO)/model.json --explain
	$(BIN)/mrclassify nb-train data/tickets.csv --target team -o $(DEMO)/tickets.json
	$(BIN)/mrclassify nb-show $(DEMO)/tickets.json
	$(BIN)/mrclassify nb-predict data/new_tickets.csv --model $(DEMO)/tickets.json --explain
	$(BIN)/mrclassify knn-predict data/penguins.csv --target species --queries data/new_penguins.csv --proba
	$(BIN)/mrclassify knn-evaluate data/wine.csv --target class --leave-one-out -k 1-10 --plot $(DEMO)/wine-report.png
	$(BIN)/python data/wine_experiment.py $(DEMO)/wine.png

test: $(READY)  ## Run the tests that need no Java
	$(BIN)/pytest --numprocesses auto

test-install: $(READY)  ## Run the README's example from a wheel and from git, on each Python in PYTHONS
	tests/install.sh $(or $(PYTHONS),$(PYTHON))

lint: $(READY)  ## Check style, types and the layers of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY)-to-bench  ## Time the commands and estimators beside their peers
	$(COMPILE)
	$(BIN)/python -m benchmarks.commands
	$(BIN)/python -m benchmarks.functions
	$(BIN)/python -m benchmarks.search
	$(BIN)/python -m benchmarks.stored
	$(BIN)/python -m benchmarks.measures
	$(BIN)/python -m benchmarks.text

bench-wide: $(READY)-to-bench  ## Time every feature on unusual tables, beside pandas and scikit-learn
	$(COMPILE)
	$(BIN)/python -m benchmarks.wide
	$(BIN)/python -m benchmarks.estimators

bench-scale: $(READY)-to-bench  ## Show time and memory as the rows grow tenfold; needs 20 GB of disk
	$(COMPILE)
	$(BIN)/python -m benchmarks.scale

clean:  ## Remove the demo's and the benchmarks' files
	rm -rf build .bench

include cluster/cluster.mk
