.PHONY: demo test test-simulated test-packages test-oldest-rust test-editor agreement fuzz fuzz-reader gpu-test gpu-bundle programs bench cycles lint setup

# For gpu-test and gpu-bundle: the packages to take (all by default), and where the bundle goes.
PACKAGES ?=
OUT ?= target/gpu-bundle

GPU_TESTS = $(if $(PACKAGES),$(addprefix --package=,$(PACKAGES)),--workspace) --features gpu --test 'gpu*'
# The model answers billions of inputs in its GPU test, so it is optimised there.
ifneq ($(if $(PACKAGES),$(filter ptx-model-tests,$(PACKAGES)),all),)
GPU_TESTS += $(patsubst %,--config profile.test.package.%.opt-level=3,ptx-model ptx-model-tests rustc_apfloat)
endif
HAS_GPU = $(shell nvidia-smi --list-gpus 2>/dev/null | grep -m 1 '^GPU')
# The test profile optimises the simulator.
CARGO_PTX = cargo run --quiet --profile test --package cargo-ptx --

# Builds the examples to PTX, and runs that on the GPU if there is one, and else on the simulator.
demo: setup
	$(CARGO_PTX) build --package ptx-example-kernels --out target/examples.ptx
	$(if $(HAS_GPU),scripts/with-cuda,$(CARGO_PTX) sim) cargo run --profile test --package ptx-examples --bin demo --features gpu

# The tests that need no GPU.
test: setup
	cargo test --workspace --no-fail-fast
	$(MAKE) --no-print-directory test-simulated

# The wrappers' cases that need textures, or a GPU's own clock, cache policies or placement of blocks.
NOT_SIMULATED = images:: control::time_sleeps memory::make_policies special::placement

# The GPU tests, on the simulator. It has no machine code, and its grids never overlap.
test-simulated: setup
	SKIPPED_CASES='$(NOT_SIMULATED)' $(CARGO_PTX) sim cargo test --workspace --features gpu --no-fail-fast \
		--test gpu --test gpu_cuda_std --test gpu_launch --test gpu_rust --test gpu_wrappers -- --skip a_cubin_loads

# Follows the quick start in a new project, from the packaged crates and from git.
test-packages: setup
	cargo test --package ptx-tests --test packages -- --ignored --test-threads=1

# Tests ptx-runtime with its `rust-version`. That is older than ptx-build's, for other back ends' pinned compilers.
test-oldest-rust:
	programs=$$(scripts/setup.sh rust $$(sed -n 's/^rust-version = "\(.*\)"/\1.0/p' ptx-runtime/Cargo.toml)) && \
		PATH="$$programs:$$PATH" cargo test --package ptx-runtime --target-dir target/oldest-rust

# Runs the real rust-analyzer over the crates that use the macros.
test-editor: setup
	program=$$(scripts/setup.sh rust-analyzer) && \
		RUST_ANALYZER="$$program" cargo test --package ptx-language-tests --test editor -- --ignored --test-threads=1

# The whole comparison with ptxas. FAMILY narrows it to some files of the table, or to some opcodes.
# PTXAS=13.5 takes that release of ptxas, and installs it if need be.
agreement: setup
	$(if $(PTXAS),toolkit=$$(scripts/setup.sh ptxas $(PTXAS)) && CUDA_PATH=$$toolkit )cargo run --quiet --profile test --package ptx-agreement -- $(FAMILY)

# Needs cargo-fuzz and a C++ compiler. ptx-expand has no unsafe code for a sanitizer to watch.
FUZZ_SECONDS ?= 600
fuzz:
	mkdir -p fuzz/corpus
	RUSTC_BOOTSTRAP=1 cargo fuzz run --sanitizer none expand fuzz/corpus fuzz/seeds -- \
		-max_total_time=$(FUZZ_SECONDS) -max_len=1024 -timeout=60

# The simulator's reader, starting from the modules that its tests run.
fuzz-reader:
	mkdir -p fuzz/corpus-reader
	RUSTC_BOOTSTRAP=1 cargo fuzz run --sanitizer none read fuzz/corpus-reader tests/sim/kernels -- \
		-max_total_time=$(FUZZ_SECONDS) -max_len=16384 -timeout=60 -malloc_limit_mb=20000

gpu-test: setup
	scripts/with-cuda cargo test $(GPU_TESTS) --no-fail-fast

# Compares random programs of ordinary Rust on a GPU with their native results.
programs: setup
	cargo run --package ptx-programs -- build target/programs
	scripts/with-cuda cargo run --package ptx-programs --features gpu -- check target/programs/*.json

# The GPU tests as a folder with a run.sh, for a GPU machine without Rust.
gpu-bundle: setup
	scripts/gpu-bundle.sh "$(OUT)" $(GPU_TESTS)

# `make bench ONLY=montgomery` runs the named benchmarks alone.
bench: setup
	scripts/with-cuda cargo run --release --package ptx-bench --features gpu -- $(ONLY)

# Measures single instructions again, for the table that `cargo ptx explain` shows.
cycles: setup
	table=$$(scripts/with-cuda cargo run --release --package ptx-bench --features gpu --bin cycles) && \
		echo "$$table" > cargo-ptx/data/cycles.tsv

# Formatting, clippy for the host and for the GPU, and the docs.
lint: setup
	cargo fmt --all --check
	scripts/with-cuda cargo clippy --workspace --all-targets --all-features -- -D warnings
	for arch in sm_75 sm_90a sm_100a; do \
		$(CARGO_PTX) clippy --package ptx-runtime --arch $$arch -- -D warnings || exit; \
	done
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo clippy --manifest-path fuzz/Cargo.toml --target-dir target/fuzz --no-default-features -- -D warnings
	RUSTDOCFLAGS='-D warnings' cargo doc --workspace --no-deps

setup:
	@scripts/setup.sh
