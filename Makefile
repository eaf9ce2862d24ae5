PYTHON ?= python$(shell cat .python-version)
# Users' environment has no torch; the developers' has everything, at pinned versions.
USE := .venv
DEV := .venv-dev
DEMO := pipesight-results/demo
DEMO_SEED := 6
# A file's tests share servers and clips, so each file stays on one worker.
PARALLEL := --maxprocesses 4 --dist loadfile --no-loadscope-reorder --numprocesses
PROTOS = $(wildcard protos/pipesight/v1/*.proto)
PROTOC = PATH="$(abspath $(DEV))/bin:$$PATH" $(DEV)/bin/python -m grpc_tools.protoc -I protos $(PROTOS)
generate = $(PROTOC) --python_out=$(1) --mypy_out=quiet:$(1) --grpc_python_out=$(1) --mypy_grpc_out=quiet,only_sync:$(1)

# Packages are installed uncompiled. With this set, every process that a test starts would compile them anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test test-integration test-all test-gpu lint protos bench

install: $(USE)/.installed

$(USE)/.installed: pyproject.toml
	$(PYTHON) -m venv $(USE)
	$(USE)/bin/pip install --quiet --editable ".[server]"
	touch $@

$(DEV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(DEV)
	$(DEV)/bin/pip install --quiet --constraint constraints.txt uv
	$(DEV)/bin/uv pip install --quiet --python $(DEV) --constraint constraints.txt --editable ".[dev]"
	touch $@

# VIDEO is read by the shell, not pasted by make, so that any file name is safe.
demo: install
ifdef VIDEO
	$(USE)/bin/pipesight analyze -- "$$PIPESIGHT_DEMO_VIDEO"
else
	$(USE)/bin/pipesight simulate $(DEMO) --seed $(DEMO_SEED) --duration 75 --fps 10 --defects rupture,lateral,obstacle
	$(USE)/bin/pipesight analyze $(DEMO)/survey-$(DEMO_SEED).mp4
endif
demo: export PIPESIGHT_DEMO_VIDEO := $(value VIDEO)
unexport VIDEO

test: $(DEV)/.installed
	$(DEV)/bin/pytest $(PARALLEL) auto --ignore=tests/integration --ignore=tests/gpu

test-integration: $(DEV)/.installed
	PIPESIGHT_TEST_NO_SKIPS=1 $(DEV)/bin/pytest $(PARALLEL) auto tests/integration

# Both of the above at once. Integration tests mostly wait, so there is a worker more than there are cores.
test-all: $(DEV)/.installed
	PIPESIGHT_TEST_NO_SKIPS=1 $(DEV)/bin/pytest $(PARALLEL) $$(($$(nproc) + 1)) --ignore=tests/gpu

test-gpu: $(DEV)/.installed
	$(DEV)/bin/pytest tests/gpu

lint: $(DEV)/.installed
	$(DEV)/bin/ruff check .
	$(DEV)/bin/ruff format --check .
	$(DEV)/bin/mypy
	$(DEV)/bin/lint-imports --no-cache
	$(DEV)/bin/buf lint protos
	rm -rf build/generated && mkdir -p build/generated
	$(call generate,build/generated)
	diff -r -x __init__.py -x __pycache__ build/generated/pipesight/v1 clients/pipesight/v1

protos: $(DEV)/.installed
	$(call generate,clients)

bench: $(DEV)/.installed
	$(DEV)/bin/python benchmarks/run.py
