.PHONY: demo test test-packages test-oldest-rust test-editor agreement fuzz fuzz-reader gpu-test gpu-bundle programs bench cycles lint setup

# The packages that test, gpu-test and gpu-bundle take; all by default.
PACKAGES ?=
CHOSEN = $(if $(PACKAGES),$(addprefix --package=,$(PACKAGES)),--workspace)
GPU_TESTS = --cargo-profile gpu $(CHOSEN) --test 'gpu*'

HAS_GPU = $(shell nvidia-smi --list-gpus 2>/dev/null | grep -m 1 '^GPU')
# The test profile optimises the simulator.
CARGO_PTX = cargo run --quiet --profile test --package cargo-ptx --
SIM_UNLESS_GPU = $(if $(HAS_GPU),,$(CARGO_PTX) sim)

# Builds the examples to PTX, and runs that on the GPU if there is one, and else on the simulator.
demo: setup
	$(CARGO_PTX) build --package ptx-example-kernels --out target/examples.ptx
	$(SIM_UNLESS_GPU) cargo run --profile test --package ptx-examples --bin demo

# The tests, with the simulator as their GPU. Those that need real hardware show as ignored.
test: setup
	python=$$(scripts/setup.sh python) && \
		PATH="$$PATH:$$python" $(CARGO_PTX) sim cargo test $(CHOSEN) --no-fail-fast $(ARGS)

# Follows the README and the guide in an empty folder, from the packaged crates and from git.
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

# The GPU tests on a real GPU, with those that the simulator can't run.
gpu-test: setup
	nextest=$$(scripts/setup.sh nextest) && "$$nextest" nextest run $(GPU_TESTS) --profile gpu --run-ignored all $(ARGS)

# The same tests as an archive, with nextest beside it, for a GPU machine that has the checkout but no Rust.
OUT ?= target/gpu-bundle
gpu-bundle: setup
	mkdir -p "$(OUT)"
	nextest=$$(scripts/setup.sh nextest) && cp -f "$$nextest" "$(OUT)/cargo-nextest"
	$(CARGO_PTX) sim "$(OUT)/cargo-nextest" nextest archive $(GPU_TESTS) --zstd-level 15 --archive-file "$(OUT)/tests.tar.zst"
	@echo "On the GPU machine, in the checkout, run:"
	@echo "$(OUT)/cargo-nextest nextest run --archive-file $(OUT)/tests.tar.zst --workspace-remap . --profile gpu --run-ignored all"

# Compares random programs of ordinary Rust on a GPU with their native results.
programs: setup
	cargo run --package ptx-programs -- build target/programs
	cargo run --package ptx-programs -- check target/programs/*.json

# `make bench ONLY=montgomery` runs the named benchmarks alone. With no GPU, the default is those that need none.
ONLY ?= $(if $(HAS_GPU),,compile simulator)
bench: setup
	$(SIM_UNLESS_GPU) cargo run --release --package ptx-bench -- $(ONLY)

# Measures single instructions again, for the table that `cargo ptx explain` shows.
cycles: setup
	table=$$(cargo run --release --package ptx-bench --bin cycles) && echo "$$table" > cargo-ptx/data/cycles.tsv

# Formatting, clippy for the host and for the GPU, and the docs.
lint: setup
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --all-features -- -D warnings
	for arch in sm_75 sm_90a sm_100a; do \
		$(CARGO_PTX) clippy --package ptx-runtime --arch $$arch -- -D warnings || exit; \
	done
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo clippy --manifest-path fuzz/Cargo.toml --target-dir target/fuzz --no-default-features -- -D warnings
	RUSTDOCFLAGS='-D warnings' cargo doc --workspace --no-deps

setup:
	@scripts/setup.sh
