# Shortcuts over CMake. BUILD is the folder of the release build; the other builds go inside it.
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
FUZZ_SECONDS ?= 1200
MAKEFLAGS += --no-print-directory
RELEASE = -DCMAKE_BUILD_TYPE=Release -DSPRY_TESTS=OFF
# -O1 builds in half the time of a release, and SPRY_CHECKS verifies the IR after every pass.
CHECKED = -DCMAKE_BUILD_TYPE=Test -DCMAKE_C_FLAGS_TEST=-O1 -DSPRY_CHECKS=ON
COUNTING = -DCMAKE_BUILD_TYPE=Test -DCMAKE_C_FLAGS_TEST=-O2 -DSPRY_CHECKS=ON -DCMAKE_C_COMPILER=clang -DSPRY_COUNT_EDGES=ON
WITH_CXX = $(if $(shell command -v $(CXX)),-DCMAKE_CXX_COMPILER=$(firstword $(CXX)))

# $(call need,PROGRAM,PACKAGE)
need = @command -v $(1) >/dev/null || { echo "error: $(1) is missing; install it, as with: apt install $(2)" >&2; exit 1; }
# $(call build,FOLDER,CMAKE FLAGS,TARGETS)
build = cmake -S . -B $(1) --log-level=WARNING $(2) && cmake --build $(1) -j $(JOBS) --target $(3)

.PHONY: all tools python amalgamation demo playground test bench fuzz hunt sanitized judge lint clean

all: tools
	$(call build,$(BUILD),$(RELEASE),all)

tools:
	$(call need,$(firstword $(CC)),gcc)
	$(call need,cmake,cmake)

python:
	$(call need,python3,python3)

demo: all
	@sh examples/demo.sh $(BUILD)

# Spry as one C file, with its headers, in BUILD/amalgamation.
amalgamation: tools python
	$(call build,$(BUILD),$(RELEASE),spry_amalgamation)

# Builds the page into build/playground, and serves it on this machine.
playground: python
	$(call need,npm,npm)
	npm ci && npm ci --prefix playground
	npm run --prefix playground start

test: tools python
	$(call build,$(BUILD)/test,$(CHECKED) $(WITH_CXX),all)
	ctest --test-dir $(BUILD)/test -j $(JOBS) --output-on-failure

# BENCH holds options for bench/run.py, as in: make bench BENCH='--parts speed --jobs val --every 10'
bench: all python
	cmake --build $(BUILD) -j $(JOBS) --target bench_programs
	python3 -B bench/run.py --build $(BUILD) $(BENCH)

# The fuzzers start from the inputs of the tests. FUZZ holds options for tests/fuzz/run.py, such as a target's name.
fuzz: $(BUILD)/seeds sanitized
	python3 -B tests/fuzz/run.py $(BUILD)/sanitized $(BUILD)/seeds $(FUZZ) --seconds $(FUZZ_SECONDS)

# The fuzzer of valid modules, guided by the edges that it reaches. HUNT holds further options and modules for it.
hunt: $(BUILD)/seeds
	$(call need,clang,clang)
	$(call build,$(BUILD)/hunt,$(COUNTING),fuzz_valid spry)
	$(BUILD)/hunt/tests/fuzz/fuzz_valid --guided --seconds $(FUZZ_SECONDS) --findings $(BUILD)/findings $(BUILD)/seeds/binary $(HUNT)

$(BUILD)/seeds:
	SPRY_SEEDS=$(abspath $@) $(MAKE) test

sanitized: tools python
	$(call need,clang,clang libclang-rt-dev)
	$(call build,$(BUILD)/sanitized,$(CHECKED) -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
	  -DCMAKE_C_FLAGS=-gline-tables-only -DSPRY_FUZZ=ON,all)

# JUDGE holds options for tests/driver/judge.py, as in: make judge JUDGE='--count 200 --seed 7000'
judge: all python
	SPRY_BUILD=$(BUILD) python3 -B tests/driver/judge.py $(JUDGE)

lint: tools python
	$(call need,clang-format,clang-format)
	$(call need,clang-tidy,clang-tidy)
	$(call need,mypy,mypy)
	$(call need,em-config,emscripten)
	@command -v ruff >/dev/null || { echo "error: ruff is missing; install it, as with: pipx install ruff" >&2; exit 1; }
	cmake -S . -B $(BUILD)/lint --log-level=WARNING -DSPRY_CHECKS=ON $(WITH_CXX)
	JOBS=$(JOBS) sh .ci/lint $(BUILD)/lint

clean:
	rm -rf $(BUILD)
