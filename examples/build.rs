//! Turns the kernel crate into PTX, which `src/machine/gpu.rs` embeds.

fn main() {
    // The driver compiles PTX for the oldest target on any newer GPU.
    ptx_build::Build::new("kernels", "sm_75").compile("kernels.ptx");
}
