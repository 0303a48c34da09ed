# Where the tools are. The other scripts source this; ptx-build looks in the same places, in the same order.

cache=${PTX_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/cargo-ptx}
toolkits=("${CUDA_PATH:-}" "${CUDA_HOME:-}" "${CUDA_ROOT:-}")

# Prints the path of a CUDA program, or fails.
find_cuda_tool() {
    local folders='' toolkit
    for toolkit in "${toolkits[@]}"; do folders+=${toolkit:+$toolkit/bin:}; done
    PATH=$folders$PATH:/usr/local/cuda/bin:$cache/cuda/bin command -v "$1"
}

# Prints the path of a libcuda to link against, a toolkit's stub or the driver's own, or fails.
find_libcuda() {
    local toolkit library
    for toolkit in "${toolkits[@]}" /usr/local/cuda "$cache/cuda"; do
        for library in "$toolkit"/{lib64,lib}/stubs/libcuda.so; do
            if [[ -n $toolkit && -f $library ]]; then echo "$library" && return; fi
        done
    done
    PATH=$PATH:/sbin ldconfig -p 2>/dev/null | awk '/libcuda\.so.*64/ && !found++ { print $NF } END { exit !found }'
}
