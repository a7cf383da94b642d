# `make help` lists the targets.
VENV := .venv
BIN := $(VENV)/bin
# Lint, tests and the wheel share one build folder and one set of flags, so nothing is compiled twice.
export PYO3_PYTHON := $(abspath $(BIN)/python)
CARGO_FLAGS := --release --locked --workspace
# What maturin tells pyo3. Without it, clippy and maturin would each undo the other's build.
AS_MATURIN = PYO3_BUILD_EXTENSION_MODULE=1 PYO3_CONFIG_FILE="$$(ls -t "$(CURDIR)"/target/maturin/pyo3-config-*.txt | head -1)" \
	PYO3_ENVIRONMENT_SIGNATURE=$$($(BIN)/python -c 'import sys; print("cpython-%d.%d-64bit" % sys.version_info[:2])')

.PHONY: help setup tools firmware peers demo lint format test test-full bench objectives wheel clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-10s %s\n", $$1, $$2 }' Makefile

setup: ## Install what is missing, and leave a release build in .venv
	scripts/install-packages scripts/packages/build.txt
	scripts/install-python $(VENV) scripts/packages/python-build.txt
	VIRTUAL_ENV=$(abspath $(VENV)) $(BIN)/maturin develop --release --extras stbt

tools: setup
	scripts/install-python $(VENV) scripts/packages/python-dev.txt

firmware: ## Build the IR blaster's firmware as target/firmware/blaster.hex
	scripts/install-packages scripts/packages/firmware.txt
	scripts/build-firmware

peers: tools firmware
	scripts/install-packages scripts/packages/test.txt
	PIP_NO_DEPS=1 scripts/install-python $(VENV) scripts/packages/python-data.txt
	scripts/install-simulators $(VENV)

demo: setup ## Run the example tests on the demo box
	$(BIN)/tenfoot demo

lint: tools firmware ## Check formatting, lints and types
	cargo fmt --all --check
	$(AS_MATURIN) cargo clippy $(CARGO_FLAGS) --all-targets -- --deny warnings
	scripts/build-firmware fmt --check
	scripts/build-firmware clippy --release --locked -- --deny warnings
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --ignore-disjoint-bases --allowlist scripts/stubtest-allowlist.txt tenfoot._native

format: tools ## Reformat all code
	cargo fmt --all
	cd ir-blaster/firmware && cargo fmt
	$(BIN)/ruff check --fix --select I
	$(BIN)/ruff format

test: peers ## Run the tests
	cargo test $(CARGO_FLAGS)
	@# Tests start Python hundreds of times. Where it may not cache bytecode, each would compile us and pytest's plugins anew.
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --collect-only --quiet >/dev/null
	$(BIN)/python -m compileall -q python
	$(BIN)/pytest -m "not slow" --numprocesses 4 --dist loadfile

test-full: test ## Run the slow tests as well
	scripts/install-packages scripts/packages/test-full.txt
	scripts/unpack-kernel target/kernel
	scripts/install-llama target/llama
	scripts/install-python target/schemathesis scripts/packages/python-fuzz.txt
	$(BIN)/pytest -m slow

bench: peers ## Measure speed and accuracy
	scripts/install-packages scripts/packages/bench.txt
	$(BIN)/python benchmarks/run.py $(BENCH)

objectives: peers ## Give a language model 20 objectives; AGENT="--model NAME" has its options
	$(BIN)/python benchmarks/objectives.py $(AGENT)

wheel: setup ## Build a wheel in dist/
	$(BIN)/maturin build --release --out dist

clean: ## Remove everything that was built
	rm -rf target dist $(VENV) python/tenfoot/*.so
