PYTHON ?= python3
BIN := .venv/bin
# The release that the tests and the documented figures were run with.
TORCH := torch==2.13.0
WINE_PACKAGES := wine wine64 binutils-mingw-w64-x86-64
DEBIAN_PACKAGES := xvfb xauth xdotool x11-xkb-utils libgl1 libglx-mesa0 libgl1-mesa-dri \
	libglu1-mesa libegl1 fontconfig fonts-dejavu-core libjack-jackd2-0 libportaudio2 libdbus-1-3 \
	libglib2.0-0 libxkbcommon-x11-0 libxcb-icccm4 libxcb-keysyms1 libxcb-cursor0 libxcb-image0 \
	libxcb-render-util0 libxcb-shape0 libxcb-xkb1 pulseaudio pulseaudio-utils libasound2-plugins
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: demo test test-windows lint docs site virtual-display

demo: .venv/installed-demo
	$(BIN)/tempolearn demo

# Window tests run apart from the rest, so that heavy computing does not delay their key presses.
test: virtual-display lint site
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 -m "not window"
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 -m window

test-windows: DEBIAN_PACKAGES += $(WINE_PACKAGES)
test-windows: virtual-display .venv/installed-dev
	$(BIN)/python -m pip install --quiet uv
	PATH="$(CURDIR)/$(BIN):$$PATH" tests/windows/setup.sh
	tests/windows/run.sh $(TESTS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-dev
	$(BIN)/python docs/make_reference.py
	$(MAKE) site

# Apart from `docs`, so that `make test` reports an outdated generated page and does not rewrite it.
site: .venv/installed-dev
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

virtual-display:
	@dpkg -s $(DEBIAN_PACKAGES) >/dev/null 2>&1 || { $(SUDO) apt-get update && \
		$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
		$(DEBIAN_PACKAGES); }

$(BIN)/python:
	$(PYTHON) -m venv .venv

# PyPI's torch for Linux requires gigabytes of CUDA libraries. The CPU build comes from pip's
# configured sources if they have it, and otherwise from PyTorch's own index, which uv knows.
.venv/installed-torch: | $(BIN)/python
ifeq ($(shell uname),Linux)
	$(BIN)/python -m pip install --quiet --no-deps $(TORCH)+cpu 2>/dev/null || { \
		$(BIN)/python -m pip install --quiet uv && \
		$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --torch-backend cpu $(TORCH); }
endif
	touch $@

.venv/installed-demo: pyproject.toml | .venv/installed-torch
	$(BIN)/python -m pip install --quiet $(TORCH) --editable ".[all]"
	touch $@

.venv/installed-dev: pyproject.toml experiment/serial_reaction_time/pyproject.toml | .venv/installed-torch
	$(BIN)/python -m pip install --quiet $(TORCH) --editable ".[dev]" \
		--editable experiment/serial_reaction_time
	touch $@
