PYTHON ?= python3
BIN := .venv/bin
# Modules are compiled when first imported, and not at install. Keep the result.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint wheel setup

run: setup
	$(BIN)/ngcf-jax train --dataset=demo --out=runs/demo --overwrite
	$(BIN)/ngcf-jax recommend --model_dir=runs/demo --users=0,1,2 --k=5

test: setup
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

wheel: setup
	.ci/check-wheel

setup: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --editable '.[dev,experiments,serve]'
	touch $@
