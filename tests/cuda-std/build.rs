//! Builds the kernels, for the GPU test.

use ptx_build::Build;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if cfg!(feature = "gpu") {
        Build::new("kernels", "sm_75").compile("kernels.ptx");
    }
}
