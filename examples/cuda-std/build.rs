//! Builds the kernel. With Rust-CUDA's own back end, this is where `CudaBuilder` would be.

fn main() {
    ptx_build::Build::new("kernels", "sm_75").compile("kernels.ptx");
}
