# Short names for the usual jobs. CMake does the building.

PYTHON ?= /usr/bin/python3
PYTEST = $(PYTHON) -m pytest -n auto
PREFIX ?= /usr/local
FUZZ_SECONDS ?= 600
EVIDENCE ?= build/gpu-evidence

.PHONY: all doctor install dist test sanitized-units test-sanitized test-sanitized-all \
  test-real test-lab test-minkowski test-gpu test-dist fuzz score bench lint lint-standalone \
  lint-workflows docs clean
.NOTPARALLEL:

all: build/build.ninja
	cmake --build build --target cudamedic

build/build.ninja:
	cmake --preset default $(CMAKE_FLAGS)

needs-%:
	@scripts/install-dependencies.sh $*

doctor: needs-build all
	@echo
	@build/cudamedic doctor

install: all
	cmake --install build --prefix $(PREFIX)

dist: needs-dist
	scripts/dist/make.sh $(ARCH)

test: needs-test
	scripts/fetch-test-tools.sh
	cmake --preset test $(CMAKE_FLAGS)
	cmake --build build
	build/unit_tests --gtest_brief=1
	$(PYTEST)

# The tests of what reads other people's bytes. The rest would make CI too long.
SANITIZED = $(addprefix tests/,loader sharing survey explain/test_log_forms.py \
  explain/test_reasoning.py rules/test_founding_cases.py rules/test_packages.py \
  scenarios/test_bad_input.py scenarios/test_limits.py install/test_bad_downloads.py \
  install/test_older_stacks.py)

ALL_SANITIZED = $(addprefix tests/,explain loader rules scenarios sharing survey \
  proving/test_verify.py install/test_bad_downloads.py install/test_older_stacks.py \
  integrations/test_mcp.py)

sanitized-units: needs-sanitize
	cmake --preset sanitize $(CMAKE_FLAGS)
	cmake --build build-sanitize
	build-sanitize/unit_tests --gtest_brief=1

test-sanitized: sanitized-units
	CUDAMEDIC=build-sanitize/cudamedic LOADER_GRAPHS=40 $(PYTEST) $(SANITIZED) \
	  --deselect tests/install/test_bad_downloads.py::test_every_write_fails_in_turn \
	  --deselect tests/scenarios/test_limits.py::test_files_just_within_their_limits

test-sanitized-all: sanitized-units
	scripts/fetch-test-tools.sh
	CUDAMEDIC=build-sanitize/cudamedic $(PYTEST) $(ALL_SANITIZED)

test-real: needs-real all
	tests/real/components.sh
	LOADER_GRAPHS=1000 PLAN_CASES=1000 $(PYTEST) tests/real tests/loader \
	  tests/install/test_plans_pass_doctor.py --ignore tests/real/test_installs.py
	$(PYTHON) -m pytest tests/real/test_installs.py

test-lab: needs-lab all
	tests/lab/roots.sh
	$(PYTEST) tests/lab

# STACKS picks among cuda11, cuda12 and cuda13.
test-minkowski: needs-real needs-lab all
	tests/real/minkowski.sh $(STACKS)

# It builds and installs nothing, so that it runs on a rented machine as that comes.
test-gpu:
	tests/gpu/run.sh $(EVIDENCE)

test-dist: needs-test dist
	scripts/dist/make.sh aarch64
	$(PYTHON) -m pytest tests/dist
	tests/dist/under_old_glibc.sh x86_64
	tests/dist/under_old_glibc.sh aarch64

fuzz: needs-sanitize all
	cmake --preset fuzz
	cmake --build build-fuzz --target fuzzer
	$(PYTHON) tests/fuzz/run.py $(FUZZ_SECONDS) $(TARGETS)

score: all
	$(PYTHON) tests/corpus/score.py

bench: needs-real all
	tests/real/components.sh conda-torch-2.10 pypi-torch pypi-torch-cuda13 pypi-env-doctor \
	  conda-cuda-13.0 program-vllm
	$(PYTHON) bench/run.py
	$(PYTHON) bench/builds.py
	scripts/fetch-test-tools.sh
	$(PYTHON) bench/setups.py

lint: needs-lint
	cmake --preset test $(CMAKE_FLAGS)
	cmake --build build --target built_in_data.cpp
	scripts/lint.sh

# It takes four minutes, which CI does not have.
lint-standalone: needs-test
	cmake --preset test $(CMAKE_FLAGS)
	$(PYTHON) scripts/check_standalone.py build

# actionlint comes from conda-forge, for which CI has no installer.
lint-workflows: needs-lint
	scripts/lint-workflows.sh

docs: all
	build/cudamedic explain --all > docs/findings.md
	build/cudamedic snapshot --schema > docs/snapshot.schema.json

clean:
	rm -rf build build-* dist
