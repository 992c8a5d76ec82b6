# A thin front for CMake and the Python environment.
BUILD ?= build
PYTHON ?= python3
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
ARGS ?=
OUT ?= $(BUILD)/run

MAKEFLAGS += --no-print-directory
VENV := $(BUILD)/venv
COMMA := ,

.PHONY: all binary run test lint asan tsan gpu-check bundle wheel baseline reference clean

all: binary $(VENV)/.installed

# The stamp is written last, so that a failed configuration is tried again.
# Some toolkits lack nvml.h, which NVIDIA's wheel supplies. Without it, a run cannot record the GPU's clocks.
$(BUILD)/.configured:
	-$(PYTHON) -m pip install --quiet --no-deps --upgrade --target $(BUILD)/nvml 'nvidia-nvml-dev==13.0.*'
	cmake -S . -B $(BUILD) -DCMAKE_TARGET_MESSAGES=OFF $(CMAKE_FLAGS)
	@touch $@

binary: $(BUILD)/.configured
	@cmake --build $(BUILD) --parallel $(JOBS)

$(VENV)/.installed: plot/pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --editable plot
	@touch $@

$(VENV)/.developing: $(VENV)/.installed tests/requirements.txt
	$(VENV)/bin/pip install --quiet --requirement tests/requirements.txt
	@touch $@

# Exit status 3 means that there is no usable GPU.
run: all
	@$(BUILD)/layoutbench run $(ARGS) --report $(OUT); status=$$?; \
	if [ $$status -eq 3 ]; then \
	  echo "No usable GPU: running predict in its place. Every figure below is PREDICTED, not measured."; \
	  $(BUILD)/layoutbench predict $(ARGS) --report $(OUT); \
	else exit $$status; fi

test: all $(VENV)/.developing
	cmake --build $(BUILD) --parallel $(JOBS) --target tests
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure
	LAYOUTBENCH_BUILD=$(BUILD) $(VENV)/bin/pytest tests --quiet -rs --numprocesses $(JOBS)

# $(call sanitized,FOLDER,SANITIZERS,TARGETS) makes a build of its own.
define sanitized
	cmake -S . -B $(BUILD)/$(1) -DLAYOUTBENCH_SANITIZE=$(2) -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS=-Og \
	  -DCMAKE_CUDA_ARCHITECTURES=90-virtual -DCMAKE_INCLUDE_PATH=$(abspath $(BUILD))/nvml/nvidia/cu13/include > /dev/null
	cmake --build $(BUILD)/$(1) --parallel $(JOBS) --target $(3)
endef

asan: $(BUILD)/.configured
	$(call sanitized,asan,address$(COMMA)undefined,unit_tests)
	ctest --test-dir $(BUILD)/asan --parallel $(JOBS) --output-on-failure

# The tests that start threads: the executor's workers, and the sweep's compilers.
tsan: $(BUILD)/.configured
	$(call sanitized,tsan,thread,ptx_tests sweep_tests)
	$(BUILD)/tsan/tests/ptx/ptx_tests --gtest_brief=1
	TSAN_OPTIONS=suppressions=tests/tsan.supp $(BUILD)/tsan/tests/sweep/sweep_tests --gtest_brief=1

lint: $(BUILD)/.configured $(VENV)/.developing
	tools/lint $(BUILD) $(JOBS)

gpu-check: all
	$(VENV)/bin/python -m tools.gpu_check --build $(BUILD) $(ARGS)

bundle: all
	$(VENV)/bin/python tools/bundle.py $(BUILD)

wheel:
	$(PYTHON) -m pip wheel --no-deps --wheel-dir dist .

baseline: binary
	tools/gate-suites $(BUILD)/layoutbench --update

reference: all
	$(VENV)/bin/python tools/reference.py $(BUILD)/layoutbench -o docs/reference.md

clean:
	rm -rf $(BUILD)
