PYTHON ?= python3
VEHICLE ?= rp1

BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
SYSTEM := PYTHON='$(PYTHON)' sh scripts/system-packages
IN_PARALLEL := --numprocesses=auto --maxprocesses=8 --dist=loadfile
FIRMWARE = $(BIN)/python -m firmware.host --vehicle='$(VEHICLE)' --mcu='$(MCU)' \
	--scalar='$(SCALAR)' --compensated='$(COMPENSATED)' --cpu-flags='$(CPU_FLAGS)'

EXTENSION_SOURCES := setup.py pyproject.toml $(wildcard buildtools/*.py) \
	$(shell find quadc/core quadc/binding -name '*.[ch]' -o -name '*.cpp' -o -name '*.px[di]' -o -name '*.in')
SANITIZED_TESTS := tests/core tests/control tests/simulation tests/tape \
	$(addprefix tests/test_,$(addsuffix .py,batch batch_threads linearize mixer model threads))
C_SOURCES := $(shell find quadc firmware benchmarks tests examples -name '*.[ch]' -o -name '*.cpp')

.PHONY: run test test-slow sanitize lint format bench firmware firmware-check clean

run: .venv/built
	$(BIN)/quadc precision --vehicle '$(VEHICLE)' --out build/precision

# Where a system tool cannot be installed, its tests skip.
test: .venv/built .venv/extra-test
	@$(SYSTEM) arm qemu chromium ffmpeg || true
	$(BIN)/python -m pytest $(IN_PARALLEL)

test-slow: .venv/built .venv/extra-test
	@$(SYSTEM) gcc clang arm qemu aarch64 chromium || true
	$(BIN)/python -m pytest $(IN_PARALLEL) -m slow

sanitize: build/sanitize/built
	$(BIN)/python -m buildtools.sanitize test $(IN_PARALLEL) $(SANITIZED_TESTS)

lint: .venv/built .venv/extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(C_SOURCES)
	PATH="$(CURDIR)/$(BIN):$$PATH" python -m buildtools.lint

format: .venv/extra-lint
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(C_SOURCES)

bench: .venv/built .venv/extra-test
	@$(SYSTEM) arm qemu || true
	$(BIN)/python -m benchmarks

firmware: .venv/built
	@$(SYSTEM) arm
	@$(FIRMWARE)

firmware-check: .venv/built
	@$(SYSTEM) arm qemu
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
