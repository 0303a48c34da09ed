#!/usr/bin/env bash
# Installs what the build and the tests need and this machine lacks: the source of Rust's `core`, and CUDA's assembler,
# disassemblers and libdevice. All but rustup's component go into the user's cache, where ptx-build finds them.
#
# `setup.sh rust 1.88.0` installs that toolchain instead, and prints the folder of its programs.
# `setup.sh rust-analyzer` installs the one of the present Rust release, and prints its path.
# `setup.sh ptxas 13.5` installs that assembler beside the usual one, and prints the folder to set CUDA_PATH to.
# `setup.sh python` installs Python 3 if there is none, and prints the folder of its programs.
# `setup.sh nextest` installs cargo-nextest if there is none, and prints its path.
set -euo pipefail
cd "$(dirname "$0")/.."

cache=${PTX_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/cargo-ptx}
CONDA_CUDA=(cuda-version=13.0 cuda-nvcc-tools cuda-nvvm-tools cuda-nvdisasm cuda-cuobjdump)
PIP_CUDA=('nvidia-cuda-nvcc==13.0.*' 'nvidia-nvvm==13.0.*' 'nvidia-cuda-nvdisasm==13.*' 'nvidia-cuda-cuobjdump==13.*')

say() { echo "setup: $*" >&2; }
have() { command -v "$1" >/dev/null; }

# install_as NAME INSTALLER [ARGUMENT...] has the installer fill a new folder, and only then links NAME to it in the
# cache. So an interrupted run leaves nothing that looks complete.
install_as() {
    local name=$1 installer=$2 draft
    shift 2
    mkdir -p "$cache/downloads"
    draft=$(mktemp -d "$cache/downloads/$name.XXXXXX")
    if "$installer" "$draft/root" "$@" >&2; then
        rm -rf "${cache:?}/$name"
        ln -sfn "downloads/${draft##*/}/root" "$cache/$name"
    else
        rm -rf "$draft"
        return 1
    fi
}

from_conda() {
    local folder=$1 client
    shift
    for client in micromamba mamba conda; do
        if have "$client"; then
            "$client" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@"
            return
        fi
    done
    return 1
}

from_pip() {
    local folder=$1
    shift
    have python3 && python3 -m pip install --quiet --no-deps --target "$folder" "$@" && ln -s nvidia/cu13/bin "$folder/bin"
}

set_up_rust_src() {
    local core=lib/rustlib/src/rust/library/core/src/lib.rs sysroot release
    sysroot=$("${RUSTC:-rustc}" --print sysroot)
    release=$("${RUSTC:-rustc}" --version | cut -d ' ' -f 2)
    if [[ -f $sysroot/$core || -f $cache/rust-src-$release/$core ]]; then return; fi

    say "installing the source of Rust $release's standard library"
    if have rustup && rustup component add rust-src >/dev/null 2>&1 && [[ -f $sysroot/$core ]]; then return; fi
    install_as "rust-src-$release" from_conda --no-deps "rust-src=$release" && return
    say "neither rustup nor a conda client could install it. Run \`rustup component add rust-src\`,"
    say "or install your system's rust-src package or micromamba; then run this again."
    return 1
}

# Whether some toolkit has the file, given from its folder of programs. ptx-build looks in the same folders.
toolkit_has() {
    local folder folders
    IFS=: read -ra folders <<<"$PATH"
    for folder in "${CUDA_PATH:-}/bin" "${CUDA_HOME:-}/bin" "${CUDA_ROOT:-}/bin" "${folders[@]}" /usr/local/cuda/bin "$cache/cuda/bin"; do
        if [[ -f $folder/$1 ]]; then return; fi
    done
    return 1
}

have_cuda_tools() {
    toolkit_has ptxas && toolkit_has fatbinary && toolkit_has nvdisasm && toolkit_has cuobjdump &&
        { toolkit_has ../nvvm/libdevice/libdevice.10.bc || toolkit_has ../lib/nvidia-cuda-toolkit/libdevice/libdevice.10.bc; }
}

set_up_cuda() {
    if have_cuda_tools; then return; fi
    say "installing ptxas, nvdisasm, cuobjdump and libdevice from CUDA 13 in $cache"
    install_as cuda from_conda "${CONDA_CUDA[@]}" || install_as cuda from_pip "${PIP_CUDA[@]}" || true
    have_cuda_tools && return
    say "neither a conda client nor pip could install them. Install the CUDA toolkit and set CUDA_PATH,"
    say "or install micromamba; then run this again."
    return 1
}

# Prints the folder that holds the given release's cargo and rustc.
set_up_rust() {
    local release=$1 cargo
    if [[ ! -x $cache/rust-$release/bin/cargo ]]; then
        if have rustup && rustup toolchain install --profile minimal --no-self-update "$release" >/dev/null 2>&1; then
            cargo=$(rustup which --toolchain "$release" cargo) && dirname "$cargo" && return
        fi
        say "installing Rust $release in $cache"
        install_as "rust-$release" from_conda --no-deps "rust=$release" "rust-std-$(rustc --print host-tuple)=$release" ||
            { say "neither rustup nor a conda client could install it" && return 1; }
    fi
    echo "$cache/rust-$release/bin"
}

# rustup's proxy exists whether or not the component does, so the program is asked for its version.
set_up_rust_analyzer() {
    local release
    release=$("${RUSTC:-rustc}" --version | cut -d ' ' -f 2)
    if [[ ! -x $cache/rust-analyzer-$release/bin/rust-analyzer ]]; then
        if rust-analyzer --version >/dev/null 2>&1; then command -v rust-analyzer && return; fi
        say "installing rust-analyzer $release in $cache"
        install_as "rust-analyzer-$release" from_conda --no-deps "rust=$release" ||
            { say "no conda client could install it. Run \`rustup component add rust-analyzer\`, then run this again." && return 1; }
    fi
    echo "$cache/rust-analyzer-$release/bin/rust-analyzer"
}

# Prints a folder whose bin/ptxas is from the given CUDA release.
set_up_ptxas() {
    local release=$1
    if [[ ! -x $cache/ptxas-$release/bin/ptxas ]]; then
        say "installing ptxas $release in $cache"
        install_as "ptxas-$release" from_pip "nvidia-cuda-nvcc==$release.*" ||
            install_as "ptxas-$release" from_conda "cuda-version=$release" cuda-nvcc-tools ||
            { say "neither pip nor a conda client could install it; name a CUDA release such as 13.5" && return 1; }
    fi
    echo "$cache/ptxas-$release"
}

# The tests of `cargo ptx sim` call the driver through Python's ctypes.
set_up_python() {
    if have python3; then dirname "$(command -v python3)" && return; fi
    if [[ ! -x $cache/python/bin/python3 ]]; then
        say "installing Python in $cache"
        install_as python from_conda python=3 ||
            { say "no conda client could install it. Install python3, then run this again." && return 1; }
    fi
    echo "$cache/python/bin"
}

set_up_nextest() {
    if command -v cargo-nextest; then return; fi
    if [[ ! -x $cache/nextest/bin/cargo-nextest ]]; then
        say "installing cargo-nextest in $cache"
        cargo install --quiet --locked --root "$cache/nextest" cargo-nextest@0.9.143
    fi
    echo "$cache/nextest/bin/cargo-nextest"
}

case ${1:-} in
    rust | ptxas)
        "set_up_$1" "${2:?name the release to install}"
        exit
        ;;
    rust-analyzer | python | nextest)
        "set_up_${1//-/_}"
        exit
        ;;
esac

have cargo || { say "Rust is not installed; install it with rustup, then run this again." && exit 1; }
set_up_rust_src
set_up_cuda
# Build scripts never download, so whatever the kernel crates depend on has to be here before they run.
cargo fetch --quiet
