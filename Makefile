# Shortcuts that install what is missing and call CMake. docs/install.md has the long way.
#
#   make          builds everything; the driver is build/bin/cellwise
#   make demo     runs a chemistry model through CVODE by LU, BiCGStab and KLU
#   make test     runs the tests on the CPU, and on the GPU if there is one
#   make bench    times the solver beside its peers and the memory floor
#
# BUILD names the build folder, and OPTIONS goes to CMake: make test OPTIONS=-DCELLWISE_CUDA=OFF

BUILD ?= build
JOBS ?= $(shell nproc)

# A first build on a machine with GPUs compiles for those alone.
CUDAARCHS ?= $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | \
               grep -xE '[0-9]+\.[0-9]' | tr -d . | sort -u | paste -sd ';')

compile = cmake --build $(BUILD) --parallel $(JOBS)

.PHONY: all demo test bench configure clean

all: configure
	$(compile)

demo: configure
	$(compile) --target cellwise_demo

bench: configure
	$(compile) --target bench_batch
	$(BUILD)/bin/bench_batch

test: all
	cd $(BUILD) && ctest --output-on-failure --no-tests=error

configure:
	@cmake/install-packages cmake/packages.txt
	@if command -v ninja >/dev/null; then export CMAKE_GENERATOR=Ninja; fi; \
	  CUDAARCHS='$(CUDAARCHS)' cmake -S . -B $(BUILD) $(OPTIONS)

clean:
	cmake --build $(BUILD) --target clean
