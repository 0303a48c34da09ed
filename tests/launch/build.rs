//! Builds this crate's own kernels, for the GPU test.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if cfg!(feature = "gpu") {
        ptx_build::Build::new(".", "sm_90").compile("kernels.ptx");
    }
}
