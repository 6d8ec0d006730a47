# Each target sets up what it needs, in the virtual environment $(VENV).
PYTHON ?= python3
VENV ?= .venv
REFERENCE_DEPTH ?= default
MODELS ?= models
BIN = $(VENV)/bin
# One BLAS thread for each test process, or they spin against each other.
PYTEST = OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -q -n auto --dist loadgroup
CONFORMANCE = $(BIN)/compute-conformance --require all

.PHONY: demo test test-all test-models test-sweep lint docs benchmark

demo: $(VENV)/installed
	$(BIN)/python examples/demo.py

# The conformance cases are sampled here. test-all runs every one.
test: $(VENV)/installed-dev
	$(PYTEST) tests
	$(CONFORMANCE) --backend reference --depth $(REFERENCE_DEPTH)
	$(CONFORMANCE) --backend xla --depth quick
	$(CONFORMANCE) --backend xla,tune=off -k xla_faults

test-all: $(VENV)/installed-dev
	$(PYTEST) tests
	$(CONFORMANCE) --backend reference --depth full
	$(CONFORMANCE) --backend xla --depth full
	$(CONFORMANCE) --backend xla,tune=off --depth full

# Downloads pretrained weights, and compares with ONNX Runtime and PyTorch.
test-models: $(VENV)/installed-torch-backend
	$(PYTEST) tests -m '$(MODELS)'

# The reference against mpmath on every 16-bit input, and the native kernels on many random uses.
test-sweep: $(VENV)/installed-dev
	$(PYTEST) tests -m 'sweep and not models'

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The site, in build/site.
docs: $(VENV)/installed-dev
	$(BIN)/python docs/write_pages.py
	$(BIN)/mkdocs build

benchmark: $(VENV)/installed-bridges
	$(BIN)/python -m benchmarks $(ROWS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev,docs,drawing,examples]'
	touch $(VENV)/installed $@

$(VENV)/installed-bridges: $(VENV)/installed-dev
	$(BIN)/python -m pip install --quiet --editable '.[bridges,peers]'
	touch $@

$(VENV)/installed-torch-backend: examples/torch_backend/pyproject.toml $(VENV)/installed-bridges
	$(BIN)/python -m pip install --quiet --no-deps --editable examples/torch_backend
	touch $@
