#!/usr/bin/env bash
# Compiles the kernels in this folder to PTX. nvcc needs CUDA's headers, and Triton needs a Hopper GPU.
set -euo pipefail
cd "$(dirname "$0")"

compile() {
    "${NVCC:-nvcc}" -arch=sm_90a -std=c++17 -ptx "${@:3}" "$1" -o "$2"
    sed -i -e "s|\"/[^\"]*/\([^/\"]*\)\"|\"\1\"|" "$2"
    grep '^// case: ' "$1" >>"$2"
}

if [[ ${1:-nvcc} == nvcc ]]; then
    compile ordinary.cu ordinary.ptx
    compile calls.cu calls.ptx -lineinfo
    compile calls.cu calls-debug.ptx -G
    compile hopper.cu hopper.ptx
fi
if [[ ${1:-triton} == triton ]]; then
    python3 with_triton.py
fi
