//! Builds the cases' kernels into the GPU test, so that it runs on a machine without Rust.

fn main() {
    ptx_build::Build::new("cases", "sm_90a").compile("cases.ptx");
}
