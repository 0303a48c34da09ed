.PHONY: demo test test-packages test-oldest-rust test-editor agreement fuzz fuzz-reader gpu-test gpu-bundle bench cycles lint setup

# For gpu-test and gpu-bundle: the packages to take (all by default), and where the bundle goes.
PACKAGES ?=
OUT ?= target/gpu-bundle

GPU_TESTS = $(if $(PACKAGES),$(addprefix --package=,$(PACKAGES)),--workspace) --features gpu --test 'gpu*'
# The model answers billions of inputs in its GPU test, so it is optimised there.
ifneq ($(if $(PACKAGES),$(filter ptx-model-tests,$(PACKAGES)),all),)
GPU_TESTS += $(patsubst %,--config profile.test.package.%.opt-level=3,ptx-model ptx-model-tests rustc_apfloat)
endif
HAS_GPU = $(shell nvidia-smi --list-gpus 2>/dev/null | grep -m 1 '^GPU')

# Builds the examples to PTX, assembles them, and runs them on the CPU model and on the GPU if there is one.
demo: setup
	cargo run --quiet --package cargo-ptx -- build --package ptx-example-kernels --out target/examples.ptx
	$(if $(HAS_GPU),scripts/with-cuda )cargo run --package ptx-examples --bin demo$(if $(HAS_GPU), --features gpu)

# The tests that need no GPU.
test: setup
	cargo test --workspace --no-fail-fast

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
		cargo run --quiet --package cargo-ptx -- clippy --package ptx-runtime --arch $$arch -- -D warnings || exit; \
	done
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo clippy --manifest-path fuzz/Cargo.toml --target-dir target/fuzz --no-default-features -- -D warnings
	RUSTDOCFLAGS='-D warnings' cargo doc --workspace --no-deps

setup:
	@scripts/setup.sh
