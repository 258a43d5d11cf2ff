PYTHON ?= python3
VEHICLE ?= rp1

BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check
SYSTEM := PYTHON='$(PYTHON)' sh scripts/system-packages
IN_PARALLEL := --numprocesses=auto --maxprocesses=8
FIRMWARE = $(BIN)/python -m quadc.cli.firmware --vehicle='$(VEHICLE)' --mcu='$(MCU)' \
	--scalar='$(SCALAR)' --compensated='$(COMPENSATED)' --law='$(LAW)' --cpu-flags='$(CPU_FLAGS)'

# Or each program that a test starts would compile quadc again.
unexport PYTHONDONTWRITEBYTECODE

EXTENSION_SOURCES := setup.py pyproject.toml $(wildcard buildtools/*.py) \
	$(shell find quadc/core quadc/engine quadc/binding -name '*.[ch]' -o -name '*.cpp' -o -name '*.px[di]' -o -name '*.in')
SANITIZED_TESTS := $(addprefix tests/,batch compiler control core model simulation wings)
C_SOURCES := $(shell find quadc firmware benchmarks tests examples -name '*.[ch]' -o -name '*.cpp')

.PHONY: run test test-slow sanitize lint format bench firmware firmware-check clean

run: .venv/built
	$(BIN)/quadc precision --vehicle '$(VEHICLE)' --out build/precision

# Where a system tool cannot be installed, its tests skip.
test: .venv/built .venv/extra-test
	@$(SYSTEM) arm qemu chromium ffmpeg || true
	$(BIN)/python -m pytest $(IN_PARALLEL) --dist=worksteal

# A file stays with one worker, so that the wheel is built once.
test-slow: .venv/built .venv/extra-test
	@$(SYSTEM) gcc clang arm qemu rv32 qemu-rv32 aarch64 chromium || true
	$(BIN)/python -m pytest $(IN_PARALLEL) --dist=loadfile -m slow

sanitize: build/sanitize/built
	$(BIN)/python -m buildtools.sanitize test $(IN_PARALLEL) --dist=worksteal $(SANITIZED_TESTS)

lint: .venv/built .venv/extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/clang-format --dry-run --Werror $(C_SOURCES)
	PATH="$(CURDIR)/$(BIN):$$PATH" python -m buildtools.lint

format: .venv/extra-lint
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(C_SOURCES)

bench: .venv/built .venv/extra-test
	@$(SYSTEM) arm arm-c++ qemu chromium || true
	$(BIN)/python -m benchmarks

firmware: .venv/built
	@$(SYSTEM) $(if $(filter rv32 -march=rv%,$(MCU) $(CPU_FLAGS)),rv32,arm)
	@$(FIRMWARE)

firmware-check: .venv/built
	@$(SYSTEM) $(if $(filter rv32,$(MCU)),,arm qemu) $(if $(filter cortex-%,$(MCU)),,rv32 qemu-rv32)
	@$(FIRMWARE) --check

clean:
	rm -rf .venv build dist *.egg-info quadc/binding/*.so

.venv/created:
	@$(SYSTEM) build
	$(PYTHON) -m venv .venv
	@touch $@

.venv/built: $(EXTENSION_SOURCES) | .venv/created
	$(PIP) --editable .
	@touch $@

build/sanitize/built: $(EXTENSION_SOURCES) | .venv/built .venv/extra-test
	@$(SYSTEM) gcc
	$(BIN)/python -m buildtools.sanitize build
	@touch $@

# An extra's packages alone, so that the extension is not built again.
.venv/extra-%: pyproject.toml | .venv/built
	$(BIN)/python scripts/requirements.py $* > .venv/requirements-$*.txt
	$(PIP) --requirement .venv/requirements-$*.txt
	@touch $@
