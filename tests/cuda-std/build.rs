//! Builds the kernels, for the GPU test.

use ptx_build::Build;

fn main() {
    Build::new("kernels", "sm_75").compile("kernels.ptx");
}
