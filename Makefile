PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
BENCHMARKS := bench-attention bench-train bench-translate bench-serve bench-prepare bench-noise bench-gpu
# All but the baseline, under any of its names.
VARIANTS ?= $(filter-out baseline pre-norm relu sinusoidal,$(basename $(notdir $(wildcard configs/variants/*.yaml))))

.PHONY: install demo test lint stock gpu-check reproduce ablations $(BENCHMARKS)

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt torch==2.13.0 --editable ".[dev]"
	touch $@

demo: $(INSTALLED)
	$(BIN)/mtrans train demo --overwrite
	@echo "The sample is synthetic: its scores say nothing about real text."
	$(BIN)/mtrans evaluate runs/demo --split test
	head -5 runs/demo/splits/test.source
	head -5 runs/demo/splits/test.source | $(BIN)/mtrans translate runs/demo

test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses 2 --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

stock: $(INSTALLED)
	$(BIN)/python -m scripts.record_stock

# It installs nothing: a machine with a GPU has its own PyTorch, and may have no network.
gpu-check:
	$(firstword $(wildcard $(BIN)/python) $(PYTHON)) -m scripts.gpu_check $(OPTIONS)

reproduce: $(INSTALLED)
	$(BIN)/python -m scripts.reproduce.multi30k $(OPTIONS)

ablations: $(INSTALLED)
	$(BIN)/mtrans compare $(addprefix variants/,baseline $(VARIANTS)) --out runs/ablations $(OPTIONS)

$(BENCHMARKS): bench-%: $(INSTALLED)
	$(BIN)/python -m scripts.bench.$* $(OPTIONS)
