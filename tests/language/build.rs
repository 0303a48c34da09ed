//! Builds this crate's own kernels, for the GPU test.

fn main() {
    ptx_build::Build::new(".", "sm_90").compile("cases.ptx");
}
